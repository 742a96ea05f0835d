/* The rules by which bars merge. */
#include "cli/view/timeline/sketch.h"

#include <math.h>

/* A run is some 8 to 16 times as long as the resolution, so that its counts show where the work is
 * dense. Cells do not move with the window, and so runs do not change while it is panned. */
enum { RUN_SHIFT = 4, LEAST_PER_LANE = 4 };
#define COARSEST_NS (INT64_C(1) << 56)

void sketch_clear_row(struct sketch *sketch, uint32_t row)
{
    sketch_row *lanes = &sketch->rows.items[row];
    for (ARRAY_EACH(lane, *lanes)) {
        sketch->bar_count -= lane->bars.count;
        sketch->lane_count -= lane->bars.count > 0;
        free(lane->bars.items);
    }
    free(lanes->items);
    *lanes = (sketch_row){0};
}

void sketch_free(struct sketch *sketch)
{
    for (uint32_t row = 0; row < sketch->rows.count; row++)
        sketch_clear_row(sketch, row);
    free(sketch->rows.items);
    *sketch = (struct sketch){sketch->most_bars, .most_per_lane = sketch->most_per_lane};
}

void sketch_set_resolution(struct sketch *sketch, int64_t ns)
{
    sketch->resolution_ns = least_of(ns, COARSEST_NS);
    for (sketch->cell_shift = RUN_SHIFT;
         sketch->resolution_ns >> (sketch->cell_shift - RUN_SHIFT) > 1;)
        sketch->cell_shift++;
}

static bool may_merge(const struct sketch *sketch, const struct bar *bar)
{
    return bar->count != 1 || bar->end_ns - bar->start_ns < sketch->resolution_ns;
}

static bool can_join(const struct sketch *sketch, enum lane_form form, const struct bar *last,
                     const struct bar *next)
{
    if (next->start_ns < last->start_ns || !last->count != !next->count ||
        next->count > UINT32_MAX - last->count)
        return false;
    if (form == LANE_CROWDED && next->start_ns < last->end_ns)
        return true;
    const unsigned shift = sketch->cell_shift - (form == LANE_VALUES ? RUN_SHIFT : 0);
    return may_merge(sketch, last) && may_merge(sketch, next) &&
           next->start_ns - last->end_ns < sketch->resolution_ns &&
           (!last->count || !((last->start_ns ^ next->start_ns) >> shift));
}

static void join(enum lane_form form, struct bar *last, const struct bar *next)
{
    last->end_ns = most_of(last->end_ns, next->end_ns);
    last->count += next->count;
    if (form == LANE_VALUES) {
        last->last = next->last;
        last->least = fmin(last->least, next->least);
        last->most = fmax(last->most, next->most);
        return;
    }
    last->busy_ns = saturating_sum(last->busy_ns, next->busy_ns);
    if (next->longest_ns > last->longest_ns) {
        last->longest_ns = next->longest_ns;
        last->label = next->label;
    }
}

void sketch_add(struct sketch *sketch, struct sketch_lane *lane, const struct bar *bar)
{
    if (lane->bars.count) {
        struct bar *last = &lane->bars.items[lane->bars.count - 1];
        if (can_join(sketch, lane->form, last, bar)) {
            join(lane->form, last, bar);
            return;
        }
        lane->is_unsorted |= bar->start_ns < last->start_ns;
    }
    sketch->lane_count += !lane->bars.count;
    sketch->bar_count++;
    ARRAY_APPEND(lane->bars, *bar);
}

static int earliest_first(const void *left, const void *right)
{
    const struct bar *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->end_ns, b->end_ns);
}

static void tidy_lane(struct sketch *sketch, struct sketch_lane *lane)
{
    if (lane->is_unsorted)
        array_sort(&lane->bars, earliest_first);
    lane->is_unsorted = false;
    struct bar *last = lane->bars.items;
    for (const struct bar *next = last + 1; next < lane->bars.items + lane->bars.count; next++) {
        if (can_join(sketch, lane->form, last, next))
            join(lane->form, last, next);
        else
            *++last = *next;
    }
    const size_t count = (size_t)(last + 1 - lane->bars.items);
    sketch->bar_count -= lane->bars.count - count;
    lane->bars.count = count;
    /* Threads may take turns at being busy, and each would keep the room of its busiest time. */
    if (lane->bars.capacity > 4 * count) {
        lane->bars.capacity = 2 * count;
        lane->bars.items = allocated(realloc(lane->bars.items, 2 * count * sizeof *last));
    }
}

void sketch_tidy(struct sketch *sketch)
{
    for (ARRAY_EACH(row, sketch->rows))
        for (ARRAY_EACH(lane, *row))
            if (lane->bars.count)
                tidy_lane(sketch, lane);
}

void sketch_fit(struct sketch *sketch)
{
    const size_t by_lanes = sketch->most_per_lane * sketch->lane_count;
    size_t most = by_lanes && by_lanes < sketch->most_bars ? by_lanes : sketch->most_bars;
    if (most < LEAST_PER_LANE * sketch->lane_count)
        most = LEAST_PER_LANE * sketch->lane_count;
    if (sketch->bar_count <= most)
        return;
    for (sketch_tidy(sketch);
         sketch->bar_count > most / 4 * 3 && sketch->resolution_ns < COARSEST_NS;
         sketch_tidy(sketch))
        sketch_set_resolution(sketch, most_of(2 * sketch->resolution_ns, 16));
}
