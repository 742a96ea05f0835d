/* Which events of a trace a command looks at: by time, process and name. */
#ifndef GPUZONE_ANALYSIS_SELECTION_H
#define GPUZONE_ANALYSIS_SELECTION_H

#include "analysis/common.h"
#include "trace/events.h"

struct time_range {
    int64_t from_ns, to_ns;
};

/* The user's filter, as it applies to one trace.
 * Whatever has a length is kept whole if any of it lies between
 * the two times. The pattern applies to zones, slices, instants, counters, locks and pools, so
 * the `parent` of a zone that is kept may not be. Tracks and losses are chosen by process alone. */
struct selection {
    int64_t from_ns; /* on the trace's clock; INT64_MIN and INT64_MAX where there is no bound */
    int64_t to_ns;
    uint32_t pid;
    const char *name;
    const char *series;              /* it drops no frames */
    const char *step;                /* its steps take the place of the trace's frames */
    const struct time_range *ranges; /* by process: what was cut out of each, in a merge of cuts */
    size_t range_count;
};

/* As in the shell, but a name such as operator[] matches itself too. */
bool pattern_matches(const char *pattern, const char *name);
bool selection_has_name(const struct selection *selection, const char *name);

/* Of several series of frames, the one with the highest score counts. One with 0 never does. */
uint64_t selection_series_score(const struct selection *selection, const char *name,
                                uint64_t frame_count);

/* Whether any of that time lies in the range. What only touches a bound is outside, so that one
 * frame does not bring its neighbours. */
static inline bool time_range_has(struct time_range range, int64_t start_ns, int64_t end_ns)
{
    return start_ns < range.to_ns && (end_ns > range.from_ns || start_ns == range.from_ns);
}

static inline bool selection_has_process(const struct selection *selection,
                                         const struct trace_process *process)
{
    return !selection->pid || !process || process->pid == selection->pid;
}

static inline bool selection_has_bounds(const struct selection *selection)
{
    for (size_t i = 0; i < selection->range_count; i++)
        if (selection->ranges[i].from_ns != INT64_MIN || selection->ranges[i].to_ns != INT64_MAX)
            return true;
    return selection->from_ns != INT64_MIN || selection->to_ns != INT64_MAX;
}

/* The chosen time, for one process or for NULL. */
static inline struct time_range selection_window(const struct selection *selection,
                                                 const struct trace_process *process)
{
    struct time_range window = {selection->from_ns, selection->to_ns};
    if (process && process->index < selection->range_count) {
        window.from_ns = most_of(window.from_ns, selection->ranges[process->index].from_ns);
        window.to_ns = least_of(window.to_ns, selection->ranges[process->index].to_ns);
    }
    return window;
}

/* Whether the process is a chosen one, and any of that time is. */
static inline bool selection_has_time(const struct selection *selection,
                                      const struct trace_process *process, int64_t start_ns,
                                      int64_t end_ns)
{
    return process && selection_has_process(selection, process) &&
           time_range_has((struct time_range){selection->from_ns, selection->to_ns}, start_ns,
                          end_ns) &&
           (process->index >= selection->range_count ||
            time_range_has(selection->ranges[process->index], start_ns, end_ns));
}

#endif
