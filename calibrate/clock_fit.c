/* Fits the counter twice, to the samples and to the submits, so that a bad stamp cannot spoil a
 * calibration; and chooses for each submit the fit that knows most about it. */
#include "calibrate/clock_fit.h"

#include "calibrate/epochs.h"
#include "calibrate/stale.h"

#include <math.h>

#define MAX_SAMPLE_BRACKETS 65536
#define MAX_SUBMIT_BRACKETS 49152
#define EARLY_SAMPLES 16        /* by which the claimed period is judged */
#define POOR_CALIBRATION_NS 2e5 /* bounds so wide that the submits may do better */
#define SECOND_CLOCK_STAMPS 2   /* a command's start and end */
#define NEIGHBOUR_NS 1000000000 /* how long a jump may go unnoticed among wide windows */

/* Twice the most that ntpd slews by, and five times the drift of a poor crystal. */
#define MAX_DRIFT 1e-3
#define MAX_DOUBT 0.05 /* of a period that is measured */

struct clock_fit {
    struct epochs by_samples;
    struct epochs by_submits;
    struct epochs second_clock; /* by the submits whose last stamp no sample explains */
    bool may_have_second_clock;
    struct clock_sample early[EARLY_SAMPLES];
    size_t sample_count;
    uint64_t last_sample_ticks;
    struct stale_filter stale;
};

/* Where one epoch puts a submit's stamps. */
struct stamp_placement {
    const struct axis *axis;
    const struct curve *curve; /* NULL: the submit stands alone */
    struct range positions;
    struct stamp_scan scan;
    bool doubtful; /* nothing but the window bounds the error */
};

static bool is_plausible(double period_ns)
{
    return period_ns >= 1e-6 && period_ns <= 1e9;
}

/* Takes an impossible period as 1 ns, and an impossible width as 64 bits. */
static struct gpu_counter counter_as_claimed(double period_ns, unsigned valid_bits)
{
    return (struct gpu_counter){
        .period_ns = is_plausible(period_ns) ? period_ns : 1,
        .drift = MAX_DRIFT,
        .mask = valid_bits > 0 && valid_bits < 64 ? ((uint64_t)1 << valid_bits) - 1 : UINT64_MAX};
}

/* The periods that a sample and the next allow. */
static struct range periods_after(const struct clock_sample *sample, uint64_t mask)
{
    double ticks = (double)((sample[1].ticks - sample->ticks) & mask);
    struct range ns = window_distance(sample->when, sample[1].when);
    return (struct range){ns.low / (ticks + 1), ns.high / greater(ticks - 1, 1e-9)};
}

static size_t count_agreeing(struct range periods, const struct clock_sample *samples, size_t count,
                             uint64_t mask)
{
    size_t agreeing = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        struct range other = periods_after(&samples[i], mask);
        agreeing += other.low <= periods.high * (1 + MAX_DRIFT / 4) &&
                    periods.low <= other.high * (1 + MAX_DRIFT / 4);
    }
    return agreeing;
}

/* Replaces the period, and returns true, if most of the samples agree on quite another one. */
static bool counter_correct(struct gpu_counter *counter, const struct clock_sample *samples,
                            size_t count)
{
    double period = 0;
    double least_doubt = MAX_DOUBT;
    for (size_t i = 0; i + 1 < count; i++) {
        struct range periods = periods_after(&samples[i], counter->mask);
        double middle = range_middle(periods);
        if (!is_plausible(middle) || range_width(periods) / 2 >= least_doubt * middle)
            continue;
        size_t agreeing = count_agreeing(periods, samples, count, counter->mask);
        if (agreeing >= 2 && 2 * agreeing > count) {
            period = middle;
            least_doubt = range_width(periods) / 2 / middle;
        }
    }
    if (period == 0 || fabs(counter->period_ns / period - 1) <= least_doubt + MAX_DRIFT / 2)
        return false;
    counter->period_ns = period;
    counter->drift = MAX_DRIFT + least_doubt;
    return true;
}

static void start_over(struct clock_fit *fit, struct gpu_counter counter)
{
    epochs_release(&fit->by_samples);
    epochs_release(&fit->by_submits);
    fit->by_samples = (struct epochs){.counter = counter, .max_brackets = MAX_SAMPLE_BRACKETS};
    fit->by_submits = (struct epochs){.counter = counter, .max_brackets = MAX_SUBMIT_BRACKETS};
}

struct clock_fit *clock_fit_create(double period_ns, unsigned valid_bits)
{
    struct clock_fit *fit = calloc(1, sizeof *fit);
    if (fit) {
        start_over(fit, counter_as_claimed(period_ns, valid_bits));
        fit->second_clock = fit->by_submits;
    }
    return fit;
}

void clock_fit_expect_overlap(struct clock_fit *fit)
{
    fit->stale.submits_overlap = true;
}

void clock_fit_expect_second_clock(struct clock_fit *fit)
{
    fit->may_have_second_clock = true;
}

void clock_fit_destroy(struct clock_fit *fit)
{
    if (!fit)
        return;
    epochs_release(&fit->by_samples);
    epochs_release(&fit->by_submits);
    epochs_release(&fit->second_clock);
    stale_release(&fit->stale);
    free(fit);
}

static bool add_sample_to_epochs(struct clock_fit *fit, const struct clock_sample *sample)
{
    return epochs_add(&fit->by_samples,
                      &(struct submit_stamps){&sample->ticks, 1, sample->when, NULL});
}

static bool check_period(struct clock_fit *fit)
{
    struct gpu_counter counter = fit->by_samples.counter;
    if (!counter_correct(&counter, fit->early, fit->sample_count))
        return true;
    start_over(fit, counter);
    for (size_t i = 0; i < fit->sample_count; i++)
        if (!add_sample_to_epochs(fit, &fit->early[i]))
            return false;
    return true;
}

bool clock_fit_add_sample(struct clock_fit *fit, struct clock_sample sample)
{
    if (!window_is_valid(sample.when) || sample.ticks == 0 ||
        sample.ticks == fit->last_sample_ticks)
        return true;
    fit->last_sample_ticks = sample.ticks;
    if (fit->sample_count < EARLY_SAMPLES)
        fit->early[fit->sample_count] = sample;
    fit->sample_count++;
    return add_sample_to_epochs(fit, &sample) &&
           (fit->sample_count != EARLY_SAMPLES || check_period(fit));
}

static struct submit_stamps second_clock_stamps(const struct submit_stamps *submit)
{
    const size_t count = submit->count < SECOND_CLOCK_STAMPS ? submit->count : SECOND_CLOCK_STAMPS;
    return (struct submit_stamps){submit->stamps + submit->count - count, count, submit->when,
                                  NULL};
}

bool clock_fit_add_submit(struct clock_fit *fit, const uint64_t *stamps, size_t count,
                          struct time_window when)
{
    struct submit_stamps submit = {stamps, count, when, NULL};
    if (count == 0 || !window_is_valid(when))
        return true;
    if (fit->may_have_second_clock && fit->by_samples.count > 0 &&
        !epochs_find_possible(&fit->by_samples, stamps[count - 1], when)) {
        const struct submit_stamps last_two = second_clock_stamps(&submit);
        return epochs_add(&fit->second_clock, &last_two);
    }
    return stale_clean(&fit->stale, &fit->by_submits, &submit) &&
           epochs_add(&fit->by_submits, &submit);
}

bool clock_fit_finish(struct clock_fit *fit)
{
    stale_finish(&fit->stale);
    if ((fit->sample_count < EARLY_SAMPLES && !check_period(fit)) ||
        !epochs_finish(&fit->by_samples) || !epochs_finish(&fit->by_submits) ||
        !epochs_finish(&fit->second_clock))
        return false;
    /* A software driver's counter is the host clock, and its stamps should come out unchanged. */
    for (size_t i = 0; i < fit->by_samples.count; i++) {
        struct epoch *epoch = &fit->by_samples.items[i];
        uint64_t offset = epoch->axis.origin_ticks - (uint64_t)epoch->axis.origin_ns;
        if (epoch->axis.counter.period_ns == 1)
            curve_prefer(&epoch->curve, (double)(int64_t)offset);
    }
    return true;
}

static struct stamp_placement place_in_epoch(const struct epoch *epoch,
                                             const struct submit_stamps *submit)
{
    struct range host = axis_window(&epoch->axis, submit->when);
    host.low -= epoch->axis.counter.period_ns + GRACE_NS;
    host.high += GRACE_NS;
    struct stamp_placement placement = {.axis = &epoch->axis, .curve = &epoch->curve};
    placement.positions = curve_positions(&epoch->curve, host);
    placement.scan = stamp_scan_all(&epoch->axis, submit, placement.positions);
    placement.doubtful = placement.scan.ambiguous;
    return placement;
}

static bool is_near(const struct epoch *epoch, struct time_window when)
{
    return epoch->seen.earliest_ns - NEIGHBOUR_NS < when.latest_ns &&
           when.earliest_ns < epoch->seen.latest_ns + NEIGHBOUR_NS;
}

/* Places the submit in the epoch of its time, or in a neighbour that explains more stamps. */
static struct stamp_placement place_in_best_epoch(const struct epochs *epochs,
                                                  const struct submit_stamps *submit)
{
    struct stamp_placement best = {0};
    size_t begun = epochs_begun(epochs, submit->when.latest_ns);
    size_t own = begun - (begun > 0);
    const size_t choices[] = {own, own + 1, own - 1};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        if (choices[i] >= epochs->count ||
            (i > 0 && !is_near(&epochs->items[choices[i]], submit->when)))
            continue;
        struct stamp_placement placement = place_in_epoch(&epochs->items[choices[i]], submit);
        if (placement.scan.found > best.scan.found)
            best = placement;
        else if (placement.scan.found == best.scan.found)
            best.doubtful = true;
    }
    return best;
}

static double uncertainty_ns(const struct stamp_placement *placement)
{
    if (placement->scan.found == 0 || placement->doubtful)
        return INFINITY;
    return range_width(curve_at(placement->curve, placement->scan.first).bounds);
}

/* Near a small jump of the counter, the fit to the submits would claim bounds that are too
 * tight. */
static bool is_near_jump(const struct stamp_placement *placement)
{
    return curve_at(placement->curve, placement->scan.first).near_jump;
}

enum coverage {
    COVERAGE_ENCLOSED, /* samples of one epoch lie on both sides of the submit */
    COVERAGE_OPEN,     /* there is no sample on one side, and no sign of a jump */
    COVERAGE_BROKEN,   /* the counter jumped between the samples on either side */
};

static enum coverage coverage_of(const struct epochs *samples, struct time_window when)
{
    size_t begun = epochs_begun(samples, when.earliest_ns);
    if (begun > 0 && when.latest_ns <= samples->items[begun - 1].seen.latest_ns)
        return COVERAGE_ENCLOSED;
    if (begun == 0)
        return epochs_begun(samples, when.latest_ns) > 1 ? COVERAGE_BROKEN : COVERAGE_OPEN;
    return begun == samples->count && !samples->full ? COVERAGE_OPEN : COVERAGE_BROKEN;
}

static struct stamp_placement choose_placement(const struct clock_fit *fit,
                                               const struct submit_stamps *submit)
{
    const struct epochs *samples = &fit->by_samples;
    enum coverage coverage = coverage_of(samples, submit->when);
    struct stamp_placement sampled =
        coverage == COVERAGE_ENCLOSED
            ? place_in_epoch(&samples->items[epochs_begun(samples, submit->when.earliest_ns) - 1],
                             submit)
            : place_in_best_epoch(samples, submit);
    double uncertainty = uncertainty_ns(&sampled);
    if (coverage == COVERAGE_ENCLOSED &&
        (sampled.scan.found == 0 || uncertainty < POOR_CALIBRATION_NS || is_near_jump(&sampled)))
        return sampled;

    struct stamp_placement bounded = place_in_best_epoch(&fit->by_submits, submit);
    bool better = bounded.scan.found == sampled.scan.found
                      ? uncertainty >= POOR_CALIBRATION_NS && uncertainty_ns(&bounded) < uncertainty
                      : bounded.scan.found > sampled.scan.found && coverage != COVERAGE_ENCLOSED;
    struct stamp_placement chosen = better ? bounded : sampled;
    /* The counter may have jumped more than once, and by less than the window shows. */
    chosen.doubtful |= coverage == COVERAGE_BROKEN;
    return chosen;
}

/* The host time of a position, since the axis's origin, and the bounds on a stamp there. */
static struct curve_value host_time_at(const struct stamp_placement *placement, double position)
{
    struct curve_value value = {0};
    if (placement->curve)
        value = curve_at(placement->curve, position);
    double period = placement->axis->counter.period_ns;
    struct range bounds = {position + value.bounds.low, position + value.bounds.high + period};
    return (struct curve_value){position + value.offset + floor(period / 2), bounds,
                                value.near_jump};
}

static void convert(const struct stamp_placement *placement, const struct submit_stamps *submit,
                    struct fitted_time *times)
{
    const struct axis *axis = placement->axis;
    const struct time_window when = submit->when;
    struct range window = axis_window(axis, when);

    /* Of several possible wraps the last is likeliest, since completion is seen promptly. */
    double wrap = counter_wrap_ns(&axis->counter);
    double skip = floor((placement->positions.high - placement->scan.positions.low) / wrap) * wrap;

    /* The submit moves into its window as a whole, so that durations stay as they are. */
    double first = host_time_at(placement, placement->scan.first + skip).offset;
    double last = host_time_at(placement, placement->scan.positions.low + skip).offset;
    double shift = clamp(0, window.low - first, window.high - last);

    int64_t previous = when.earliest_ns;
    for (struct stamp_scan scan = stamp_scan_begin(axis, submit, placement->positions);
         stamp_scan_next(&scan);) {
        struct curve_value time = host_time_at(placement, scan.positions.low + skip);
        int64_t ns = axis->origin_ns + whole_ns(floor(time.offset + shift + 0.5));
        ns = ns < previous ? previous : ns > when.latest_ns ? when.latest_ns : ns;
        previous = ns;

        struct range bounds = window;
        if (!placement->doubtful)
            bounds = (struct range){clamp(time.bounds.low, window.low, window.high),
                                    clamp(time.bounds.high, window.low, window.high)};
        double placed = (double)(ns - axis->origin_ns);
        double error = greater(placed - bounds.low, bounds.high - placed);
        times[scan.index] = (struct fitted_time){ns, whole_ns(ceil(fabs(error))) + 1};
    }
}

static bool is_past_limit(const struct epochs *epochs, struct time_window when)
{
    return epochs->full && when.latest_ns > epochs->items[epochs->count - 1].seen.latest_ns;
}

static void convert_on_second_clock(const struct clock_fit *fit, const struct submit_stamps *submit,
                                    struct fitted_time *times)
{
    const struct submit_stamps last_two = second_clock_stamps(submit);
    const struct stamp_placement placement = place_in_best_epoch(&fit->second_clock, &last_two);
    if (placement.scan.found < last_two.count)
        return;
    const size_t start_index = submit->count - last_two.count;
    convert(&placement, &last_two, times + start_index);
    /* The two fits have errors of their own, which must not put the stamps out of order. */
    for (size_t i = 0; i < start_index; i++) {
        const int64_t excess_ns = times[i].ns - times[start_index].ns;
        if (times[i].error_ns >= 0 && excess_ns > 0)
            times[i] = (struct fitted_time){times[start_index].ns, times[i].error_ns + excess_ns};
    }
}

void clock_fit_apply(struct clock_fit *fit, const uint64_t *stamps, size_t count,
                     struct time_window when, struct fitted_time *times)
{
    for (size_t i = 0; i < count; i++)
        times[i] = (struct fitted_time){when.earliest_ns, -1};
    if (!window_is_valid(when))
        return;
    struct submit_stamps submit = {stamps, count, when, &fit->stale.keys};
    struct stamp_placement placement = choose_placement(fit, &submit);

    struct axis own_axis = {.counter = fit->by_submits.counter};
    struct range own_positions;
    if (is_past_limit(&fit->by_submits, when) &&
        coverage_of(&fit->by_samples, when) != COVERAGE_ENCLOSED &&
        axis_from_submit(&own_axis, &submit, &own_positions))
        placement =
            (struct stamp_placement){&own_axis, NULL, own_positions,
                                     stamp_scan_all(&own_axis, &submit, own_positions), true};
    if (placement.scan.found > 0)
        convert(&placement, &submit, times);
    if (fit->second_clock.count > 0 && count > 0 && times[count - 1].error_ns < 0)
        convert_on_second_clock(fit, &submit, times);
}
