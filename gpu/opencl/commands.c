/* The marks and the results of each kind of command. */
#include "gpu/opencl/commands.h"

#include "cpu/losses.h"
#include "cpu/thread.h"
#include "gpu/fixed_name.h"
#include "gpu/opencl/collector.h"

/* In the whole process; just under what the reader accepts. */
#define MAX_IN_FLIGHT 1000000

/* Queues count their commands this many at a time, so that their threads share nothing. */
#define ALLOWANCE 250

static atomic_size_t in_flight;

/* Stamps have to rise, so the begin lets the two earlier times go by. The command's zone comes
 * first, since arrows join a submit's first zone. */
static void mark_work(struct queue *queue, const struct submission *submission)
{
    const struct zone_start *zone = &submission->zone;
    struct marks *marks = &queue->marks;
    marks_begin(marks, EDGE(STAMP_NEXT), zone);
    edges_give_to_work(&queue->edges, marks, submission->ticks);
    marks_time_argument(marks, zone->scope, FIXED_NAME("queued_ns"));
    marks_time_argument(marks, zone->scope, FIXED_NAME("submitted_ns"));
    marks_stamp(marks);
    marks_end(marks, EDGE(STAMP_OWN), zone->scope);
}

/* Out of order, a later command need not wait for our marker. */
static struct edge marker_edge(const struct queue *queue, enum command_role role)
{
    return (struct edge){.stamp = STAMP_OWN,
                         .approximate = queue->runtime == RUNTIME_AMD || role == COMMAND_LATE_END ||
                                        (role == COMMAND_BEGIN && queue->is_out_of_order)};
}

static void mark(struct queue *queue, const struct submission *submission)
{
    const enum command_role role = submission->command.role;
    struct marks *marks = &queue->marks;
    marks_clear(marks);
    if (role == COMMAND_EVENT || role == COMMAND_PAST_EVENT) {
        queue->edges.last_is_unknown = true;
        marks_begin(marks, EDGE(STAMP_OWN), &submission->zone);
        marks_end(marks, EDGE(STAMP_OWN), SCOPE_ZONE);
        return;
    }
    if (role == COMMAND_WORK) {
        mark_work(queue, submission);
        return;
    }
    edges_give_to_marker(&queue->edges, marks);
    if (role == COMMAND_BEGIN)
        marks_begin(marks, marker_edge(queue, role), &submission->zone);
    else
        marks_end(marks, marker_edge(queue, role), SCOPE_ZONE);
}

static void write_dependencies(struct queue *queue, uint64_t number, const submit_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        track_dependency(&queue->track, number, list->items[i]);
}

/* With the queue's lock. Returns the submit's number. */
static uint64_t write_submit(struct queue *queue, const struct submission *submission)
{
    uint64_t number = ++queue->last_number;
    mark(queue, submission);
    track_submit(&queue->track, number, submission->command.tid, submission->ticks, &queue->marks);
    if (submission->command.role == COMMAND_WORK) {
        write_dependencies(queue, number, &submission->waits_for);
        write_dependencies(queue, number, &queue->barred_by);
        queue->barred_by.count = 0;
        queue->last_work = number;
    }
    return number;
}

/* With the queue's lock. */
static enum loss_cause make_room(struct queue *queue)
{
    if (!queue->allowance) {
        if (atomic_fetch_add(&in_flight, ALLOWANCE) >= MAX_IN_FLIGHT) {
            in_flight -= ALLOWANCE;
            return LOSS_RESULTS_FULL;
        }
        queue->allowance = ALLOWANCE;
    }
    if (!array_reserve(&queue->fresh, 1))
        return LOSS_OUT_OF_MEMORY;
    queue->allowance--;
    return LOSS_NONE;
}

static void allowance_trim(struct queue *queue, size_t kept)
{
    in_flight -= queue->allowance - kept;
    queue->allowance = kept;
}

void commands_rest(struct queue *queue)
{
    os_lock(&queue->lock);
    if (queue->allowance)
        allowance_trim(queue, 0);
    os_unlock(&queue->lock);
}

/* With the queue's lock. */
static void unwritten_add(struct queue *queue, int count)
{
    queue->unwritten += (size_t)count;
    track_unwritten(&queue->track, queue->unwritten);
}

void queue_add_unwritten(struct queue *queue, int count)
{
    os_lock(&queue->lock);
    unwritten_add(queue, count);
    os_unlock(&queue->lock);
}

bool queue_has_commands(struct queue *queue)
{
    os_lock(&queue->lock);
    const bool has_any = queue->held || queue->unwritten;
    os_unlock(&queue->lock);
    return has_any;
}

struct submit_id command_submit(struct queue *queue, struct submission *submission)
{
    const struct command *command = &submission->command;
    if (command->bracket.latest_ns)
        atomic_store_explicit(&queue->next_bracket_ticks,
                              command->enqueued_ticks + queue->lull_ticks, memory_order_relaxed);
    os_lock(&queue->lock);
    if (!submission->zone.name && submission->name)
        submission->zone.name = name_id_cached(&queue->names, submission->name);
    const enum loss_cause cause = make_room(queue);
    const bool is_put_off = command->role == COMMAND_PAST_EVENT && !cause;
    const uint64_t number = is_put_off ? 0 : write_submit(queue, submission);
    if (cause) {
        track_results_lost(&queue->track, number, cause);
    } else {
        struct command *kept = &queue->fresh.items[queue->fresh.count++];
        *kept = *command;
        kept->number = number;
        queue->held++;
        if (is_put_off) {
            kept->past.name = submission->zone.name;
            kept->past.site = submission->zone.site;
            unwritten_add(queue, 1);
        }
    }
    const struct submit_id id = {queue->track.id, cause ? 0 : number};
    const bool follows_lull = submission->ticks - queue->last_ticks >= queue->lull_ticks;
    queue->last_ticks = submission->ticks;
    os_unlock(&queue->lock);

    if (cause)
        driver.clReleaseEvent(command->event);
    /* Without the layer no wait is seen, but a lull may have been one. Events that pile up until
     * the collector's thread comes by have the driver work in cold memory, which costs more than we
     * do. */
    if (follows_lull && queue->state == QUEUE_ADOPTED)
        opencl_catch_up(queue);
    opencl_expect_work();
    return id;
}

void queue_mark_untimed(struct queue *queue, enum command_role role, struct edge edge)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    edges_give_to_marker(&queue->edges, &queue->marks);
    if (role == COMMAND_BEGIN)
        marks_begin(&queue->marks, edge, &(struct zone_start){.scope = SCOPE_ZONE});
    else
        marks_end(&queue->marks, edge, SCOPE_ZONE);
    track_submit(&queue->track, 0, 0, clock_ticks(), &queue->marks);
    os_unlock(&queue->lock);
}

void queue_begin_at_next_command(struct queue *queue, const char *name, uint32_t site)
{
    struct zone_start zone = {
        .scope = SCOPE_ZONE, .site = site, .tid = thread_id(), .ticks = clock_ticks()};
    os_lock(&queue->lock);
    zone.name = name ? name_id_cached(&queue->names, name) : 0;
    edges_begin(&queue->edges, &zone);
    os_unlock(&queue->lock);
}

static void write_marks_alone(struct queue *queue)
{
    if (queue->marks.bytes.count || queue->marks.failed)
        track_submit(&queue->track, 0, 0, clock_ticks(), &queue->marks);
}

enum zone_end queue_end_at_last_command(struct queue *queue)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    const enum zone_end end = edges_end(&queue->edges, &queue->marks);
    write_marks_alone(queue);
    os_unlock(&queue->lock);
    return end;
}

void queue_declare_empty_zones(struct queue *queue)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    edges_give_up(&queue->edges, &queue->marks);
    write_marks_alone(queue);
    os_unlock(&queue->lock);
}

static void submit_past_event(struct queue *queue, struct command *command, uint64_t ticks)
{
    const struct submission submission = {
        .command = *command,
        .ticks = ticks,
        .zone = {.scope = SCOPE_ZONE, .name = command->past.name, .site = command->past.site}};
    os_lock(&queue->lock);
    command->number = write_submit(queue, &submission);
    os_unlock(&queue->lock);
    command->role = COMMAND_EVENT;
}

void command_declare(struct queue *queue, struct command *command)
{
    if (command->role != COMMAND_PAST_EVENT)
        return;
    submit_past_event(queue, command, clock_ticks());
    queue_add_unwritten(queue, -1);
}

static bool is_marker(const struct command *command)
{
    return command->role == COMMAND_BEGIN || command->role == COMMAND_END ||
           command->role == COMMAND_LATE_END;
}

/* Asks only for what is needed, and is not known yet. */
static void times_read(const struct queue *queue, const struct command *command,
                       struct command_times *times)
{
    cl_event event = command->event;
    const bool is_work = command->role == COMMAND_WORK, is_amd = queue->runtime == RUNTIME_AMD;
    if (!times->end)
        times->end = event_time(event, CL_PROFILING_COMMAND_END);
    times->start = is_marker(command) ? times->end : event_time(event, CL_PROFILING_COMMAND_START);
    if (is_work || is_amd || command->role == COMMAND_PAST_EVENT || command->bracket.latest_ns ||
        queue->calibration.timer == TIMER_UNPROVEN)
        times->queued = event_time(event, CL_PROFILING_COMMAND_QUEUED);
    if (is_work || is_amd)
        times->submitted = event_time(event, CL_PROFILING_COMMAND_SUBMIT);
}

/* Puts AMD's times on CLOCK_MONOTONIC. A command that runs on the host starts as it is submitted,
 * so one that seems to have waited for as long as the machine has slept ran on the GPU. */
static void times_mend_amd(struct queue *queue, const struct command *command,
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
static void times_add_children(const struct command *command, struct command_times *times)
{
    const uint64_t complete = event_time(command->event, CL_PROFILING_COMMAND_COMPLETE);
    if (complete > times->end) {
        times->end = complete;
        loss_count(LOSS_DEVICE_ENQUEUE, 1);
    }
}

static enum loss_cause times_take(struct queue *queue, struct command *command,
                                  struct command_times *times, uint64_t seen_ticks, bool may_probe)
{
    times_read(queue, command, times);
    if (!times->start && !times->end)
        return LOSS_NO_TIMESTAMPS;
    if (command->may_have_children)
        times_add_children(command, times);
    if (queue->runtime == RUNTIME_AMD)
        times_mend_amd(queue, command, times);
    calibration_note(&queue->calibration, command, times, seen_ticks, may_probe);
    if (command->role == COMMAND_PAST_EVENT) {
        uint64_t ticks;
        if (!calibration_ticks_before(&queue->calibration,
                                      times->queued ? times->queued : times->start, &ticks))
            return LOSS_NO_TIMESTAMPS;
        submit_past_event(queue, command, ticks);
    }
    return LOSS_NONE;
}

/* With the queue's lock. */
static void write_times(struct queue *queue, const struct command *command,
                        const struct command_times *times, uint64_t seen_ticks)
{
    const uint64_t stamps[] = {times->queued, times->submitted, times->start, times->end};
    size_t count = command->role == COMMAND_WORK ? 4 : command->role == COMMAND_EVENT ? 2 : 1;
    track_results(&queue->track, command->number, seen_ticks,
                  &(struct track_results){.stamps = stamps + 4 - count, .stamp_count = count});
}

void commands_collect(struct queue *queue, struct ended_commands *ended, bool may_probe)
{
    const size_t count = ended->count;
    if (!count)
        return;
    struct command_times times[ENDED_MAX];
    enum loss_cause causes[ENDED_MAX];
    const uint64_t seen_ticks = clock_ticks();
    int past_events = 0;
    for (size_t i = 0; i < count; i++) {
        struct command *command = &ended->commands[i];
        past_events += command->role == COMMAND_PAST_EVENT;
        times[i] = (struct command_times){.end = ended->ends[i]};
        causes[i] = ended->has_failed[i]
                        ? LOSS_COMMAND_FAILED
                        : times_take(queue, command, &times[i], seen_ticks, may_probe);
        driver.clReleaseEvent(command->event);
    }
    os_lock(&queue->lock);
    for (size_t i = 0; i < count; i++) {
        const struct command *command = &ended->commands[i];
        if (!causes[i])
            write_times(queue, command, &times[i], seen_ticks);
        else if (command->role == COMMAND_PAST_EVENT)
            loss_count(causes[i], 1);
        else
            track_results_lost(&queue->track, command->number, causes[i]);
    }
    if (past_events)
        unwritten_add(queue, -past_events);
    queue->held -= count;
    queue->allowance += count;
    if (queue->allowance > 4 * (size_t)ALLOWANCE)
        allowance_trim(queue, ALLOWANCE);
    os_unlock(&queue->lock);
    ended->count = 0;
}
