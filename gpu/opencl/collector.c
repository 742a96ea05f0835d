/* The collector's thread, and its stand-ins: the program's waits, gpuzone_stop() and exit. */
#include "gpu/opencl/collector.h"

#include "gpu/engine.h"
#include "gpu/opencl/origins.h"
#include "gpu/opencl/profiling.h"
#include "gpu/poller.h"

#define POLL_NS (10 * NS_PER_MS)
#define SEARCH_REST 20 /* times as long as the search took */
#define STALL_NS NS_PER_S

enum reach {
    REACH_DUE,  /* the first few pending commands, and behind them as often as is cheap */
    REACH_EXIT, /* the same, when the program can no longer be disturbed */
    REACH_ALL,
};

/* One pass over a queue's commands, from the oldest. */
struct pass {
    size_t most_pending;  /* it stops after so many */
    uint64_t last_number; /* or after that submit */
    bool asks_status;     /* even of a command that has no end time */
    bool may_probe;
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

static bool is_beyond(const struct command *command, uint64_t last_number)
{
    return (command->role == COMMAND_PAST_EVENT ? UINT64_MAX : command->number) > last_number;
}

/* A command is taken to be pending until it has an end time, since asking for the status of one
 * that is can make a driver flush, or enqueue a marker. */
static void collect_watched(struct queue *queue, struct pass pass)
{
    struct command *first = queue->watched.items + queue->first_watched;
    size_t count = queue->watched.count - queue->first_watched;
    size_t pending = 0, seen = 0;
    const bool takes_unseen = pass.may_probe || calibration_is_fresh(&queue->calibration);
    struct ended_commands ended;
    ended.count = 0;
    for (;
         seen < count && pending < pass.most_pending && !is_beyond(&first[seen], pass.last_number);
         seen++) {
        const struct command *command = &first[seen];
        const bool is_taken = takes_unseen || command->enqueued_ticks;
        const uint64_t end = is_taken ? event_time(command->event, CL_PROFILING_COMMAND_END) : 0;
        const bool asks = end || (is_taken && (pass.asks_status || !queue->has_profiling));
        const cl_int status = asks ? event_status(command->event) : CL_QUEUED;
        if (status > CL_COMPLETE) {
            first[pending++] = *command;
            continue;
        }
        if (seen == 0)
            queue->stalled_since_ns = 0;
        ended.commands[ended.count] = *command;
        ended.ends[ended.count] = end;
        ended.has_failed[ended.count++] = status != CL_COMPLETE;
        if (ended.count == ENDED_MAX)
            commands_collect(queue, &ended, pass.may_probe);
    }
    commands_collect(queue, &ended, pass.may_probe);
    memmove(first + seen - pending, first, pending * sizeof *first);
    queue->first_watched += seen - pending;
}

static size_t front_of(const struct queue *queue)
{
    if (queue->runtime == RUNTIME_RUSTICL)
        return 1;
    return queue->is_out_of_order ? 16 : 2;
}

/* A command that failed may never get an end time. On AMD it does, but nothing ends there until the
 * queue is flushed, which at exit only a question for the status will do. */
static bool is_status_due(struct queue *queue, enum reach reach, int64_t now_ns)
{
    if (queue->runtime == RUNTIME_AMD || reach != REACH_DUE)
        return reach == REACH_EXIT || queue->runtime != RUNTIME_AMD;
    const bool is_stalled = queue->stalled_since_ns && now_ns - queue->stalled_since_ns >= STALL_NS;
    if (is_stalled || !queue->stalled_since_ns)
        queue->stalled_since_ns = now_ns;
    return is_stalled;
}

static void collect_due(struct queue *queue, enum reach reach)
{
    const bool asks_status = is_status_due(queue, reach, os_monotonic_ns());
    collect_watched(queue, (struct pass){front_of(queue), UINT64_MAX, asks_status, true});
    const int64_t start_ns = os_monotonic_ns();
    /* On rusticl a search would wait for each command in turn. */
    if (queue->runtime == RUNTIME_RUSTICL ||
        (reach != REACH_ALL && start_ns < queue->next_search_ns))
        return;
    collect_watched(queue,
                    (struct pass){SIZE_MAX, UINT64_MAX, asks_status && reach == REACH_ALL, true});
    queue->next_search_ns = start_ns + SEARCH_REST * (os_monotonic_ns() - start_ns);
}

static bool is_open(const struct queue *queue)
{
    return queue->state >= QUEUE_COUNTED;
}

static bool has_watched(const struct queue *queue)
{
    return queue->first_watched < queue->watched.count;
}

static void rest_if_idle(struct queue *queue)
{
    if (has_watched(queue))
        return;
    commands_rest(queue);
    queue_retire_if_unwanted(queue);
}

/* With collect_lock. Returns whether the queue had any commands. */
static bool queue_collect(struct queue *queue, enum reach reach)
{
    if (!is_open(queue) || driver_is_closed())
        return false;
    take_fresh(queue);
    const bool had_commands = has_watched(queue);
    if (had_commands)
        collect_due(queue, reach);
    calibration_write(&queue->calibration, reach == REACH_ALL);
    rest_if_idle(queue);
    return had_commands;
}

void opencl_collect_through(struct queue *queue, uint64_t last_number)
{
    if (!os_try_lock(&queue->collect_lock))
        return;
    if (is_open(queue) && !driver_is_closed()) {
        take_fresh(queue);
        if (has_watched(queue))
            collect_watched(queue, (struct pass){front_of(queue), last_number, false, false});
        if (queue->state == QUEUE_RELEASED)
            rest_if_idle(queue);
    }
    os_unlock(&queue->collect_lock);
}

void opencl_catch_up(struct queue *queue)
{
    opencl_collect_through(queue, queue->runtime == RUNTIME_RUSTICL ? 0 : UINT64_MAX);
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
        if (is_open(queue))
            queue_declare_empty_zones(queue);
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
    collect_all(REACH_EXIT);
    while (collect_all(REACH_EXIT) && os_monotonic_ns() < deadline_ns)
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
