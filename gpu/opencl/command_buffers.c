/* Timing command buffers, and keeping the errors that our profiling flag would hide.
 *
 * A driver may refuse a queue whose properties differ from those of the buffer's own queue, or lack
 * one that the device requires. Versions of the extension disagree on that, so the driver is asked,
 * with a stand-in for the queue that has no profiling. */
#include "gpu/opencl/command_buffers.h"

#include "gpu/handle_map.h"
#include "gpu/opencl/profiling.h"
#include "gpu/opencl/queue.h"

#define DEVICE_REQUIRED_QUEUE_PROPERTIES 0x12AA
#define INCOMPATIBLE_COMMAND_QUEUE (-1140)

/* A command buffer's queues, kept since PoCL 3.1 gives garbage when asked for them. This lasts
 * until the buffer's handle is reused. */
struct buffer_queues {
    atomic_bool accepts_other_profiling;
    cl_uint count;
    struct buffer_queue {
        cl_command_queue handle;
        bool hides_profiling;
        bool requires_profiling; /* its device does, for command buffers */
    } items[];
};

static struct handle_node *_Atomic buckets[256];
static struct handle_map buffers = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&buffers.lock)

static bool requires_profiling(cl_command_queue queue)
{
    cl_command_queue_properties required;
    return !driver.clGetDeviceInfo(queue_device(queue), DEVICE_REQUIRED_QUEUE_PROPERTIES,
                                   sizeof required, &required, NULL) &&
           required & CL_QUEUE_PROFILING_ENABLE;
}

static void *remember_queues(void *buffer, cl_uint count, const cl_command_queue *queues)
{
    if (!buffer)
        return NULL;
    free(handle_map_remove(&buffers, 0, (uintptr_t)buffer));
    struct buffer_queues *own = calloc(1, sizeof *own + count * sizeof *own->items);
    if (!own)
        return buffer;
    own->count = count;
    for (cl_uint i = 0; i < count; i++)
        own->items[i] = (struct buffer_queue){queues[i], profiling_is_hidden(queues[i]),
                                              requires_profiling(queues[i])};
    if (!handle_map_add(&buffers, 0, (uintptr_t)buffer, own))
        free(own);
    return buffer;
}

/* A copy of the list in which the queue at `index` is a new one, alike but for having no profiling.
 * NULL if that cannot be made. */
static cl_command_queue *unprofiled_open(cl_uint count, const cl_command_queue *queues,
                                         cl_uint index)
{
    cl_context context;
    cl_command_queue_properties flags;
    cl_command_queue queue = queues[index], *copy = calloc(count, sizeof *copy);
    if (copy &&
        !driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) &&
        !driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL)) {
        memcpy(copy, queues, count * sizeof *copy);
        flags &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        copy[index] = driver.clCreateCommandQueue(context, queue_device(queue), flags, NULL);
        if (copy[index])
            return copy;
    }
    free(copy);
    return NULL;
}

static void unprofiled_close(cl_command_queue *copy, cl_uint index)
{
    driver.clReleaseCommandQueue(copy[index]);
    free(copy);
}

static bool is_creation_refused(buffer_creator create, cl_uint count,
                                const cl_command_queue *queues, cl_uint index,
                                const void *properties)
{
    cl_int(CL_API_CALL * release)(void *buffer) = driver.clGetExtensionFunctionAddressForPlatform(
        device_platform(queue_device(queues[index])), "clReleaseCommandBufferKHR");
    cl_command_queue *copy = release ? unprofiled_open(count, queues, index) : NULL;
    if (!copy)
        return false;
    cl_int error = CL_SUCCESS;
    void *buffer = create(count, copy, properties, &error);
    if (buffer)
        release(buffer);
    unprofiled_close(copy, index);
    return error == INCOMPATIBLE_COMMAND_QUEUE;
}

void *command_buffer_create(buffer_creator create, CREATE_BUFFER_PARAMETERS)
{
    for (cl_uint i = 0; queues && i < queue_count; i++) {
        if (queue_find(queues[i]) && profiling_is_hidden(queues[i]) &&
            requires_profiling(queues[i]) &&
            is_creation_refused(create, queue_count, queues, i, properties)) {
            if (error)
                *error = INCOMPATIBLE_COMMAND_QUEUE;
            return NULL;
        }
    }
    return remember_queues(create(queue_count, queues, properties, error), queue_count, queues);
}

void *command_buffer_remap(buffer_remapper remap, REMAP_BUFFER_PARAMETERS)
{
    return remember_queues(
        remap(buffer, automatic, queue_count, queues, handle_count, handles, new_handles, error),
        queue_count, queues);
}

/* Whether the driver might refuse the queue, had we not added profiling. */
static bool is_in_doubt(const struct buffer_queue *own, cl_command_queue queue)
{
    const bool hides = profiling_is_hidden(queue);
    return own->requires_profiling ? hides : hides != own->hides_profiling;
}

/* Tries the enqueue on a queue without profiling. The wait list is invalid, so that nothing
 * runs. */
static bool is_enqueue_refused(buffer_enqueuer enqueue, struct buffer_queues *own,
                               const cl_command_queue *queues, cl_uint index, void *buffer)
{
    cl_command_queue *copy = unprofiled_open(own->count, queues, index);
    if (!copy)
        return false;
    const cl_int error = enqueue(own->count, copy, buffer, 1, NULL, NULL);
    unprofiled_close(copy, index);
    if (error == CL_INVALID_EVENT_WAIT_LIST)
        own->accepts_other_profiling = true;
    return error == INCOMPATIBLE_COMMAND_QUEUE;
}

static bool are_queues_refused(buffer_enqueuer enqueue, cl_uint count,
                               const cl_command_queue *queues, void *buffer)
{
    struct buffer_queues *own = handle_map_find(&buffers, 0, (uintptr_t)buffer);
    if (own && own->count == 1 && !count && !queues) {
        count = 1;
        queues = &own->items[0].handle;
    }
    if (!own || !queues || count != own->count)
        return false;
    for (cl_uint i = 0; i < count && !own->accepts_other_profiling; i++) {
        if (is_in_doubt(&own->items[i], queues[i]) && queue_find(queues[i]) &&
            is_enqueue_refused(enqueue, own, queues, i, buffer))
            return true;
    }
    return false;
}

cl_int command_buffer_enqueue(buffer_enqueuer enqueue, ENQUEUE_BUFFER_PARAMETERS)
{
    ENQUEUE_BEGIN(call, "clEnqueueCommandBufferKHR", NULL);
    const cl_int error = are_queues_refused(enqueue, queue_count, queues, buffer)
                             ? INCOMPATIBLE_COMMAND_QUEUE
                             : enqueue(queue_count, queues, buffer, PASS_WAITS_AND_EVENT(call));
    if (enqueue_returned(&call, error))
        call.enqueued.zone.scope = SCOPE_COMMAND_BUFFER;
    /* A driver may enqueue its commands one by one, and give the event of the last. */
    call.enqueued.command.call_window.latest_ns = 0;
    return enqueue_end(&call);
}
