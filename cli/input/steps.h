/* Frames for programs that never present: each end of a zone that --step matches ends one. */
#ifndef GPUZONE_CLI_INPUT_STEPS_H
#define GPUZONE_CLI_INPUT_STEPS_H

#include "analysis/pauses.h"
#include "cli/input/filter.h"

#define STEP_SERIES "step"

/* A new fit of the clocks moves an end by less than this. */
#define STEP_DRIFT_NS INT64_C(1000000)

/* Where a process's steps go on from. If the plan reaches STEP_DRIFT_NS further back, the nearest
 * end is taken for it. */
struct step_start {
    uint32_t pid;
    bool has_cpu_ends; /* then it has no others */
    int64_t ns;
    uint64_t count; /* of its steps up to then */
};

/* The time in which steps are sought, with both ends; and the starts of those that are not the
 * first of their process. */
struct step_plan {
    struct time_range range;
    ARRAY(struct step_start) starts;
};

struct step_end {
    int64_t ns;
    uint32_t tid;      /* of a CPU zone or a slice; */
    const char *queue; /* or else of a GPU zone */
};

struct process_steps {
    const struct trace_process *process;
    struct step_start start;
    ARRAY(struct step_end) ends;
    uint32_t series;
    size_t delivered; /* in this reading */
};

/* Starts as zeros, but for the first three. Memory follows the number of steps. */
struct steps {
    const char *pattern;
    struct time_range held; /* of a cut: outside of this, zones are missing */
    struct step_plan plan;  /* its starts are needed only while the steps are being found */
    ARRAY(struct process_steps) processes; /* by index */
    struct pauses pauses;
    ARRAY(uint8_t) sites; /* by index: whether its name matches, if known */
};

/* Finds them in one reading, with the steps as its context. */
extern const struct trace_visitor steps_finder;
/* Follows that reading. False if there are none. */
bool steps_settle(struct steps *steps);
void steps_free(struct steps *steps);

/* The context of the visitor that steps_begin() returns, which is as event_filter_visitor, but has
 * the steps in place of the trace's frames. */
struct stepper {
    struct event_filter
        event_filter; /* first, so that the event_filter's callbacks can take a stepper */
    struct steps *steps;
};
struct trace_visitor steps_begin(struct steps *steps);

#endif
