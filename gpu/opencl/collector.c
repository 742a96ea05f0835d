/* The collector's thread, and what does its work besides: the program's waits, gpuzone_stop() and
 * exit. */
#include "gpu/opencl/collector.h"

#include "gpu/engine.h"
#include "gpu/opencl/event_sources.h"
#include "gpu/opencl/results.h"
#include "gpu/poller.h"

#define POLL_NS (10 * NS_PER_MS)
#define STALL_NS NS_PER_S

/* A search of all commands is followed by a pause so many times as long. */
#define SEARCH_PAUSE_FACTOR 20

/* How long to wait for another thread to be done with a queue: it may be stuck in the driver. */
#define LOCK_WAIT_NS (10 * NS_PER_MS)
#define RETRY_NS (NS_PER_MS / 4)

#define ENDED_AT_ONCE 32
#define PREFETCH_AHEAD 8

/* A command that is so many submits behind the newest has most likely ended. */
#define SURELY_ENDED 1024

/* Which of a queue's pending commands are asked about. */
enum collect_extent {
    COLLECT_DUE,     /* the oldest few, and the others as often as is cheap */
    COLLECT_AWAITED, /* the same, but even by questions that disturb the program */
    COLLECT_ALL,
};

static bool poll(void *unused);

static struct poller poller = {
    .name = OS_THREAD_PREFIX "opencl", .interval_ns = POLL_NS, .poll = poll, .lock = OS_MUTEX_INIT};
static atomic_bool lacks_thread;

/* Set at exit. From then on the driver's own exit handlers may have run, so only the program's
 * OpenCL calls lead to the driver. */
static atomic_bool is_finished;

/* The deadline of a stop or an exit that is waiting for work; else in the past. */
static _Atomic int64_t await_deadline_ns;

/* How far one pass over a queue's commands goes, from the oldest. */
struct collect_limits {
    size_t most_pending;  /* it stops after so many */
    uint64_t last_number; /* or after that submit */
    bool asks_status;     /* even of a command that has no end time */
    bool may_probe;
    bool minds_deadline; /* it asks nothing after await_deadline_ns */
};

/* Returns the newest command's event, or NULL if there was none to take. */
static cl_event take_submitted(struct opencl_queue *queue)
{
    command_list *pending = &queue->pending;
    if (queue->first_pending > pending->count / 2) {
        pending->count -= queue->first_pending;
        memmove(pending->items, pending->items + queue->first_pending,
                pending->count * sizeof *pending->items);
        queue->first_pending = 0;
    }
    os_lock(&queue->lock);
    command_list submitted = queue->submitted;
    cl_event newest = submitted.count ? submitted.items[submitted.count - 1].event : NULL;
    if (pending->count == 0) {
        queue->submitted = *pending;
        *pending = submitted;
    } else if (submitted.count && array_reserve(pending, submitted.count)) {
        memcpy(pending->items + pending->count, submitted.items,
               submitted.count * sizeof *submitted.items);
        pending->count += submitted.count;
        queue->submitted.count = 0;
    }
    os_unlock(&queue->lock);
    return newest;
}

static bool questions_block(const struct opencl_queue *queue)
{
    return queue->runtime == RUNTIME_RUSTICL;
}

static bool is_beyond(const struct opencl_command *command, uint64_t last_number)
{
    return (command->role == COMMAND_STARTED_EVENT ? UINT64_MAX : command->number) > last_number;
}

/* The driver's threads wrote to an event last, so each question would begin with a cache miss. */
static void event_prefetch(cl_event event)
{
    enum { LIKELY_SIZE = 320, LINE_SIZE = 64 };
    for (uintptr_t offset = 0; offset < LIKELY_SIZE; offset += LINE_SIZE)
        __builtin_prefetch((const void *)((uintptr_t)event + offset), 1);
}

/* A command is taken to be pending until it has an end time, since asking for the status of one
 * that is can make a driver flush, or enqueue a marker. */
static void collect_pending(struct opencl_queue *queue, struct collect_limits limits)
{
    struct opencl_command *first = queue->pending.items + queue->first_pending;
    size_t count = queue->pending.count - queue->first_pending;
    size_t unfinished = 0, seen = 0;
    struct ended_command ended[ENDED_AT_ONCE];
    size_t ended_count = 0;
    for (; seen < count && unfinished < limits.most_pending &&
           !is_beyond(&first[seen], limits.last_number);
         seen++) {
        if (limits.minds_deadline && os_monotonic_ns() >= await_deadline_ns)
            break;
        const struct opencl_command *command = &first[seen];
        if (seen + PREFETCH_AHEAD < count)
            event_prefetch(command[PREFETCH_AHEAD].event);
        const uint64_t end = event_time(command->event, CL_PROFILING_COMMAND_END);
        const bool asks = end || limits.asks_status || !queue->has_profiling;
        const cl_int status = asks ? event_status(command->event) : CL_QUEUED;
        if (status > CL_COMPLETE) {
            first[unfinished++] = *command;
            continue;
        }
        if (seen == 0)
            queue->stalled_since_ns = 0;
        struct ended_command *added = &ended[ended_count++];
        added->command = *command;
        added->times = (struct command_times){.end = end};
        added->cause = status == CL_COMPLETE ? LOSS_NONE : LOSS_COMMAND_FAILED;
        if (ended_count == ENDED_AT_ONCE || questions_block(queue)) {
            results_take(queue, ended, ended_count, limits.may_probe);
            ended_count = 0;
        }
    }
    results_take(queue, ended, ended_count, limits.may_probe);
    if (unfinished)
        memmove(first + seen - unfinished, first, unfinished * sizeof *first);
    queue->first_pending += seen - unfinished;
}

static size_t oldest_count(const struct opencl_queue *queue)
{
    if (questions_block(queue))
        return 1;
    return queue->is_out_of_order ? 16 : 2;
}

/* Whether to ask for the status of commands that have no end time, which one that failed may never
 * get. On AMD it does, but nothing ends there until the queue is flushed, which at the end only
 * that question brings about. */
static bool is_status_due(struct opencl_queue *queue, enum collect_extent extent, int64_t now_ns)
{
    if (queue->runtime == RUNTIME_AMD || extent != COLLECT_DUE)
        return extent == COLLECT_AWAITED || queue->runtime != RUNTIME_AMD;
    const bool is_stalled = queue->stalled_since_ns && now_ns - queue->stalled_since_ns >= STALL_NS;
    if (is_stalled || !queue->stalled_since_ns)
        queue->stalled_since_ns = now_ns;
    return is_stalled;
}

static void collect_due(struct opencl_queue *queue, enum collect_extent extent)
{
    const bool asks_status = is_status_due(queue, extent, os_monotonic_ns());
    collect_pending(queue,
                    (struct collect_limits){oldest_count(queue), UINT64_MAX, asks_status, true,
                                            questions_block(queue) && !poller.running});
    const int64_t start_ns = os_monotonic_ns();
    /* Where questions block, a search would wait for each command in turn. */
    if (questions_block(queue) || (extent != COLLECT_ALL && start_ns < queue->next_search_ns))
        return;
    collect_pending(queue,
                    (struct collect_limits){SIZE_MAX, UINT64_MAX,
                                            asks_status && extent == COLLECT_ALL, true, false});
    queue->next_search_ns = start_ns + SEARCH_PAUSE_FACTOR * (os_monotonic_ns() - start_ns);
}

static bool is_open(const struct opencl_queue *queue)
{
    return queue->state >= QUEUE_COUNTED;
}

static bool has_pending(const struct opencl_queue *queue)
{
    return queue->first_pending < queue->pending.count || queue->unplaced.count;
}

static void tidy_if_idle(struct opencl_queue *queue)
{
    if (has_pending(queue))
        return;
    commands_unreserve(queue);
    queue_retire_if_unwanted(queue);
}

/* With collect_lock. Returns whether the queue had any commands. */
static bool queue_collect(struct opencl_queue *queue, enum collect_extent extent)
{
    if (!is_open(queue) || driver_is_closed())
        return false;
    take_submitted(queue);
    const bool had_commands = has_pending(queue);
    results_place(queue);
    /* Questions from this thread would only fight the program's for the driver's locks. */
    if (had_commands && !(queue->program_keeps_up && extent == COLLECT_DUE))
        collect_due(queue, extent);
    queue->program_keeps_up = false;
    calibration_write(&queue->calibration, extent == COLLECT_ALL);
    tidy_if_idle(queue);
    return had_commands;
}

/* With collect_lock. */
static void collect_ended(struct opencl_queue *queue, size_t most_pending, uint64_t last_number)
{
    if (!is_open(queue) || driver_is_closed())
        return;
    cl_event newest = take_submitted(queue);
    if (has_pending(queue))
        collect_pending(queue,
                        (struct collect_limits){most_pending, last_number, false, false, false});
    const size_t left = queue->pending.count - queue->first_pending;
    queue->program_keeps_up =
        poller.running &&
        (left == 0 || (left == 1 && queue->pending.items[queue->first_pending].event == newest));
    if (queue->state == QUEUE_RELEASED)
        tidy_if_idle(queue);
}

/* Where there is no thread, does its work, as often as it would. */
static void poll_without_thread(void)
{
    static _Atomic int64_t due_ns;
    const int64_t now_ns = lacks_thread ? os_monotonic_ns() : 0;
    if (!now_ns || now_ns < due_ns)
        return;
    due_ns = now_ns + POLL_NS;
    for (struct opencl_queue *queue = queues_first(); queue; queue = queue->next) {
        if (!is_open(queue) || !os_try_lock(&queue->collect_lock))
            continue;
        os_lock(&queue->lock);
        const uint64_t newest = queue->last_number;
        os_unlock(&queue->lock);
        if (questions_block(queue) && newest > SURELY_ENDED)
            collect_ended(queue, 1, newest - SURELY_ENDED);
        queue_collect(queue, COLLECT_DUE);
        os_unlock(&queue->collect_lock);
    }
}

void collector_run_through(struct opencl_queue *queue, uint64_t last_number)
{
    if (os_try_lock(&queue->collect_lock)) {
        collect_ended(queue, is_open(queue) ? oldest_count(queue) : 0, last_number);
        os_unlock(&queue->collect_lock);
    }
    poll_without_thread();
}

static uint64_t last_askable_number(const struct opencl_queue *queue)
{
    return questions_block(queue) ? 0 : UINT64_MAX;
}

void collector_catch_up(struct opencl_queue *queue)
{
    collector_run_through(queue, last_askable_number(queue));
}

void collector_note_ended(cl_event event)
{
    const struct event_source source =
        lacks_thread ? event_source_find(event) : (struct event_source){0};
    if (source.queue)
        collector_run_through(source.queue, source.last_number);
}

static bool try_lock_briefly(struct opencl_queue *queue)
{
    const int64_t deadline_ns = os_monotonic_ns() + LOCK_WAIT_NS;
    while (!os_try_lock(&queue->collect_lock)) {
        if (os_locks_held || os_monotonic_ns() >= deadline_ns)
            return false;
        os_sleep_ns(RETRY_NS);
    }
    return true;
}

void collector_release_events(void)
{
    for (struct opencl_queue *queue = queues_first(); queue; queue = queue->next) {
        if (!is_open(queue) || !try_lock_briefly(queue))
            continue;
        collect_ended(queue, is_open(queue) && !queue->is_out_of_order ? 2 : SIZE_MAX,
                      last_askable_number(queue));
        os_unlock(&queue->collect_lock);
    }
}

/* With collect_lock, which the program's thread can have meanwhile, to go on collecting. */
static void probe_ahead(struct opencl_queue *queue)
{
    if (queue->state != QUEUE_ADOPTED || driver_is_closed())
        return;
    queue->users++;
    calibration_probe_unlocked(&queue->calibration,
                               queue->unplaced.count ? queue->unplaced.items->command.event : NULL,
                               &queue->collect_lock);
    queue_done(queue);
}

static atomic_bool has_new_work;

/* The program's own waits may have collected the work, but its clock samples are left to write. */
static bool poll(void *unused)
{
    (void)unused;
    bool had_work = atomic_exchange(&has_new_work, false);
    for (struct opencl_queue *queue = queues_first(); queue && !poller.stopping;
         queue = queue->next) {
        os_lock(&queue->collect_lock);
        probe_ahead(queue);
        had_work |= queue_collect(queue, os_monotonic_ns() < await_deadline_ns ? COLLECT_AWAITED
                                                                               : COLLECT_DUE);
        os_unlock(&queue->collect_lock);
    }
    return had_work;
}

/* Starts or wakes the thread. If there can be none, as in a process that has confined itself, the
 * program's own calls do its work. */
static inline void expect_work(void)
{
    if (!has_new_work)
        has_new_work = true;
    if ((poller.running && !poller.asleep) || poller_expect_work(&poller))
        return;
    lacks_thread = true;
    poll_without_thread();
}

struct opencl_queue *collector_adopt(cl_command_queue handle, enum loss_cause *cause)
{
    struct opencl_queue *queue = queue_adopt(handle, cause);
    if (queue) {
        collector_watch_process();
        expect_work();
    }
    return queue;
}

struct submit_id collector_submit(struct opencl_queue *queue, struct enqueued_command *enqueued)
{
    const struct submit_id id = command_submit(queue, enqueued);
    /* Without the layer no wait is seen, but a pause may have been one. Events that pile up until
     * the thread comes by have the driver work in cold memory, which costs more than we do. */
    if (enqueued->follows_pause && queue->state == QUEUE_ADOPTED)
        collector_catch_up(queue);
    expect_work();
    return id;
}

/* No wait of ours may depend on a command, so only the thread asks where that blocks. */
static bool is_left_to_thread(const struct opencl_queue *queue)
{
    return questions_block(queue) && poller.running;
}

static void await_work(int64_t deadline_ns)
{
    await_deadline_ns = deadline_ns;
    for (bool has_work = !is_finished; has_work && os_monotonic_ns() < deadline_ns;) {
        has_work = false;
        for (struct opencl_queue *queue = queues_first(); queue; queue = queue->next) {
            if (!is_left_to_thread(queue) && try_lock_briefly(queue)) {
                queue_collect(queue, COLLECT_AWAITED);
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
    for (struct opencl_queue *queue = queues_first(); queue && !is_finished; queue = queue->next) {
        if (!is_left_to_thread(queue)) {
            os_lock(&queue->collect_lock);
            queue_collect(queue, COLLECT_ALL);
        } else if (!try_lock_briefly(queue)) {
            continue;
        }
        if (is_open(queue)) {
            take_submitted(queue);
            for (size_t i = queue->first_pending; i < queue->pending.count; i++)
                command_declare(queue, &queue->pending.items[i]);
            queue_declare_empty_zones(queue);
            if (is_left_to_thread(queue) && !driver_is_closed()) {
                results_place(queue);
                calibration_write(&queue->calibration, true);
            }
        }
        os_unlock(&queue->collect_lock);
    }
}

static bool thread_may_be_stuck(void)
{
    for (struct opencl_queue *queue = queues_first(); queue; queue = queue->next) {
        if (is_open(queue) && is_left_to_thread(queue) && queue_has_commands(queue))
            return true;
    }
    return false;
}

void collector_finish(void)
{
    static atomic_bool has_begun;
    if (hooks_are_abandoned || atomic_exchange(&has_begun, true))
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
    event_sources_reset_in_child();
}

void collector_watch_process(void)
{
    static struct engine engine = {.await_work = await_work,
                                   .before_stop = before_stop,
                                   .at_exit = collector_finish,
                                   .in_child = in_child};
    engine_watch_process(&engine);
}
