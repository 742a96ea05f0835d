/* All that the page shows, and how much of the file each part may take. */
#ifndef GPUZONE_CLI_REPORT_FINDINGS_H
#define GPUZONE_CLI_REPORT_FINDINGS_H

#include "cli/compare/comparison.h"
#include "cli/report/run.h"
#include "cli/report/survey.h"

struct findings {
    struct run run;
    struct run base; /* its path is NULL if there is nothing to compare with */
    char *filter;    /* the options that chose a part of the trace, or NULL */
    bool frame_was_chosen;
    struct stats named_stats; /* of what --name keeps; zeros without that */
    struct survey survey;
    struct comparison comparison;
};

void findings_write(struct findings *findings, struct output *output);

#endif
