/* Sketches of a whole recording at all scales, for windows that hold too much to decode. A thread
 * makes them by one reading, and then follows a recording that grows. Any thread may use it. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_PYRAMID_H
#define GPUZONE_CLI_VIEW_TIMELINE_PYRAMID_H

#include "cli/view/timeline/windows.h"

struct timeline_pyramid;
struct drawing;

/* It does nothing until it is first needed. */
struct timeline_pyramid *timeline_pyramid_create(const struct open_recording *recording);
void timeline_pyramid_destroy(struct timeline_pyramid *pyramid);

struct pyramid_status {
    /* It has all that ended before this: INT64_MIN during the first reading, and INT64_MAX once the
     * recording is over. */
    int64_t covered_ns;
    bool is_light; /* what it has would be quick to read again */
};

/* Starts it if need be, and waits for the first reading until `patience_ns` after that start. */
struct pyramid_status pyramid_await(struct timeline_pyramid *pyramid, int64_t patience_ns);

/* The one that a drawing must have to be given the pyramid's bars. */
struct legend *pyramid_legend(struct timeline_pyramid *pyramid);

struct pyramid_result {
    int64_t covered_ns;  /* as in its status */
    int64_t coarsest_ns; /* the resolution of the runs that it gave */
};

/* Adds the bars of the drawing's range, as fine as its sketch's resolution if it has them so. With
 * a `form` other than WINDOW_WHOLE, only those of the rows that such a window lacks. With `so_far`,
 * also what its first reading has given yet. A failure has gone to say(). */
bool pyramid_draw(struct timeline_pyramid *pyramid, enum window_form form, bool so_far,
                  struct drawing *drawing, struct pyramid_result *result);

#endif
