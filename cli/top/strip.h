/* The longest frame in each of the latest stretches of time. */
#ifndef GPUZONE_CLI_TOP_STRIP_H
#define GPUZONE_CLI_TOP_STRIP_H

#include "analysis/verdict/frames.h"

enum { STRIP_CELLS = 1024 };

struct strip_cell {
    int64_t number;     /* of its stretch */
    int64_t longest_ns; /* 0: no frame */
    bool is_hitch;
};

/* Starts as zeros, but for the first two. */
struct frame_strip {
    int64_t origin_ns, cell_ns;
    struct strip_cell cells[STRIP_CELLS]; /* a ring */
};

/* A frame_taker. A frame may come more than once. */
bool strip_add(void *strip, const struct frame_row *row);

/* The longest frame in the cells of these times. */
struct strip_cell strip_between(const struct frame_strip *strip, int64_t from_ns, int64_t to_ns);

#endif
