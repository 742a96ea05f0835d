/* What a process's threads did in a few windows, by name: a reading of its own. Memory follows the
 * number of windows and names, and of the threads that are sampled there, or within a zone at one
 * time. */
#ifndef GPUZONE_ANALYSIS_VERDICT_CPU_PROFILE_H
#define GPUZONE_ANALYSIS_VERDICT_CPU_PROFILE_H

#include "analysis/verdict/breakdown.h"

/* A window's own thread is the one whose time decided its cause. */
enum thread_group { OWN_THREAD, OTHER_THREADS, ALL_THREADS };

/* A consumer's time on one group of threads in one window, and its longest instance there. */
struct consumer_time {
    int64_t ns, longest_ns;
    uint64_t count; /* of the instances that began in the window */
    const struct trace_thread *thread;
    const char *within; /* the zone around it, a function's module, or a callee; or NULL */
    struct trace_lock_holder holder; /* of a lock */
};

struct consumer_window {
    uint32_t window;
    struct consumer_time on[ALL_THREADS];
};

/* Something that takes time: a zone itself, waits for a lock, a sampled function or module, or a
 * function of the program's in which a thread was blocked. */
struct time_consumer {
    struct map_entry entry;
    enum activity activity;
    const char *kind, *name; /* these last as long as the trace */
    bool is_in_call;         /* it was blocked in a traced wait, or while compiling */
    const struct trace_site *site;
    ARRAY(struct consumer_window) windows;
    /* Of a caller: its samples, the frames inside it in all of those, and which it had last. */
    uint64_t sample_count, inner_frame_count, last_sample;
};

struct profile_window {
    int64_t start_ns, end_ns;
    thread_key thread;
    thread_key waiter; /* whose frame it is, and who may have waited for `thread` */
};

/* The time of zones whose parent is still to come. */
struct child_time {
    uint32_t depth, window;
    int64_t ns;
};

typedef ARRAY(struct child_time) open_children;

struct cpu_profile {
    /* Set these before the reading. Windows overlap only if their times are equal; but with
     * `last_spans_all`, the last one spans all the others. */
    struct model *model;
    const struct trace_process *process;
    ARRAY(struct profile_window) windows;
    bool last_spans_all;
    bool skips_busy_time; /* only time in which the GPU was idle counts */

    struct map consumers, sampled_times;
    ARRAY(struct time_consumer *) by_site, callers; /* the latter by function */
    uint64_t sample_count;
    ARRAY(open_children) children; /* by thread */
};

/* Call this after adding the last window. It also drops repeated ones. */
void cpu_profile_sort_windows(struct cpu_profile *profile);
/* Its context is a cpu_profile. Give it also what a filter drops. */
extern const struct trace_visitor cpu_profile_visitor;
void cpu_profile_free(struct cpu_profile *profile);

/* The index of a window that was added. */
uint32_t cpu_profile_window_index(const struct cpu_profile *profile,
                                  const struct thread_window *window);
/* NULL if the consumer has no time there. */
const struct consumer_window *consumer_in_window(const struct time_consumer *consumer,
                                                 uint32_t window);

#endif
