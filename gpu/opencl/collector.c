/* The collector's thread, and its stand-ins: the program's waits, gpuzone_stop() and exit. */
#include "gpu/opencl/collector.h"

#include "gpu/engine.h"
#include "gpu/opencl/origins.h"
#include "gpu/opencl/profiling.h"
#include "gpu/poller.h"

#define POLL_NS (10 * NS_PER_MS)
#define SEARCH_REST 20 /* times as long as the search took */

enum reach {
    REACH_FRONT, /* stops at the first few commands that are pending; for the program's threads */
    REACH_DUE,   /* also searches behind them, as often as is cheap */
    REACH_ALL,
};

static void take_fresh(struct queue *queue)
{
    command_list *watched = &queue->watched;
    if (queue->first_watched > watched->count / 2) {
        watched->count -= queue->first_watched;
        memmove(watched->items, watched->items + queue->first_watched,
                watched->count * sizeof *watched->items);
        queue->first_watched = 0;
    }
    os_lock(&queue->lock);
    command_list fresh = queue->fresh;
    if (watched->count == 0) {
        queue->fresh = *watched;
        *watched = fresh;
    } else if (fresh.count && array_reserve(watched, fresh.count)) {
        memcpy(watched->items + watched->count, fresh.items, fresh.count * sizeof *fresh.items);
        watched->count += fresh.count;
        queue->fresh.count = 0;
    }
    os_unlock(&queue->lock);
}

static void collect_watched(struct queue *queue, size_t most_pending, bool may_probe)
{
    struct command *first = queue->watched.items + queue->first_watched;
    size_t count = queue->watched.count - queue->first_watched;
    size_t pending = 0, seen = 0;
    const bool takes_unseen = may_probe || calibration_is_fresh(&queue->calibration);
    struct ended_commands ended;
    ended.count = 0;
    for (; seen < count && pending < most_pending; seen++) {
        const struct command *command = &first[seen];
        const cl_int status =
            takes_unseen || command->enqueued_ticks ? event_status(command->event) : CL_QUEUED;
        if (status > CL_COMPLETE) {
            first[pending++] = *command;
            continue;
        }
        ended.commands[ended.count] = *command;
        ended.has_failed[ended.count++] = status != CL_COMPLETE;
        if (ended.count == ENDED_MAX)
            commands_collect(queue, &ended, may_probe);
    }
    commands_collect(queue, &ended, may_probe);
    memmove(first + seen - pending, first, pending * sizeof *first);
    queue->first_watched += seen - pending;
}

static bool is_open(const struct queue *queue)
{
    return queue->state >= QUEUE_COUNTED;
}

/* With collect_lock. Returns whether the queue had any commands. */
static bool queue_collect(struct queue *queue, enum reach reach)
{
    if (!is_open(queue) || driver_is_closed())
        return false;
    take_fresh(queue);
    bool had_commands = queue->first_watched < queue->watched.count;
    size_t front = queue->is_out_of_order ? 16 : 2;
    if (had_commands && reach == REACH_FRONT) {
        collect_watched(queue, front, false);
    } else if (had_commands) {
        collect_watched(queue, front, true);
        int64_t start_ns = os_monotonic_ns();
        if (reach == REACH_ALL || start_ns >= queue->next_search_ns) {
            collect_watched(queue, SIZE_MAX, true);
            queue->next_search_ns = start_ns + SEARCH_REST * (os_monotonic_ns() - start_ns);
        }
    }
    if (reach != REACH_FRONT)
        calibration_write(&queue->calibration, reach == REACH_ALL);
    if (queue->first_watched == queue->watched.count &&
        (reach != REACH_FRONT || queue->state == QUEUE_RELEASED)) {
        commands_rest(queue);
        queue_retire_if_unwanted(queue);
    }
    return had_commands;
}

void opencl_catch_up(struct queue *queue)
{
    if (!os_try_lock(&queue->collect_lock))
        return;
    queue_collect(queue, REACH_FRONT);
    os_unlock(&queue->collect_lock);
}

static bool collect_all(enum reach reach)
{
    bool had_commands = false;
    for (struct queue *queue = queues_first(); queue; queue = queue->next) {
        os_lock(&queue->collect_lock);
        had_commands |= queue_collect(queue, reach);
        os_unlock(&queue->collect_lock);
    }
    return had_commands;
}

static atomic_bool has_new_work;

/* The program's own waits may have collected the work, but its clock samples are left to write. */
static bool poll(void *unused)
{
    (void)unused;
    bool had_work = atomic_exchange(&has_new_work, false);
    return collect_all(REACH_DUE) || had_work;
}

static struct poller poller = {
    .name = OS_THREAD_PREFIX "opencl", .interval_ns = POLL_NS, .poll = poll, .lock = OS_MUTEX_INIT};

void opencl_expect_work(struct queue *queue)
{
    if (!has_new_work)
        has_new_work = true;
    if (!poller_expect_work(&poller) && queue && os_try_lock(&queue->collect_lock)) {
        queue_collect(queue, REACH_DUE);
        os_unlock(&queue->collect_lock);
    }
}

static void before_stop(void)
{
    collect_all(REACH_ALL);
    for (struct queue *queue = queues_first(); queue; queue = queue->next) {
        os_lock(&queue->collect_lock);
        for (size_t i = queue->first_watched; is_open(queue) && i < queue->watched.count; i++)
            command_declare(queue, &queue->watched.items[i]);
        os_unlock(&queue->collect_lock);
    }
}

void opencl_finish(void)
{
    /* By a second call, the driver's own exit handlers may have run. In a forked child, merely
     * asking whether it records would start a trace. */
    if (session_is_abandoned || !poller_stop(&poller) || session_start_deferred ||
        !session_is_recording())
        return;
    const int64_t deadline_ns = os_monotonic_ns() + EXIT_WAIT_NS;
    collect_all(REACH_DUE);
    while (collect_all(REACH_DUE) && os_monotonic_ns() < deadline_ns)
        os_sleep_ns(NS_PER_MS);
    before_stop();
}

static void in_child(void)
{
    poller_reset_in_child(&poller);
    queues_reset_in_child();
    origins_reset_in_child();
    profiling_reset_in_child();
}

void opencl_watch_process(void)
{
    static struct engine engine = {
        .before_stop = before_stop, .at_exit = opencl_finish, .in_child = in_child};
    engine_watch_process(&engine);
}
