/* Reads the traces of both sides, and compares them. */
#ifndef GPUZONE_CLI_DIFF_READ_RUNS_H
#define GPUZONE_CLI_DIFF_READ_RUNS_H

#include "analysis/compare/comparison.h"
#include "cli/input/filter.h"

#define COMPARISON_THRESHOLD 0.05

struct comparison_request {
    const char *const *paths[SIDE_COUNT];
    const struct filter *filter; /* for every run */
    struct comparison_settings settings;
};

/* False if a trace is unusable. That, warnings and losses have been said on stderr. */
bool runs_compare(const struct comparison_request *request, struct comparison *comparison);

#endif
