/* The preloaded library's way to the real functions. Its file also defines hook_resolve(). */
#ifndef GPUZONE_LAYERS_OPENGL_RESOLVE_PRELOADED_H
#define GPUZONE_LAYERS_OPENGL_RESOLVE_PRELOADED_H

#include "layers/opengl/hooks.h"

/* What a lookup from `caller` is to give where it found `real`. A hook then passes its calls on. */
gl_function hook_substitute(const struct hook_entry *entry, gl_function real, const void *caller);

#endif
