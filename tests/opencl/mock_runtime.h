/* What mock_runtime.c and its tests agree on. cl_khr_command_buffer is provisional, so its
 * declarations differ between versions of the headers. */
#ifndef GPUZONE_TESTS_OPENCL_MOCK_RUNTIME_H
#define GPUZONE_TESTS_OPENCL_MOCK_RUNTIME_H

#include "gpu/opencl/api.h"

#define MOCK_SLEPT_S 3600
#define MOCK_SLEPT_NS (MOCK_SLEPT_S * INT64_C(1000000000))

#define REQUIRED_QUEUE_PROPERTIES 0x12AA
#define INCOMPATIBLE_QUEUE (-1140)

typedef void *(*buffer_creator)(cl_uint count, const cl_command_queue *queues,
                                const void *properties, cl_int *error);
typedef cl_int (*buffer_enqueuer)(cl_uint count, cl_command_queue *queues, void *buffer,
                                  cl_uint wait_count, const cl_event *waits, cl_event *event);

#endif
