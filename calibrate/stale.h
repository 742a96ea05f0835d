/* Recognises stamps that a driver left over from an earlier submit. */
#ifndef GPUZONE_CALIBRATE_STALE_H
#define GPUZONE_CALIBRATE_STALE_H

#include "calibrate/epochs.h"

struct stale_filter {
    struct clock_sample *recent; /* a set-associative cache, each set newest first */
    size_t set_count;
    size_t stamps_seen;
    struct clock_sample newest; /* the last stamp that was no repeat */
    uint64_t closing_ticks;     /* ended the last submit, and may begin the next */
    bool submits_overlap;       /* as on an out-of-order queue */
    ARRAY(uint64_t) cleaned;
    stale_keys keys; /* of the stale stamps that their time alone does not give away */
};

/* Points `submit`, which must have stamps, at a copy of them in which all repeats are zero. The
 * copy is valid until the next call. False if out of memory. */
bool stale_clean(struct stale_filter *filter, const struct epochs *epochs,
                 struct submit_stamps *submit);

/* Call after the last stale_clean(), and before using `keys`. */
void stale_finish(struct stale_filter *filter);

void stale_release(struct stale_filter *filter);

#endif
