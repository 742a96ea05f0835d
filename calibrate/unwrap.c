/* Unwraps the stamps of a submit, and passes over those that cannot be true. */
#include "calibrate/unwrap.h"

#include <math.h>

#define PIVOT_TRIES 5

uint64_t narrowest_mask(uint64_t ticks)
{
    return UINT64_MAX >> __builtin_clzll(ticks | UINT32_MAX);
}

double axis_unwrap(const struct axis *axis, uint64_t ticks, double from)
{
    const struct gpu_counter *counter = &axis->counter;
    uint64_t ahead = (ticks - axis->origin_ticks) & counter->mask;
    double steps = ahead > counter->mask / 2 ? -(double)(counter->mask - ahead + 1) : (double)ahead;
    double cycle = (double)counter->mask + 1;
    /* The half tick keeps rounding from moving a stamp that equals the last by a whole cycle. */
    double behind = from / counter->period_ns - 0.5 - steps;
    double cycles = behind <= 0 && behind > -cycle ? 0 : ceil(behind / cycle);
    return (steps + cycles * cycle) * counter->period_ns;
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void stale_keys_sort(stale_keys *keys)
{
    array_sort(keys, compare_keys);
}

static bool is_stale(const struct submit_stamps *submit, uint64_t ticks)
{
    const uint64_t key = stale_key(ticks, submit->when);
    return submit->stale && submit->stale->count > 0 &&
           bsearch(&key, submit->stale->items, submit->stale->count, sizeof key, compare_keys);
}

/* Zero is what drivers give for a stamp that they never wrote. */
static bool is_written(const struct submit_stamps *submit, size_t index,
                       const struct gpu_counter *counter)
{
    uint64_t ticks = submit->stamps[index];
    return (ticks & counter->mask) != 0 && (ticks & counter->never_set) == 0 &&
           !is_stale(submit, ticks);
}

static double position_of(const struct stamp_scan *scan, size_t index)
{
    if (!is_written(scan->submit, index, &scan->axis->counter))
        return INFINITY;
    return axis_unwrap(scan->axis, scan->submit->stamps[index], scan->positions.low);
}

/* Whether a stamp lies beyond the next two. Accepting such a wild one would reject all the rest. */
static bool overtakes(const struct stamp_scan *scan, size_t index, double position)
{
    return scan->found > 0 && !scan->ambiguous && index + 2 < scan->submit->count &&
           position_of(scan, index + 1) < position && position_of(scan, index + 2) < position;
}

struct stamp_scan stamp_scan_begin(const struct axis *axis, const struct submit_stamps *submit,
                                   struct range positions)
{
    return (struct stamp_scan){.axis = axis,
                               .submit = submit,
                               .positions = positions,
                               .ambiguous =
                                   range_width(positions) >= counter_wrap_ns(&axis->counter)};
}

bool stamp_scan_next(struct stamp_scan *scan)
{
    while (scan->next < scan->submit->count) {
        size_t index = scan->next++;
        double position = position_of(scan, index);
        if (position > scan->positions.high || overtakes(scan, index, position))
            continue;
        if (scan->found++ == 0)
            scan->first = position;
        scan->index = index;
        scan->positions.low = position;
        return true;
    }
    return false;
}

struct stamp_scan stamp_scan_all(const struct axis *axis, const struct submit_stamps *submit,
                                 struct range positions)
{
    struct stamp_scan scan = stamp_scan_begin(axis, submit, positions);
    while (stamp_scan_next(&scan))
        continue;
    return scan;
}

bool axis_from_submit(struct axis *axis, const struct submit_stamps *submit,
                      struct range *positions)
{
    const struct gpu_counter counter = axis->counter;
    size_t written = 0;
    for (size_t i = 0; i < submit->count; i++)
        written += is_written(submit, i, &counter);

    double length =
        (double)window_width_ns(submit->when) / (1 - counter.drift) + counter.period_ns + GRACE_NS;
    double radius = lesser(length, counter_wrap_ns(&counter) * 0.49);
    size_t stride = written / PIVOT_TRIES + 1;
    for (size_t i = 0, passed = 0; i < submit->count; i++) {
        if (!is_written(submit, i, &counter) || passed++ % stride != 0)
            continue;
        *axis = (struct axis){counter, submit->stamps[i], submit->when.earliest_ns};
        *positions = (struct range){0, length};
        if (passed > 1) {
            positions->low = stamp_scan_all(axis, submit, (struct range){-radius, radius}).first;
            positions->high = positions->low + length;
        }
        if (2 * stamp_scan_all(axis, submit, *positions).found > written)
            return true;
    }
    return false;
}
