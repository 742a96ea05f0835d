/* Turning profiling on in the program's queues, and hiding that from it. */
#ifndef GPUZONE_GPU_OPENCL_PROFILING_H
#define GPUZONE_GPU_OPENCL_PROFILING_H

#include "gpu/opencl/api.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef cl_command_queue(CL_API_CALL *queue_creator)(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *properties,
                                                     cl_int *error);

/* The hook of any function that makes a queue from a list of properties. */
cl_command_queue profiling_create_queue(queue_creator create, cl_context context,
                                        cl_device_id device, const cl_queue_properties *properties,
                                        cl_int *error);

/* Whether the queue has profiling that the program did not ask for. Takes any handle. */
bool profiling_is_hidden(cl_command_queue queue);

/* Whether the program has made a queue on a device, through which kernels can enqueue kernels. */
extern atomic_bool has_queue_on_device;

void hook_queues(cl_icd_dispatch *table);

#endif
