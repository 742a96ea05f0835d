/* The hooks that make, describe and release queues. */
#include "gpu/opencl/profiling.h"

#include "gpu/handle_map.h"
#include "gpu/opencl/collector.h"

#define MAX_PROPERTIES 64

/* The properties that the program asked for. They last until the handle is reused, since the
 * queue's events may be asked for their times after its release. */
struct queue_request {
    atomic_bool hides_profiling;
    bool is_list;
    size_t length; /* with the final 0; 0 for a NULL list */
    cl_queue_properties list[];
};

static struct handle_node *_Atomic buckets[256];
static struct handle_map requests = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&requests.lock)
static atomic_bool hides_any;
atomic_bool has_queue_on_device;

static struct queue_request *request_of(cl_command_queue queue)
{
    return handle_map_find(&requests, 0, (uintptr_t)queue);
}

bool profiling_is_hidden(cl_command_queue queue)
{
    const struct queue_request *request = request_of(queue);
    return request && request->hides_profiling;
}

static void queue_made(cl_command_queue queue)
{
    queue_created(queue);
    collector_watch_process();
}

/* For a queue that is just as the program asked. */
static cl_command_queue keep_plain(cl_command_queue queue)
{
    if (queue) {
        free(handle_map_remove(&requests, 0, (uintptr_t)queue));
        queue_made(queue);
    }
    return queue;
}

/* For a queue with profiling added. Releases it, and returns false, if that cannot be hidden. */
static bool keep_changed(cl_command_queue queue, const cl_queue_properties *list, size_t length,
                         bool is_list)
{
    if (!queue)
        return false;
    free(handle_map_remove(&requests, 0, (uintptr_t)queue));
    struct queue_request *request = malloc(sizeof *request + length * sizeof *list);
    if (request) {
        *request = (struct queue_request){true, is_list, length};
        if (length)
            memcpy(request->list, list, length * sizeof *list);
    }
    if (!request || !handle_map_add(&requests, 0, (uintptr_t)queue, request)) {
        free(request);
        driver.clReleaseCommandQueue(queue);
        return false;
    }
    hides_any = true;
    queue_made(queue);
    return true;
}

static cl_command_queue hook_clCreateCommandQueue(cl_context context, cl_device_id device,
                                                  cl_command_queue_properties flags, cl_int *error)
{
    if (!(flags & CL_QUEUE_PROFILING_ENABLE)) {
        cl_command_queue queue =
            driver.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
        if (keep_changed(queue, NULL, 0, false))
            return queue;
    }
    return keep_plain(driver.clCreateCommandQueue(context, device, flags, error));
}

cl_command_queue profiling_create_queue(queue_creator create, cl_context context,
                                        cl_device_id device, const cl_queue_properties *properties,
                                        cl_int *error)
{
    cl_queue_properties copy[MAX_PROPERTIES + 3] = {0};
    size_t length = 0;
    cl_queue_properties *flags = NULL;
    for (; properties && properties[length] && length < MAX_PROPERTIES; length += 2) {
        memcpy(copy + length, properties + length, 2 * sizeof *copy);
        if (copy[length] == CL_QUEUE_PROPERTIES)
            flags = &copy[length + 1];
    }
    if (!flags) {
        copy[length] = CL_QUEUE_PROPERTIES;
        flags = &copy[length + 1];
    }
    /* The host enqueues nothing on a device's queue, and making the default one again returns the
     * first. */
    if (*flags & CL_QUEUE_ON_DEVICE) {
        cl_command_queue queue = create(context, device, properties, error);
        free(handle_map_remove(&requests, 0, (uintptr_t)queue));
        if (queue)
            has_queue_on_device = true;
        return queue;
    }
    if (!(*flags & CL_QUEUE_PROFILING_ENABLE) && !(properties && properties[length])) {
        *flags |= CL_QUEUE_PROFILING_ENABLE;
        cl_command_queue queue = create(context, device, copy, error);
        if (keep_changed(queue, properties, properties ? length + 1 : 0, true))
            return queue;
    }
    return keep_plain(create(context, device, properties, error));
}

static cl_command_queue hook_clCreateCommandQueueWithProperties(cl_context context,
                                                                cl_device_id device,
                                                                const cl_queue_properties *list,
                                                                cl_int *error)
{
    return profiling_create_queue(driver.clCreateCommandQueueWithProperties, context, device, list,
                                  error);
}

static cl_int answer_with_list(cl_command_queue queue, const struct queue_request *request,
                               size_t size, void *value, size_t *size_out)
{
    size_t list_size;
    /* A driver before OpenCL 3.0 does not know the question. */
    cl_int error =
        driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &list_size);
    return error ? error
                 : info_answer(request->list, request->length * sizeof *request->list, size, value,
                               size_out);
}

static cl_int hook_clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name,
                                         size_t size, void *value, size_t *size_out)
{
    const struct queue_request *request = request_of(queue);
    if (name == CL_QUEUE_REFERENCE_COUNT)
        collector_release_events();
    if (request && request->is_list && name == CL_QUEUE_PROPERTIES_ARRAY)
        return answer_with_list(queue, request, size, value, size_out);
    cl_int error = driver.clGetCommandQueueInfo(queue, name, size, value, size_out);
    if (!error && value && name == CL_QUEUE_PROPERTIES && profiling_is_hidden(queue)) {
        cl_command_queue_properties flags;
        memcpy(&flags, value, sizeof flags);
        flags &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        memcpy(value, &flags, sizeof flags);
    }
    return error;
}

/* OpenCL 1.0 lets a program change its mind. */
static cl_int hook_clSetCommandQueueProperty(cl_command_queue queue,
                                             cl_command_queue_properties flags, cl_bool enable,
                                             cl_command_queue_properties *old_flags)
{
    const cl_command_queue_properties profiling = CL_QUEUE_PROFILING_ENABLE;
    struct queue_request *request = request_of(queue);
    cl_int error = driver.clSetCommandQueueProperty(
        queue, request && !enable ? flags & ~profiling : flags, enable, old_flags);
    if (error || !request)
        return error;
    if (old_flags && request->hides_profiling)
        *old_flags &= ~profiling;
    if (flags & profiling)
        request->hides_profiling = !enable;
    return error;
}

static cl_int hook_clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size,
                                           void *value, size_t *size_out)
{
    if (hides_any && profiling_is_hidden(event_queue(event)))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return driver.clGetEventProfilingInfo(event, name, size, value, size_out);
}

static cl_int hook_clRetainCommandQueue(cl_command_queue handle)
{
    cl_int error = driver.clRetainCommandQueue(handle);
    if (!error)
        queue_retained(handle);
    return error;
}

static cl_int hook_clReleaseCommandQueue(cl_command_queue handle)
{
    struct opencl_queue *queue = queue_released(handle);
    cl_int error = driver.clReleaseCommandQueue(handle);
    if (queue)
        collector_catch_up(queue);
    return error;
}

void hook_queues(cl_icd_dispatch *table)
{
    HOOK(table, clCreateCommandQueue);
    HOOK(table, clCreateCommandQueueWithProperties);
    HOOK(table, clGetCommandQueueInfo);
    HOOK(table, clSetCommandQueueProperty);
    HOOK(table, clGetEventProfilingInfo);
    HOOK(table, clRetainCommandQueue);
    HOOK(table, clReleaseCommandQueue);
}
