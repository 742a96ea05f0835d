/* What the two files of a relay share. */
#ifndef GPUZONE_LAYERS_OPENGL_RELAY_H
#define GPUZONE_LAYERS_OPENGL_RELAY_H

#include "layers/opengl/vendor.h"

/* The real vendor's own symbol, or NULL. */
void *relay_vendor_symbol(const char *name);

/* NULL until the hooks have been added. */
extern _Atomic __typeof__(&gpuzone_private_vendor_command) relay_hook_of;

#endif
