/* A picture of some time in a bounded number of bars. Neighbours in a lane that are shorter than
 * the resolution merge into runs, and the resolution doubles whenever there are too many bars.
 * Since runs merge too, a sketch can be made from other sketches. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_SKETCH_H
#define GPUZONE_CLI_VIEW_TIMELINE_SKETCH_H

#include "analysis/common.h"

struct bar {
    int64_t start_ns, end_ns;
    uint32_t label; /* of a run, that of its longest zone */
    uint32_t count; /* of its zones or values; 0: some, of which nothing is known */
    union {
        struct {
            int64_t busy_ns, longest_ns;
            int64_t figure; /* of a single zone: see struct shape */
        };
        struct {
            double last, least, most;
        };
    };
};

static inline struct bar bar_of(int64_t start_ns, int64_t end_ns, uint32_t label, int64_t figure)
{
    const int64_t ns = end_ns - start_ns;
    return (struct bar){start_ns, end_ns, label, 1, {{ns, ns, figure}}};
}

enum lane_form {
    LANE_ZONES,
    LANE_CROWDED, /* the last of a row that needs more: bars that overlap merge, however long */
    LANE_VALUES,  /* a value lasts until the next */
};

/* A row's first lane holds its marks or its values. */
enum { MARKS_LANE, FIRST_BARS_LANE };

struct sketch_lane {
    ARRAY(struct bar) bars;
    enum lane_form form;
    bool is_unsorted;
};
typedef ARRAY(struct sketch_lane) sketch_row;

/* Starts as zeros, but for the first two. */
struct sketch {
    size_t most_bars;
    size_t most_per_lane;   /* on average; 0: no such limit */
    int64_t resolution_ns;  /* only by sketch_set_resolution() */
    unsigned cell_shift;    /* a run's zones all start in one cell of time */
    ARRAY(sketch_row) rows; /* by their numbers in the legend */
    size_t bar_count, lane_count;
};
void sketch_free(struct sketch *sketch);

void sketch_set_resolution(struct sketch *sketch, int64_t ns);

/* Lasts until a lane is added to that row. */
static inline struct sketch_lane *sketch_lane(struct sketch *sketch, uint32_t row, uint32_t lane,
                                              enum lane_form form)
{
    sketch_row *lanes = ARRAY_AT(sketch->rows, row);
    struct sketch_lane *found = ARRAY_AT(*lanes, lane);
    found->form = form;
    return found;
}

/* Bars may come in any order, but merge at once only if they come by time. */
void sketch_add(struct sketch *sketch, struct sketch_lane *lane, const struct bar *bar);

/* The same for a plain zone, which is most of a large trace. */
static inline void sketch_add_zone(struct sketch *sketch, struct sketch_lane *lane,
                                   int64_t start_ns, int64_t ns, uint32_t label, int64_t figure)
{
    struct bar *run = lane->bars.count ? &lane->bars.items[lane->bars.count - 1] : NULL;
    if (run && run->count - 2 < UINT32_MAX / 2 && ns < sketch->resolution_ns &&
        (uint64_t)(start_ns - run->end_ns) < (uint64_t)sketch->resolution_ns &&
        !((start_ns ^ run->start_ns) >> sketch->cell_shift)) {
        run->end_ns = start_ns + ns;
        run->count++;
        run->busy_ns += ns;
        if (ns > run->longest_ns) {
            run->longest_ns = ns;
            run->label = label;
        }
    } else {
        const struct bar bar = bar_of(start_ns, start_ns + ns, label, figure);
        sketch_add(sketch, lane, &bar);
    }
}

/* Sorts each lane, and merges what can be merged. */
void sketch_tidy(struct sketch *sketch);

/* If it has too many bars, coarsens it until there is room for more. Whoever adds bars calls this
 * now and then. Lanes never merge, so it may keep a few bars for each whatever the limit. */
void sketch_fit(struct sketch *sketch);

void sketch_clear_row(struct sketch *sketch, uint32_t row);

#endif
