/* Frames and counters: events of the whole process, whose order across threads matters. */
#ifndef GPUZONE_CPU_SHARED_EVENTS_H
#define GPUZONE_CPU_SHARED_EVENTS_H

#include <stdint.h>

/* Ends a frame in a window's series: `present`, `present 2` and so on. `window` is the API's
 * handle, and `presenter` the context, swapchain or device that drew it; neither is 0. `queue` is
 * the id of the track whose work the frame shows, or 0. */
void frame_presented(uint64_t window, const void *presenter, uint32_t queue);

/* The presenter's windows keep their series if they present again before a new window does. Not
 * every window's end can be seen, and a window that replaces one should continue its series. */
void presenter_destroyed(const void *presenter);

/* Frees the window's series, which the next new window continues. */
void window_destroyed(uint64_t window);

/* The number of the frame in progress, from 1: by marks or by presents, whichever is further. */
uint64_t frame_current(void);

/* Adds to *total and records the sum, as one step. The sum is kept while recording is off too. */
void counter_add(uint32_t name, uint32_t unit, int64_t *total, int64_t change);

void shared_events_reset_in_child(void);

#endif
