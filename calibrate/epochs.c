/* Evidence that fits no recent epoch begins a new one. If an older epoch then carries on, the
 * counter never jumped: what came between was garbage, and is forgotten. */
#include "calibrate/epochs.h"

#include <math.h>

#define MAX_EPOCHS 16384
#define RECENT_EPOCHS 16          /* how many may turn out to be garbage, */
#define MAX_GARBAGE_NS 5000000000 /* and for how long it may go on */
#define FIRST_BRACKET_NS 250e3
#define SLOPE_BRACKETS 16

static double offset_limit(struct offset_point from, double position, double drift)
{
    return from.offset + drift * fabs(position - from.position);
}

/* The position at which a point's offset, moving by `drift` on either side of it, gives `host`. */
static double position_limit(struct offset_point from, double host, double drift)
{
    double distance = host - from.offset - from.position;
    return from.position + distance / (distance > 0 ? 1 + drift : 1 - drift);
}

static struct range possible_positions(const struct epoch *epoch, struct time_window when)
{
    const struct gpu_counter *counter = &epoch->axis.counter;
    struct range host = axis_window(&epoch->axis, when);
    return (struct range){
        position_limit(epoch->tightest.ceiling, host.low - counter->period_ns - GRACE_NS,
                       counter->drift),
        position_limit(epoch->tightest.floor, host.high + GRACE_NS, -counter->drift)};
}

static size_t first_recent(const struct epochs *epochs, struct time_window when)
{
    size_t first = epochs->count - (epochs->count > 0);
    while (first > 0 && epochs->count - first < RECENT_EPOCHS &&
           when.latest_ns - epochs->items[first].seen.earliest_ns < MAX_GARBAGE_NS)
        first--;
    return first;
}

static struct axis narrowed_axis(const struct epoch *epoch)
{
    struct axis axis = epoch->axis;
    axis.counter.never_set = axis.counter.mask & ~narrowest_mask(epoch->bits_seen);
    axis.counter.mask ^= axis.counter.never_set;
    return axis;
}

const struct epoch *epochs_find_possible(const struct epochs *epochs, uint64_t ticks,
                                         struct time_window when)
{
    for (size_t i = epochs->count, first = first_recent(epochs, when); i-- > first;) {
        const struct epoch *epoch = &epochs->items[i];
        struct axis axis = epoch->wraps_early ? narrowed_axis(epoch) : epoch->axis;
        struct range positions = possible_positions(epoch, when);
        if (axis_unwrap(&axis, ticks, positions.low) <= positions.high)
            return epoch;
    }
    return NULL;
}

/* Keeps the tighter floor and ceiling. That depends on the slope, which the ceilings just before
 * give well enough: a poor choice loosens the bounds, and never makes them wrong. */
static void merge_brackets(struct bracket *kept, size_t earlier, struct bracket other, double drift)
{
    double slope = 0;
    if (earlier >= SLOPE_BRACKETS) {
        struct offset_point from = kept[-SLOPE_BRACKETS].ceiling;
        struct offset_point to = kept[-1].ceiling;
        slope = clamp((to.offset - from.offset) / greater(to.position - from.position, 1), -drift,
                      drift);
    }
    if (other.floor.offset - kept->floor.offset >
        slope * (other.floor.position - kept->floor.position))
        kept->floor = other.floor;
    if (other.ceiling.offset - kept->ceiling.offset <
        slope * (other.ceiling.position - kept->ceiling.position))
        kept->ceiling = other.ceiling;
}

/* Adds a bracket, or merges it with the one before. `epoch` must own the last brackets, and there
 * must be room for one more. */
static void append_bracket(struct epochs *epochs, struct epoch *epoch, struct bracket bracket)
{
    struct bracket *next = &epochs->brackets.items[epochs->brackets.count];
    double length = ldexp(FIRST_BRACKET_NS, epochs->thinnings);
    if (epoch->bracket_count > 0 &&
        floor(bracket.ceiling.position / length) <= floor(next[-1].ceiling.position / length)) {
        merge_brackets(next - 1, epoch->bracket_count - 1, bracket, epochs->counter.drift);
        return;
    }
    *next = bracket;
    epoch->bracket_count++;
    epochs->brackets.count++;
}

/* Merges brackets until they fit. That ends, since at worst each epoch is left with two: one on
 * each side of its origin. */
static void thin(struct epochs *epochs)
{
    while (epochs->brackets.count >= epochs->max_brackets) {
        epochs->thinnings++;
        epochs->brackets.count = 0;
        for (struct epoch *epoch = epochs->items; epoch < epochs->items + epochs->count; epoch++) {
            const struct bracket *old = &epochs->brackets.items[epoch->first_bracket];
            size_t count = epoch->bracket_count;
            epoch->first_bracket = epochs->brackets.count;
            epoch->bracket_count = 0;
            for (size_t i = 0; i < count; i++)
                append_bracket(epochs, epoch, old[i]);
        }
    }
}

static void tighten_epoch(struct epoch *epoch, struct bracket bracket)
{
    double drift = epoch->axis.counter.drift;
    struct bracket *tightest = &epoch->tightest;
    double now = epoch->furthest = greater(epoch->furthest, bracket.ceiling.position);
    if (offset_limit(bracket.floor, now, -drift) > offset_limit(tightest->floor, now, -drift))
        tightest->floor = bracket.floor;
    if (offset_limit(bracket.ceiling, now, drift) < offset_limit(tightest->ceiling, now, drift))
        tightest->ceiling = bracket.ceiling;
}

/* A stamp is taken up to a period after the counter reaches its value. */
static struct bracket bracket_of(const struct stamp_scan *scan)
{
    struct range host = axis_window(scan->axis, scan->submit->when);
    double last = scan->positions.low;
    return (struct bracket){{scan->first, host.low - scan->axis->counter.period_ns - scan->first},
                            {last, host.high - last}};
}

static bool extend_newest(struct epochs *epochs, const struct stamp_scan *scan)
{
    if (!array_reserve(&epochs->brackets, 1))
        return false;

    struct epoch *epoch = &epochs->items[epochs->count - 1];
    if (scan->submit->when.latest_ns > epoch->seen.latest_ns)
        epoch->seen.latest_ns = scan->submit->when.latest_ns;
    epoch->bits_seen |= scan->submit->stamps[scan->index];
    tighten_epoch(epoch, bracket_of(scan));
    append_bracket(epochs, epoch, bracket_of(scan));
    thin(epochs);
    return true;
}

static bool begin_epoch(struct epochs *epochs, const struct stamp_scan *scan)
{
    if (epochs->count == MAX_EPOCHS) {
        epochs->full = true;
        return true;
    }
    if (!array_reserve(epochs, 1))
        return false;
    struct epoch *items = epochs->items;

    int64_t ns = scan->submit->when.latest_ns;
    if (epochs->count > 0 && ns < items[epochs->count - 1].seen.earliest_ns)
        ns = items[epochs->count - 1].seen.earliest_ns;
    items[epochs->count++] = (struct epoch){.axis = *scan->axis,
                                            .seen = {ns, ns},
                                            .tightest = bracket_of(scan),
                                            .bits_seen = scan->axis->origin_ticks,
                                            .first_bracket = epochs->brackets.count};
    if (extend_newest(epochs, scan))
        return true;
    epochs->count--;
    return false;
}

/* Drivers that claim 64 bits have been seen to wrap at 36, so the newest epoch may also go on
 * modulo the smallest width that holds all its values. */
static bool wraps_early(const struct epoch *epoch, const struct submit_stamps *submit,
                        struct stamp_scan *scan, struct axis *narrow)
{
    *narrow = narrowed_axis(epoch);
    struct range positions = possible_positions(epoch, submit->when);
    struct stamp_scan wrapped = stamp_scan_all(narrow, submit, positions);
    if (wrapped.found <= scan->found)
        return false;
    /* Among so many possible positions, a reset would pass for a wrap too easily. */
    if (!epoch->wraps_early && range_width(positions) > counter_wrap_ns(&narrow->counter) / 16)
        return false;
    *scan = wrapped;
    return true;
}

/* Whether evidence that fits an epoch shows all the later ones to be garbage. */
static bool resumes(const struct epoch *epoch, const struct stamp_scan *scan)
{
    return !scan->ambiguous && scan->positions.low > epoch->furthest &&
           axis_window(&epoch->axis, epoch[1].seen).low <=
               scan->positions.low + epoch->tightest.ceiling.offset + GRACE_NS +
                   epoch->axis.counter.drift *
                       (scan->positions.low - epoch->tightest.ceiling.position);
}

bool epochs_add(struct epochs *epochs, const struct submit_stamps *submit)
{
    if (epochs->full)
        return true;
    struct axis own_axis = {.counter = epochs->counter};
    struct range own_positions;
    struct stamp_scan own = {0};
    if (axis_from_submit(&own_axis, submit, &own_positions))
        own = stamp_scan_all(&own_axis, submit, own_positions);

    for (size_t i = epochs->count, first = first_recent(epochs, submit->when); i-- > first;) {
        struct epoch *epoch = &epochs->items[i];
        bool newest = i + 1 == epochs->count;
        struct stamp_scan scan =
            stamp_scan_all(&epoch->axis, submit, possible_positions(epoch, submit->when));
        struct axis narrow;
        bool wrapped = scan.found < submit->count && (newest || epoch->wraps_early) &&
                       wraps_early(epoch, submit, &scan, &narrow);
        if (scan.found == 0 || scan.found < own.found)
            continue;
        if (!newest && !resumes(epoch, &scan)) {
            if (scan.ambiguous)
                continue;
            return true;
        }
        if (scan.ambiguous) {
            /* A submit whose own window spans half a wrap is no evidence. Otherwise the gap before
             * it was long, and it begins a new epoch. */
            if (2 * (double)window_width_ns(submit->when) >= counter_wrap_ns(&scan.axis->counter))
                return true;
            break;
        }
        epoch->wraps_early |= wrapped;
        epochs->count = i + 1;
        epochs->brackets.count = epoch->first_bracket + epoch->bracket_count;
        return extend_newest(epochs, &scan);
    }
    return own.found == 0 || begin_epoch(epochs, &own);
}

bool epochs_finish(struct epochs *epochs)
{
    for (size_t i = 0; i < epochs->count; i++) {
        struct epoch *epoch = &epochs->items[i];
        if (epoch->wraps_early)
            epoch->axis = narrowed_axis(epoch);
        if (!curve_build(&epoch->curve, &epochs->brackets.items[epoch->first_bracket],
                         epoch->bracket_count, epochs->counter.drift))
            return false;
    }
    free(epochs->brackets.items);
    epochs->brackets.items = NULL;
    return true;
}

void epochs_release(struct epochs *epochs)
{
    for (size_t i = 0; i < epochs->count; i++)
        free(epochs->items[i].curve.knots);
    free(epochs->items);
    free(epochs->brackets.items);
}

size_t epochs_begun(const struct epochs *epochs, int64_t ns)
{
    size_t begun = 0;
    for (size_t end = epochs->count; begun < end;) {
        size_t middle = (begun + end) / 2;
        if (epochs->items[middle].seen.earliest_ns <= ns)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun;
}
