/* Unwraps the GPU timestamps (stamps) of a submit into positions on a clock's axis, and passes over
 * those that cannot be true. */
#ifndef GPUZONE_CALIBRATE_UNWRAP_H
#define GPUZONE_CALIBRATE_UNWRAP_H

#include "calibrate/numbers.h"

/* Some counters move in steps of a microsecond, whatever their period. */
#define GRACE_NS 2000.0

/* What is known of a counter before any stamp is seen. */
struct gpu_counter {
    double period_ns;
    double drift; /* how far its rate may be from the period, relative */
    uint64_t mask;
    uint64_t never_set; /* bits that the driver claims, and that this counter lacks */
};

/* Measures ticks and host times from an origin each, so that doubles hold them exactly enough.
 * A *position* is the unwrapped ticks since the origin times the period. An *offset* is the host
 * time since the origin, minus the position. */
struct axis {
    struct gpu_counter counter;
    uint64_t origin_ticks;
    int64_t origin_ns;
};

/* The stamps that a driver left over from earlier submits, by stale_key(), sorted. */
typedef ARRAY(uint64_t) stale_keys;

/* The stamps of one submit, all taken within `when`. */
struct submit_stamps {
    const uint64_t *stamps;
    size_t count;
    struct time_window when;
    const stale_keys *stale; /* NULL: only zeros are known to be bad */
};

/* An iterator over the stamps of a submit that are in order and within a range of positions. */
struct stamp_scan {
    const struct axis *axis;
    const struct submit_stamps *submit;
    struct range positions; /* that the next stamp may have */
    bool ambiguous;         /* the counter can have wrapped all the way round within the window */
    size_t next;
    size_t found;
    size_t index; /* of the stamp last found, which is at positions.low */
    double first; /* the position of the first stamp found */
};

static inline double counter_wrap_ns(const struct gpu_counter *counter)
{
    return ((double)counter->mask + 1) * counter->period_ns;
}

static inline struct range axis_window(const struct axis *axis, struct time_window when)
{
    return window_distance((struct time_window){axis->origin_ns, axis->origin_ns}, when);
}

/* The first position from `from` on at which the counter shows `ticks`. */
double axis_unwrap(const struct axis *axis, uint64_t ticks, double from);

struct stamp_scan stamp_scan_begin(const struct axis *axis, const struct submit_stamps *submit,
                                   struct range positions);

/* Moves to the next possible stamp. False if there is none. */
bool stamp_scan_next(struct stamp_scan *scan);

/* Returns a scan that has run to its end. */
struct stamp_scan stamp_scan_all(const struct axis *axis, const struct submit_stamps *submit,
                                 struct range positions);

/* For a submit that no other evidence places: sets the origin of `axis` on a stamp that most of the
 * others agree with, and gives the range of their positions. False if there is no such stamp. */
bool axis_from_submit(struct axis *axis, const struct submit_stamps *submit,
                      struct range *positions);

/* The mask of the narrowest counter that drivers are known to have and that holds `ticks`. */
uint64_t narrowest_mask(uint64_t ticks);

#define GOLDEN_RATIO 0x9e3779b97f4a7c15u

static inline uint64_t stale_key(uint64_t ticks, struct time_window when)
{
    return ticks * GOLDEN_RATIO + (uint64_t)when.earliest_ns;
}

void stale_keys_sort(stale_keys *keys);

#endif
