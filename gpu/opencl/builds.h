/* The hooks that build, compile and link programs. */
#ifndef GPUZONE_GPU_OPENCL_BUILDS_H
#define GPUZONE_GPU_OPENCL_BUILDS_H

#include "gpu/opencl/driver.h"

void hook_builds(cl_icd_dispatch *table);

#endif
