/* The hooks that build programs and run kernels. */
#ifndef GPUZONE_GPU_OPENCL_KERNELS_H
#define GPUZONE_GPU_OPENCL_KERNELS_H

#include "gpu/opencl/api.h"

void hook_kernels(cl_icd_dispatch *table);

#endif
