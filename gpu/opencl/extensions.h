/* The hooks of functions that the program looks up by name. */
#ifndef GPUZONE_GPU_OPENCL_EXTENSIONS_H
#define GPUZONE_GPU_OPENCL_EXTENSIONS_H

#include "gpu/opencl/api.h"

void hook_extensions(cl_icd_dispatch *table);

#endif
