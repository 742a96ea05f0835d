/* What a comparison must know of a run before it reads the zones: its frames, its shaders, and the
 * state of its GPUs. */
#ifndef GPUZONE_ANALYSIS_COMPARE_RUN_SURVEY_H
#define GPUZONE_ANALYSIS_COMPARE_RUN_SURVEY_H

#include "analysis/compare/conditions.h"
#include "analysis/compare/costs.h"
#include "analysis/shaders/times.h"

/* A queue, and when it had chosen work. */
struct surveyed_queue {
    const struct trace_queue *queue; /* NULL if it had none */
    int64_t start_ns, end_ns;
};

/* Set the first two, and the rest to zeros. Read the trace with both visitors, and finish it. */
struct run_survey {
    struct counted_frames *frames;
    const struct selection *selection;
    struct shader_catalog catalog;
    struct shader_times times; /* a run matches and is chosen as the selection says */
    struct gpu_states states;
    ARRAY(struct surveyed_queue) queues; /* by index */
};

extern const struct trace_visitor run_survey_visitor, run_survey_dropped_visitor;

void run_survey_finish(struct run_survey *survey, enum comparison_side side,
                       struct conditions *conditions);
void run_survey_free(struct run_survey *survey);

#endif
