/* Getting an event for a command of the program's, and handing it to the collector. */
#include "gpu/opencl/enqueue.h"

#include "cpu/losses.h"
#include "cpu/session.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/origins.h"

void enqueue_begin(struct enqueue *call, gpuzone_site *site, cl_command_queue queue,
                   WAITS_AND_EVENT)
{
    /* All but the arguments, which are most of it. */
    memset(call, 0, offsetof(struct enqueue, arguments));
    call->event = event;
    call->queue = queue;
    call->site = site;
    call->cpu_zone = thread_zone_begin(site);
    call->is_timed = session_is_recording() && frame_is_detailed(0);
    if (!call->is_timed)
        return;
    if (!event)
        call->event = &call->own_event;
    struct submission *submission = &call->submission;
    submission->ticks = call->cpu_zone ? call->cpu_zone : clock_ticks();
    submission->zone = (struct zone_start){.scope = SCOPE_TRANSFER, .arguments = call->arguments};
    /* Now, since the driver may put the new event in the wait list's place. */
    origins_add_work(&submission->waits_for, wait_count, waits);
    submission->command.enqueued_ticks = submission->ticks;
    bracket_begin(queue_find(queue), &submission->command);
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
    /* The bracket of a blocking call holds the whole command, and says little about the clock. */
    if (!call->blocks)
        bracket_end(&call->submission.command);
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
    call->arguments[call->submission.zone.argument_count++] = (struct zone_argument){key, value};
}

static struct origin submit(struct enqueue *call)
{
    struct submission *submission = &call->submission;
    submission->command.event = *call->event;
    submission->command.tid = thread_id();
    submission->name = call->site->name;
    if (!call->own_event)
        driver.clRetainEvent(*call->event);
    struct submit_id work = command_submit(call->timed_on, submission);
    if (call->cpu_zone && work.number)
        zone_submitted(work);
    if (call->blocks)
        opencl_collect_through(call->timed_on, work.number);
    queue_done(call->timed_on);
    return (struct origin){call->timed_on, work, submission->ticks, work.number};
}

cl_int enqueue_end(struct enqueue *call)
{
    struct origin origin = call->timed_on ? submit(call) : (struct origin){0};
    if (call->blocked_on)
        queue_add_unwritten(call->blocked_on, -1);
    if (call->error == CL_SUCCESS && call->event && !call->own_event)
        origin_set(*call->event, origin);
    else if (call->error == CL_SUCCESS && call->own_event && !call->timed_on)
        driver.clReleaseEvent(call->own_event);
    if (call->cpu_zone && call->blocks)
        thread_zone_add_argument("blocking", 1);
    free(call->submission.waits_for.items);
    thread_zone_end(call->cpu_zone);
    return call->error;
}
