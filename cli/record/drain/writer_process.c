/* Waits for the recorder to begin, gives cpu/writer/ its turns, and ends the part. */
#include "cli/record/drain/writer_process.h"

#include "cli/record/drain/gpu_stream.h"
#include "cli/record/drain/mapped_pool.h"
#include "cli/record/gpu_state/feed.h"
#include "cli/record/samples/snapshot_queue.h"
#include "cpu/flight/rotation.h"
#include "cpu/settings.h"
#include "cpu/writer/pausing.h"
#include "cpu/writer/trace_file.h"
#include "cpu/writer/writer.h"
#include "format/pool.h"
#include "os/command/children.h"
#include "os/command/processes.h"
#include "os/threads.h"

#define IDLE_WAIT_NS (100 * NS_PER_MS)

static struct pool_remote *remote;
static int pid; /* of the recorded process */

/* When the process was last seen to live, unless the trace shows a later moment already. A process
 * that hangs records nothing, and its part would else end up to a second before it was killed. */
static struct clock_sample last_alive;

int writer_process_prepare(const char *pool_path, uint32_t user)
{
    const int error = mapped_pool_create(pool_path, user);
    if (error)
        return error;
    remote = &mapped_pool_header()->remote;
    os_life_sign_hold(remote->writer.words);
    return 0;
}

static enum remote_state recorder_state(void)
{
    return __atomic_load_n(&remote->state, __ATOMIC_ACQUIRE); /* pairs with its release */
}

/* The recorder's lock lasts as long as its mapping does, so an exec releases it too. */
static bool is_over(void)
{
    struct os_thread_state state;
    if (os_is_asked_to_finish() || recorder_state() == REMOTE_STOPPED)
        return true;
    if (__atomic_load_n(&remote->holds_lock, __ATOMIC_RELAXED))
        return !mapped_pool_is_in_use();
    return !os_thread_read(pid, pid, &state) || state.has_ended;
}

static void turn_announce(void)
{
    __atomic_add_fetch(&remote->turns, 1, __ATOMIC_RELEASE); /* pairs with remote_turns() */
    os_shared_wake(&remote->turns);
}

/* Tells the recorder that nothing more will be written. */
static void end_announce(void)
{
    __atomic_store_n(&remote->has_ended, 1, __ATOMIC_RELAXED);
    turn_announce();
}

static void define_and_note_life(enum record_type type, uint64_t ticks, const void *fields,
                                 size_t size)
{
    last_alive.ticks = 0;
    trace_file_define(type, ticks, fields, size);
}

static bool hand_over(const struct os_file *snapshot, const char *path, struct held_time held)
{
    return snapshot_queue_add(snapshot, path, held.from_ns, held.to_ns);
}

static bool part_begin(const struct trace_owner *owner, const uint64_t *tree_request)
{
    static struct destination destination;
    destination.owner = *owner;
    snprintf(destination.pattern, sizeof destination.pattern, "%s", getenv("GPUZONE_OUTPUT"));
    settings.keep = (struct keep){remote->keep_ns, remote->keep_bytes};
    settings.hitch_ns = remote->hitch_ns;
    settings.max_size = remote->max_size;
    settings.max_snapshots = remote->max_snapshots;
    clock_choose(remote->uses_counter, remote->clock_lead_ns);
    if (trace_file_create(&destination) != 0)
        return false;
    const int error = writer_open(
        (struct writer_input){mapped_pool_header(), tree_request, mapped_pool_drain,
                              define_and_note_life, mapped_pool_divert, end_announce, hand_over});
    if (error)
        trace_file_discard(error);
    else
        mapped_pool_drain(true);
    return !error;
}

static void excerpt_serve_if_asked(void)
{
    struct pool_excerpt *excerpt = &mapped_pool_header()->excerpt;
    /* Both pair with remote_request(). */
    const uint32_t requested = __atomic_load_n(&excerpt->requested, __ATOMIC_ACQUIRE);
    if (requested == excerpt->served)
        return;
    /* Writing straight to the file of gpuzone_start() lets it outlive a crash. */
    static struct os_file file;
    const bool has_file = excerpt->action == EXCERPT_BEGIN &&
                          os_process_file_open(&file, pid, excerpt->descriptor, excerpt->inode);
    writer_serve_excerpt(has_file ? &file : NULL);
    __atomic_store_n(&excerpt->served, requested, __ATOMIC_RELEASE);
}

/* A record after the process's end would make it seem to have lived longer. */
static void gpu_samples_write(void)
{
    if (feed_peek() && !is_over())
        gpu_stream_write(mapped_pool_header(), last_alive);
}

static struct clock_sample stop_sample(void)
{
    return (struct clock_sample){remote->stop_ticks,
                                 {remote->stop_earliest_ns, remote->stop_latest_ns}};
}

static void part_end(void)
{
    mapped_pool_drain_for_good();
    if (recorder_state() == REMOTE_STOPPED || last_alive.ticks)
        gpu_stream_write(mapped_pool_header(),
                         recorder_state() == REMOTE_STOPPED ? stop_sample() : last_alive);
    feed_leave();
    if (last_alive.ticks && recorder_state() != REMOTE_STOPPED)
        clock_sample_put(last_alive, trace_file_define);
    snapshots_serve_request();
    snapshots_serve_hitches(UINT64_MAX, true);
    snapshot_queue_note_part(rotation_trace_start_ns());
    const struct clock_sample stop = stop_sample();
    trace_file_close(recorder_state() == REMOTE_STOPPED && !trace_file_has_ended() ? &stop : NULL);
}

/* The recorder dare not ask the kernel for its threads' context switches (see cpu/sandbox.h), so
 * they are counted from here, in rounds. */

/* The gap between two rounds is at least this, and this many times what the last one took. */
#define LEAST_GAP_NS (4 * NS_PER_MS)
#define GAP_PER_COST 100

/* Where no thread has taken a reading for so long, the rounds are that far apart. */
#define IDLE_AFTER_NS (500 * NS_PER_MS)
#define IDLE_GAP_NS (100 * NS_PER_MS)

/* Threads beyond so many are sought anew in each round, which leaves descriptors for snapshots. */
#define MOST_KEPT_OPEN 32

static struct counted_thread {
    int outer_tid; /* 0: not seen yet */
    uint32_t first_sleeps, first_preemptions;
    FILE *switches; /* or NULL */
} threads[SWITCH_COUNTS_CAPACITY];

/* Returns the thread's id as we see it, or 0 if it has ended. */
static int switches_read(struct counted_thread *thread, uint32_t tid, struct os_thread_state *state)
{
    static unsigned open_count;
    if (thread->switches && os_thread_switches_read(thread->switches, state))
        return thread->outer_tid;
    if (thread->switches) {
        fclose(thread->switches);
        thread->switches = NULL;
        open_count--;
    }
    const int outer_tid =
        os_thread_find(pid, tid, thread->outer_tid ? thread->outer_tid : (int)tid, state);
    if (outer_tid && outer_tid == thread->outer_tid && open_count < MOST_KEPT_OPEN) {
        thread->switches = os_thread_switches_open(pid, outer_tid);
        open_count += thread->switches != NULL;
    }
    return outer_tid;
}

static void thread_renew(struct switch_counts *counts, struct counted_thread *thread, uint32_t tid)
{
    struct os_thread_state state;
    const int outer_tid = switches_read(thread, tid, &state);
    if (!outer_tid) {
        thread->outer_tid = 0;
        *counts = (struct switch_counts){.tid = tid};
        /* Pairs with the acquire of the next thread that takes this entry. */
        __atomic_store_n(&counts->tid, 0, __ATOMIC_RELEASE);
        return;
    }
    if (!thread->outer_tid)
        *thread = (struct counted_thread){outer_tid, state.sleeps, state.preemptions, NULL};
    __atomic_store_n(&counts->sleeps, state.sleeps - thread->first_sleeps, __ATOMIC_RELAXED);
    __atomic_store_n(&counts->preemptions, state.preemptions - thread->first_preemptions,
                     __ATOMIC_RELAXED);
}

/* Renews the counts if that is due. Returns when it next is: INT64_MAX if no thread wants any.
 * The round's cost counts from `before_ns` of our CPU time, since waking up is half of it. */
static int64_t switch_counts_renew(uint64_t before_ns)
{
    static int64_t due_ns, last_reading_ns;
    static uint32_t last_readings;
    if (os_monotonic_ns() < due_ns)
        return due_ns;
    bool is_wanted = false;
    uint32_t readings = 0;
    for (unsigned i = 0; i < SWITCH_COUNTS_CAPACITY; i++) {
        const uint32_t tid = __atomic_load_n(&remote->switches[i].tid, __ATOMIC_RELAXED);
        if (tid)
            thread_renew(&remote->switches[i], &threads[i], tid);
        is_wanted |= tid != 0;
        readings += __atomic_load_n(&remote->switches[i].reading_count, __ATOMIC_RELAXED);
    }
    /* A thread that still saw 1 is found at the next flush. */
    __atomic_store_n(&remote->makes_rounds, is_wanted, __ATOMIC_RELAXED);
    if (!is_wanted)
        return INT64_MAX;
    const int64_t gap_ns = (int64_t)(os_thread_cpu_ns() - before_ns) * GAP_PER_COST;
    const int64_t now_ns = os_monotonic_ns();
    if (readings != last_readings)
        last_reading_ns = now_ns;
    last_readings = readings;
    const int64_t least_ns = now_ns - last_reading_ns < IDLE_AFTER_NS ? LEAST_GAP_NS : IDLE_GAP_NS;
    due_ns = now_ns + (gap_ns > least_ns ? gap_ns : least_ns);
    return due_ns;
}

bool writer_process_run(const struct trace_owner *owner, const uint64_t *tree_request)
{
    pid = (int)owner->pid;
    while (!is_over() && recorder_state() == REMOTE_WAITING) {
        mapped_pool_grow();
        turn_announce();
        os_shared_await_signal(&remote->wake, IDLE_WAIT_NS);
    }
    if (recorder_state() == REMOTE_WAITING)
        return true;
    if (!part_begin(owner, tree_request)) {
        end_announce();
        return false;
    }
    os_thread_stop_preempting();
    uint64_t cpu_ns = 0;
    for (int64_t turn_due_ns = 0; !is_over() && !trace_file_has_ended();) {
        last_alive = clock_sample_host();
        /* Most wakings are only for the switch counts. This pairs with the recorder's signal. */
        if (__atomic_exchange_n(&remote->wake, 0, __ATOMIC_SEQ_CST) ||
            os_monotonic_ns() >= turn_due_ns) {
            mapped_pool_grow();
            gpu_samples_write();
            turn_due_ns = writer_turn();
            if (pausing_is_paused())
                feed_leave();
            else
                feed_join(pid, mapped_pool_has_new_submits());
            excerpt_serve_if_asked();
            turn_announce();
            cpu_ns = os_thread_cpu_ns();
        }
        const int64_t switches_due_ns = switch_counts_renew(cpu_ns);
        cpu_ns = os_thread_cpu_ns();
        const int64_t due_ns = turn_due_ns < switches_due_ns ? turn_due_ns : switches_due_ns;
        if (!os_is_asked_to_finish())
            os_shared_wait(&remote->wake, 0, due_ns - os_monotonic_ns());
    }
    const bool has_failed =
        pool_loss_total(mapped_pool_header(), LOSS_WRITE_FAILED) && trace_file_has_ended();
    part_end();
    end_announce();
    return !has_failed;
}
