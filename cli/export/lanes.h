/* Spreads slices that may overlap in any way over lanes: rows of a timeline in which they nest. */
#ifndef GPUZONE_CLI_EXPORT_LANES_H
#define GPUZONE_CLI_EXPORT_LANES_H

#include "analysis/model/gpu_rank.h"

struct lane_slice {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t submit;
    enum gpu_rank rank;
    bool avoids_first_lane;
};

/* A slice in which no other may lie. */
static inline struct lane_slice lane_leaf(int64_t start_ns, int64_t end_ns)
{
    return (struct lane_slice){start_ns, end_ns, .rank = RANK_LEAF};
}

struct lane {
    ARRAY(struct lane_slice) open; /* outermost first */
    int64_t written_ns;            /* the time of its last begin or end */
};

/* Starts zeroed but for the first two members. */
struct lanes {
    void (*write_end)(void *context, size_t lane, int64_t time_ns);
    void *context;
    ARRAY(struct lane) all;
    size_t next_far_lane;
};

/* Writes the ends that come before the slice, and returns the lane on which the caller must write
 * its begin. Any order of slices is drawn correctly. By start, outer ones first, takes fewest
 * lanes. */
size_t lanes_add(struct lanes *lanes, const struct lane_slice *slice);

/* Writes the remaining ends, and frees the lanes. */
void lanes_finish(struct lanes *lanes);

#endif
