/* Sorts samples or submits into epochs, the stretches in which a GPU's counter ran without a jump,
 * and thins what they say of its offset to a fixed number of brackets. */
#ifndef GPUZONE_CALIBRATE_EPOCHS_H
#define GPUZONE_CALIBRATE_EPOCHS_H

#include "calibrate/curve.h"
#include "calibrate/unwrap.h"

struct epoch {
    struct axis axis;
    struct time_window seen; /* from the end of its first evidence to the end of its last */
    struct bracket tightest; /* the floor and ceiling that new evidence must agree with */
    double furthest;         /* the greatest position seen */
    uint64_t bits_seen;
    bool wraps_early; /* at the width of bits_seen, whatever the driver claims */
    size_t first_bracket;
    size_t bracket_count;
    struct curve curve; /* after epochs_finish() */
};

/* Begin with the counter and max_brackets set, and all else zero. */
struct epochs {
    struct gpu_counter counter;
    size_t max_brackets;
    struct epoch *items; /* in the order of seen.earliest_ns */
    size_t count;
    size_t capacity;
    bool full; /* evidence after the last epoch was turned away */
    ARRAY(struct bracket) brackets;
    int thinnings; /* each doubles the time that a bracket stands for */
};

/* The submit's window must be valid. These two return false if out of memory. */
bool epochs_add(struct epochs *epochs, const struct submit_stamps *submit);
bool epochs_finish(struct epochs *epochs);

void epochs_release(struct epochs *epochs);

/* One of the newest epochs in which the counter can have shown `ticks` within `when`, or NULL. */
const struct epoch *epochs_find_possible(const struct epochs *epochs, uint64_t ticks,
                                         struct time_window when);

/* How many epochs had begun by the host time `ns`. */
size_t epochs_begun(const struct epochs *epochs, int64_t ns);

#endif
