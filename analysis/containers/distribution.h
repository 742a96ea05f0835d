/* Durations in bounded memory. The count, total, min and max are exact. Percentiles are exact up
 * to DISTRIBUTION_EXACT values, and within 0.8% after that: 512 bytes per doubling of the range. */
#ifndef GPUZONE_ANALYSIS_CONTAINERS_DISTRIBUTION_H
#define GPUZONE_ANALYSIS_CONTAINERS_DISTRIBUTION_H

#include "analysis/common.h"

enum { DISTRIBUTION_EXACT = 128, DISTRIBUTION_BITS = 6 };

/* Starts as zeros. */
struct distribution {
    uint64_t count;
    int64_t total; /* stops at INT64_MAX */
    int64_t min;
    int64_t max;
    uint64_t *slots; /* the sorted values; once there are too many, counts per bucket */
    uint32_t first_bucket;
    uint32_t bucket_count;
};

static inline uint32_t distribution_bucket(int64_t value)
{
    uint64_t bits = (uint64_t)value;
    int shift = 63 - DISTRIBUTION_BITS - __builtin_clzll(bits | 1u << DISTRIBUTION_BITS);
    return (uint32_t)(((uint64_t)shift << DISTRIBUTION_BITS) + (bits >> shift));
}

static inline void distribution_add_to_sums(struct distribution *distribution, int64_t value)
{
    distribution->count++;
    distribution->total = saturating_sum(distribution->total, value);
    if (__builtin_expect(value < distribution->min, 0))
        distribution->min = value;
    if (__builtin_expect(value > distribution->max, 0))
        distribution->max = value;
}

/* What distribution_add() does with a value that has no bucket yet. */
void distribution_add_slowly(struct distribution *distribution, int64_t value);

/* The value must not be negative. */
static inline void distribution_add(struct distribution *distribution, int64_t value)
{
    uint32_t slot = distribution_bucket(value) - distribution->first_bucket;
    if (slot >= distribution->bucket_count) {
        distribution_add_slowly(distribution, value);
        return;
    }
    distribution->slots[slot]++;
    distribution_add_to_sums(distribution, value);
}

/* As if each of the other's values were added. */
void distribution_add_all(struct distribution *distribution, const struct distribution *other);

void distribution_free(struct distribution *distribution);

/* The values in rising order, as bins of equal or nearly equal ones. A bin may be empty. */
struct bin {
    int64_t value;
    uint64_t count;
};
size_t distribution_bin_count(const struct distribution *distribution);
struct bin distribution_bin(const struct distribution *distribution, size_t index);

/* By nearest rank: the least value that `percent` of all are at or below. 0 if there are none. */
int64_t distribution_percentile(const struct distribution *distribution, double percent);
/* The mean of the largest `percent` of the values, and at least of one. */
double distribution_mean_of_top(const struct distribution *distribution, double percent);

#endif
