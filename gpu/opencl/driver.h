/* The functions through which the engine reaches OpenCL: the next layer's, else the loader's. */
#ifndef GPUZONE_GPU_OPENCL_DRIVER_H
#define GPUZONE_GPU_OPENCL_DRIVER_H

#include "gpu/opencl/api.h"

#include <stdbool.h>

/* Constant once driver_use_layer() or driver_load() has returned true. */
extern cl_icd_dispatch driver;

/* Puts hook_NAME in the layer's table, unless the loader lacks that function. */
#define HOOK(table, name) \
    ((table)->name && driver.name ? (void)((table)->name = hook_##name) : (void)0)

/* The runtimes whose events need special care. */
enum opencl_runtime {
    RUNTIME_OTHER,
    /* Asking for a pending event's status enqueues a marker that drains the queue. A marker has no
     * time of its own, and takes the end of a neighbour. The GPU's times are on CLOCK_BOOTTIME, and
     * all others on CLOCK_MONOTONIC. */
    RUNTIME_AMD,
    /* A queue with profiling runs one command at a time, and any question to that command's event
     * blocks until it has ended. */
    RUNTIME_RUSTICL,
};

/* Takes the next layer's functions. False if the table lacks what the engine needs, or the engine
 * is using the loader's functions: those would lead back into the hooks. */
bool driver_use_layer(const cl_icd_dispatch *next);

/* For the explicit calls. False if there is no layer and no loader, or the loader has shut down. */
bool driver_load(void);

/* When the loader shuts down. No function of `driver` may be called after it. */
void driver_close(void);
bool driver_is_closed(void);

/* Each gives NULL or 0 if the driver refuses. */
cl_device_id queue_device(cl_command_queue queue);
cl_platform_id device_platform(cl_device_id device);
bool device_is_of_platform(cl_device_id device, const char *name);
enum opencl_runtime device_runtime(cl_device_id device);

static inline cl_command_queue event_queue(cl_event event)
{
    cl_command_queue queue;
    return driver.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL) ? NULL
                                                                                            : queue;
}

static inline cl_ulong event_time(cl_event event, cl_profiling_info which)
{
    cl_ulong time;
    return driver.clGetEventProfilingInfo(event, which, sizeof time, &time, NULL) ? 0 : time;
}

/* CL_COMPLETE, a positive status while there is more to come, or a negative one, which is final. */
static inline cl_int event_status(cl_event event)
{
    cl_int status;
    cl_int error = driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                         &status, NULL);
    return error ? error : status;
}

#endif
