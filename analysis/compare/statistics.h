/* The statistics of a comparison. Estimates are logarithms, so a difference is a ratio. */
#ifndef GPUZONE_ANALYSIS_COMPARE_STATISTICS_H
#define GPUZONE_ANALYSIS_COMPARE_STATISTICS_H

#include <stddef.h>
#include <stdint.h>

#define TAIL_QUANTILE 0.95

/* A bound is infinite where the data are too few to give one. */
struct estimate {
    double value, low, high;
};

/* The logarithms of one zone's durations in one run. */
struct duration_sample {
    const double *in_order;
    const double *sorted;
    size_t count; /* at least 1 */
};

void sort_values(double *values, size_t count);
/* By nearest rank. */
size_t quantile_index(size_t count, double quantile);
/* Sorts the values, of which there is at least one. */
double median_of(double *values, size_t count);

/* An average of the values of one run. Its variances are those of its logarithm. */
struct average {
    double value;
    double variance;  /* by how much it differs between batches of the run, so with any drift */
    double by_chance; /* if the values were independent */
    unsigned freedom; /* degrees of freedom of `variance`; 0: unknown */
};

enum { AVERAGE_MEAN, AVERAGE_TRIMMED, AVERAGE_COUNT };

/* The mean of `count` values, at least 1, given in order as the sums of `stride` at a time. */
struct average mean_of(const double *sums, uint64_t stride, uint64_t count);
/* The mean without the largest fifth of the values that are not 0, since a busy machine only ever
 * adds time. Overwrites the values. */
struct average trimmed_mean_of(double *values, size_t count);

/* What a standard normal, or Student's t, exceeds with this probability. */
double normal_limit(double probability);
double student_limit(double probability, unsigned freedom);

/* How far the interval of the logarithm of two averages' ratio reaches, if it may fail on either
 * side with this probability. Drift explains at most `most_drift` of it. */
double reach_between(struct average base, struct average new, double probability,
                     double most_drift);
/* The change of the tail quantile from one run a side, with an interval of `limit` standard errors.
 */
struct estimate tail_shift_between(const struct duration_sample *base,
                                   const struct duration_sample *new, double limit);

/* How one zone's figure varies between runs of the same side. */
struct scatter {
    double variance;
    unsigned freedom; /* 0: unknown */
    double by_chance; /* the variance that its instances alone would explain */
};

/* A few runs say little about one zone's variance, and much about that of all. This moves each
 * towards what is usual, as far as the zones are alike, and adds the freedom that this gains
 * (Smyth's moderated variances). */
void scatters_moderate(struct scatter *scatters, size_t count);

#endif
