/* The hooks through which the program waits, sees that work has ended, or makes commands wait for
 * each other. */
#include "cpu/polling.h"
#include "cpu/session.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/enqueue.h"
#include "gpu/opencl/hooks.h"
#include "gpu/opencl/origins.h"

/* For a queue that gets barriers and never any work. */
#define MAX_BARRED_BY 1024

static cl_int hook_clFlush(cl_command_queue handle)
{
    cl_int error;
    API_ZONE("clFlush", error = driver.clFlush(handle));
    return error;
}

/* What a clFinish waits for. */
struct awaited {
    uint64_t last_number;
    struct submit_id work; /* for an arrow, which only the first wait for that work gets */
};

static struct awaited take_awaited(struct queue *queue)
{
    os_lock(&queue->lock);
    struct awaited awaited = {queue->last_number, {queue->track.id, queue->last_work}};
    if (queue->last_awaited == queue->last_work)
        awaited.work.number = 0;
    queue->last_awaited = queue->last_work;
    os_unlock(&queue->lock);
    return awaited;
}

static cl_int hook_clFinish(cl_command_queue handle)
{
    static gpuzone_site site = API_SITE("clFinish");
    uint64_t zone = thread_zone_begin(&site);
    struct queue *queue = queue_find(handle);
    const struct awaited awaited = queue ? take_awaited(queue) : (struct awaited){0};
    cl_int error = driver.clFinish(handle);
    if (queue)
        opencl_collect_through(queue, awaited.last_number);
    if (error == CL_SUCCESS && zone && awaited.work.number)
        zone_waited_for(awaited.work);
    thread_zone_end(zone);
    return error;
}

/* No event is touched after the wait, so one that a callback has released is harmless. */
static cl_int hook_clWaitForEvents(cl_uint count, const cl_event *events)
{
    static gpuzone_site site = API_SITE("clWaitForEvents");
    uint64_t zone = thread_zone_begin(&site);
    cl_int error = driver.clWaitForEvents(count, events);
    struct origin latest = {0}; /* of a run of events from one queue */
    for (cl_uint i = 0; error == CL_SUCCESS && i < count; i++) {
        const struct origin origin = origin_of(events[i]);
        if (latest.queue && origin.queue != latest.queue)
            opencl_collect_through(latest.queue, latest.last_number);
        if (origin.queue != latest.queue || origin.last_number > latest.last_number)
            latest = origin;
        if (zone && origin.work.number)
            zone_waited_for(origin.work);
    }
    if (latest.queue)
        opencl_collect_through(latest.queue, latest.last_number);
    thread_zone_end(zone);
    return error;
}

static cl_int hook_clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
                                  size_t *actual_size)
{
    if (name == CL_EVENT_REFERENCE_COUNT)
        opencl_let_go();
    const cl_int error = driver.clGetEventInfo(event, name, size, value, actual_size);
    if (error == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value) {
        cl_int status;
        memcpy(&status, value, sizeof status);
        polling_note((uintptr_t)event, status <= CL_COMPLETE);
        if (status <= CL_COMPLETE)
            opencl_note_ended(event);
    }
    return error;
}

#define DEFINE_COUNT_HOOK(function, type, question)                                    \
    static cl_int hook_##function(type object, cl_uint name, size_t size, void *value, \
                                  size_t *size_out)                                    \
    {                                                                                  \
        if (name == (question))                                                        \
            opencl_let_go();                                                           \
        return driver.function(object, name, size, value, size_out);                   \
    }

DEFINE_COUNT_HOOK(clGetContextInfo, cl_context, CL_CONTEXT_REFERENCE_COUNT)
DEFINE_COUNT_HOOK(clGetKernelInfo, cl_kernel, CL_KERNEL_REFERENCE_COUNT)
DEFINE_COUNT_HOOK(clGetMemObjectInfo, cl_mem, CL_MEM_REFERENCE_COUNT)

/* Markers and barriers are no work, but arrows pass through them: their wait list holds up the
 * queue's next command, and their event stands for the work that they wait for. */
struct fence {
    struct queue *queue;
    submit_list waits_for;
    struct origin origin;
};

static struct fence fence_begin(cl_command_queue handle, cl_uint count, const cl_event *waits)
{
    struct fence fence = {.queue = session_is_recording() ? queue_find(handle) : NULL};
    if (fence.queue) {
        origins_add_work(&fence.waits_for, count, waits);
        fence.origin = (struct origin){fence.queue, .ticks = clock_ticks()};
    }
    return fence;
}

static void fence_note(struct fence *fence, bool is_barrier)
{
    struct queue *queue = fence->queue;
    const submit_list *list = &fence->waits_for;
    os_lock(&queue->lock);
    fence->origin.last_number = queue->last_number;
    fence->origin.work = list->count ? list->items[list->count - 1]
                                     : (struct submit_id){queue->track.id, queue->last_work};
    for (size_t i = 0; (is_barrier || !queue->is_out_of_order) && i < list->count; i++) {
        if (queue->barred_by.count == MAX_BARRED_BY ||
            !array_push(&queue->barred_by, list->items[i]))
            break;
    }
    os_unlock(&queue->lock);
}

static cl_int fence_end(struct fence *fence, bool is_barrier, const cl_event *event, cl_int error)
{
    if (error == CL_SUCCESS && fence->queue)
        fence_note(fence, is_barrier);
    if (error == CL_SUCCESS && event)
        origin_set(*event, fence->origin);
    free(fence->waits_for.items);
    return error;
}

static cl_int hook_clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    struct fence fence = fence_begin(queue, 0, NULL);
    return fence_end(&fence, false, event, driver.clEnqueueMarker(queue, event));
}

static cl_int hook_clEnqueueMarkerWithWaitList(cl_command_queue queue, WAITS_AND_EVENT)
{
    struct fence fence = fence_begin(queue, wait_count, waits);
    return fence_end(&fence, false, event,
                     driver.clEnqueueMarkerWithWaitList(queue, wait_count, waits, event));
}

static cl_int hook_clEnqueueBarrierWithWaitList(cl_command_queue queue, WAITS_AND_EVENT)
{
    struct fence fence = fence_begin(queue, wait_count, waits);
    return fence_end(&fence, true, event,
                     driver.clEnqueueBarrierWithWaitList(queue, wait_count, waits, event));
}

static cl_int hook_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count,
                                          const cl_event *waits)
{
    struct fence fence = fence_begin(queue, count, waits);
    return fence_end(&fence, true, NULL, driver.clEnqueueWaitForEvents(queue, count, waits));
}

static cl_event without_origin(cl_event event)
{
    if (event)
        origin_set(event, (struct origin){0});
    return event;
}

static cl_event hook_clCreateUserEvent(cl_context context, cl_int *error)
{
    return without_origin(driver.clCreateUserEvent(context, error));
}

static cl_event hook_clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *error)
{
    return without_origin(driver.clCreateEventFromGLsyncKHR(context, sync, error));
}

static cl_event hook_clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync,
                                                 CLeglDisplayKHR display, cl_int *error)
{
    return without_origin(driver.clCreateEventFromEGLSyncKHR(context, sync, display, error));
}

void hook_waits(cl_icd_dispatch *table)
{
    HOOK(table, clFlush);
    HOOK(table, clFinish);
    HOOK(table, clWaitForEvents);
    HOOK(table, clGetEventInfo);
    HOOK(table, clGetContextInfo);
    HOOK(table, clGetKernelInfo);
    HOOK(table, clGetMemObjectInfo);
    HOOK(table, clEnqueueMarker);
    HOOK(table, clEnqueueMarkerWithWaitList);
    HOOK(table, clEnqueueBarrierWithWaitList);
    HOOK(table, clEnqueueWaitForEvents);
    HOOK(table, clCreateUserEvent);
    HOOK(table, clCreateEventFromGLsyncKHR);
    HOOK(table, clCreateEventFromEGLSyncKHR);
}
