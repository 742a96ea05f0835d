/* Checks a driver's claims about its counter. */
#ifndef GPUZONE_CALIBRATE_PERIOD_H
#define GPUZONE_CALIBRATE_PERIOD_H

#include "calibrate/unwrap.h"

/* Takes an impossible period as 1 ns, and an impossible width as 64 bits. */
struct gpu_counter counter_as_claimed(double period_ns, unsigned valid_bits);

/* Replaces the period, and returns true, if most of the samples agree on quite another one.
 * Their windows must be valid. Takes time quadratic in their number. */
bool counter_correct(struct gpu_counter *counter, const struct clock_sample *samples, size_t count);

#endif
