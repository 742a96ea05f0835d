/* The explicit calls: zones around commands, and zones for the program's events. */
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/opencl/hooks.h"
#include "gpu/opencl/origins.h"
#include "gpu/opencl/queue.h"

#include <gpuzone/opencl.h>

static bool has_driver(bool counts_loss)
{
    static atomic_bool told;
    bool is_there = driver_load();
    if (!is_there && counts_loss)
        loss_explain(LOSS_UNKNOWN_DEVICE, &told,
                     driver_is_closed()
                         ? "OpenCL zones are lost: the loader has shut down"
                         : "OpenCL zones are lost: the loader, libOpenCL.so.1, cannot be loaded");
    return is_there;
}

/* For the start of a zone: NULL if it is lost, which is then counted. */
static struct queue *timed_queue(cl_command_queue handle)
{
    static atomic_bool told_of_handle, told_of_profiling;
    enum loss_cause cause = LOSS_UNKNOWN_DEVICE;
    struct queue *queue = handle ? queue_acquire(handle, &cause) : NULL;
    if (queue && queue->has_profiling)
        return queue;
    if (queue) {
        queue_done(queue);
        loss_explain(LOSS_NO_TIMESTAMPS, &told_of_profiling,
                     "GPU zones on this OpenCL queue are lost: create it with "
                     "CL_QUEUE_PROFILING_ENABLE, or, with the shared library, run under `gpuzone "
                     "record` or put libgpuzone-opencl.so in OPENCL_LAYERS");
    } else if (cause == LOSS_UNKNOWN_DEVICE) {
        loss_explain(cause, &told_of_handle,
                     "an OpenCL zone is lost: it needs a command queue, or the event of a command");
    } else {
        loss_count(cause, 1);
    }
    return NULL;
}

/* Part by part, since clearing the whole is a tenth of what a zone costs. */
static inline void submission_init(struct submission *submission, enum command_role role,
                                   const char *name, uint32_t site)
{
    submission->command = (struct command){.tid = thread_id(), .role = role};
    submission->zone = (struct zone_start){.scope = SCOPE_ZONE, .site = site};
    submission->name = name;
    submission->waits_for = (submit_list){NULL, 0, 0};
    submission->ticks = clock_ticks();
}

/* A barrier would bracket an out-of-order queue's work exactly, but could deadlock the program. */
static void enqueue_edge(struct queue *queue, enum command_role role, const char *name,
                         uint32_t site)
{
    struct submission submission;
    submission_init(&submission, role, name, site);
    struct command *marker = &submission.command;
    marker->enqueued_ticks = submission.ticks;
    bracket_begin(queue, marker);
    cl_int error = driver.clEnqueueMarker(queue->handle, &marker->event);
    bracket_end(marker);
    if (error)
        queue_mark_untimed(queue, role, EDGE_LOST(LOSS_SUBMIT_FAILED));
    else
        command_submit(queue, &submission);
}

/* Whether every command from now on gets its times, in the order of execution. A zone then needs no
 * markers, which cost the driver work and on AMD have a neighbour's time. */
static bool times_every_command(const struct queue *queue)
{
    return queue->state == QUEUE_COUNTED && !queue->is_out_of_order &&
           settings.frames.last == UINT64_MAX && !extensions_hide_work();
}

void gpuzone_opencl_begin_v1(cl_command_queue target, const char *name, gpuzone_site *site)
{
    struct queue *queue = session_is_recording() && has_driver(true) ? timed_queue(target) : NULL;
    if (!queue)
        return;
    if (!frame_is_detailed(0))
        queue_mark_untimed(queue, COMMAND_BEGIN, EDGE(STAMP_HIDDEN));
    else if (times_every_command(queue))
        queue_begin_at_next_command(queue, name, site_id(site));
    else
        enqueue_edge(queue, COMMAND_BEGIN, name, site_id(site));
    queue_done(queue);
}

void gpuzone_opencl_end_v1(cl_command_queue target)
{
    if (!session_is_recording() || !target || !has_driver(false))
        return;
    enum loss_cause cause;
    struct queue *queue = queue_acquire(target, &cause);
    if (!queue)
        return;
    if (queue->has_profiling) {
        const enum zone_end end =
            times_every_command(queue) ? queue_end_at_last_command(queue) : END_NEEDS_MARKER;
        if (end != END_MARKED)
            enqueue_edge(queue, end == END_NEEDS_MARKER ? COMMAND_END : COMMAND_LATE_END, NULL, 0);
    }
    queue_done(queue);
}

/* Drivers go on saying CL_SUBMITTED while a command runs. On the runtimes that we know, asking
 * would disturb the program. */
static bool may_have_started(const struct queue *queue, cl_event event)
{
    return queue->runtime != RUNTIME_OTHER || event_status(event) < CL_QUEUED;
}

void gpuzone_opencl_event_zone_v1(cl_event event, const char *name, gpuzone_site *site)
{
    if (!session_is_recording() || !frame_is_detailed(0) || !has_driver(true))
        return;
    struct queue *queue = timed_queue(event ? event_queue(event) : NULL);
    if (!queue)
        return;
    struct submission submission;
    submission_init(&submission, COMMAND_EVENT, name, site_id(site));
    submission.command.event = event;
    struct origin origin = origin_of(event);
    if (origin.queue == queue) {
        submission.ticks = submission.command.enqueued_ticks = origin.ticks;
    } else if (may_have_started(queue, event)) {
        submission.command.role = COMMAND_PAST_EVENT;
    }
    driver.clRetainEvent(event);
    command_submit(queue, &submission);
    queue_done(queue);
}
