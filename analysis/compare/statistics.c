/* Averages and percentiles with their errors, and Student's t. */
#include "analysis/compare/statistics.h"

#include "analysis/common.h"

#include <math.h>

/* With more batches, a slow drift would show less; with fewer, intervals would be wider. */
enum { MEAN_BATCHES = 12 };
enum { BISECTIONS = 48, LEAST_BATCHES = 8, MOST_BATCHES = 16, LEAST_BATCH = 4, MOST_FREEDOM = 200 };

#define TRIMMED_SHARE 0.2
#define LEAST_VARIANCE 1e-8 /* runs that agree to 0.01% are taken as equal */

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

void sort_values(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
}

size_t quantile_index(size_t count, double quantile)
{
    return (size_t)fmax(ceil((double)count * quantile - 1e-9), 1) - 1;
}

double median_of(double *values, size_t count)
{
    sort_values(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The variance of the mean's logarithm, by the scatter of so many batches. */
static double variance_by_batches(const double *sums, uint64_t stride, uint64_t count, double mean,
                                  size_t batches)
{
    const size_t sum_count = (size_t)((count + stride - 1) / stride);
    double squares = 0;
    for (size_t batch = 0, next = 0; batch < batches; batch++) {
        const size_t end = sum_count * (batch + 1) / batches;
        const double size = (double)((end == sum_count ? count : end * stride) - next * stride);
        double excess = -size * mean;
        for (; next < end; next++)
            excess += sums[next];
        squares += excess * excess / size;
    }
    return batches > 1 && mean > 0 ? squares / (double)(batches - 1) / (double)count / (mean * mean)
                                   : 0;
}

struct average mean_of(const double *sums, uint64_t stride, uint64_t count)
{
    const size_t sum_count = (size_t)((count + stride - 1) / stride);
    const size_t batches = sum_count / LEAST_BATCH < LEAST_BATCHES ? sum_count : MEAN_BATCHES;
    double mean = 0;
    for (size_t i = 0; i < sum_count; i++)
        mean += sums[i];
    mean /= (double)count;
    return (struct average){mean, variance_by_batches(sums, stride, count, mean, batches),
                            variance_by_batches(sums, stride, count, mean, sum_count),
                            (unsigned)batches - 1};
}

/* Each value becomes its influence, so that the plain mean of them all is the trimmed mean, and
 * has its variance too (Tukey and McLaughlin). */
struct average trimmed_mean_of(double *values, size_t count)
{
    double *sorted = allocated(calloc(count, sizeof *sorted));
    size_t positive = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] > 0)
            sorted[positive++] = values[i];
    sort_values(sorted, positive);
    const size_t trimmed = (size_t)(TRIMMED_SHARE * (double)positive);
    const double share = trimmed ? (double)trimmed / (double)positive : 0;
    const double cap = trimmed ? sorted[positive - 1 - trimmed] : 0;
    free(sorted);
    for (size_t i = 0; trimmed && i < count; i++)
        if (values[i] > 0)
            values[i] = (fmin(values[i], cap) - share * cap) / (1 - share);
    return mean_of(values, 1, count);
}

/* The least x within the bounds at which a function that never falls reaches the goal. */
static double bisect(double (*rising)(double x, const void *context), const void *context,
                     double goal, double low, double high)
{
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (rising(middle, context) >= goal)
            high = middle;
        else
            low = middle;
    }
    return high;
}

static double normal_below(double x, const void *context)
{
    (void)context;
    return erfc(-x / M_SQRT2) / 2;
}

double normal_limit(double probability)
{
    return bisect(normal_below, NULL, 1 - probability, 0, 16);
}

/* P(|t| < sqrt(freedom) tan(angle)), which is a finite series. */
static double student_within(double angle, const void *context)
{
    unsigned freedom = *(const unsigned *)context;
    double cosine = cos(angle);
    double term = freedom % 2 ? cosine : 1;
    double sum = 0;
    for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(double probability, unsigned freedom)
{
    freedom = freedom < MOST_FREEDOM ? freedom : MOST_FREEDOM;
    return sqrt(freedom) * tan(bisect(student_within, &freedom, 1 - 2 * probability, 0, M_PI_2));
}

double reach_between(struct average base, struct average new, double probability, double most_drift)
{
    const double variance = base.variance + new.variance;
    if (variance <= 0)
        return 0;
    /* Welch's freedom. */
    const double freedom =
        variance * variance /
        (base.variance * base.variance / base.freedom + new.variance *new.variance / new.freedom);
    const double limit = student_limit(probability, (unsigned)fmax(round(freedom), 1));
    return fmin(limit * sqrt(variance),
                hypot(limit * sqrt(base.by_chance + new.by_chance), most_drift));
}

/* Instances that follow each other tend to be alike: clocks ramp, and other programs come and go.
 * This is the number of independent ones that they are worth, by how much the tail's share varies
 * between stretches of the run. */
static double effective_count(const struct duration_sample *sample, double limit)
{
    const double tail = sample->sorted[quantile_index(sample->count, TAIL_QUANTILE)];
    size_t batches = sample->count / LEAST_BATCH;
    batches = batches < MOST_BATCHES ? batches : MOST_BATCHES;
    double count = (double)sample->count;
    if (batches < LEAST_BATCHES)
        return count;
    double sum = 0;
    double squares = 0;
    double batch_squares = 0;
    for (size_t batch = 0, next = 0; batch < batches; batch++) {
        size_t end = sample->count * (batch + 1) / batches;
        double size = (double)(end - next);
        double batch_sum = 0;
        for (; next < end; next++) {
            double points = sample->in_order[next] > tail;
            batch_sum += points;
            squares += points * points;
        }
        sum += batch_sum;
        batch_squares += batch_sum * batch_sum / size;
    }
    double overall = (squares - sum * sum / count) / (count - 1);
    double between = (batch_squares - sum * sum / count) / (double)(batches - 1);
    if (overall <= 0 || between <= overall)
        return count;
    /* So few stretches give only a rough variance: widen it as Student's t does the normal. */
    double share = 1 - overall / between;
    double widening = 1 + share * share * (limit * limit + 1) / (4 * (double)(batches - 1));
    return count * overall / between / (widening * widening);
}

static double tail_value(const struct duration_sample *sample, double offset)
{
    double quantile = TAIL_QUANTILE + offset;
    return quantile >= 1 ? INFINITY : sample->sorted[quantile_index(sample->count, quantile)];
}

struct estimate tail_shift_between(const struct duration_sample *base,
                                   const struct duration_sample *new, double limit)
{
    const double variance = TAIL_QUANTILE * (1 - TAIL_QUANTILE);
    double base_error = sqrt(variance / effective_count(base, limit));
    double new_error = sqrt(variance / effective_count(new, limit));
    /* The two reaches add up to `limit` errors of the difference. */
    double scale = limit * hypot(base_error, new_error) / (base_error + new_error);
    return (struct estimate){
        tail_value(new, 0) - tail_value(base, 0),
        tail_value(new, -scale * new_error) - tail_value(base, scale * base_error),
        tail_value(new, scale * new_error) - tail_value(base, -scale * base_error),
    };
}

/* The mean and the variance of log(chi-squared / freedom): derivatives of lgamma(). */
#define STEP 1e-3

static double log_variance_bias(unsigned freedom)
{
    double half = freedom / 2.0;
    return (lgamma(half + STEP) - lgamma(half - STEP)) / (2 * STEP) - log(half);
}

static double log_variance_spread(unsigned freedom)
{
    double half = freedom / 2.0;
    return (lgamma(half + STEP) - 2 * lgamma(half) + lgamma(half - STEP)) / (STEP * STEP);
}

/* What runs usually add to the variance that instances explain. */
static double usual_excess(const struct scatter *scatters, size_t count)
{
    ARRAY(double) excesses = {0};
    for (size_t i = 0; i < count; i++)
        if (scatters[i].freedom)
            ARRAY_APPEND(excesses, scatters[i].variance - scatters[i].by_chance);
    double excess = excesses.count ? median_of(excesses.items, excesses.count) : 0;
    free(excesses.items);
    return fmax(excess, LEAST_VARIANCE);
}

void scatters_moderate(struct scatter *scatters, size_t count)
{
    double excess = usual_excess(scatters, count);
    double known = 0;
    double sum = 0;
    double squares = 0;
    double expected_spread = 0;
    for (const struct scatter *each = scatters; each < scatters + count; each++) {
        if (!each->freedom)
            continue;
        double deviations = log(fmax(each->variance, LEAST_VARIANCE) / (each->by_chance + excess)) -
                            log_variance_bias(each->freedom);
        known++;
        sum += deviations;
        squares += deviations * deviations;
        expected_spread += log_variance_spread(each->freedom);
    }
    if (known < 2)
        return;
    double unlikeness = (squares - sum * sum / known) / (known - 1) - expected_spread / known;
    unsigned gain = 0;
    while (gain + 1 < fmin(known, MOST_FREEDOM) && log_variance_spread(gain + 1) >= unlikeness)
        gain++;
    if (!gain)
        return;
    double scale = exp(sum / known + log_variance_bias(gain));
    for (struct scatter *each = scatters; each < scatters + count; each++) {
        double usual = scale * (each->by_chance + excess);
        each->variance = (gain * usual + each->freedom * each->variance) / (gain + each->freedom);
        each->freedom += gain;
    }
}
