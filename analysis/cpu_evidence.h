/* What a process's threads did in a few windows, by name: a reading of its own. Memory follows the
 * number of windows and names, and of the threads that are within a zone at one time. */
#ifndef GPUZONE_ANALYSIS_CPU_EVIDENCE_H
#define GPUZONE_ANALYSIS_CPU_EVIDENCE_H

#include "analysis/breakdown.h"

/* A window's own thread is the one whose time decided it. */
enum side { SIDE_OWN, SIDE_OTHERS, BOTH_SIDES };

/* A subject's time on one side of one window, and its longest instance there. */
struct share {
    int64_t ns, longest_ns;
    uint64_t count; /* of the instances that began in the window */
    const struct trace_thread *thread;
    const char *within;              /* the zone around it, or a function's module; or NULL */
    struct trace_lock_holder holder; /* of a lock */
};

struct window_shares {
    uint32_t window;
    struct share on[BOTH_SIDES];
};

/* A zone's self time, a wait for a lock, a sampled function, or the samples of a module. */
struct subject {
    struct entry entry;
    enum activity activity;
    const char *kind;
    const struct trace_site *site;
    ARRAY(struct window_shares) windows;
};

struct watched {
    int64_t start_ns, end_ns;
    thread_key thread;
};

/* The time of zones whose parent is still to come. */
struct child_time {
    uint32_t depth, window;
    int64_t ns;
};

struct open_children {
    struct child_time *items;
    size_t count, capacity;
};

struct cpu_evidence {
    /* Set these before the reading. The windows are sorted, and overlap only if equal. Without
     * frames, one more comes after them and spans them all. */
    struct model *model;
    const struct trace_process *process;
    ARRAY(struct watched) windows;
    bool last_spans_all;
    bool skips_busy_time; /* only time in which the GPU was idle counts */

    struct dictionary subjects;
    ARRAY(struct subject *) by_site;
    ARRAY(struct open_children *) children; /* by thread; NULL while it has none */
};

/* Its context is a cpu_evidence. Give it also what a filter drops. */
extern const struct trace_visitor cpu_evidence_visitor;
void cpu_evidence_free(struct cpu_evidence *evidence);

/* NULL if it has no time there. */
const struct window_shares *subject_in(const struct subject *subject, uint32_t window);

#endif
