/* Reading a thread's CPU clock and context switches. */
#include "cpu/thread_time.h"

#include "cpu/clock.h"
#include "cpu/pool.h"
#include "cpu/sandbox.h"
#include "cpu/stream.h"
#include "cpu/thread_life.h"
#include "os/wait.h"

/* The least time between two readings of a thread's CPU clock, which take a few microseconds. */
#define READING_GAP_NS (NS_PER_MS / 2)

/* With many threads the process's clock is slow, and the gap is this many times what it takes. */
#define READING_GAP_PER_COST 250u

/* How often the threads that record inline are asked to take a reading. */
#define ROUND_GAP_NS (4 * NS_PER_MS)

/* Such a thread stays out of line for this many zone edges after a reading. So one whose zones are
 * long has readings at their edges, and one whose zones are short is soon inline again. */
#define EDGES_AFTER_READING 16u

/* A shorter time off the core than this may be only the two clocks' disagreement. */
#define LEAST_SLEEP_US 20

/* The thread's slot in the pool's header, where the command's writer counts its context switches.
 * Takes a free one if need be; NULL if there is none. */
static struct switch_counts *counts_of(uint32_t tid, uint32_t off_core_us)
{
    struct pool_remote *remote = &pool_header()->remote;
    for (unsigned i = 0; i < SWITCH_COUNTS_CAPACITY; i++) {
        struct switch_counts *counts = &remote->switches[(tid + i) % SWITCH_COUNTS_CAPACITY];
        if (__atomic_load_n(&counts->tid, __ATOMIC_RELAXED) == tid)
            return counts;
    }
    for (unsigned i = 0; i < SWITCH_COUNTS_CAPACITY; i++) {
        struct switch_counts *counts = &remote->switches[(tid + i) % SWITCH_COUNTS_CAPACITY];
        /* Pairs with the release by which the writer frees one that it has zeroed. */
        if (__atomic_compare_exchange_n(&counts->tid, &(uint32_t){0}, tid, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            counts->last_off_core_us = off_core_us;
            if (!__atomic_load_n(&remote->makes_rounds, __ATOMIC_RELAXED))
                os_shared_signal(&remote->wake);
            return counts;
        }
    }
    return NULL;
}

/* The writer's counts are some milliseconds old, so they can miss a short absence from the core.
 * That is taken for a sleep, unless the thread has lately been preempted twice without sleeping. */
bool thread_usage_read(struct os_thread_usage *usage)
{
    if (!sandbox_is_watched())
        return os_thread_usage(usage);
    const uint64_t cpu_ns = os_thread_cpu_ns();
    const uint32_t off_core_us = (uint32_t)(((uint64_t)os_monotonic_ns() - cpu_ns) / 1000);
    struct switch_counts *counts = cpu_ns ? counts_of(thread_own_id(), off_core_us) : NULL;
    if (!counts)
        return false;
    const uint32_t sleeps = __atomic_load_n(&counts->sleeps, __ATOMIC_RELAXED);
    const uint32_t preemptions = __atomic_load_n(&counts->preemptions, __ATOMIC_RELAXED);
    const bool has_slept = sleeps != counts->last_sleeps;
    if (has_slept)
        counts->preemptions_at_sleep = preemptions;
    counts->assumed_sleeps += !has_slept && preemptions - counts->preemptions_at_sleep < 2 &&
                              (int32_t)(off_core_us - counts->last_off_core_us) >= LEAST_SLEEP_US;
    counts->last_sleeps = sleeps;
    __atomic_store_n(&counts->reading_count, counts->reading_count + 1, __ATOMIC_RELAXED);
    counts->last_off_core_us = off_core_us;
    *usage = (struct os_thread_usage){cpu_ns, sleeps + counts->assumed_sleeps, preemptions};
    return true;
}

/* The gap between readings grows by steps, since one that was preempted only seems slow. */
static void next_reading_schedule(struct recorder_thread *self, uint64_t ticks, uint64_t cost_ticks)
{
    const uint64_t least = clock_ticks_in(READING_GAP_NS);
    const uint64_t most = self->reading_gap_ticks + self->reading_gap_ticks / 2;
    const uint64_t wanted = cost_ticks * READING_GAP_PER_COST;
    const uint64_t gap = wanted < most ? wanted : most;
    self->reading_gap_ticks = gap > least ? gap : least;
    self->reading_due_ticks = ticks + self->reading_gap_ticks;
}

static void others_ask_for_readings(const struct recorder_thread *self, uint64_t ticks)
{
    static _Atomic uint64_t round_due_ticks;
    uint64_t due = atomic_load_explicit(&round_due_ticks, memory_order_relaxed);
    if (ticks >= due && atomic_compare_exchange_strong(&round_due_ticks, &due,
                                                       ticks + clock_ticks_in(ROUND_GAP_NS)))
        streams_divert(self->stream);
}

void thread_time_write(struct recorder_thread *self)
{
    struct os_thread_usage usage;
    const bool is_known = thread_usage_read(&usage);
    const uint64_t ticks = clock_ticks();
    const uint64_t process_cpu_ns = is_known ? os_process_cpu_ns() : 0;
    next_reading_schedule(self, ticks, clock_ticks() - ticks);
    if (!is_known)
        return;
    STREAM_WRITE(self->stream, RECORD_THREAD_TIME, ticks, thread_time_record,
                 .cpu_ns = usage.cpu_ns, .sleeps = usage.sleeps, .preemptions = usage.preemptions,
                 .process_cpu_ns = process_cpu_ns);
    self->edges_until_inline = EDGES_AFTER_READING;
    others_ask_for_readings(self, ticks);
}

void thread_time_answer(struct recorder_thread *self)
{
    if (clock_ticks() >= self->reading_due_ticks)
        thread_time_write(self);
    if (self->edges_until_inline)
        self->edges_until_inline--;
    else
        stream_resume_inline(self->stream);
}

void thread_time_note_call(void)
{
    struct recorder_thread *self = recorder_thread();
    self->call_count++;
    if (clock_ticks() >= self->reading_due_ticks)
        thread_time_write(self);
}
