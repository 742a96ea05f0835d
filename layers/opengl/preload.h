/* What the preloaded library's hook of dlsym() asks of the rest of it. */
#ifndef GPUZONE_LAYERS_OPENGL_PRELOAD_H
#define GPUZONE_LAYERS_OPENGL_PRELOAD_H

#include <stdbool.h>

/* What dlsym(), called from `caller`, is to find. False if the lookup is none of our business. */
bool hook_look_up(void *library, const char *name, const void *caller, void **found);

#endif
