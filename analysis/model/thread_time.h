/* What each thread did when: which API call it was in, when it was in zones, and what it completed.
 * Add events in any order, call thread_time_finish(), and then ask. */
#ifndef GPUZONE_ANALYSIS_MODEL_THREAD_TIME_H
#define GPUZONE_ANALYSIS_MODEL_THREAD_TIME_H

#include "analysis/model/activity.h"
#include "analysis/model/cpu_clocks.h"
#include "trace/event_forest.h"

/* Zones this long may be what another thread waited for. Shorter gaps between zones are ignored. */
enum { LONG_ZONE_NS = 300000, LEAST_GAP_NS = 20000 };

struct thread_facts {
    thread_key key;
    const struct trace_thread *thread;
    uint64_t swaps, presents; /* these three within the selected time */
    int64_t traced_ns;        /* in zones */
    bool has_switches;        /* and so has every other thread of its process that ran */
    int64_t unobserved_ns;    /* when a sampler last stopped watching it, alive; or 0 */
    int64_t stuck_ns;         /* its last zone edge, if that left a zone unfinished; or 0 */
};

/* Time in an API call or a wait for a lock. By thread and start; in the end, none overlap. */
struct call_row {
    struct row_key at;
    int64_t call_start_ns, call_end_ns; /* of the whole call */
    const char *name;
    const char *api; /* or NULL */
    enum activity activity;
    bool has_returned;
};

/* An arrow that ends at a call. Its key is that of the whole call. */
struct awaited_row {
    struct row_key at;
    uint64_t arrow;
};

/* A present, or the end of something long, which may have woken another thread. By process and
 * end: `at.ns` is the end. */
struct completion_row {
    struct row_key at;
    int64_t start_ns;
    uint32_t tid;
    enum activity activity;
    uint32_t holder_tid; /* of the lock that the thread waited for; or 0 */
};

/* A call that compiled, and missed the cache. By process and end: `at.ns` is the end. */
struct cache_miss_row {
    struct row_key at;
    struct row_key call; /* its thread and time */
    const char *shader;  /* the id of the slowest that it made; or NULL */
};

/* A thread's latest outermost zones, with no gap between them. They are not yet in `traced`. */
struct zone_streak {
    const struct trace_thread *thread;
    int64_t start_ns, end_ns;
    int64_t since_ns;     /* when the thread last came out of a real pause */
    int64_t last_edge_ns; /* of the thread, at any depth */
    bool has_unfinished;
};

/* Starts as zeros, but for the first two. */
struct thread_time {
    int64_t from_ns, to_ns;             /* the selected time */
    ARRAY(struct thread_facts) threads; /* by key, in the end */
    struct activity_cache activities;
    uint64_t work_sites_number;        /* of the last forest whose sites are all the program's */
    ARRAY(struct zone_streak) streaks; /* by thread index */
    struct row_store calls, awaited, completions, cache_misses;
    struct map shader_ids;
    struct row_store traced, compiling; /* sets of moments, by thread and by process */
    struct row_store capturing;         /* those of `compiling` in which gpuzone compiled */
    struct cpu_clocks clocks;
};

static inline struct zone_streak *
thread_time_note_edge(struct thread_time *time, const struct trace_thread *thread, int64_t ns)
{
    struct zone_streak *streak = ARRAY_AT(time->streaks, thread->index);
    streak->last_edge_ns = most_of(streak->last_edge_ns, ns);
    return streak;
}

/* Handles a short zone of the program's, which is most of a large trace. If this is false, the zone
 * must go to thread_time_add_zone(). */
static inline bool thread_time_absorbs(struct thread_time *time, const struct trace_cpu_zone *cpu)
{
    if (!activity_cache_has_work(&time->activities, cpu->zone.site) ||
        cpu->zone.end_ns - cpu->zone.start_ns >= LONG_ZONE_NS)
        return false;
    struct zone_streak *streak = thread_time_note_edge(time, cpu->thread, cpu->zone.end_ns);
    if (cpu->depth > 0)
        return true;
    if (!streak->thread || (uint64_t)(cpu->zone.start_ns - streak->end_ns) >= LEAST_GAP_NS)
        return false;
    streak->end_ns = cpu->zone.end_ns;
    return true;
}

/* The same for a forest's trees, from `root` on. Returns the first root with a zone that it cannot
 * handle, or else the forest's end. */
const struct trace_forest_zone *thread_time_absorb_trees(struct thread_time *time,
                                                         const struct trace_forest *forest,
                                                         const struct trace_forest_zone *root);

void thread_time_add_thread(struct thread_time *time, const struct trace_thread *thread);
void thread_time_add_zone(struct thread_time *time, const struct trace_cpu_zone *cpu);
/* For time that counts as being in a zone, such as a fiber's run. */
void thread_time_add_traced(struct thread_time *time, const struct trace_thread *thread,
                            int64_t start_ns, int64_t end_ns);
void thread_time_add_instant(struct thread_time *time, const struct trace_cpu_zone *instant);
void thread_time_add_lock_wait(struct thread_time *time, const struct trace_lock_wait *wait);
void thread_time_add_reading(struct thread_time *time, const struct trace_thread_time *reading);
void thread_time_finish(struct thread_time *time);
void thread_time_free(struct thread_time *time);

static inline bool thread_time_selects(const struct thread_time *time, int64_t ns)
{
    return ns >= time->from_ns && ns < time->to_ns;
}

/* Taking a free lock takes a moment too. */
static inline bool lock_wait_is_noise(const struct trace_lock_wait *wait)
{
    return !wait->holder_count && wait->use.end_ns - wait->use.start_ns < 10000;
}

/* NULL if the thread was never announced. */
struct thread_facts *thread_facts_of(const struct thread_time *time, thread_key key);
/* Where in `threads` the threads of the process with that index begin, or would. */
size_t thread_first_of_process(const struct thread_time *time, uint32_t process);

/* The time between two moments in which the thread neither waited in a call nor compiled. */
int64_t thread_free_ns(struct thread_time *time, thread_key thread, int64_t from_ns, int64_t to_ns);
/* How much of the key's time its thread was in none of its zones. */
int64_t thread_untraced_ns(struct thread_time *time, struct row_key at);

#endif
