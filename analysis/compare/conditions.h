/* What the two sides of a comparison ran on, and the warnings if that differs. */
#ifndef GPUZONE_ANALYSIS_COMPARE_CONDITIONS_H
#define GPUZONE_ANALYSIS_COMPARE_CONDITIONS_H

#include "analysis/compare/sides.h"
#include "analysis/model/gpu_state.h"

/* Starts as zeros. */
struct conditions {
    struct map devices[SIDE_COUNT], drivers[SIDE_COUNT]; /* by name */
};

/* Call for each queue that did work in a run, with the state of its GPU meanwhile. */
void conditions_add(struct conditions *conditions, enum comparison_side side,
                    const struct trace_queue *queue, const struct gpu_state_summary *state);
void conditions_free(struct conditions *conditions);

struct comparison_warning {
    const char *id;   /* "device", "driver", "clock" or "version" */
    const char *text; /* a sentence or two, with names from the traces */
};
typedef ARRAY(struct comparison_warning) comparison_warnings;

/* Clocks differ if that alone could make up half of the threshold. The texts go into `texts`. */
void conditions_compare(const struct conditions *conditions, double threshold,
                        comparison_warnings *warnings, struct map *texts);

#endif
