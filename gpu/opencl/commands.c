/* The marks of each kind of command, and the count of those in flight. */
#include "gpu/opencl/commands.h"

#include "cpu/session.h"
#include "gpu/fixed_name.h"

/* The most commands without results in the whole process: just under what the reader accepts. */
#define MAX_IN_FLIGHT 1000000

/* A queue reserves its share of that limit this many at a time, so that threads seldom touch
 * `in_flight`. */
#define RESERVE_STEP 250

/* A limit for a queue that gets barriers and never any work. */
#define MAX_BARRIER_WAITS 1024

static atomic_size_t in_flight;

/* A submit's stamps must rise, so the queued and submitted times come first, and the begin shares
 * the third. The command's zone is marked before the program's, since arrows join a submit's first
 * zone. */
static void mark_work(struct opencl_queue *queue, const struct enqueued_command *enqueued)
{
    const struct zone_start *zone = &enqueued->zone;
    struct marks *marks = &queue->marks;
    marks_begin(marks, EDGE(STAMP_NEXT), zone);
    zone_bounds_give_to_work(&queue->bounds, marks, enqueued->ticks);
    marks_time_argument(marks, zone->scope, FIXED_NAME("queued_ns"));
    marks_time_argument(marks, zone->scope, FIXED_NAME("submitted_ns"));
    marks_stamp(marks);
    marks_end(marks, EDGE(STAMP_OWN), zone->scope);
}

/* Out of order, a later command need not wait for our marker. */
static struct mark_edge marker_edge(const struct opencl_queue *queue, enum command_role role)
{
    return (struct mark_edge){.stamp = STAMP_OWN,
                              .approximate = queue->runtime == RUNTIME_AMD ||
                                             role == COMMAND_LATE_END ||
                                             (role == COMMAND_BEGIN && queue->is_out_of_order)};
}

static void mark(struct opencl_queue *queue, const struct enqueued_command *enqueued)
{
    const enum command_role role = enqueued->command.role;
    struct marks *marks = &queue->marks;
    marks_clear(marks);
    if (role == COMMAND_WORK) {
        mark_work(queue, enqueued);
        return;
    }
    zone_bounds_give_to_marker(&queue->bounds, marks);
    if (role == COMMAND_BEGIN)
        marks_begin(marks, marker_edge(queue, role), &enqueued->zone);
    else
        marks_end(marks, marker_edge(queue, role), SCOPE_ZONE);
}

CODEC_INLINE void write_event_zone(struct opencl_queue *queue, uint64_t number,
                                   const struct enqueued_command *enqueued)
{
    const struct zone_start zone = {
        .scope = SCOPE_ZONE, .name = enqueued->zone.name, .site = enqueued->zone.site};
    queue->bounds.last_is_unknown = true;
    if (!session_is_recording())
        return;
    const struct short_submit submit =
        short_submit_open(&queue->track, number, enqueued->command.tid);
    if (submit.marks)
        short_submit_close(submit, enqueued->ticks,
                           own_end_put(own_begin_put(submit.marks, &zone), SCOPE_ZONE));
}

static void write_dependencies(struct opencl_queue *queue, uint64_t number, const submit_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        track_dependency(&queue->track, number, list->items[i]);
}

static void write_marked(struct opencl_queue *queue, uint64_t number,
                         const struct enqueued_command *enqueued)
{
    mark(queue, enqueued);
    track_submit(&queue->track, number, enqueued->command.tid, enqueued->ticks, &queue->marks);
    if (enqueued->command.role == COMMAND_WORK) {
        write_dependencies(queue, number, &enqueued->waits_for);
        write_dependencies(queue, number, &queue->barrier_waits);
        queue->barrier_waits.count = 0;
        queue->last_work = number;
    }
}

/* With the queue's lock. Returns the submit's number. */
CODEC_INLINE uint64_t write_submit(struct opencl_queue *queue,
                                   const struct enqueued_command *enqueued)
{
    uint64_t number = ++queue->last_number;
    const enum command_role role = enqueued->command.role;
    if (role == COMMAND_EVENT || role == COMMAND_STARTED_EVENT)
        write_event_zone(queue, number, enqueued);
    else
        write_marked(queue, number, enqueued);
    return number;
}

/* With the queue's lock. */
static enum loss_cause make_room(struct opencl_queue *queue)
{
    if (!queue->reserved) {
        if (atomic_fetch_add(&in_flight, RESERVE_STEP) >= MAX_IN_FLIGHT) {
            in_flight -= RESERVE_STEP;
            return LOSS_RESULTS_FULL;
        }
        queue->reserved = RESERVE_STEP;
    }
    if (!array_reserve(&queue->submitted, 1))
        return LOSS_OUT_OF_MEMORY;
    queue->reserved--;
    return LOSS_NONE;
}

static void unreserve(struct opencl_queue *queue, size_t kept)
{
    in_flight -= queue->reserved - kept;
    queue->reserved = kept;
}

void commands_unreserve(struct opencl_queue *queue)
{
    os_lock(&queue->lock);
    if (queue->reserved)
        unreserve(queue, 0);
    os_unlock(&queue->lock);
}

/* With the queue's lock. */
static void unwritten_add(struct opencl_queue *queue, int count)
{
    queue->unwritten += (size_t)count;
    track_unwritten(&queue->track, queue->unwritten);
}

void queue_add_unwritten(struct opencl_queue *queue, int count)
{
    os_lock(&queue->lock);
    unwritten_add(queue, count);
    os_unlock(&queue->lock);
}

void commands_retire(struct opencl_queue *queue, size_t count, int started_events)
{
    if (started_events)
        unwritten_add(queue, -started_events);
    queue->held -= count;
    queue->reserved += count;
    if (queue->reserved > 4 * (size_t)RESERVE_STEP)
        unreserve(queue, RESERVE_STEP);
}

bool queue_has_commands(struct opencl_queue *queue)
{
    os_lock(&queue->lock);
    const bool has_any = queue->held || queue->unwritten;
    os_unlock(&queue->lock);
    return has_any;
}

struct submit_id command_submit(struct opencl_queue *queue, struct enqueued_command *enqueued)
{
    const struct opencl_command *command = &enqueued->command;
    if (command->call_window.latest_ns)
        atomic_store_explicit(&queue->next_window_ticks,
                              command->enqueued_ticks + queue->burst_gap_ticks,
                              memory_order_relaxed);
    os_lock(&queue->lock);
    const enum loss_cause cause = make_room(queue);
    const bool is_deferred = command->role == COMMAND_STARTED_EVENT && !cause;
    const uint64_t number = is_deferred ? 0 : write_submit(queue, enqueued);
    if (cause) {
        track_results_lost(&queue->track, number, cause);
    } else {
        struct opencl_command *kept = &queue->submitted.items[queue->submitted.count++];
        *kept = *command;
        kept->number = number;
        queue->held++;
        if (is_deferred) {
            kept->started.name = enqueued->zone.name;
            kept->started.site = enqueued->zone.site;
            unwritten_add(queue, 1);
        }
    }
    const struct submit_id id = {queue->track.id, cause ? 0 : number};
    enqueued->follows_pause = enqueued->ticks - queue->last_ticks >= queue->burst_gap_ticks;
    queue->last_ticks = enqueued->ticks;
    os_unlock(&queue->lock);

    if (cause)
        driver.clReleaseEvent(command->event);
    return id;
}

struct submit_id commands_await(struct opencl_queue *queue, uint64_t *last_number)
{
    os_lock(&queue->lock);
    *last_number = queue->last_number;
    const struct submit_id work = {queue->track.id,
                                   queue->last_awaited == queue->last_work ? 0 : queue->last_work};
    queue->last_awaited = queue->last_work;
    os_unlock(&queue->lock);
    return work;
}

struct submit_id commands_note_barrier(struct opencl_queue *queue, const submit_list *waits_for,
                                       bool holds_up, uint64_t *last_number)
{
    os_lock(&queue->lock);
    *last_number = queue->last_number;
    const struct submit_id work = waits_for->count
                                      ? waits_for->items[waits_for->count - 1]
                                      : (struct submit_id){queue->track.id, queue->last_work};
    for (size_t i = 0; holds_up && i < waits_for->count; i++) {
        if (queue->barrier_waits.count == MAX_BARRIER_WAITS ||
            !array_push(&queue->barrier_waits, waits_for->items[i]))
            break;
    }
    os_unlock(&queue->lock);
    return work;
}

void command_submit_started(struct opencl_queue *queue, struct opencl_command *command,
                            uint64_t ticks)
{
    const struct enqueued_command enqueued = {.command = *command,
                                              .ticks = ticks,
                                              .zone = {.scope = SCOPE_ZONE,
                                                       .name = command->started.name,
                                                       .site = command->started.site}};
    os_lock(&queue->lock);
    command->number = write_submit(queue, &enqueued);
    os_unlock(&queue->lock);
    command->role = COMMAND_EVENT;
}

void command_declare(struct opencl_queue *queue, struct opencl_command *command)
{
    if (command->role != COMMAND_STARTED_EVENT)
        return;
    command_submit_started(queue, command, clock_ticks());
    queue_add_unwritten(queue, -1);
}
