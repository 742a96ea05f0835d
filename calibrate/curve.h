/* Turns one epoch's evidence into an estimate of the clock's offset at every position, with bounds.
 * See `struct axis` in unwrap.h for these two words. */
#ifndef GPUZONE_CALIBRATE_CURVE_H
#define GPUZONE_CALIBRATE_CURVE_H

#include "calibrate/numbers.h"

struct offset_point {
    double position;
    double offset;
};

/* The tightest evidence from a stretch of time: the offset is at least `floor` at one position,
 * and at most `ceiling` at another. */
struct bracket {
    struct offset_point floor;
    struct offset_point ceiling;
};

struct knot;

struct curve {
    struct knot *knots;
    size_t count;
    size_t *last_found; /* the knot at which a search begins; it lies after the knots */
    double drift;
    double slope; /* of the estimate beyond the ends */
};

struct curve_value {
    double offset;
    struct range bounds;
    bool near_jump; /* the evidence on the two sides disagrees */
};

/* Needs at least one bracket. False if out of memory. free() the knots. */
bool curve_build(struct curve *curve, const struct bracket *brackets, size_t count, double drift);

/* Makes the estimate this constant, if the bounds allow it everywhere. */
void curve_prefer(struct curve *curve, double offset);

/* The estimate at a position. Position plus offset never decreases. */
struct curve_value curve_at(const struct curve *curve, double position);

/* The positions that the counter can have had within a range of host times. */
struct range curve_positions(const struct curve *curve, struct range host);

#endif
