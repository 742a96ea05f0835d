/* When a thread slept outside its calls, and for which other thread. */
#ifndef GPUZONE_ANALYSIS_MODEL_SLEEPS_H
#define GPUZONE_ANALYSIS_MODEL_SLEEPS_H

#include "analysis/model/frame_store.h"
#include "analysis/model/thread_roles.h"

/* A stretch in which a thread's CPU time is known; or, of a thread with none, a gap between its
 * zones. By thread and start. */
struct sleep_row {
    struct row_key at;
    int64_t free_ns; /* outside waits and compiling; so are the next two */
    int64_t sleep_ns, preempted_ns;
    int64_t cpu_ns, untraced_ns;
    int64_t others_cpu_ns; /* of the process's other threads; -1 if it is not known */
    bool is_clocked;
    enum {
        AWAITS_NOTHING,
        AWAITS_THREAD,
        AWAITS_COMPILER,
        MAY_AWAIT_THREAD, /* one that works in its zones, and was doing so before */
        MAY_AWAIT_UNSEEN, /* a thread of whose work the trace has no zones */
    } awaits;
    thread_key awaited;
    int64_t awaited_to_ns; /* when the awaited thread was done */
};

static inline bool sleep_awaits_thread(const struct sleep_row *row)
{
    return row->awaits == AWAITS_THREAD || row->awaits == AWAITS_COMPILER;
}

/* A sorted store of sleep_row. Every argument must be finished. */
struct row_store sleeps_find(struct thread_time *time, struct gpu_time *gpu,
                             struct frame_store *frames, const struct thread_roles *roles);

#endif
