/* Frames and counters: events of the whole process, whose order across threads matters. */
#ifndef GPUZONE_CPU_SHARED_EVENTS_H
#define GPUZONE_CPU_SHARED_EVENTS_H

#include "format/codec.h"

/* Which frame of which series, for what is learnt about it later. */
struct frame_place {
    uint32_t recording;
    uint32_t series; /* a name; 0: this is no frame */
    uint64_t number;
    uint64_t start_ticks; /* these two as in RECORD_DISPLAY */
    int64_t start_ns;
};

/* Ends a frame in a window's series: `present`, `present 2` and so on. `window` is the API's
 * handle, and `presenter` the context, swapchain or device that drew it; neither is 0. `queue` is
 * the id of the track whose work the frame shows, or 0. Returns that frame; its series is 0 if a
 * pause reaches into it. */
struct frame_place frame_presented(uint64_t window, const void *presenter, uint32_t queue);

/* The frame that the window's next frame_presented() will end, if it has a series. */
struct frame_place frame_in_progress(uint64_t window);

/* Records what became of a frame's image, with the fields that `frame` has filled in. Nothing if
 * that frame is not in the present recording. Any thread, also one of ours. */
void frame_display_write(const struct frame_place *frame, struct display_record record);

/* The presenter's windows keep their series if they present again before a new window does. Not
 * every window's end can be seen, and a window that replaces one should continue its series. */
void presenter_destroyed(const void *presenter);

/* Frees the window's series, which the next new window continues. */
void window_destroyed(uint64_t window);

/* The number of the frame in progress, from 1: by marks or by presents, whichever is further. */
uint64_t frame_current(void);

/* Adds to *total and records the sum, as one step. The sum is kept while recording is off too. */
void counter_add(uint32_t name, uint32_t unit, int64_t *total, int64_t change);

/* Records the sums that changed during a pause. A frame and counter_add() do so too. */
void counters_catch_up(void);

void shared_events_reset_in_child(void);

#endif
