/* Getting an event for a command of the program's, and handing it to the collector. */
#include "gpu/opencl/enqueue.h"

#include "cpu/losses.h"
#include "cpu/session.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/event_sources.h"

void enqueue_begin(struct enqueue *call, gpuzone_site *site, cl_command_queue queue,
                   WAITS_AND_EVENT)
{
    /* Member by member, since clearing the whole struct is much slower. */
    call->own_event = NULL;
    call->timed_on = call->blocked_on = NULL;
    call->blocks = false;
    call->enqueued.waits_for = (submit_list){NULL, 0, 0};
    call->event = event;
    call->queue = queue;
    call->site = site;
    call->cpu_zone = thread_zone_begin(site);
    call->is_timed = session_is_recording() && !session_is_paused() && frame_is_detailed(0);
    if (!call->is_timed)
        return;
    if (!event)
        call->event = &call->own_event;
    struct enqueued_command *enqueued = &call->enqueued;
    enqueued->ticks = call->cpu_zone ? call->cpu_zone : clock_ticks();
    enqueued->zone = (struct zone_start){.scope = SCOPE_TRANSFER, .arguments = call->arguments};
    /* Read before the call, since the driver may put the new event in the wait list's place. */
    event_sources_add_work(&enqueued->waits_for, wait_count, waits);
    enqueued->command =
        (struct opencl_command){.enqueued_ticks = enqueued->ticks, .role = COMMAND_WORK};
    call_window_begin(queue_find(queue), &enqueued->command);
}

void enqueue_set_blocking(struct enqueue *call, bool blocks)
{
    call->blocks = blocks;
    if (blocks && call->is_timed && (call->blocked_on = queue_find(call->queue)))
        queue_add_unwritten(call->blocked_on, 1);
}

bool enqueue_returned(struct enqueue *call, cl_int error)
{
    call->error = error;
    if (!call->is_timed)
        return false;
    /* A blocking call spans the whole command, and so says little about the clock. */
    if (!call->blocks)
        call_window_end(&call->enqueued.command);
    enum loss_cause cause = LOSS_SUBMIT_FAILED;
    if (error == CL_SUCCESS)
        call->timed_on =
            queue_acquire(call->queue ? call->queue : event_queue(*call->event), &cause);
    if (!call->timed_on)
        loss_count(cause, 1);
    return call->timed_on;
}

void enqueue_add_argument(struct enqueue *call, uint32_t key, uint64_t value)
{
    call->arguments[call->enqueued.zone.argument_count++] = zone_argument_uint(key, value);
}

static struct event_source submit(struct enqueue *call)
{
    struct enqueued_command *enqueued = &call->enqueued;
    enqueued->command.event = *call->event;
    enqueued->command.tid = thread_id();
    if (!enqueued->zone.name)
        enqueued->zone.name = name_id(call->site->name);
    if (!call->own_event)
        driver.clRetainEvent(*call->event);
    struct submit_id work = collector_submit(call->timed_on, enqueued);
    if (call->cpu_zone && work.number)
        zone_submitted(work);
    if (call->blocks)
        collector_run_through(call->timed_on, work.number);
    queue_done(call->timed_on);
    return (struct event_source){call->timed_on, work, enqueued->ticks, work.number};
}

cl_int enqueue_end(struct enqueue *call)
{
    struct event_source source = call->timed_on ? submit(call) : (struct event_source){0};
    if (call->blocked_on)
        queue_add_unwritten(call->blocked_on, -1);
    if (call->error == CL_SUCCESS && call->event && !call->own_event)
        event_source_set(*call->event, source);
    else if (call->error == CL_SUCCESS && call->own_event && !call->timed_on)
        driver.clReleaseEvent(call->own_event);
    if (call->cpu_zone && call->blocks)
        thread_zone_add_argument("blocking", 1);
    free(call->enqueued.waits_for.items);
    thread_zone_end(call->cpu_zone);
    return call->error;
}
