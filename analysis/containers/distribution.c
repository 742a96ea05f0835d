/* Durations in bounded memory: a sorted list, and then a histogram of 64 buckets per doubling. */
#include "analysis/containers/distribution.h"

#include <math.h>

enum { GROUP = 1 << DISTRIBUTION_BITS };

static void count_in_bucket(struct distribution *distribution, int64_t value, uint64_t times)
{
    uint32_t bucket = distribution_bucket(value);
    uint32_t group = bucket / GROUP * GROUP;
    if (!distribution->slots) {
        distribution->slots = allocated(calloc(GROUP, sizeof *distribution->slots));
        distribution->first_bucket = group;
        distribution->bucket_count = GROUP;
    }
    uint32_t count = distribution->bucket_count;
    uint32_t end = distribution->first_bucket + count;
    size_t below = group < distribution->first_bucket ? distribution->first_bucket - group : 0;
    size_t above = group >= end ? group + GROUP - end : 0;
    if (below || above) {
        uint64_t *slots = allocated(calloc(below + count + above, sizeof *slots));
        memcpy(slots + below, distribution->slots, count * sizeof *slots);
        free(distribution->slots);
        distribution->slots = slots;
        distribution->first_bucket -= (uint32_t)below;
        distribution->bucket_count += (uint32_t)(below + above);
    }
    distribution->slots[bucket - distribution->first_bucket] += times;
}

static void insert_in_order(struct distribution *distribution, uint64_t value)
{
    size_t index = distribution->count;
    if ((index & (index - 1)) == 0)
        distribution->slots =
            allocated(realloc(distribution->slots, (index ? 2 * index : 1) * sizeof value));
    for (; index > 0 && distribution->slots[index - 1] > value; index--)
        distribution->slots[index] = distribution->slots[index - 1];
    distribution->slots[index] = value;
}

/* Turns a list of values into counts. At least one more must be counted next. */
static void leave_exact(struct distribution *distribution)
{
    if (distribution->bucket_count)
        return;
    uint64_t *values = distribution->slots;
    distribution->slots = NULL;
    for (size_t i = 0; i < distribution->count; i++)
        count_in_bucket(distribution, (int64_t)values[i], 1);
    free(values);
}

static void store(struct distribution *distribution, int64_t value)
{
    if (distribution->count == 0)
        distribution->min = value;
    if (distribution->count < DISTRIBUTION_EXACT) {
        insert_in_order(distribution, (uint64_t)value);
        return;
    }
    leave_exact(distribution);
    count_in_bucket(distribution, value, 1);
}

void distribution_add_slowly(struct distribution *distribution, int64_t value)
{
    store(distribution, value);
    distribution_add_to_sums(distribution, value);
}

void distribution_add_all(struct distribution *distribution, const struct distribution *other)
{
    if (!other->bucket_count) {
        for (size_t i = 0; i < other->count; i++)
            distribution_add(distribution, (int64_t)other->slots[i]);
        return;
    }
    leave_exact(distribution);
    for (size_t i = 0; i < other->bucket_count; i++)
        if (other->slots[i])
            count_in_bucket(distribution, distribution_bin(other, i).value, other->slots[i]);
    distribution->min = distribution->count ? least_of(distribution->min, other->min) : other->min;
    distribution->max = most_of(distribution->max, other->max);
    distribution->total = saturating_sum(distribution->total, other->total);
    distribution->count += other->count;
}

void distribution_free(struct distribution *distribution)
{
    free(distribution->slots);
    *distribution = (struct distribution){0};
}

size_t distribution_bin_count(const struct distribution *distribution)
{
    return distribution->bucket_count ? distribution->bucket_count : distribution->count;
}

struct bin distribution_bin(const struct distribution *distribution, size_t index)
{
    if (!distribution->bucket_count)
        return (struct bin){(int64_t)distribution->slots[index], 1};
    uint64_t bucket = distribution->first_bucket + index;
    uint64_t shift = bucket < GROUP ? 0 : bucket / GROUP - 1;
    int64_t middle = (int64_t)(((bucket - shift * GROUP) << shift) + ((uint64_t)1 << shift) / 2);
    middle = middle < distribution->min ? distribution->min : middle;
    middle = middle > distribution->max ? distribution->max : middle;
    return (struct bin){middle, distribution->slots[index]};
}

static uint64_t rank_of(const struct distribution *distribution, double percent)
{
    uint64_t rank = (uint64_t)ceil((double)distribution->count * percent / 100);
    return rank ? rank : 1;
}

int64_t distribution_percentile(const struct distribution *distribution, double percent)
{
    uint64_t rank = rank_of(distribution, percent);
    uint64_t seen = 0;
    for (size_t i = 0; rank < distribution->count; i++) {
        struct bin bin = distribution_bin(distribution, i);
        seen += bin.count;
        if (seen >= rank)
            return bin.value;
    }
    return distribution->max;
}

double distribution_mean_of_top(const struct distribution *distribution, double percent)
{
    uint64_t wanted = rank_of(distribution, percent);
    uint64_t missing = wanted;
    double sum = 0;
    for (size_t i = distribution_bin_count(distribution); i-- > 0 && missing;) {
        struct bin bin = distribution_bin(distribution, i);
        uint64_t taken = bin.count < missing ? bin.count : missing;
        sum += (double)bin.value * (double)taken;
        missing -= taken;
    }
    return sum / (double)wanted;
}
