/* Copies each listed thread's counts from the system into the pool's header. */
#include "cli/record/drain/switch_counts.h"

#include "os/clocks.h"
#include "os/command/inspection.h"

/* The gap between two rounds is at least this, and this many times what the last one took. */
#define LEAST_GAP_NS (4 * NS_PER_MS)
#define GAP_PER_COST 100

/* Where no thread has taken a reading for so long, the rounds are that far apart. */
#define IDLE_AFTER_NS (500 * NS_PER_MS)
#define IDLE_GAP_NS (100 * NS_PER_MS)

static struct counted_thread {
    int outer_tid; /* 0: not seen yet */
    uint32_t first_sleeps, first_preemptions;
} threads[SWITCH_COUNTS_CAPACITY];

static void thread_renew(struct switch_counts *counts, struct counted_thread *thread, int pid,
                         uint32_t tid)
{
    struct os_thread_state state;
    const int outer_tid =
        os_thread_find(pid, tid, thread->outer_tid ? thread->outer_tid : (int)tid, &state);
    if (!outer_tid) {
        thread->outer_tid = 0;
        *counts = (struct switch_counts){.tid = tid};
        /* Pairs with the acquire of the next thread that takes this entry. */
        __atomic_store_n(&counts->tid, 0, __ATOMIC_RELEASE);
        return;
    }
    if (!thread->outer_tid)
        *thread = (struct counted_thread){outer_tid, state.sleeps, state.preemptions};
    __atomic_store_n(&counts->sleeps, state.sleeps - thread->first_sleeps, __ATOMIC_RELAXED);
    __atomic_store_n(&counts->preemptions, state.preemptions - thread->first_preemptions,
                     __ATOMIC_RELAXED);
}

int64_t switch_counts_renew(struct pool_remote *remote, int pid)
{
    static int64_t due_ns, last_reading_ns;
    static uint32_t last_readings;
    if (os_monotonic_ns() < due_ns)
        return due_ns;
    const uint64_t before_ns = os_thread_cpu_ns();
    bool is_wanted = false;
    uint32_t readings = 0;
    for (unsigned i = 0; i < SWITCH_COUNTS_CAPACITY; i++) {
        const uint32_t tid = __atomic_load_n(&remote->switches[i].tid, __ATOMIC_RELAXED);
        if (tid)
            thread_renew(&remote->switches[i], &threads[i], pid, tid);
        is_wanted |= tid != 0;
        readings += __atomic_load_n(&remote->switches[i].reading_count, __ATOMIC_RELAXED);
    }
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
