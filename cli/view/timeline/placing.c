/* Unlike an exporter's, these lanes hold no nested bars: depth is a lane too. */
#include "cli/view/timeline/placing.h"

uint32_t lanes_place(filled_lanes *lanes, const struct lane_slice *slice, uint32_t least,
                     uint32_t most)
{
    for (uint32_t index = least; index < most; index++) {
        struct filled_lane *lane = ARRAY_AT(*lanes, index);
        if (!lane->is_used) {
            *lane = (struct filled_lane){true, slice->start_ns, slice->end_ns, *slice};
        } else if (slice->start_ns >= lane->to_ns) {
            lane->to_ns = slice->end_ns;
            lane->last = *slice;
        } else if (slice->end_ns <= lane->from_ns) {
            lane->from_ns = slice->start_ns;
        } else {
            continue;
        }
        return index;
    }
    return most;
}

static bool holds(const struct lane_slice *outer, const struct lane_slice *inner)
{
    if (outer->rank == RANK_LEAF || inner->start_ns < outer->start_ns ||
        inner->end_ns > outer->end_ns)
        return false;
    /* Times cannot tell whether a zone of no length at another's very end is inside it. */
    if (inner->start_ns == outer->end_ns)
        return outer->rank < inner->rank && outer->submit == inner->submit;
    return outer->rank == RANK_LABEL || outer->submit == inner->submit;
}

uint32_t lane_below_holder(const filled_lanes *lanes, const struct lane_slice *slice)
{
    uint32_t below = (uint32_t)lanes->count;
    while (below &&
           !(lanes->items[below - 1].is_used && holds(&lanes->items[below - 1].last, slice)))
        below--;
    return below;
}
