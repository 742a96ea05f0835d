/* What a report finds in one trace. */
#ifndef GPUZONE_CLI_REPORT_REPORT_RUN_H
#define GPUZONE_CLI_REPORT_REPORT_RUN_H

#include "cli/explain/explain_input.h"
#include "cli/view/figures/frame_chart.h"
#include "cli/view/figures/stack_tree.h"
#include "cli/view/figures/summary.h"

/* Starts as zeros, but for the input and the name of its figures. It points into the input. */
struct report_run {
    struct input *input;
    struct run_figures figures;
    struct frame_chart chart; /* of the series that was judged */
    frame_rows judged_rows;   /* of the frames that have a verdict */
    time_ranges pauses;       /* of the process that was judged */
    struct stack_tree stacks;
};

/* The verdicts, the statistics and the frames. */
bool report_run_examine(struct report_run *run, struct explain_options options);
/* Afterwards, the pauses and the call stacks. */
bool report_run_read_details(struct report_run *run);
/* Leaves the input open. */
void report_run_free(struct report_run *run);

#endif
