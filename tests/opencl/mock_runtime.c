/* A loader layer that gives PoCL the habits of other runtimes. MOCK_RUNTIME has any of:
 *   amd, rusticl        the platform has that runtime's name
 *   status_drains       tells "disturbed" at a question for a pending event's status
 *   questions_block     the same at any question to a pending event, from the main thread
 *   questions_wait      a question to a running command's event returns when that has ended
 *   status_lags         a running command is said to be submitted
 *   second_clock        native kernels start and end MOCK_SLEPT_NS later than they did
 *   early_markers       a marker ends long before it was queued
 *   children            there are queues on the device, and all of a kernel's time is its
 * children's any_queue           a command buffer runs on a queue with any properties
 *   requires_profiling  a command buffer cannot be made for a queue without profiling
 *   slow_profiling      a copy is slow on a queue with profiling; slow_plain: on one without */
#include "tests/opencl/mock_runtime.h"
#include "tests/opencl/mock_layer.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SLOW_US 500
#define EARLY_NS 50000000

static bool has_habit(const char *name)
{
    return variable_contains("MOCK_RUNTIME", name);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                void *value, size_t *size_out)
{
    if (name == CL_PLATFORM_NAME && has_habit("amd"))
        return answer_text("AMD Accelerated Parallel Processing", size, value, size_out);
    if (name == CL_PLATFORM_NAME && has_habit("rusticl"))
        return answer_text("rusticl", size, value, size_out);
    return next->clGetPlatformInfo(platform, name, size, value, size_out);
}

static void note_question(cl_event event, bool is_for_status)
{
    cl_int status = CL_COMPLETE;
    next->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE && ((is_for_status && has_habit("status_drains")) ||
                                 (gettid() == getpid() && has_habit("questions_block"))))
        dprintf(STDOUT_FILENO, "<disturbed>1\n");
    if (status == CL_RUNNING && has_habit("questions_wait"))
        next->clWaitForEvents(1, &event);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
                             size_t *size_out)
{
    const bool is_for_status = name == CL_EVENT_COMMAND_EXECUTION_STATUS;
    if (is_for_status)
        note_question(event, true);
    const cl_int error = next->clGetEventInfo(event, name, size, value, size_out);
    if (!error && is_for_status && *(cl_int *)value == CL_RUNNING && has_habit("status_lags"))
        *(cl_int *)value = CL_SUBMITTED;
    return error;
}

static cl_int get_time(cl_event event, cl_profiling_info name, size_t size, void *value,
                       size_t *size_out)
{
    note_question(event, false);
    if (name == CL_PROFILING_COMMAND_END && has_habit("children"))
        name = CL_PROFILING_COMMAND_START;
    else if (name == CL_PROFILING_COMMAND_COMPLETE)
        name = CL_PROFILING_COMMAND_END;
    const cl_int error = next->clGetEventProfilingInfo(event, name, size, value, size_out);
    if (error || name < CL_PROFILING_COMMAND_START)
        return error;
    cl_command_type type = 0;
    next->clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    if (type == CL_COMMAND_NATIVE_KERNEL && has_habit("second_clock"))
        *(cl_ulong *)value += MOCK_SLEPT_NS;
    if (type == CL_COMMAND_MARKER && has_habit("early_markers")) {
        next->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, size, value, NULL);
        *(cl_ulong *)value -= EARLY_NS;
    }
    return error;
}

static bool has_profiling(cl_command_queue queue)
{
    cl_command_queue_properties flags = 0;
    next->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    return flags & CL_QUEUE_PROFILING_ENABLE;
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint wait_count, const cl_event *waits,
                          cl_event *event)
{
    if (has_habit(has_profiling(queue) ? "slow_profiling" : "slow_plain"))
        usleep(SLOW_US);
    return next->clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, wait_count,
                                     waits, event);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    const cl_int error = next->clGetDeviceInfo(device, name, size, value, size_out);
    if (!error && name == REQUIRED_QUEUE_PROPERTIES && has_habit("requires_profiling"))
        *(cl_command_queue_properties *)value = CL_QUEUE_PROFILING_ENABLE;
    return error;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *list, cl_int *error)
{
    return next->clCreateCommandQueueWithProperties(context, device,
                                                    has_habit("children") ? NULL : list, error);
}

static buffer_creator pocl_create;
static buffer_enqueuer pocl_enqueue;

static void *create_if_profiling(cl_uint count, const cl_command_queue *queues,
                                 const void *properties, cl_int *error)
{
    if (has_profiling(queues[0]))
        return pocl_create(count, queues, properties, error);
    *error = INCOMPATIBLE_QUEUE;
    return NULL;
}

static cl_int enqueue_on_own_queue(cl_uint count, cl_command_queue *queues, void *buffer,
                                   cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    (void)count, (void)queues;
    return pocl_enqueue(0, NULL, buffer, wait_count, waits, event);
}

static void *find_extension(cl_platform_id platform, const char *name)
{
    void *function = next->clGetExtensionFunctionAddressForPlatform(platform, name);
    if (strcmp(name, "clCreateCommandBufferKHR") == 0 && has_habit("requires_profiling")) {
        pocl_create = function;
        return create_if_profiling;
    }
    if (strcmp(name, "clEnqueueCommandBufferKHR") == 0 && has_habit("any_queue")) {
        pocl_enqueue = function;
        return enqueue_on_own_queue;
    }
    if (strcmp(name, "clEnqueueUnheardOfEXT") == 0)
        return next->clEnqueueNativeKernel;
    return function;
}

const cl_icd_dispatch *mock_start(void)
{
    static const cl_icd_dispatch table = {
        .clCreateCommandQueueWithProperties = create_queue,
        .clEnqueueCopyBuffer = copy_buffer,
        .clGetDeviceInfo = get_device_info,
        .clGetEventInfo = get_event_info,
        .clGetEventProfilingInfo = get_time,
        .clGetExtensionFunctionAddressForPlatform = find_extension,
        .clGetPlatformInfo = get_platform_info,
    };
    return &table;
}
