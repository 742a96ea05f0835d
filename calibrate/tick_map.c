/* Joins the host's clock samples by straight pieces, and steps over a suspend. */
#include "calibrate/tick_map.h"

#include "calibrate/numbers.h"

#include <math.h>
#include <stdatomic.h>

#define STEADY_TOLERANCE 0.1 /* chrony slews by up to a twelfth; more than this is a jump */
#define UNSEEN_SLEW 1e-3     /* how far the rate may move where no further sample shows it */
#define UNSEEN_WANDER 2e-6   /* and where samples on both sides do */
#define BASELINE_NS 1e9      /* over which a rate is measured before it is extended */
#define NEIGHBOURS 16        /* how far to look for a sample that agrees, or for a baseline */

struct tick_rate {
    double ns_per_tick;
    double doubt; /* relative */
};

/* A sample, and the piece from it to the next. */
struct tick_knot {
    uint64_t ticks;
    int64_t ns;
    double error_ns;
    struct tick_rate rate;
    double bend_before, bend_after; /* see bend_of() */
    bool jumps;                     /* somewhere in the piece, one of the two clocks stood still */
};

struct tick_map {
    struct tick_piece piece;         /* first, for tick_map_apply() */
    ARRAY(struct tick_knot) knots;   /* they never change once they are fitted */
    atomic_uint *users;              /* of those */
    ARRAY(struct tick_knot) samples; /* the last ones, which the next fit starts from */
    bool has_new_samples;
    uint64_t joint_ticks; /* knots before this stay as they are; 0 while all samples are kept */
    struct tick_rate first_rate, last_rate; /* at which to go on from the ends */
    size_t last_error_knot;
    bool has_rate;
    bool counts_other_than_ns;
    double restart_error_ns; /* the counter went back, so that ticks name no one time */
};

struct tick_map *tick_map_create(void)
{
    return calloc(1, sizeof(struct tick_map));
}

static void knots_release(struct tick_map *map)
{
    if (map->users && atomic_fetch_sub(map->users, 1) > 1)
        return;
    free(map->users);
    free(map->knots.items);
}

void tick_map_destroy(struct tick_map *map)
{
    if (!map)
        return;
    knots_release(map);
    free(map->samples.items);
    free(map);
}

struct tick_map *tick_map_share(const struct tick_map *map)
{
    struct tick_map *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *map;
    memset(&copy->samples, 0, sizeof copy->samples);
    copy->has_new_samples = false;
    if (map->users)
        atomic_fetch_add(map->users, 1);
    return copy;
}

bool tick_map_add(struct tick_map *map, struct clock_sample sample)
{
    if (!window_is_valid(sample.when))
        return true;

    int64_t half = (sample.when.latest_ns - sample.when.earliest_ns + 1) / 2;
    struct tick_knot knot = {sample.ticks, sample.when.latest_ns - half, (double)half,
                             .rate = {1, 0}};
    /* Where the counter is the clock itself, the ticks are better than the window's middle. */
    if (sample.when.earliest_ns < 0 || sample.ticks < (uint64_t)sample.when.earliest_ns ||
        sample.ticks > (uint64_t)sample.when.latest_ns)
        map->counts_other_than_ns = true;
    map->has_new_samples = true;
    return array_push(&map->samples, knot);
}

static bool advances(const struct tick_knot *from, const struct tick_knot *to)
{
    return to->ticks > from->ticks && to->ns > from->ns;
}

static struct tick_rate rate_between(const struct tick_knot *from, const struct tick_knot *to)
{
    double ticks = (double)(to->ticks - from->ticks);
    double ns = (double)(to->ns - from->ns);
    return (struct tick_rate){ns / ticks, (from->error_ns + to->error_ns) / ns + 1 / ticks};
}

static bool is_steady(const struct tick_knot *from, const struct tick_knot *to,
                      struct tick_rate usual)
{
    if (!advances(from, to))
        return false;
    double expected = (double)(to->ticks - from->ticks) * usual.ns_per_tick;
    return fabs((double)(to->ns - from->ns) - expected) <=
           (STEADY_TOLERANCE + usual.doubt) * expected + from->error_ns + to->error_ns +
               usual.ns_per_tick;
}

/* The median rate between neighbours, of those known to within `max_doubt`. Of two it takes the
 * greater, since a suspend lowers the rate. */
static bool find_usual_rate(struct tick_map *map, double max_doubt, struct tick_rate *usual)
{
    struct tick_rate *rates = calloc(map->knots.count + 1, sizeof *rates);
    size_t count = 0;
    for (size_t i = 1; rates && i < map->knots.count; i++) {
        if (!advances(&map->knots.items[i - 1], &map->knots.items[i]))
            continue;
        rates[count] = rate_between(&map->knots.items[i - 1], &map->knots.items[i]);
        count += rates[count].doubt <= max_doubt;
    }
    if (count > 0) {
        qsort(rates, count, sizeof *rates, compare_doubles);
        *usual = rates[count / 2];
    }
    free(rates);
    return count > 0;
}

/* Whether samples after `index` agree with the knot: two, where there are enough to ask. */
static bool is_confirmed(const struct tick_map *map, const struct tick_knot *knot, size_t index,
                         struct tick_rate usual)
{
    int wanted = map->knots.count - index > 4 ? 2 : 1;
    for (size_t i = index + 1; wanted > 0 && i < map->knots.count && i <= index + NEIGHBOURS; i++)
        wanted -= is_steady(knot, &map->knots.items[i], usual);
    return wanted == 0;
}

/* Keeps the samples that another one confirms. The last may stand alone after a suspend. */
static void drop_outliers(struct tick_map *map, struct tick_rate usual)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->knots.count; i++) {
        const struct tick_knot *knot = &map->knots.items[i];
        const struct tick_knot *last = kept > 0 ? &map->knots.items[kept - 1] : NULL;
        bool confirmed = is_confirmed(map, knot, i, usual);
        if (last && !advances(last, knot)) {
            if (confirmed && knot->ns > last->ns && knot->ticks < last->ticks &&
                !is_confirmed(map, last, i, usual))
                map->restart_error_ns = (double)(knot->ns - last->ns) +
                                        (double)(last->ticks - knot->ticks) * usual.ns_per_tick;
        } else if (confirmed ||
                   (last && (is_steady(last, knot, usual) || i + 1 == map->knots.count))) {
            map->knots.items[kept++] = *knot;
        }
    }
    map->knots.count = kept;
}

/* A sample that was interrupted says less than the line through its neighbours. */
static void drop_interrupted(struct tick_map *map, struct tick_rate usual)
{
    size_t kept = 1;
    for (size_t i = 1; i < map->knots.count; i++) {
        const struct tick_knot *last = &map->knots.items[kept - 1];
        const struct tick_knot *knot = &map->knots.items[i];
        if (i + 1 == map->knots.count || knot->error_ns < 16 * (last->error_ns + 16) ||
            !is_steady(last, knot + 1, usual) || (double)(knot->ns - last->ns) > 4 * BASELINE_NS)
            map->knots.items[kept++] = *knot;
    }
    map->knots.count = kept;
}

/* The rate at which to go on from a knot, measured on its other side (`step` is 1 or -1). */
static struct tick_rate rate_beside(const struct tick_map *map, size_t index, int step)
{
    const struct tick_knot *near = &map->knots.items[index];
    const struct tick_knot *far = near;
    const struct tick_knot *end =
        step > 0 ? &map->knots.items[map->knots.count - 1] : map->knots.items;
    struct tick_rate best = map->knots.items[map->knots.count - 1].rate;
    for (int i = 0; i < NEIGHBOURS && far != end && !(step > 0 ? far : far - 1)->jumps; i++) {
        far += step;
        struct tick_rate rate = step > 0 ? rate_between(near, far) : rate_between(far, near);
        if (i == 0 || rate.doubt < best.doubt)
            best = rate;
        if (fabs((double)(far->ns - near->ns)) >= BASELINE_NS / 2)
            break;
    }
    return best;
}

/* By what share the rate may have changed between a piece and the one next to it, if any. */
static double bend_of(const struct tick_knot *piece, const struct tick_knot *other)
{
    if (!other || other->jumps)
        return UNSEEN_SLEW;
    return fabs(other->rate.ns_per_tick / piece->rate.ns_per_tick - 1) + other->rate.doubt +
           piece->rate.doubt + UNSEEN_WANDER;
}

/* Turns the samples in `knots` into knots. */
static bool fit(struct tick_map *map)
{
    struct tick_rate usual;
    if (!find_usual_rate(map, STEADY_TOLERANCE / 4, &usual) &&
        !find_usual_rate(map, INFINITY, &usual))
        return false;
    if (!map->counts_other_than_ns) {
        map->knots.count = 0;
        map->has_rate = true;
        return true;
    }
    drop_outliers(map, usual);
    if (map->knots.count == 0)
        return false;
    drop_interrupted(map, usual);
    for (size_t i = 0; i + 1 < map->knots.count; i++) {
        struct tick_knot *knot = &map->knots.items[i];
        knot->jumps = !is_steady(knot, knot + 1, usual);
        knot->rate = rate_between(knot, knot + 1);
    }
    /* The last knot has no piece, and holds the rate for where none can be measured. */
    map->knots.items[map->knots.count - 1].rate = usual;
    for (size_t i = 0; i + 1 < map->knots.count; i++) {
        struct tick_knot *knot = &map->knots.items[i];
        knot->bend_before = bend_of(knot, i > 0 ? knot - 1 : NULL);
        knot->bend_after = bend_of(knot, i + 2 < map->knots.count ? knot + 1 : NULL);
    }
    map->first_rate = rate_beside(map, 0, 1);
    map->last_rate = rate_beside(map, map->knots.count - 1, -1);
    map->has_rate = true;
    return true;
}

/* Puts the earlier map's knots before the joint in front of the later one's after it. */
static bool splice(struct tick_map *later, const struct tick_map *earlier)
{
    size_t kept = earlier->knots.count, skipped = 0;
    while (kept && earlier->knots.items[kept - 1].ticks >= earlier->joint_ticks)
        kept--;
    if (!kept)
        return true;
    while (skipped < later->knots.count &&
           !advances(&earlier->knots.items[kept - 1], &later->knots.items[skipped]))
        skipped++;
    const size_t count = later->knots.count - skipped;
    if (!count || !array_fit(&later->knots, kept + count))
        return false;
    struct tick_knot *knots = later->knots.items;
    memmove(knots + kept, knots + skipped, count * sizeof *knots);
    memcpy(knots, earlier->knots.items, kept * sizeof *knots);
    later->knots.count = kept + count;
    later->first_rate = earlier->first_rate;
    later->restart_error_ns = greater(later->restart_error_ns, earlier->restart_error_ns);
    return true;
}

/* A knot depends only on its neighbours, so a fit of the last samples can continue an earlier one.
 */
static void forget_old_samples(struct tick_map *map)
{
    enum { KEPT = 8 * NEIGHBOURS };
    if (map->samples.count < (size_t)2 * KEPT)
        return;
    struct tick_knot *kept = malloc(KEPT * sizeof *kept);
    if (!kept)
        return;
    memcpy(kept, map->samples.items + map->samples.count - KEPT, KEPT * sizeof *kept);
    free(map->samples.items);
    map->samples.items = kept;
    map->samples.count = map->samples.capacity = KEPT;
    map->joint_ticks = kept[KEPT / 2].ticks;
}

bool tick_map_finish(struct tick_map *map)
{
    if (!map->has_new_samples)
        return map->has_rate;
    map->has_new_samples = false;
    struct tick_map next = {.counts_other_than_ns = map->counts_other_than_ns,
                            .users = malloc(sizeof *next.users)};
    if (next.users && array_fit(&next.knots, map->samples.count) && next.knots.items) {
        next.knots.count = map->samples.count;
        memcpy(next.knots.items, map->samples.items, next.knots.count * sizeof *next.knots.items);
    }
    if (!next.knots.count || !fit(&next) || !splice(&next, map)) {
        free(next.knots.items);
        free(next.users);
        return map->has_rate;
    }
    atomic_init(next.users, 1);
    knots_release(map);
    memcpy(&next.samples, &map->samples, sizeof next.samples);
    next.joint_ticks = map->joint_ticks;
    *map = next;
    forget_old_samples(map);
    return true;
}

/* The last knot at or before `ticks`, or the first. */
static size_t find_knot(const struct tick_map *map, uint64_t ticks)
{
    size_t low = 0;
    for (size_t high = map->knots.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(map->knots.items[middle].ticks <= ticks ? &low : &high) = middle;
    }
    return low;
}

/* A time relative to some knot. */
struct time_estimate {
    double ns;
    double error_ns;
};

/* Goes on from a knot into the unknown: forwards if `step` is 1, backwards if -1. */
static struct time_estimate extend(const struct tick_map *map, size_t index, int step,
                                   uint64_t ticks)
{
    const struct tick_knot *knot = &map->knots.items[index];
    const struct tick_rate rate = step < 0 && index == 0 ? map->first_rate
                                  : step > 0 && index + 1 == map->knots.count
                                      ? map->last_rate
                                      : rate_beside(map, index, -step);
    double ns = (double)(step > 0 ? ticks - knot->ticks : knot->ticks - ticks) * rate.ns_per_tick;
    return (struct time_estimate){step * ns, knot->error_ns + rate.ns_per_tick +
                                                 ns * (rate.doubt + UNSEEN_SLEW)};
}

/* Nothing shows when in the piece the jump came. Each half goes on from its own end at the true
 * rate, and waits in the middle for the other. */
static struct time_estimate cross_jump(const struct tick_map *map, size_t index, uint64_t ticks)
{
    const struct tick_knot *knot = &map->knots.items[index];
    double rise = (double)(knot[1].ns - knot->ns);
    struct time_estimate before = extend(map, index, 1, ticks);
    struct time_estimate after = extend(map, index + 1, -1, ticks);
    after.ns += rise;

    bool first_half = ticks - knot->ticks < knot[1].ticks - ticks;
    double ns = first_half ? lesser(before.ns, rise / 2) : greater(after.ns, rise / 2);
    double error = -1;
    if (before.ns - before.error_ns <= rise + knot[1].error_ns)
        error = fabs(before.ns - ns) + before.error_ns;
    if (after.ns + after.error_ns >= -knot->error_ns)
        error = greater(error, fabs(after.ns - ns) + after.error_ns);
    return (struct time_estimate){ns,
                                  error < 0 ? rise / 2 + knot->error_ns + knot[1].error_ns : error};
}

/* The time to the next knot, rounded down so that the map never passes it. */
static double exact_rise(const struct tick_knot *knot)
{
    int64_t rise = knot[1].ns - knot->ns;
    return (int64_t)(double)rise > rise ? nextafter((double)rise, 0) : (double)rise;
}

static struct tick_piece piece_from(const struct tick_map *map, size_t index)
{
    const struct tick_knot *knot = &map->knots.items[index];
    const bool is_last = index + 1 == map->knots.count;
    const uint64_t length = (is_last ? UINT64_MAX : knot[1].ticks) - knot->ticks;
    return (struct tick_piece){
        .from = knot->ticks,
        .length = length > INT64_MAX ? INT64_MAX : length,
        .from_ns = knot->ns,
        .rise_ns = is_last ? (double)TIME_LIMIT_NS : exact_rise(knot),
        .ns_per_tick = (is_last ? map->last_rate : knot->rate).ns_per_tick,
    };
}

struct tick_piece tick_map_piece_at(const struct tick_map *map, uint64_t ticks)
{
    const struct tick_piece none = {0};
    if (!map->has_rate || map->knots.count == 0)
        return ticks > (uint64_t)TIME_LIMIT_NS
                   ? none
                   : (struct tick_piece){ticks, UINT32_MAX, (int64_t)ticks, UINT32_MAX, 1};
    const size_t index = find_knot(map, ticks);
    const struct tick_knot *knot = &map->knots.items[index];
    return ticks < knot->ticks || (index + 1 < map->knots.count && knot->jumps)
               ? none
               : piece_from(map, index);
}

int64_t tick_map_apply_elsewhere(struct tick_map *map, uint64_t ticks)
{
    if (!map->has_rate || map->knots.count == 0)
        return ticks > INT64_MAX ? INT64_MAX : (int64_t)ticks;
    size_t index = find_knot(map, ticks);
    const struct tick_knot *knot = &map->knots.items[index];
    bool is_last = index + 1 == map->knots.count;
    if (ticks < knot->ticks)
        return knot->ns + whole_ns(extend(map, 0, -1, ticks).ns);
    if (!is_last && knot->jumps)
        return knot->ns + whole_ns(lesser(cross_jump(map, index, ticks).ns, exact_rise(knot)));

    map->piece = piece_from(map, index);
    const uint64_t offset = ticks - knot->ticks;
    return tick_piece_follow(&map->piece, offset < map->piece.length ? offset : map->piece.length);
}

static double error_near(const struct tick_map *map, size_t index, uint64_t ticks)
{
    const struct tick_knot *knot = &map->knots.items[index];
    if (ticks < knot->ticks || index + 1 == map->knots.count)
        return extend(map, index, ticks < knot->ticks ? -1 : 1, ticks).error_ns;
    if (knot->jumps)
        return cross_jump(map, index, ticks).error_ns;
    const double rate = knot->rate.ns_per_tick;
    const double bend = lesser(knot->bend_before * (double)(ticks - knot->ticks) * rate,
                               knot->bend_after * (double)(knot[1].ticks - ticks) * rate);
    return greater(knot->error_ns, knot[1].error_ns) + knot->rate.ns_per_tick + bend;
}

int64_t tick_map_error_ns(struct tick_map *map, uint64_t ticks)
{
    if (map->knots.count == 0 || !map->has_rate)
        return map->has_rate ? 0 : TIME_LIMIT_NS;
    const struct tick_knot *knot = &map->knots.items[map->last_error_knot];
    if (ticks < knot->ticks ||
        (map->last_error_knot + 1 < map->knots.count && ticks >= knot[1].ticks))
        map->last_error_knot = find_knot(map, ticks);
    double error = error_near(map, map->last_error_knot, ticks) + map->restart_error_ns;
    return whole_ns(error) + 2;
}
