/* Fits a GPU's counter to the host clock, and bounds the error. Knows no graphics API.
 * One thread at a time. */
#ifndef GPUZONE_CALIBRATE_CLOCK_FIT_H
#define GPUZONE_CALIBRATE_CLOCK_FIT_H

#include "calibrate/clock_sample.h"

#include <stdbool.h>
#include <stddef.h>

struct clock_fit;

struct fitted_time {
    int64_t ns;
    int64_t error_ns; /* the true time is within this of ns; negative: the stamp is impossible */
};

/* The period and the valid bits are the driver's claims. NULL if out of memory. */
struct clock_fit *clock_fit_create(double period_ns, unsigned valid_bits);
void clock_fit_destroy(struct clock_fit *fit);

/* Says that submits may overlap, and so that one can truly repeat another's stamps. */
void clock_fit_expect_overlap(struct clock_fit *fit);

/* Says that a submit's last two stamps may be on another clock than the samples and its earlier
 * stamps. That clock is fitted to those submits alone. */
void clock_fit_expect_second_clock(struct clock_fit *fit);

/* The two functions that add evidence take it roughly in the order of latest_ns, and accept any
 * values. Both return false if out of memory. */

/* A calibration: the counter read directly, within a narrow window. */
bool clock_fit_add_sample(struct clock_fit *fit, struct clock_sample sample);

/* The stamps of one submit, in the order written: all were taken between the submit's entry and
 * the moment when it was seen to be complete. */
bool clock_fit_add_submit(struct clock_fit *fit, const uint64_t *stamps, size_t count,
                          struct time_window when);

/* Call once, after the last evidence. False if out of memory. */
bool clock_fit_finish(struct clock_fit *fit);

/* Converts the stamps of one submit. Every possible time lies within `when`, and a later stamp
 * never gets an earlier time. */
void clock_fit_apply(struct clock_fit *fit, const uint64_t *stamps, size_t count,
                     struct time_window when, struct fitted_time *times);

#endif
