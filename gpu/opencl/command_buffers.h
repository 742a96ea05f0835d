/* The hooks of cl_khr_command_buffer. Each takes the platform's own function first. The extension
 * is provisional, so its declarations differ between versions of the headers. */
#ifndef GPUZONE_GPU_OPENCL_COMMAND_BUFFERS_H
#define GPUZONE_GPU_OPENCL_COMMAND_BUFFERS_H

#include "gpu/opencl/enqueue.h"

#define CREATE_BUFFER_PARAMETERS \
    cl_uint queue_count, const cl_command_queue *queues, const void *properties, cl_int *error
#define REMAP_BUFFER_PARAMETERS                                                           \
    void *buffer, cl_bool automatic, cl_uint queue_count, const cl_command_queue *queues, \
        cl_uint handle_count, const void *handles, void *new_handles, cl_int *error
#define ENQUEUE_BUFFER_PARAMETERS \
    cl_uint queue_count, cl_command_queue *queues, void *buffer, WAITS_AND_EVENT

typedef void *(CL_API_CALL *buffer_creator)(CREATE_BUFFER_PARAMETERS);
typedef void *(CL_API_CALL *buffer_remapper)(REMAP_BUFFER_PARAMETERS);
typedef cl_int(CL_API_CALL *buffer_enqueuer)(ENQUEUE_BUFFER_PARAMETERS);

void *command_buffer_create(buffer_creator create, CREATE_BUFFER_PARAMETERS);
void *command_buffer_remap(buffer_remapper remap, REMAP_BUFFER_PARAMETERS);
cl_int command_buffer_enqueue(buffer_enqueuer enqueue, ENQUEUE_BUFFER_PARAMETERS);

#endif
