/* How long each thread ran, slept and waited for a core: from readings of its CPU clock, or from
 * context switches. */
#ifndef GPUZONE_ANALYSIS_MODEL_CPU_CLOCKS_H
#define GPUZONE_ANALYSIS_MODEL_CPU_CLOCKS_H

#include "analysis/containers/row_store.h"
#include "analysis/model/thread_key.h"

/* The time between two readings or switches. By thread and start; a thread's do not overlap. */
struct clock_row {
    struct row_key at;
    int64_t sleep_ns, preempted_ns;
    int64_t others_cpu_ns; /* of the process's other threads; -1 if it is not known */
};

/* By thread and time. */
struct switch_row {
    struct row_key at;
    enum core_change { GOT_CORE, FELL_ASLEEP, WAS_PREEMPTED, WENT_UNOBSERVED } change;
};

/* Starts as zeros. */
struct cpu_clocks {
    struct row_store rows, switches;
};

/* Returns how long the thread slept. */
int64_t cpu_clocks_add_reading(struct cpu_clocks *clocks, const struct trace_thread_time *time);
void cpu_clocks_add_switch(struct cpu_clocks *clocks, const struct trace_thread *thread, int64_t ns,
                           enum core_change change);
void cpu_clocks_finish(struct cpu_clocks *clocks);
void cpu_clocks_free(struct cpu_clocks *clocks);

/* The thread's CPU time, as if its work were spread evenly between readings. -1 if it has none. */
int64_t cpu_clocks_work_ns(struct cpu_clocks *clocks, thread_key thread, int64_t from_ns,
                           int64_t to_ns);

#endif
