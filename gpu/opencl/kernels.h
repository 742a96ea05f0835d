/* Describes each kernel to the trace when it is created. Any thread. */
#ifndef GPUZONE_GPU_OPENCL_KERNELS_H
#define GPUZONE_GPU_OPENCL_KERNELS_H

#include "gpu/opencl/driver.h"
#include "gpu/shaders.h"

struct kernel_identity {
    uint32_t name;         /* of its function */
    struct shader *shader; /* may be NULL */
};

/* Takes no lock, and calls no driver, for a kernel that was created through the layer. */
struct kernel_identity kernel_identify(cl_kernel handle);

void hook_kernels(cl_icd_dispatch *table);

#endif
