/* Bounds the offset by carrying each piece of evidence to its neighbours at the least and the
 * greatest slope possible: first those that any clock may have, then those that this one shows. */
#include "calibrate/curve.h"

#include <math.h>
#include <stddef.h>

/* The slope is taken to lie between its averages before and after, give or take these. */
#define WANDER 2e-6
#define WANDER_PER_NS 1e-15 /* 1 ppm a second */
#define ONE_SIDED_WANDER 2e-5
#define SHORT_STRETCH_NS 2.5e8

/* A position with evidence, and the stretch from it to the next. */
struct knot {
    double position;
    struct range bounds;
    double offset;
    float least_slope;
    float greatest_slope;
    bool has_floor; /* the low bound is this knot's own evidence */
    bool has_ceiling;
    bool jumps; /* the two ends disagree, so the offset may step anywhere between them */
};

static struct range slopes_of(const struct knot *knot)
{
    return (struct range){knot->least_slope, knot->greatest_slope};
}

static void set_slopes(struct knot *knot, struct range slopes, double drift)
{
    knot->least_slope = (float)clamp(slopes.low, -drift, drift);
    knot->greatest_slope = (float)clamp(slopes.high, -drift, drift);
}

static struct range carry(struct range bounds, struct range slopes, double distance)
{
    double a = slopes.low * distance;
    double b = slopes.high * distance;
    return (struct range){bounds.low + lesser(a, b), bounds.high + greater(a, b)};
}

static double range_gap(struct range a, struct range b)
{
    return greater(0, greater(a.low - b.high, b.low - a.high));
}

/* Narrows a knot's bounds by its neighbour's. If they do not overlap, the stretch between the two
 * is marked as holding a jump. */
static void tighten(struct knot *knot, const struct knot *from, struct knot *stretch)
{
    struct range own = knot->bounds;
    struct range carried = carry(from->bounds, slopes_of(stretch), knot->position - from->position);
    stretch->jumps |= range_gap(own, carried) > 0;
    if (!stretch->jumps)
        knot->bounds =
            (struct range){greater(own.low, carried.low), lesser(own.high, carried.high)};
}

static void spread_bounds(struct curve *curve)
{
    struct knot *knots = curve->knots;
    for (size_t i = 1; i < curve->count; i++)
        tighten(&knots[i], &knots[i - 1], &knots[i - 1]);
    for (size_t i = curve->count - 1; i > 0; i--)
        tighten(&knots[i - 1], &knots[i], &knots[i - 1]);
}

/* The slope from the nearest ceiling to the nearest floor (`sign` 1), or from floor to ceiling. */
static double chord_limit(const struct knot *from, const struct knot *to, double sign)
{
    for (int i = 0; i < 2 && from + 1 < to && !(sign > 0 ? from->has_ceiling : from->has_floor);
         i++)
        from++;
    for (int i = 0; i < 2 && from + 1 < to && !(sign > 0 ? to->has_floor : to->has_ceiling); i++)
        to--;
    double rise =
        sign > 0 ? to->bounds.low - from->bounds.high : to->bounds.high - from->bounds.low;
    return rise / (to->position - from->position);
}

/* The average slope between two knots. */
static struct range chord(const struct knot *from, const struct knot *to)
{
    double least = chord_limit(from, to, 1);
    double greatest = chord_limit(from, to, -1);
    return (struct range){lesser(least, greatest), greater(least, greatest)};
}

static struct range widen(struct range range, double margin)
{
    return (struct range){range.low - margin, range.high + margin};
}

/* The narrowest range for the slope at a knot, from chords to the `room` knots on one side. */
static struct range slope_beside(const struct knot *knot, ptrdiff_t step, size_t room)
{
    struct range best = {-INFINITY, INFINITY};
    for (size_t distance = 1; distance < 2 * room; distance *= 2) {
        const struct knot *far = knot + step * (ptrdiff_t)(distance < room ? distance : room);
        double wander = WANDER + WANDER_PER_NS * fabs(far->position - knot->position) / 2;
        if (2 * wander >= range_width(best))
            break;
        struct range slopes = widen(step > 0 ? chord(knot, far) : chord(far, knot), wander);
        if (range_gap(slopes, best) > 0)
            break;
        if (range_width(slopes) < range_width(best))
            best = slopes;
    }
    return best;
}

static void measure_stretch(struct curve *curve, size_t index)
{
    struct knot *knot = &curve->knots[index];
    size_t later = curve->count - 1 - index;
    struct range before = slope_beside(knot, -1, index);
    struct range after = slope_beside(knot + 1, 1, later - 1);
    struct range both = {lesser(before.low, after.low), greater(before.high, after.high)};

    /* Two steps in a row look like a steeper slope, so any disagreement may be a step. */
    struct range own = chord(knot, knot + 1);
    knot->jumps |= range_gap(own, before) + range_gap(own, after) > ONE_SIDED_WANDER;

    /* Near an end, one side says little; then a chord across the stretch itself says more. */
    struct range onward = slope_beside(knot, 1, later);
    struct range backward = slope_beside(knot + 1, -1, index + 1);
    struct range across = range_width(onward) < range_width(backward) ? onward : backward;
    double change = range_gap(before, after) + range_gap(before, across) + range_gap(after, across);
    across = widen(across, ONE_SIDED_WANDER + 4 * change);

    struct range slopes = range_width(both) <= range_width(across) ? both : across;

    /* Many short stretches in a row can hide the start of a change, and its effect adds up. */
    double length = knot[1].position - knot->position;
    if (length < SHORT_STRETCH_NS && range_width(knot->bounds) > length * curve->drift / 4)
        slopes = widen(slopes, range_width(slopes));
    set_slopes(knot, widen(slopes, WANDER_PER_NS * length / 2), curve->drift);
}

/* The slope over the whole epoch where that is well known, else the one closest to the claim. */
static double overall_slope(const struct curve *curve)
{
    if (curve->count < 2)
        return 0;
    struct range slopes = chord(curve->knots, &curve->knots[curve->count - 1]);
    double slope = range_width(slopes) < curve->drift / 8 ? range_middle(slopes)
                                                          : clamp(0, slopes.low, slopes.high);
    return clamp(slope, -curve->drift, curve->drift);
}

/* Following the middle of the bounds would put their noise into durations. So the estimate keeps
 * its slope for as long as it stays near the middle. */
static void follow(struct knot *knot, const struct knot *from, const struct knot *stretch,
                   double slope)
{
    double step = clamp(slope, stretch->least_slope, stretch->greatest_slope) *
                  (knot->position - from->position);
    double middle = range_middle(knot->bounds);
    double play = range_width(knot->bounds) / 8;
    knot->offset = clamp(from->offset + step, middle - play, middle + play);
}

static void draw_estimate(struct curve *curve)
{
    struct knot *knots = curve->knots;
    curve->slope = overall_slope(curve);
    knots[curve->count - 1].offset = range_middle(knots[curve->count - 1].bounds);
    for (size_t i = curve->count - 1; i > 0; i--)
        follow(&knots[i - 1], &knots[i], &knots[i - 1], curve->slope);
    for (size_t i = 1; i < curve->count; i++) {
        follow(&knots[i], &knots[i - 1], &knots[i - 1], curve->slope);
        double standstill = knots[i - 1].offset - (knots[i].position - knots[i - 1].position);
        knots[i].offset = greater(knots[i].offset, standstill);
    }
}

/* Leaves the knots in order, one at a position, and bounded on both sides. */
static void place_knots(struct curve *curve, const struct bracket *brackets, size_t count)
{
    struct knot *knots = curve->knots;
    for (size_t i = 0; i < count; i++) {
        struct offset_point floor = brackets[i].floor;
        struct offset_point ceiling = brackets[i].ceiling;
        double slack = fabs(ceiling.position - floor.position) * curve->drift;
        knots[2 * i].has_floor = knots[2 * i + 1].has_ceiling = true;
        knots[2 * i].position = floor.position;
        knots[2 * i].bounds = (struct range){floor.offset, ceiling.offset + slack};
        knots[2 * i + 1].position = ceiling.position;
        knots[2 * i + 1].bounds = (struct range){floor.offset - slack, ceiling.offset};
    }
    qsort(knots, 2 * count, sizeof *knots, compare_doubles);
    for (size_t i = 0; i < 2 * count; i++) {
        struct knot knot = knots[i];
        if (curve->count > 0 && knot.position == knots[curve->count - 1].position) {
            knots[curve->count - 1].has_floor |= knot.has_floor;
            knots[curve->count - 1].has_ceiling |= knot.has_ceiling;
            continue;
        }
        if (knot.bounds.low > knot.bounds.high)
            knot.bounds = (struct range){knot.bounds.high, knot.bounds.low};
        set_slopes(&knot, (struct range){-INFINITY, INFINITY}, curve->drift);
        knots[curve->count++] = knot;
    }
}

bool curve_build(struct curve *curve, const struct bracket *brackets, size_t count, double drift)
{
    *curve = (struct curve){.knots = calloc(2 * count + 1, sizeof(struct knot)), .drift = drift};
    if (!curve->knots)
        return false;
    curve->last_found = (void *)(curve->knots + 2 * count);
    place_knots(curve, brackets, count);
    spread_bounds(curve);
    for (size_t i = 0; i + 1 < curve->count; i++)
        measure_stretch(curve, i);
    spread_bounds(curve);
    draw_estimate(curve);
    return true;
}

void curve_prefer(struct curve *curve, double offset)
{
    for (size_t i = 0; i < curve->count; i++)
        if (offset < curve->knots[i].bounds.low || offset > curve->knots[i].bounds.high)
            return;
    for (size_t i = 0; i < curve->count; i++)
        curve->knots[i].offset = offset;
    curve->slope = 0;
}

static inline bool is_reached(const struct knot *knot, double key, double weight)
{
    return knot->position + weight * knot->offset <= key;
}

/* The last knot whose position, plus `weight` times its offset, is at most `key`; or the first. */
static inline const struct knot *find_knot(const struct curve *curve, double key, double weight)
{
    enum { MOST_STEPS = 8 };
    const struct knot *const first = curve->knots, *const last = first + curve->count - 1;
    const struct knot *knot = first + *curve->last_found;
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        if (knot > first && !is_reached(knot, key, weight)) {
            knot--;
        } else if (knot < last && is_reached(knot + 1, key, weight)) {
            knot++;
        } else {
            *curve->last_found = (size_t)(knot - first);
            return knot;
        }
    }
    knot = first;
    for (size_t left = curve->count; left > 1; left -= left / 2)
        knot += is_reached(knot + left / 2, key, weight) ? left / 2 : 0;
    *curve->last_found = (size_t)(knot - first);
    return knot;
}

struct curve_value curve_at(const struct curve *curve, double position)
{
    const struct knot *knot = find_knot(curve, position, 0);
    double distance = position - knot->position;
    if (distance < 0 || knot + 1 == curve->knots + curve->count) {
        struct range any = {-curve->drift, curve->drift};
        return (struct curve_value){knot->offset + curve->slope * distance,
                                    carry(knot->bounds, any, distance), false};
    }
    struct range left = carry(knot->bounds, slopes_of(knot), distance);
    struct range right = carry(knot[1].bounds, slopes_of(knot), position - knot[1].position);
    struct range bounds = {greater(left.low, right.low), lesser(left.high, right.high)};
    if (knot->jumps)
        bounds = (struct range){lesser(left.low, right.low), greater(left.high, right.high)};
    double share = distance / (knot[1].position - knot->position);
    return (struct curve_value){knot->offset + share * (knot[1].offset - knot->offset), bounds,
                                knot->jumps};
}

/* The greatest (`side` 1) or least (-1) position possible at a host time. */
static double position_limit(const struct curve *curve, double host, double side)
{
    double position = host - find_knot(curve, host, 1)->offset;
    double step = 0;
    /* Each round cuts the error by the drift; the last step's size covers what is left. */
    for (int round = 0; round < 2; round++) {
        struct range bounds = curve_at(curve, position).bounds;
        step = host - (side > 0 ? bounds.low : bounds.high) - position;
        position += step;
    }
    return position + side * 2 * curve->drift * fabs(step);
}

struct range curve_positions(const struct curve *curve, struct range host)
{
    return (struct range){position_limit(curve, host.low, -1), position_limit(curve, host.high, 1)};
}
