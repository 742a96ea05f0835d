/* What a relay calls in the library of hooks. */
#ifndef GPUZONE_LAYERS_OPENGL_VENDOR_H
#define GPUZONE_LAYERS_OPENGL_VENDOR_H

#include <stdbool.h>

#pragma GCC visibility push(default)

/* After the real vendor has filled in `imports`, puts the hooks between it and `loader`, which is
 * the path of libEGL or libGLX. Returns what is to be passed to the next function, or NULL. */
const void *gpuzone_private_vendor_wrap(bool is_egl, const char *loader, void *imports);

/* Before the real vendor is unloaded. */
void gpuzone_private_vendor_unwrap(const void *wrapped);

/* The hook of an OpenGL command; NULL if the thread has no context of libglvnd's that knows it.
 * `cache` starts as NULL. */
void *gpuzone_private_vendor_command(const char *name, void *_Atomic *cache);

#pragma GCC visibility pop

#endif
