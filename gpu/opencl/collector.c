/* The collector's thread, and its stand-ins: the program's waits, gpuzone_stop() and exit. */
#include "gpu/opencl/collector.h"

#include "gpu/engine.h"
#include "gpu/opencl/origins.h"
#include "gpu/opencl/profiling.h"
#include "gpu/poller.h"

#define POLL_NS (10 * NS_PER_MS)
#define SEARCH_REST 20 /* times as long as the search took */
#define STALL_NS NS_PER_S

/* For another thread to be done with a queue, unless it is stuck in the driver. */
#define TURN_WAIT_NS (10 * NS_PER_MS)
#define RETRY_NS (NS_PER_MS / 4)

/* So far behind the newest, a command has most likely ended. */
#define LONG_PAST 1024

enum reach {
    REACH_DUE,     /* the first few pending commands, and behind them as often as is cheap */
    REACH_AWAITED, /* the same, when it is better to disturb the program than to lose them */
    REACH_ALL,
};

static bool poll(void *unused);

static struct poller poller = {
    .name = OS_THREAD_PREFIX "opencl", .interval_ns = POLL_NS, .poll = poll, .lock = OS_MUTEX_INIT};
static atomic_bool lacks_thread;

/* From then on the driver's own exit handlers may have run, so only the program's OpenCL calls lead
 * to it. */
static atomic_bool is_finished;

/* Of a stop or an exit that is waiting for work; else in the past. */
static _Atomic int64_t await_deadline_ns;

/* One pass over a queue's commands, from the oldest. */
struct pass {
    size_t most_pending;  /* it stops after so many */
    uint64_t last_number; /* or after that submit */
    bool asks_status;     /* even of a command that has no end time */
    bool may_probe;
    bool minds_deadline; /* it asks nothing after await_deadline_ns */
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

static bool questions_block(const struct queue *queue)
{
    return queue->runtime == RUNTIME_RUSTICL;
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
        if (pass.minds_deadline && os_monotonic_ns() >= await_deadline_ns)
            break;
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
        if (ended.count == ENDED_MAX || questions_block(queue))
            commands_collect(queue, &ended, pass.may_probe);
    }
    commands_collect(queue, &ended, pass.may_probe);
    memmove(first + seen - pending, first, pending * sizeof *first);
    queue->first_watched += seen - pending;
}

static size_t front_of(const struct queue *queue)
{
    if (questions_block(queue))
        return 1;
    return queue->is_out_of_order ? 16 : 2;
}

/* A command that failed may never get an end time. On AMD it does, but nothing ends there until the
 * queue is flushed, which at the end only a question for the status will do. */
static bool is_status_due(struct queue *queue, enum reach reach, int64_t now_ns)
{
    if (queue->runtime == RUNTIME_AMD || reach != REACH_DUE)
        return reach == REACH_AWAITED || queue->runtime != RUNTIME_AMD;
    const bool is_stalled = queue->stalled_since_ns && now_ns - queue->stalled_since_ns >= STALL_NS;
    if (is_stalled || !queue->stalled_since_ns)
        queue->stalled_since_ns = now_ns;
    return is_stalled;
}

static void collect_due(struct queue *queue, enum reach reach)
{
    const bool asks_status = is_status_due(queue, reach, os_monotonic_ns());
    collect_watched(queue, (struct pass){front_of(queue), UINT64_MAX, asks_status, true,
                                         questions_block(queue) && !poller.running});
    const int64_t start_ns = os_monotonic_ns();
    /* A search would wait for each command in turn. */
    if (questions_block(queue) || (reach != REACH_ALL && start_ns < queue->next_search_ns))
        return;
    collect_watched(
        queue, (struct pass){SIZE_MAX, UINT64_MAX, asks_status && reach == REACH_ALL, true, false});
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

/* With collect_lock. */
static void collect_ended(struct queue *queue, size_t most_pending, uint64_t last_number)
{
    if (!is_open(queue) || driver_is_closed())
        return;
    take_fresh(queue);
    if (has_watched(queue))
        collect_watched(queue, (struct pass){most_pending, last_number, false, false, false});
    if (queue->state == QUEUE_RELEASED)
        rest_if_idle(queue);
}

/* Does the thread's work, as often as that would. */
static void stand_in(void)
{
    static _Atomic int64_t due_ns;
    const int64_t now_ns = lacks_thread ? os_monotonic_ns() : 0;
    if (!now_ns || now_ns < due_ns)
        return;
    due_ns = now_ns + POLL_NS;
    for (struct queue *queue = queues_first(); queue; queue = queue->next) {
        if (!is_open(queue) || !os_try_lock(&queue->collect_lock))
            continue;
        os_lock(&queue->lock);
        const uint64_t newest = queue->last_number;
        os_unlock(&queue->lock);
        if (questions_block(queue) && newest > LONG_PAST)
            collect_ended(queue, 1, newest - LONG_PAST);
        queue_collect(queue, REACH_DUE);
        os_unlock(&queue->collect_lock);
    }
}

void opencl_collect_through(struct queue *queue, uint64_t last_number)
{
    if (os_try_lock(&queue->collect_lock)) {
        collect_ended(queue, is_open(queue) ? front_of(queue) : 0, last_number);
        os_unlock(&queue->collect_lock);
    }
    stand_in();
}

static uint64_t last_harmless_number(const struct queue *queue)
{
    return questions_block(queue) ? 0 : UINT64_MAX;
}

void opencl_catch_up(struct queue *queue)
{
    opencl_collect_through(queue, last_harmless_number(queue));
}

void opencl_note_ended(cl_event event)
{
    const struct origin origin = lacks_thread ? origin_of(event) : (struct origin){0};
    if (origin.queue)
        opencl_collect_through(origin.queue, origin.last_number);
}

static bool take_turn(struct queue *queue)
{
    const int64_t deadline_ns = os_monotonic_ns() + TURN_WAIT_NS;
    while (!os_try_lock(&queue->collect_lock)) {
        if (os_locks_held || os_monotonic_ns() >= deadline_ns)
            return false;
        os_sleep_ns(RETRY_NS);
    }
    return true;
}

void opencl_let_go(void)
{
    for (struct queue *queue = queues_first(); queue; queue = queue->next) {
        if (!is_open(queue) || !take_turn(queue))
            continue;
        collect_ended(queue, is_open(queue) && !queue->is_out_of_order ? 2 : SIZE_MAX,
                      last_harmless_number(queue));
        os_unlock(&queue->collect_lock);
    }
}

static atomic_bool has_new_work;

/* The program's own waits may have collected the work, but its clock samples are left to write. */
static bool poll(void *unused)
{
    (void)unused;
    bool had_work = atomic_exchange(&has_new_work, false);
    for (struct queue *queue = queues_first(); queue && !poller.stopping; queue = queue->next) {
        os_lock(&queue->collect_lock);
        had_work |=
            queue_collect(queue, os_monotonic_ns() < await_deadline_ns ? REACH_AWAITED : REACH_DUE);
        os_unlock(&queue->collect_lock);
    }
    return had_work;
}

void opencl_expect_work(void)
{
    if (!has_new_work)
        has_new_work = true;
    if (poller_expect_work(&poller))
        return;
    lacks_thread = true;
    stand_in();
}

/* No wait of ours may depend on a command, so only the thread asks where that blocks. */
static bool is_left_to_thread(const struct queue *queue)
{
    return questions_block(queue) && poller.running;
}

static void await_work(int64_t deadline_ns)
{
    await_deadline_ns = deadline_ns;
    for (bool has_work = !is_finished; has_work && os_monotonic_ns() < deadline_ns;) {
        has_work = false;
        for (struct queue *queue = queues_first(); queue; queue = queue->next) {
            if (!is_left_to_thread(queue) && take_turn(queue)) {
                queue_collect(queue, REACH_AWAITED);
                os_unlock(&queue->collect_lock);
            }
            has_work |= is_open(queue) && queue_has_commands(queue);
        }
        if (has_work)
            os_sleep_ns(RETRY_NS);
    }
    await_deadline_ns = 0;
}

static void before_stop(void)
{
    for (struct queue *queue = queues_first(); queue && !is_finished; queue = queue->next) {
        if (!is_left_to_thread(queue)) {
            os_lock(&queue->collect_lock);
            queue_collect(queue, REACH_ALL);
        } else if (!take_turn(queue)) {
            continue;
        }
        if (is_open(queue)) {
            take_fresh(queue);
            for (size_t i = queue->first_watched; i < queue->watched.count; i++)
                command_declare(queue, &queue->watched.items[i]);
            queue_declare_empty_zones(queue);
            if (is_left_to_thread(queue) && !driver_is_closed())
                calibration_write(&queue->calibration, true);
        }
        os_unlock(&queue->collect_lock);
    }
}

static bool thread_may_be_stuck(void)
{
    for (struct queue *queue = queues_first(); queue; queue = queue->next) {
        if (is_open(queue) && is_left_to_thread(queue) && queue_has_commands(queue))
            return true;
    }
    return false;
}

void opencl_finish(void)
{
    static atomic_bool has_begun;
    if (session_is_abandoned || atomic_exchange(&has_begun, true))
        return;
    /* In a forked child, merely asking whether it records would start a trace. */
    const bool records = !session_start_deferred && session_is_recording();
    if (records)
        await_work(os_monotonic_ns() + EXIT_WAIT_NS);
    if (thread_may_be_stuck())
        poller.stopping = true;
    else
        poller_stop(&poller);
    if (records)
        before_stop();
    is_finished = true;
}

static void in_child(void)
{
    poller_reset_in_child(&poller);
    lacks_thread = false;
    queues_reset_in_child();
    origins_reset_in_child();
    profiling_reset_in_child();
}

void opencl_watch_process(void)
{
    static struct engine engine = {.await_work = await_work,
                                   .before_stop = before_stop,
                                   .at_exit = opencl_finish,
                                   .in_child = in_child};
    engine_watch_process(&engine);
}
