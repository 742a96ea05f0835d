/* A set of moments in bounded memory. */
#include "analysis/containers/time_set.h"

#include "analysis/containers/distribution.h"

enum { MOST_RANGES = 1 << 16 };

static size_t first_reaching(const struct time_set *set, int64_t ns)
{
    if (set->count && set->items[set->count - 1].end_ns < ns)
        return set->count;
    uint64_t first = 0;
    BISECT(first, set->count, set->items[middle].end_ns < ns);
    return (size_t)first;
}

static int64_t shared_length(struct time_set_range range, int64_t start_ns, int64_t end_ns)
{
    return most_of(0, least_of(range.end_ns, end_ns) - most_of(range.start_ns, start_ns));
}

/* Closed gaps are taken to be spread evenly. */
static int64_t gaps_in(struct time_set_range range, int64_t length)
{
    int64_t whole = range.end_ns - range.start_ns;
    if (length == whole || range.gaps_ns == 0)
        return range.gaps_ns;
    return (int64_t)((double)range.gaps_ns * (double)length / (double)whole);
}

/* Closes the shorter half of the gaps in the older half. */
static void close_short_gaps(struct time_set *set)
{
    struct time_set_range *items = set->items;
    size_t old_count = set->count / 2;
    struct distribution gaps = {0};
    for (size_t i = 1; i < old_count; i++)
        distribution_add(&gaps, items[i].start_ns - items[i - 1].end_ns);
    uint32_t limit = distribution_bucket(distribution_percentile(&gaps, 50));
    distribution_free(&gaps);

    struct time_set_range *last = items;
    for (size_t i = 1; i < set->count; i++) {
        int64_t gap = items[i].start_ns - last->end_ns;
        if (i < old_count && distribution_bucket(gap) <= limit) {
            last->end_ns = items[i].end_ns;
            last->gaps_ns += gap + items[i].gaps_ns;
        } else {
            *++last = items[i];
        }
    }
    set->count = (size_t)(last - items) + 1;
}

void time_set_add(struct time_set *set, int64_t start_ns, int64_t end_ns)
{
    if (end_ns <= start_ns)
        return;
    struct time_set_range merged = {start_ns, end_ns, 0};
    size_t first = first_reaching(set, start_ns);
    size_t end = first;
    for (; end < set->count && set->items[end].start_ns <= end_ns; end++) {
        struct time_set_range old = set->items[end];
        merged.start_ns = least_of(merged.start_ns, old.start_ns);
        merged.end_ns = most_of(merged.end_ns, old.end_ns);
        merged.gaps_ns += old.gaps_ns - gaps_in(old, shared_length(old, start_ns, end_ns));
    }
    if (!array_reserve(set, 1))
        out_of_memory();
    memmove(set->items + first + 1, set->items + end, (set->count - end) * sizeof merged);
    set->items[first] = merged;
    set->count = set->count + 1 - (end - first);
    if (set->count == MOST_RANGES)
        close_short_gaps(set);
}

int64_t time_set_within(const struct time_set *set, int64_t start_ns, int64_t end_ns)
{
    int64_t total = 0;
    for (size_t i = first_reaching(set, start_ns);
         i < set->count && set->items[i].start_ns < end_ns; i++) {
        int64_t shared = shared_length(set->items[i], start_ns, end_ns);
        total += shared - gaps_in(set->items[i], shared);
    }
    return total;
}

int64_t time_set_total(const struct time_set *set)
{
    return time_set_within(set, INT64_MIN, INT64_MAX);
}
