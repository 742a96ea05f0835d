/* What the driver tells of a kernel that it has compiled. */
#ifndef GPUZONE_GPU_OPENCL_KERNEL_FACTS_H
#define GPUZONE_GPU_OPENCL_KERNEL_FACTS_H

#include "gpu/opencl/programs.h"

/* Gives the shader its required workgroup size and, with settings.shaders, its statistics and any
 * binary that is text. Call without the lock of programs. */
void kernel_facts_note(cl_kernel kernel, cl_program handle, struct opencl_program *program,
                       struct shader *shader);

#endif
