/* Spreads slices that may overlap in any way over lanes, in each of which they nest. */
#ifndef GPUZONE_CLI_EXPORT_LANES_H
#define GPUZONE_CLI_EXPORT_LANES_H

#include "analysis/ranks.h"

struct span {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t submit;
    enum rank rank;
};

struct lane {
    ARRAY(struct span) open; /* outermost first */
    int64_t written_ns;      /* the time of its last begin or end */
};

/* Starts zeroed but for the first two members. */
struct lanes {
    void (*write_end)(void *context, size_t lane, int64_t time_ns);
    void *context;
    ARRAY(struct lane) all;
    size_t next_far_lane;
};

/* Writes the ends that come before the span, and returns the lane on which the caller must now
 * write its begin. Any order of spans is drawn
 * correctly, and by start with outer ones first takes the fewest lanes. */
size_t lanes_place(struct lanes *lanes, const struct span *span, bool spare_first_lane);

/* Writes the remaining ends, and frees the lanes. */
void lanes_finish(struct lanes *lanes);

#endif
