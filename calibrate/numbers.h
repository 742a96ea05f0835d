/* Arithmetic on times and ranges that stays defined whatever the input. */
#ifndef GPUZONE_CALIBRATE_NUMBERS_H
#define GPUZONE_CALIBRATE_NUMBERS_H

#include "base/array.h"
#include "calibrate/clock_sample.h"

/* 73 years. A few times within this limit add up without overflow. */
#define TIME_LIMIT_NS ((int64_t)1 << 61)

struct range {
    double low;
    double high;
};

/* Unlike fmin() and fmax(), these compile to one instruction. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double clamp(double value, double low, double high)
{
    return lesser(greater(value, low), high);
}

static inline double range_middle(struct range range)
{
    return (range.low + range.high) / 2;
}

static inline double range_width(struct range range)
{
    return range.high - range.low;
}

static inline int64_t whole_ns(double ns)
{
    return (int64_t)clamp(ns, -2.0 * (double)TIME_LIMIT_NS, 2.0 * (double)TIME_LIMIT_NS);
}

static inline bool window_is_valid(struct time_window when)
{
    return -TIME_LIMIT_NS < when.earliest_ns && when.earliest_ns <= when.latest_ns &&
           when.latest_ns < TIME_LIMIT_NS;
}

/* The time that can have passed between two valid windows. */
static inline struct range window_distance(struct time_window from, struct time_window to)
{
    return (struct range){(double)(to.earliest_ns - from.latest_ns),
                          (double)(to.latest_ns - from.earliest_ns)};
}

/* For qsort(), on doubles or on structures that begin with one. */
static inline int compare_doubles(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

#endif
