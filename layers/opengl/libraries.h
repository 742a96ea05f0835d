/* Questions about the libraries that the program has loaded. Any thread; each may set dlerror(). */
#ifndef GPUZONE_LAYERS_OPENGL_LIBRARIES_H
#define GPUZONE_LAYERS_OPENGL_LIBRARIES_H

#include "layers/opengl/hooks.h"

/* Whether an address is in the executable, or in a library that was loaded before the layer. */
bool is_ahead_of_layer(const void *address);

/* Whether a hook may pass its calls to that definition. One ahead of the layer may be a wrapper
 * that calls the hook, and some programs give a function's name to a pointer. */
bool can_be_next(const void *definition);

bool is_variable(const void *definition);

/* A hook has one next function, so the layer serves one implementation: the libraries in one
 * folder. That is the linked one, or else the first to be offered here. Returns whether the
 * function is of it. */
bool implementation_offer(const void *function);

/* A function that only a plug-in can see: the one that `caller` would be bound to without the
 * layer, or else one of the implementation that is served, or else any. NULL if there is none. */
void *find_in_plug_ins(const char *name, const void *caller);

/* What a lookup from `caller` is to give where it found `real`. A hook then passes its calls on. */
gl_function hook_substitute(const struct hook_entry *entry, gl_function real, const void *caller);

#endif
