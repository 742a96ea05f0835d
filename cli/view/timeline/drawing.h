/* Puts the shapes of a stretch of time into a sketch, and pairs the ends of their arrows. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_DRAWING_H
#define GPUZONE_CLI_VIEW_TIMELINE_DRAWING_H

#include "analysis/model/activity.h"
#include "cli/view/timeline/shapes.h"

/* How far from a window the far end of an arrow is looked for: a few frames. */
enum { ARROW_REACH_NS = 100000000 };

struct arrow_end {
    bool is_known, is_on_gpu, is_awaited;
    uint32_t row, lane;
    int64_t ns;
    int64_t length_ns; /* of its bar */
};

struct arrow {
    struct map_entry entry; /* by its id */
    struct arrow_end from, to;
};

struct site_label {
    const char *name; /* NULL until it is known */
    uint32_t label;
};

/* Starts as drawing_of() gives it. */
struct drawing {
    struct legend *legend;
    struct time_range range;
    struct time_range ends; /* it takes only what ends from the one, and before the other */
    struct sketch sketch;
    bool has_arrows;
    bool has_arguments; /* for a report; else only marks keep their texts */
    int64_t detail_bytes;
    struct map arrows;
    size_t rows_left_out; /* by writing it */

    /* Of the present reading. */
    ARRAY(struct site_label) site_labels;
    struct activity_cache activities;
    uint64_t forest_sites_number;
    uint32_t forest_labels[TRACE_FOREST_MAX_SITES];
};

struct drawing drawing_of(struct legend *legend, struct time_range range, size_t most_bars);
void drawing_free(struct drawing *drawing);

/* These are the calls of a shape_reader. drawing_end_reading() is due after each reading. */
bool drawing_add_shape(void *drawing, const struct shape *shape);
bool drawing_add_forest(void *drawing, uint32_t row, const struct trace_forest *forest);
void drawing_end_reading(struct drawing *drawing);

bool drawing_read(struct drawing *drawing, struct input *input, enum window_form form);

#endif
