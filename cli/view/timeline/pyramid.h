/* Sketches of a whole recording at all scales, for windows that hold too much to decode. A thread
 * makes them by one reading, and then follows a recording that grows. Any thread may use it. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_PYRAMID_H
#define GPUZONE_CLI_VIEW_TIMELINE_PYRAMID_H

#include "cli/input/recording.h"

struct timeline_pyramid;
struct drawing;

/* It does nothing until it is first needed. */
struct timeline_pyramid *timeline_pyramid_create(const struct recording *recording);
void timeline_pyramid_destroy(struct timeline_pyramid *pyramid);

struct pyramid_status {
    /* It has all that ended before this: INT64_MIN during the first reading, and INT64_MAX once the
     * recording is over. */
    int64_t covered_ns;
    bool is_light; /* what it has would be quick to read again */
};

/* Starts it if need be, and waits up to `patience_ns` for the first reading. */
struct pyramid_status pyramid_await(struct timeline_pyramid *pyramid, int64_t patience_ns);

/* The one that a drawing must have to be given the pyramid's bars. */
struct legend *pyramid_legend(struct timeline_pyramid *pyramid);

struct pyramid_result {
    int64_t covered_ns;  /* as in its status */
    int64_t coarsest_ns; /* the resolution of the runs that it gave */
};

enum pyramid_part {
    PYRAMID_ALL,
    PYRAMID_SO_FAR,      /* also what its first reading has given yet */
    PYRAMID_PAIRED_ROWS, /* only those that a lean window lacks */
};

/* Adds the bars of the drawing's range, as fine as its sketch's resolution if it has them so. A
 * failure has gone to say(). */
bool pyramid_draw(struct timeline_pyramid *pyramid, enum pyramid_part part, struct drawing *drawing,
                  struct pyramid_result *result);

#endif
