/* The host's tick map against a known true counter. */
#include "calibrate/tick_map.h"
#include "tests/calibrate/chance.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define START (5000 * SECOND)
#define EVENTS 2000

struct host {
    double ticks_per_ns;
    int64_t length_ns;
    int64_t change_ns; /* since START: when the slew begins, and the suspend comes */
    double slew_ppm;
    int64_t suspend_ns;
    int blurred_rate; /* one sample in so many was interrupted */
    int garbage_rate;
    bool crashes;
    int64_t lie_ns;
};

struct outcome {
    int out_of_bound;
    int off_by_1_us;
    int bound_over_10_us;
};

static uint64_t ticks_at(const struct host *host, int64_t ns)
{
    double t = (double)ns;
    if (ns > host->change_ns)
        t += (double)host->suspend_ns + (double)(ns - host->change_ns) * host->slew_ppm * 1e-6;
    return ((uint64_t)1 << 55) + (uint64_t)(t * host->ticks_per_ns);
}

static void add_sample(struct tick_map *map, const struct host *host, int64_t ns, uint64_t *seed)
{
    int64_t width = one_in(seed, host->blurred_rate) ? 3 * MS : between(seed, 30, 100);
    struct clock_sample sample = {ticks_at(host, ns),
                                  window_around(seed, START + ns + host->lie_ns, width)};
    if (ns < host->length_ns && one_in(seed, host->garbage_rate))
        sample.ticks = awkward_number(seed);
    assert_true(tick_map_add(map, sample));
}

static struct outcome measure(struct host host, uint64_t seed)
{
    seed <<= 32;
    struct tick_map *map = tick_map_create();
    for (int64_t ns = 0, step = 100 * US; ns < host.length_ns; step *= 2) {
        add_sample(map, &host, ns, &seed);
        step = step < SECOND ? step : SECOND;
        ns += step;
    }
    if (!host.crashes)
        add_sample(map, &host, host.length_ns, &seed);
    assert_true(tick_map_finish(map));

    struct outcome outcome = {0};
    int64_t previous = INT64_MIN;
    for (int64_t i = 0; i < EVENTS; i++) {
        int64_t ns = host.length_ns / EVENTS * i;
        int64_t mapped = tick_map_apply(map, ticks_at(&host, ns));
        int64_t bound = tick_map_error_ns(map, ticks_at(&host, ns));
        assert_true(mapped >= previous);
        previous = mapped;
        outcome.out_of_bound += llabs(mapped - START - ns) > bound;
        outcome.off_by_1_us += llabs(mapped - START - ns) > US;
        outcome.bound_over_10_us += bound > 10 * US;
    }
    tick_map_destroy(map);
    return outcome;
}

/* Every event is within its bound; all but a share are within 1 us, with a bound under 10 us. */
static void check(struct host host, double rough_share)
{
    for (uint64_t seed = 1; seed <= seed_count(20); seed++) {
        uint64_t own = seed;
        host.ticks_per_ns = seed % 2 ? 2.9951 : 0.024;
        host.change_ns = between(&own, host.length_ns / 10, host.length_ns);
        struct outcome outcome = measure(host, seed);
        if (outcome.out_of_bound > 0 || outcome.off_by_1_us > rough_share * EVENTS ||
            outcome.bound_over_10_us > (rough_share + 0.1) * EVENTS)
            fail_msg("seed %d: %d out of bound, %d rough, %d with a wide bound", (int)seed,
                     outcome.out_of_bound, outcome.off_by_1_us, outcome.bound_over_10_us);
    }
}

static void a_steady_counter_maps_to_within_a_microsecond(void **state)
{
    (void)state;
    check((struct host){.length_ns = 150 * US}, 0);
    check((struct host){.length_ns = 20 * SECOND}, 0);
    check((struct host){.length_ns = HOUR}, 0);
}

static void events_after_a_crash_follow_the_last_rate(void **state)
{
    (void)state;
    check((struct host){.length_ns = 200 * US, .crashes = true}, 0);
    check((struct host){.length_ns = 20500 * MS, .crashes = true}, 0);
}

static void a_slew_blurs_only_its_own_second(void **state)
{
    (void)state;
    check((struct host){.length_ns = 50 * SECOND, .slew_ppm = 500}, 0.021);
    check((struct host){.length_ns = 50 * SECOND, .slew_ppm = -500, .crashes = true}, 0.04);
}

static void a_suspend_moves_at_most_half_a_second_of_events(void **state)
{
    (void)state;
    check((struct host){.length_ns = 20 * SECOND, .suspend_ns = 8 * HOUR}, 0.026);
    check((struct host){.length_ns = 20 * SECOND, .suspend_ns = 300 * MS}, 0.05);
}

static void blurred_and_garbage_samples_do_no_harm(void **state)
{
    (void)state;
    check((struct host){.length_ns = 100 * SECOND, .blurred_rate = 10}, 0.1);
    check((struct host){.length_ns = 100 * SECOND, .garbage_rate = 10}, 0);
}

static void the_check_notices_a_wrong_map(void **state)
{
    (void)state;
    struct host host = {.ticks_per_ns = 3, .length_ns = SECOND, .lie_ns = 2 * US};
    struct outcome outcome = measure(host, 1);
    assert_true(outcome.out_of_bound > 0);
    assert_int_equal(outcome.off_by_1_us, EVENTS);
}

static void nanoseconds_come_out_unchanged(void **state)
{
    (void)state;
    struct tick_map *map = tick_map_create();
    for (int64_t ns = START; ns < START + SECOND; ns += 100 * MS)
        assert_true(tick_map_add(map, (struct clock_sample){(uint64_t)ns, {ns - 10, ns + 80}}));
    assert_true(tick_map_finish(map));
    assert_int_equal(tick_map_apply(map, START + 12345), START + 12345);
    assert_int_equal(tick_map_apply(map, START + HOUR), START + HOUR);
    assert_int_equal(tick_map_error_ns(map, START + HOUR), 0);
    tick_map_destroy(map);
}

static void one_sample_gives_no_rate(void **state)
{
    (void)state;
    struct tick_map *map = tick_map_create();
    assert_true(tick_map_add(map, (struct clock_sample){700, {START, START + 50}}));
    assert_false(tick_map_finish(map));
    assert_int_equal(tick_map_apply(map, 1700) - tick_map_apply(map, 700), 1000);
    assert_true(tick_map_error_ns(map, 1700) > HOUR);
    tick_map_destroy(map);
}

static void garbage_never_turns_the_map_back(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < seed_count(3000); round++) {
        uint64_t seed = round << 32;
        uint64_t ticks[8];
        struct tick_map *map = tick_map_create();
        for (int64_t i = 0; i < 8; i++) {
            struct time_window when = {i * SECOND, i * SECOND + 50};
            ticks[i] = one_in(&seed, 2) ? awkward_number(&seed) : (uint64_t)(3 * i * SECOND);
            when = one_in(&seed, 2) ? awkward_window(&seed) : when;
            assert_true(tick_map_add(map, (struct clock_sample){ticks[i], when}));
        }
        tick_map_finish(map);
        for (size_t i = 0; i < 64; i++) {
            uint64_t a = ticks[i % 8] - i % 3;
            uint64_t b = a + awkward_number(&seed);
            int64_t at_a = tick_map_apply(map, a);
            int64_t at_b = tick_map_apply(map, b);
            assert_true(a <= b ? at_a <= at_b : at_a >= at_b);
            assert_int_equal(tick_map_apply(map, a), at_a);
            assert_true(tick_map_error_ns(map, b) >= 0);
        }
        tick_map_destroy(map);
    }
}

/* A reader of a growing trace fits the map anew at every sample. */
static void a_map_that_grew_is_as_one_that_was_fitted_once(void **state)
{
    (void)state;
    enum { SECONDS = 1500 };
    const struct host host = {2.9, SECONDS * SECOND, 700 * SECOND, .slew_ppm = 50,
                              .blurred_rate = 40};
    struct tick_map *once = tick_map_create(), *grown = tick_map_create(), *early = NULL;
    uint64_t seeds[2] = {1, 1};
    for (int64_t second = 0; second <= SECONDS; second++) {
        add_sample(once, &host, second * SECOND, &seeds[0]);
        add_sample(grown, &host, second * SECOND, &seeds[1]);
        tick_map_finish(grown);
        early = second == 100 ? tick_map_share(grown) : early;
    }
    assert_true(tick_map_finish(once));
    for (int64_t ns = 0; ns < host.length_ns; ns += 333 * MS) {
        const uint64_t ticks = ticks_at(&host, ns);
        assert_int_equal(tick_map_apply(grown, ticks), tick_map_apply(once, ticks));
        assert_int_equal(tick_map_error_ns(grown, ticks), tick_map_error_ns(once, ticks));
    }
    tick_map_destroy(grown);
    const uint64_t ticks = ticks_at(&host, 50 * SECOND);
    assert_int_equal(tick_map_apply(early, ticks), tick_map_apply(once, ticks));
    tick_map_destroy(early);
    tick_map_destroy(once);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_counter_maps_to_within_a_microsecond),
        cmocka_unit_test(events_after_a_crash_follow_the_last_rate),
        cmocka_unit_test(a_slew_blurs_only_its_own_second),
        cmocka_unit_test(a_suspend_moves_at_most_half_a_second_of_events),
        cmocka_unit_test(blurred_and_garbage_samples_do_no_harm),
        cmocka_unit_test(the_check_notices_a_wrong_map),
        cmocka_unit_test(nanoseconds_come_out_unchanged),
        cmocka_unit_test(one_sample_gives_no_rate),
        cmocka_unit_test(a_map_that_grew_is_as_one_that_was_fitted_once),
        cmocka_unit_test(garbage_never_turns_the_map_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
