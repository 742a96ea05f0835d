/* Frames for programs that never present: each end of a zone that --step matches ends one. */
#ifndef GPUZONE_CLI_INPUT_STEPS_H
#define GPUZONE_CLI_INPUT_STEPS_H

#include "base/array.h"
#include "cli/input/filter.h"

#define STEP_SERIES "step"

/* Starts as zeros, but for the first two. Memory follows the number of steps. */
struct steps {
    const char *pattern;
    struct time_range held;                /* of a cut: outside of this, zones are missing */
    ARRAY(struct process_steps) processes; /* by index */
    ARRAY(uint8_t) sites;                  /* by index: whether its name matches, if known */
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
