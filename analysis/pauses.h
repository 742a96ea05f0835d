/* When each process's recording was paused. The stretches between its pauses are its captures. */
#ifndef GPUZONE_ANALYSIS_PAUSES_H
#define GPUZONE_ANALYSIS_PAUSES_H

#include "analysis/selection.h"

typedef ARRAY(struct time_range) time_ranges;

/* Starts as zeros. It can be asked at any time, and a reading gives the pauses first. */
struct pauses {
    ARRAY(time_ranges) by_process; /* each sorted, and apart */
    time_ranges of_any;
};

void pauses_add(struct pauses *pauses, const struct trace_pause *pause);
void pauses_free(struct pauses *pauses);

/* How much of the time between two moments was paused: in the process, or for NULL in any. */
int64_t paused_ns(const struct pauses *pauses, const struct trace_process *process, int64_t from_ns,
                  int64_t to_ns);

/* The capture that holds the moment; in a pause, the next. Where no pause bounds it, its ends are
 * INT64_MIN and INT64_MAX. */
struct time_range capture_around(const struct pauses *pauses, const struct trace_process *process,
                                 int64_t ns);

/* The start of the pause that holds the moment, or ends at it; else the moment itself. */
int64_t pause_start_at(const struct pauses *pauses, const struct trace_process *process,
                       int64_t ns);

/* Whether the moment lies in a pause, or starts one. So ends an event that a pause has cut short.
 */
static inline bool is_paused_at(const struct pauses *pauses, const struct trace_process *process,
                                int64_t ns)
{
    return capture_around(pauses, process, ns).from_ns > ns;
}

/* The head of a for loop in which `part` is each captured part of a time_range. */
#define EACH_CAPTURED(part, pauses, process, range)                 \
    struct time_range part = captured_part(pauses, process, range); \
    (part).from_ns < (part).to_ns;                                  \
    (part) = captured_part(pauses, process, (struct time_range){(part).to_ns, (range).to_ns})

/* The first of those; it has no length if there is none. */
struct time_range captured_part(const struct pauses *pauses, const struct trace_process *process,
                                struct time_range range);

#endif
