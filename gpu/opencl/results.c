/* Reads the times of commands that have ended, places them on the queue's clock, and writes them.
 */
#include "gpu/opencl/results.h"

#include "cpu/losses.h"
#include "gpu/opencl/commands.h"

static bool is_marker(const struct opencl_command *command)
{
    return command->role == COMMAND_BEGIN || command->role == COMMAND_END ||
           command->role == COMMAND_LATE_END;
}

/* Reads the times that are needed and not yet known. */
static void times_read(const struct opencl_queue *queue, const struct opencl_command *command,
                       struct command_times *times)
{
    cl_event event = command->event;
    const bool is_work = command->role == COMMAND_WORK, is_amd = queue->runtime == RUNTIME_AMD;
    if (!times->end)
        times->end = event_time(event, CL_PROFILING_COMMAND_END);
    times->start = is_marker(command) ? times->end : event_time(event, CL_PROFILING_COMMAND_START);
    if (is_work || is_amd || command->role == COMMAND_STARTED_EVENT ||
        command->call_window.latest_ns || queue->calibration.timer == TIMER_UNPROVEN)
        times->queued = event_time(event, CL_PROFILING_COMMAND_QUEUED);
    if (is_work || is_amd)
        times->submitted = event_time(event, CL_PROFILING_COMMAND_SUBMIT);
}

/* Puts AMD's times on CLOCK_MONOTONIC. A command that runs on the host starts as it is submitted,
 * so one that seems to have waited for as long as the machine has slept ran on the GPU. */
static void times_mend_amd(struct opencl_queue *queue, const struct opencl_command *command,
                           struct command_times *times)
{
    const int64_t slept_ns = calibration_slept_ns(&queue->calibration);
    if (slept_ns && times->submitted && (int64_t)(times->start - times->submitted) > slept_ns / 2) {
        times->start -= (uint64_t)slept_ns;
        times->end -= (uint64_t)slept_ns;
    }
    /* A marker has the end of the command before it, however long ago that was. */
    if (is_marker(command) && times->end < times->queued)
        times->start = times->end = times->queued;
}

/* A kernel that a kernel enqueues has no event that the host can ask. Its parent is complete only
 * once it is. */
static void times_add_children(const struct opencl_command *command, struct command_times *times)
{
    const uint64_t complete = event_time(command->event, CL_PROFILING_COMMAND_COMPLETE);
    if (complete > times->end) {
        times->end = complete;
        loss_count(LOSS_DEVICE_ENQUEUE, 1);
    }
}

static enum loss_cause times_take(struct opencl_queue *queue, const struct opencl_command *command,
                                  struct command_times *times)
{
    times_read(queue, command, times);
    if (!times->start && !times->end)
        return LOSS_NO_TIMESTAMPS;
    if (command->may_have_children)
        times_add_children(command, times);
    if (queue->runtime == RUNTIME_AMD)
        times_mend_amd(queue, command, times);
    return LOSS_NONE;
}

static enum loss_cause times_place(struct opencl_queue *queue, struct opencl_command *command,
                                   struct command_times *times, uint64_t seen_ticks, bool may_probe)
{
    calibration_note(&queue->calibration, command, times, seen_ticks, may_probe);
    if (command->role == COMMAND_STARTED_EVENT) {
        uint64_t ticks;
        if (!calibration_ticks_before(&queue->calibration,
                                      times->queued ? times->queued : times->start, &ticks))
            return LOSS_NO_TIMESTAMPS;
        command_submit_started(queue, command, ticks);
    }
    return LOSS_NONE;
}

/* The times of commands in a row that have as many each, which go into one record. */
struct times_run {
    struct queue_results_run_record head;
    uint64_t seen_ticks;
    uint64_t stamps[RUN_MAX_STAMPS];
};

/* These two need the queue's lock. */

static void run_write(struct opencl_queue *queue, struct times_run *run)
{
    if (run->head.count)
        track_results_run(&queue->track, run->head, run->seen_ticks, run->stamps);
    run->head = (struct queue_results_run_record){0};
}

static void run_add(struct opencl_queue *queue, struct times_run *run,
                    const struct ended_command *ended)
{
    const enum command_role role = ended->command.role;
    const size_t each = role == COMMAND_WORK ? 4 : role == COMMAND_EVENT ? 2 : 1;
    if (each != run->head.stamps_each || each * run->head.count == RUN_MAX_STAMPS ||
        ended->command.number != run->head.first_submit + run->head.count) {
        run_write(queue, run);
        run->head = (struct queue_results_run_record){ended->command.number, 0, each};
    }
    uint64_t *stamp = run->stamps + each * run->head.count++;
    if (each == 4) {
        *stamp++ = ended->times.queued;
        *stamp++ = ended->times.submitted;
    }
    if (each >= 2)
        *stamp++ = ended->times.start;
    *stamp = ended->times.end;
}

/* The commands share one reading of the clock, and one hold of the lock. */
static void place_and_write(struct opencl_queue *queue, struct ended_command *first, size_t count,
                            bool may_probe)
{
    if (!count)
        return;
    struct times_run run;
    run.head = (struct queue_results_run_record){0};
    run.seen_ticks = clock_ticks();
    int started_events = 0;
    for (struct ended_command *each = first; each < first + count; each++) {
        started_events += each->command.role == COMMAND_STARTED_EVENT;
        if (!each->cause)
            each->cause =
                times_place(queue, &each->command, &each->times, run.seen_ticks, may_probe);
        if (each->command.event)
            driver.clReleaseEvent(each->command.event);
    }
    os_lock(&queue->lock);
    for (const struct ended_command *each = first; each < first + count; each++) {
        if (!each->cause) {
            run_add(queue, &run, each);
        } else if (each->command.role == COMMAND_STARTED_EVENT) {
            loss_count(each->cause, 1);
        } else {
            run_write(queue, &run);
            track_results_lost(&queue->track, each->command.number, each->cause);
        }
    }
    run_write(queue, &run);
    commands_retire(queue, count, started_events);
    os_unlock(&queue->lock);
}

/* Moves the commands whose enqueue was not seen to `unplaced`, and returns how many are left. Their
 * events go at once: a pile of them, even once, can leave the driver's heap in fragments for good.
 * Only the first is kept, through which a probe finds the context. */
static size_t set_unseen_aside(struct opencl_queue *queue, struct ended_command *ended,
                               size_t count)
{
    size_t left = 0;
    for (struct ended_command *each = ended; each < ended + count; each++) {
        if (!each->cause && !each->command.enqueued_ticks && !array_reserve(&queue->unplaced, 1))
            each->cause = LOSS_OUT_OF_MEMORY;
        if (each->cause || each->command.enqueued_ticks) {
            ended[left++] = *each;
            continue;
        }
        if (queue->unplaced.count) {
            driver.clReleaseEvent(each->command.event);
            each->command.event = NULL;
        }
        queue->unplaced.items[queue->unplaced.count++] = *each;
    }
    return left;
}

void results_take(struct opencl_queue *queue, struct ended_command *ended, size_t count,
                  bool may_probe)
{
    bool has_unseen = false;
    for (struct ended_command *each = ended; each < ended + count; each++) {
        if (!each->cause)
            each->cause = times_take(queue, &each->command, &each->times);
        has_unseen |= !each->command.enqueued_ticks;
    }
    if (has_unseen && !may_probe && !calibration_is_fresh(&queue->calibration))
        count = set_unseen_aside(queue, ended, count);
    place_and_write(queue, ended, count, may_probe);
}

void results_place(struct opencl_queue *queue)
{
    place_and_write(queue, queue->unplaced.items, queue->unplaced.count, true);
    queue->unplaced.count = 0;
}
