/* Spreads a row's bars over lanes, in none of which they overlap. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_PLACING_H
#define GPUZONE_CLI_VIEW_TIMELINE_PLACING_H

#include "cli/export/lanes.h"

struct filled_lane {
    bool is_used;
    int64_t from_ns, to_ns; /* of all its bars */
    struct lane_slice last;
};

/* Starts as zeros; free() its items. */
typedef ARRAY(struct filled_lane) filled_lanes;

/* The first lane from `least` on that has room for the slice; `most` if none before that has. */
uint32_t lanes_place(filled_lanes *lanes, const struct lane_slice *slice, uint32_t least,
                     uint32_t most);

/* The lane below the innermost GPU zone that holds the slice, or 0. Slices must come by their
 * starts, outer ones first. */
uint32_t lane_below_holder(const filled_lanes *lanes, const struct lane_slice *slice);

#endif
