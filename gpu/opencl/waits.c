/* The hooks through which the program waits, sees that work has ended, or makes commands wait for
 * each other. */
#include "gpu/opencl/waits.h"

#include "cpu/polling.h"
#include "cpu/session.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/enqueue.h"
#include "gpu/opencl/event_sources.h"

static cl_int hook_clFlush(cl_command_queue handle)
{
    cl_int error;
    API_ZONE("clFlush", error = driver.clFlush(handle));
    return error;
}

static cl_int hook_clFinish(cl_command_queue handle)
{
    static gpuzone_site site = API_SITE("clFinish");
    uint64_t zone = thread_zone_begin(&site);
    struct opencl_queue *queue = queue_find(handle);
    uint64_t last_number = 0;
    const struct submit_id work =
        queue ? commands_await(queue, &last_number) : (struct submit_id){0};
    cl_int error = driver.clFinish(handle);
    if (queue)
        collector_run_through(queue, last_number);
    if (error == CL_SUCCESS && zone && work.number)
        zone_waited_for(work);
    thread_zone_end(zone);
    return error;
}

/* No event is touched after the wait, so one that a callback has released is harmless. */
static cl_int hook_clWaitForEvents(cl_uint count, const cl_event *events)
{
    static gpuzone_site site = API_SITE("clWaitForEvents");
    uint64_t zone = thread_zone_begin(&site);
    cl_int error = driver.clWaitForEvents(count, events);
    struct event_source latest = {0}; /* of a run of events from one queue */
    for (cl_uint i = 0; error == CL_SUCCESS && i < count; i++) {
        const struct event_source source = event_source_find(events[i]);
        if (latest.queue && source.queue != latest.queue)
            collector_run_through(latest.queue, latest.last_number);
        if (source.queue != latest.queue || source.last_number > latest.last_number)
            latest = source;
        if (zone && source.work.number)
            zone_waited_for(source.work);
    }
    if (latest.queue)
        collector_run_through(latest.queue, latest.last_number);
    thread_zone_end(zone);
    return error;
}

static cl_int hook_clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
                                  size_t *actual_size)
{
    if (name == CL_EVENT_REFERENCE_COUNT)
        collector_release_events();
    const cl_int error = driver.clGetEventInfo(event, name, size, value, actual_size);
    if (error == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value) {
        cl_int status;
        memcpy(&status, value, sizeof status);
        polling_note((uintptr_t)event, status <= CL_COMPLETE);
        if (status <= CL_COMPLETE)
            collector_note_ended(event);
    }
    return error;
}

#define DEFINE_COUNT_HOOK(function, type, question)                                    \
    static cl_int hook_##function(type object, cl_uint name, size_t size, void *value, \
                                  size_t *size_out)                                    \
    {                                                                                  \
        if (name == (question))                                                        \
            collector_release_events();                                                \
        return driver.function(object, name, size, value, size_out);                   \
    }

DEFINE_COUNT_HOOK(clGetContextInfo, cl_context, CL_CONTEXT_REFERENCE_COUNT)
DEFINE_COUNT_HOOK(clGetKernelInfo, cl_kernel, CL_KERNEL_REFERENCE_COUNT)
DEFINE_COUNT_HOOK(clGetMemObjectInfo, cl_mem, CL_MEM_REFERENCE_COUNT)

/* Markers and barriers are no work, but arrows pass through them: their wait list holds up the
 * queue's next command, and their event stands for the work that they wait for. */
struct sync_point {
    struct opencl_queue *queue;
    submit_list waits_for;
    struct event_source source;
};

static struct sync_point sync_point_begin(cl_command_queue handle, cl_uint count,
                                          const cl_event *waits)
{
    const bool is_recorded = session_is_recording() && !session_is_paused();
    struct sync_point point = {.queue = is_recorded ? queue_find(handle) : NULL};
    if (point.queue) {
        event_sources_add_work(&point.waits_for, count, waits);
        point.source = (struct event_source){point.queue, .ticks = clock_ticks()};
    }
    return point;
}

static cl_int sync_point_end(struct sync_point *point, bool is_barrier, const cl_event *event,
                             cl_int error)
{
    if (error == CL_SUCCESS && point->queue)
        point->source.work = commands_note_barrier(point->queue, &point->waits_for,
                                                   is_barrier || !point->queue->is_out_of_order,
                                                   &point->source.last_number);
    if (error == CL_SUCCESS && event)
        event_source_set(*event, point->source);
    free(point->waits_for.items);
    return error;
}

static cl_int hook_clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    struct sync_point point = sync_point_begin(queue, 0, NULL);
    return sync_point_end(&point, false, event, driver.clEnqueueMarker(queue, event));
}

static cl_int hook_clEnqueueMarkerWithWaitList(cl_command_queue queue, WAITS_AND_EVENT)
{
    struct sync_point point = sync_point_begin(queue, wait_count, waits);
    return sync_point_end(&point, false, event,
                          driver.clEnqueueMarkerWithWaitList(queue, wait_count, waits, event));
}

static cl_int hook_clEnqueueBarrierWithWaitList(cl_command_queue queue, WAITS_AND_EVENT)
{
    struct sync_point point = sync_point_begin(queue, wait_count, waits);
    return sync_point_end(&point, true, event,
                          driver.clEnqueueBarrierWithWaitList(queue, wait_count, waits, event));
}

static cl_int hook_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count,
                                          const cl_event *waits)
{
    struct sync_point point = sync_point_begin(queue, count, waits);
    return sync_point_end(&point, true, NULL, driver.clEnqueueWaitForEvents(queue, count, waits));
}

static cl_event without_source(cl_event event)
{
    if (event)
        event_source_set(event, (struct event_source){0});
    return event;
}

static cl_event hook_clCreateUserEvent(cl_context context, cl_int *error)
{
    return without_source(driver.clCreateUserEvent(context, error));
}

static cl_event hook_clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *error)
{
    return without_source(driver.clCreateEventFromGLsyncKHR(context, sync, error));
}

static cl_event hook_clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync,
                                                 CLeglDisplayKHR display, cl_int *error)
{
    return without_source(driver.clCreateEventFromEGLSyncKHR(context, sync, display, error));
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
