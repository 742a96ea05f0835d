/* The hooks of waits, markers, barriers and questions about events. */
#ifndef GPUZONE_GPU_OPENCL_WAITS_H
#define GPUZONE_GPU_OPENCL_WAITS_H

#include "gpu/opencl/api.h"

void hook_waits(cl_icd_dispatch *table);

#endif
