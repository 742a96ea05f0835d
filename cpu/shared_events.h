/* Frames and counters: events of the whole process, whose order across threads matters. */
#ifndef GPUZONE_CPU_SHARED_EVENTS_H
#define GPUZONE_CPU_SHARED_EVENTS_H

#include <stdint.h>

/* Something that presents, such as a device: each has a series of frames. Starts as zero. */
struct presenter {
    unsigned number;
    uint32_t name;
};

/* `queue` is the id of the track whose work the frame shows, or 0. */
void frame_presented(struct presenter *presenter, uint32_t queue);

/* Lets the next presenter continue the series. */
void presenter_release(struct presenter *presenter);

/* The number of the frame in progress, from 1: by marks or by presents, whichever is further. */
uint64_t frame_current(void);

/* Adds to *total and records the sum, as one step. The sum is kept while recording is off too. */
void counter_add(uint32_t name, uint32_t unit, int64_t *total, int64_t change);

void shared_events_open(void);
void shared_events_reset_in_child(void);

#endif
