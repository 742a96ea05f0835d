/* The explicit calls: zones around commands, and zones for the program's events. */
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/event_sources.h"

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

/* The queue for a zone that begins. NULL if the zone is lost, which is then counted. */
static struct opencl_queue *timed_queue(cl_command_queue handle)
{
    static atomic_bool told_of_handle, told_of_profiling;
    enum loss_cause cause = LOSS_UNKNOWN_DEVICE;
    struct opencl_queue *queue = handle ? queue_acquire(handle, &cause) : NULL;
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

/* A begin or end that has no command. */
static void mark_untimed(struct opencl_queue *queue, enum command_role role, struct mark_edge edge)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    zone_bounds_give_to_marker(&queue->bounds, &queue->marks);
    if (role == COMMAND_BEGIN)
        marks_begin(&queue->marks, edge, &(struct zone_start){.scope = SCOPE_ZONE});
    else
        marks_end(&queue->marks, edge, SCOPE_ZONE);
    queue_write_marks(queue);
    os_unlock(&queue->lock);
}

static void begin_at_next_command(struct opencl_queue *queue, const char *name, uint32_t site)
{
    const struct zone_start zone = {.scope = SCOPE_ZONE,
                                    .name = name_id(name),
                                    .site = site,
                                    .tid = thread_id(),
                                    .ticks = clock_ticks()};
    os_lock(&queue->lock);
    zone_bounds_begin(&queue->bounds, &zone);
    os_unlock(&queue->lock);
}

static enum zone_end end_at_last_command(struct opencl_queue *queue)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    const enum zone_end end = zone_bounds_end(&queue->bounds, &queue->marks);
    queue_write_marks(queue);
    os_unlock(&queue->lock);
    return end;
}

/* Member by member, since clearing the whole struct is a tenth of what a zone costs. */
static inline void enqueued_init(struct enqueued_command *enqueued, enum command_role role,
                                 const char *name, uint32_t site)
{
    enqueued->command = (struct opencl_command){.tid = thread_id(), .role = role};
    enqueued->zone = (struct zone_start){.scope = SCOPE_ZONE, .name = name_id(name), .site = site};
    enqueued->waits_for = (submit_list){NULL, 0, 0};
    enqueued->ticks = clock_ticks();
}

/* Enqueues a marker for a begin or end. A barrier would be exact on an out-of-order queue, but
 * could deadlock the program. */
static void enqueue_marker(struct opencl_queue *queue, enum command_role role, const char *name,
                           uint32_t site)
{
    struct enqueued_command enqueued;
    enqueued_init(&enqueued, role, name, site);
    struct opencl_command *marker = &enqueued.command;
    marker->enqueued_ticks = enqueued.ticks;
    call_window_begin(queue, marker);
    cl_int error = driver.clEnqueueMarker(queue->handle, &marker->event);
    call_window_end(marker);
    if (error)
        mark_untimed(queue, role, EDGE_LOST(LOSS_SUBMIT_FAILED));
    else
        collector_submit(queue, &enqueued);
}

/* Whether every command from now on gets its times, in the order of execution. A zone then needs no
 * markers, which cost the driver work and on AMD have a neighbour's time. */
static bool times_every_command(const struct opencl_queue *queue)
{
    return queue->state == QUEUE_COUNTED && !queue->is_out_of_order &&
           settings.frames.last == UINT64_MAX && !some_work_is_untimed;
}

/* The zones that began in a pause are about to have one within them, which is written. */
static void skipped_zones_write(struct opencl_queue *queue)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    zone_bounds_give_to_marker(&queue->bounds, &queue->marks);
    marks_begin_hidden(&queue->marks, SCOPE_ZONE, atomic_exchange(&queue->bounds.skipped_zones, 0));
    queue_write_marks(queue);
    os_unlock(&queue->lock);
}

/* Ends the innermost zone if that began in a pause. */
static bool skipped_zone_end(struct opencl_queue *queue)
{
    unsigned count = queue->bounds.skipped_zones;
    while (count && !atomic_compare_exchange_weak(&queue->bounds.skipped_zones, &count, count - 1))
        continue;
    return count;
}

void gpuzone_opencl_begin_v1(cl_command_queue target, const char *name, gpuzone_site *site)
{
    struct opencl_queue *queue =
        session_is_recording() && has_driver(true) ? timed_queue(target) : NULL;
    if (!queue)
        return;
    const bool is_paused = session_is_paused();
    if (!is_paused && queue->bounds.skipped_zones)
        skipped_zones_write(queue);
    if (is_paused)
        queue->bounds.skipped_zones++;
    else if (!frame_is_detailed(0))
        mark_untimed(queue, COMMAND_BEGIN, EDGE(STAMP_HIDDEN));
    else if (times_every_command(queue))
        begin_at_next_command(queue, name, site_id(site));
    else
        enqueue_marker(queue, COMMAND_BEGIN, name, site_id(site));
    queue_done(queue);
}

void gpuzone_opencl_end_v1(cl_command_queue target)
{
    if (!session_is_recording() || !target || !has_driver(false))
        return;
    enum loss_cause cause;
    struct opencl_queue *queue = queue_acquire(target, &cause);
    if (!queue)
        return;
    if (queue->has_profiling && !skipped_zone_end(queue)) {
        const enum zone_end end =
            times_every_command(queue) ? end_at_last_command(queue) : END_NEEDS_MARKER;
        if (end != END_MARKED)
            enqueue_marker(queue, end == END_NEEDS_MARKER ? COMMAND_END : COMMAND_LATE_END, NULL,
                           0);
    }
    queue_done(queue);
}

/* Drivers go on saying CL_SUBMITTED while a command runs. On the runtimes that we know, asking
 * would disturb the program. */
static bool may_have_started(const struct opencl_queue *queue, cl_event event)
{
    return queue->runtime != RUNTIME_OTHER || event_status(event) < CL_QUEUED;
}

void gpuzone_opencl_event_zone_v1(cl_event event, const char *name, gpuzone_site *site)
{
    if (!session_is_recording() || session_is_paused() || !frame_is_detailed(0) ||
        !has_driver(true))
        return;
    struct opencl_queue *queue = timed_queue(event ? event_queue(event) : NULL);
    if (!queue)
        return;
    struct enqueued_command enqueued;
    enqueued_init(&enqueued, COMMAND_EVENT, name, site_id(site));
    enqueued.command.event = event;
    struct event_source source = event_source_find(event);
    if (source.queue == queue) {
        enqueued.ticks = enqueued.command.enqueued_ticks = source.ticks;
    } else if (may_have_started(queue, event)) {
        enqueued.command.role = COMMAND_STARTED_EVENT;
    }
    driver.clRetainEvent(event);
    collector_submit(queue, &enqueued);
    queue_done(queue);
}
