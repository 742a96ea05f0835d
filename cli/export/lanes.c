/* Spreads slices that may overlap in any way over lanes, in each of which they nest. */
#include "cli/export/lanes.h"

#include <stdlib.h>

/* A slice tries the first lanes, and as many of the others in turn, so its cost is bounded. */
enum { NEAR_LANES = 32 };

enum lane_fit { FIT_NONE, FIT_FREE, FIT_OWN_SUBMIT };

static bool is_over_before(const struct lane_slice *open, const struct lane_slice *next)
{
    /* Times cannot tell whether a slice of no length at another's very end is inside it. */
    if (open->end_ns == next->start_ns && next->end_ns == next->start_ns)
        return open->rank >= next->rank || open->submit != next->submit;
    return open->end_ns <= next->start_ns;
}

static enum lane_fit fit_inside(const struct lane_slice *outer, const struct lane_slice *inner)
{
    if (inner->end_ns > outer->end_ns || outer->rank == RANK_LEAF)
        return FIT_NONE;
    if (outer->submit != inner->submit)
        return outer->rank == RANK_LABEL ? FIT_FREE : FIT_NONE;
    return FIT_OWN_SUBMIT;
}

static void end_innermost(struct lanes *lanes, size_t index)
{
    struct lane *lane = &lanes->all.items[index];
    lane->written_ns = lane->open.items[--lane->open.count].end_ns;
    lanes->write_end(lanes->context, index, lane->written_ns);
}

static enum lane_fit try_lane(struct lanes *lanes, size_t index, const struct lane_slice *slice)
{
    const struct lane *lane = &lanes->all.items[index];
    if (slice->start_ns < lane->written_ns)
        return FIT_NONE;
    while (lane->open.count && is_over_before(&lane->open.items[lane->open.count - 1], slice))
        end_innermost(lanes, index);
    return lane->open.count ? fit_inside(&lane->open.items[lane->open.count - 1], slice) : FIT_FREE;
}

static size_t choose_lane(struct lanes *lanes, const struct lane_slice *slice, size_t first)
{
    size_t chosen = lanes->all.count;
    for (size_t i = first; i < lanes->all.count && i < NEAR_LANES; i++) {
        enum lane_fit fit = try_lane(lanes, i, slice);
        if (fit == FIT_OWN_SUBMIT)
            return i;
        if (fit == FIT_FREE && chosen == lanes->all.count)
            chosen = i;
    }
    if (chosen < lanes->all.count || lanes->all.count <= NEAR_LANES)
        return chosen;
    for (size_t tries = 0; tries < NEAR_LANES; tries++, lanes->next_far_lane++) {
        lanes->next_far_lane %= lanes->all.count - NEAR_LANES;
        if (try_lane(lanes, NEAR_LANES + lanes->next_far_lane, slice) != FIT_NONE)
            return NEAR_LANES + lanes->next_far_lane;
    }
    return lanes->all.count;
}

size_t lanes_add(struct lanes *lanes, const struct lane_slice *slice)
{
    if (lanes->all.count == 0)
        ARRAY_APPEND(lanes->all, (struct lane){.written_ns = INT64_MIN});
    size_t index = choose_lane(lanes, slice, slice->avoids_first_lane ? 1 : 0);
    struct lane *lane = ARRAY_AT(lanes->all, index);
    ARRAY_APPEND(lane->open, *slice);
    lane->written_ns = slice->start_ns;
    return index;
}

void lanes_finish(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->all.count; i++) {
        while (lanes->all.items[i].open.count)
            end_innermost(lanes, i);
        free(lanes->all.items[i].open.items);
    }
    free(lanes->all.items);
}
