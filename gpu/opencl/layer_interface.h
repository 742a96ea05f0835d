/* What the layer calls. It is a library of its own, so this is exported; it changes with every
 * version. */
#ifndef GPUZONE_GPU_OPENCL_LAYER_INTERFACE_H
#define GPUZONE_GPU_OPENCL_LAYER_INTERFACE_H

#include "gpu/opencl/api.h"

#include <gpuzone/gpuzone.h>

/* `table` holds the next layer's functions, and NULL for those that the loader lacks. Puts the
 * engine's hooks in their place, if the layer is on: under GPUZONE=1, or for a program that may
 * start a recording itself. */
GPUZONE_EXPORT_ void gpuzone_private_opencl_hook(cl_icd_dispatch *table, bool program_uses_library);

/* The loader is about to unload the drivers. Collects what is left, and never calls them again. */
GPUZONE_EXPORT_ void gpuzone_private_opencl_close(void);

#endif
