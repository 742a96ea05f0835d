/* The fit on single cases with exact answers, and on garbage. */
#include "calibrate/clock_fit.h"
#include "tests/calibrate/chance.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define START (1000 * SECOND)

/* The counter shows `ticks` at START, and counts nanoseconds. */
static struct clock_fit *sampled_fit(uint64_t ticks, unsigned bits, unsigned claimed_bits)
{
    struct clock_fit *fit = clock_fit_create(1, claimed_bits);
    assert_non_null(fit);
    for (int64_t ns = 0; ns <= 20 * SECOND; ns += 100 * MS) {
        struct clock_sample sample = {(ticks + (uint64_t)ns) & UINT64_MAX >> (64 - bits),
                                      {START + ns - 100, START + ns + 900}};
        assert_true(clock_fit_add_sample(fit, sample));
    }
    return fit;
}

static void convert_last(struct clock_fit *fit, const uint64_t *stamps, size_t count,
                         struct time_window when, struct fitted_time *times)
{
    assert_true(clock_fit_add_submit(fit, stamps, count, when));
    assert_true(clock_fit_finish(fit));
    clock_fit_apply(fit, stamps, count, when, times);
    clock_fit_destroy(fit);
}

static void assert_covers(struct fitted_time time, int64_t true_ns)
{
    assert_true(llabs(time.ns - true_ns) <= time.error_ns);
}

static void the_host_clock_comes_out_unchanged(void **state)
{
    (void)state;
    const uint64_t stamps[] = {START + 12345, START + 12345, START + 150 * MS + 1};
    struct fitted_time times[3];
    convert_last(sampled_fit(START, 64, 64), stamps, 3, (struct time_window){START, START + SECOND},
                 times);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(times[i].ns, stamps[i]);
        assert_in_range(times[i].error_ns, 900, 2000);
    }
}

static void a_zone_across_the_wrap_keeps_its_duration(void **state)
{
    (void)state;
    const uint64_t wrap = (uint64_t)1 << 36;
    const uint64_t stamps[] = {wrap - 4, 6};
    const int64_t ns = START + 250 * MS;
    for (unsigned claimed = 36; claimed <= 64; claimed += 28) {
        struct fitted_time times[2];
        convert_last(sampled_fit(wrap - 250 * MS, 36, claimed), stamps, 2,
                     (struct time_window){ns - MS, ns + MS}, times);
        assert_covers(times[0], ns - 4);
        assert_int_equal(times[1].ns - times[0].ns, 10);
    }
}

static void a_window_longer_than_the_wrap_gets_a_wide_bound(void **state)
{
    (void)state;
    const uint64_t stamps[] = {1 + SECOND, 1 + SECOND + 500};
    struct fitted_time times[2];
    convert_last(sampled_fit(1, 32, 32), stamps, 2,
                 (struct time_window){START, START + 10 * SECOND}, times);
    assert_covers(times[0], START + SECOND);
    assert_covers(times[0], START + SECOND + ((int64_t)2 << 32));
    assert_int_equal(times[1].ns - times[0].ns, 500);
}

static void a_submit_moves_into_its_window_whole(void **state)
{
    (void)state;
    const uint64_t stamps[] = {MS + 1, MS + 51, MS + 5001};
    struct time_window when = {START + MS + 800, START + 2 * MS};
    struct fitted_time times[3];
    convert_last(sampled_fit(1, 64, 64), stamps, 3, when, times);
    assert_int_equal(times[0].ns, when.earliest_ns);
    assert_int_equal(times[1].ns, when.earliest_ns + 50);
    assert_int_equal(times[2].ns, when.earliest_ns + 5000);
}

static void bad_stamps_spare_their_neighbours(void **state)
{
    (void)state;
    const uint64_t t = START + SECOND;
    const uint64_t stamps[] = {0, t + 10, t - MS, t + 20, t + 900 * US, t + 30, t + 40, UINT64_MAX};
    const bool possible[] = {false, true, false, true, false, true, true, false};
    struct fitted_time times[8];
    convert_last(sampled_fit(START, 64, 64), stamps, 8,
                 (struct time_window){START + SECOND, START + SECOND + MS}, times);
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(times[i].error_ns >= 0, possible[i]);
}

/* Both are the trace's last submit, and both lie behind the counter. */
static void a_repeat_is_stale_and_a_new_value_is_a_reset(void **state)
{
    (void)state;
    const uint64_t first[] = {5 * MS, 6 * MS};
    for (uint64_t change = 0; change < 2; change++) {
        struct clock_fit *fit = clock_fit_create(1, 64);
        assert_true(
            clock_fit_add_submit(fit, first, 2, (struct time_window){START, START + 2 * MS}));
        const uint64_t second[] = {first[0] + change, first[1] + change};
        struct fitted_time times[2];
        convert_last(fit, second, 2, (struct time_window){START + SECOND, START + SECOND + 2 * MS},
                     times);
        assert_int_equal(times[0].error_ns >= 0, change);
        assert_int_equal(times[1].error_ns >= 0, change);
    }
}

static void a_reset_before_every_submit_loses_nothing(void **state)
{
    (void)state;
    struct clock_fit *fit = clock_fit_create(1, 64);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < 20000; i++) {
            int64_t entry = START + i * SECOND;
            const uint64_t stamps[] = {(uint64_t)(20 * US + i), (uint64_t)(500 * US + i)};
            struct time_window when = {entry, entry + 600 * US};
            struct fitted_time times[2];
            if (pass == 0) {
                assert_true(clock_fit_add_submit(fit, stamps, 2, when));
                continue;
            }
            clock_fit_apply(fit, stamps, 2, when, times);
            assert_covers(times[0], entry + (int64_t)stamps[0]);
            assert_int_equal(times[1].ns - times[0].ns, 480 * US);
        }
        assert_true(pass > 0 || clock_fit_finish(fit));
    }
    clock_fit_destroy(fit);
}

/* Garbage alone would rarely get past the first check, so most of it is nearly right. */
static struct time_window make_garbage(uint64_t *seed, int64_t ns, uint64_t *stamps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stamps[i] =
            one_in(seed, 4) ? awkward_number(seed) : (uint64_t)(ns + between(seed, 0, 3000));
    return one_in(seed, 3) ? awkward_window(seed)
                           : (struct time_window){ns, ns + between(seed, 0, MS)};
}

static size_t check_promises(const struct fitted_time *times, size_t count, struct time_window when)
{
    size_t possible = 0;
    int64_t previous = when.earliest_ns;
    for (size_t i = 0; i < count; i++) {
        if (times[i].error_ns < 0)
            continue;
        assert_true(previous <= times[i].ns && times[i].ns <= when.latest_ns);
        previous = times[i].ns;
        possible++;
    }
    return possible;
}

static void garbage_keeps_the_promises(void **state)
{
    (void)state;
    size_t possible = 0;
    for (uint64_t round = 0; round < seed_count(1500); round++) {
        uint64_t seed = round << 32;
        uint64_t period_bits = awkward_number(&seed);
        double period;
        memcpy(&period, &period_bits, sizeof period);
        if (one_in(&seed, 2))
            period = (double)awkward_number(&seed) / 1e6;
        struct clock_fit *fit = clock_fit_create(period, (unsigned)between(&seed, -2, 70));
        int64_t steps = between(&seed, 0, 60);
        for (int64_t i = 0; i < 2 * steps; i++) {
            uint64_t stamps[6] = {0};
            struct fitted_time times[6];
            uint64_t step_seed = seed + ((uint64_t)(i % steps) << 16);
            size_t count = (size_t)between(&step_seed, 0, 6);
            struct time_window when = make_garbage(&step_seed, i % steps * MS, stamps, count);
            assert_true(i != steps || clock_fit_finish(fit));
            if (i >= steps) {
                clock_fit_apply(fit, stamps, count, when, times);
                possible += check_promises(times, count, when);
            } else if (one_in(&step_seed, 3)) {
                assert_true(clock_fit_add_sample(fit, (struct clock_sample){stamps[0], when}));
            } else {
                assert_true(clock_fit_add_submit(fit, stamps, count, when));
            }
        }
        clock_fit_destroy(fit);
    }
    assert_true(possible > 1000);
}

static void edges_on_a_second_clock_are_fitted_apart(void **state)
{
    (void)state;
    const uint64_t ahead = 3600 * SECOND;
    const uint64_t stamps[] = {START + 10 * MS, START + 11 * MS + ahead, START + 13 * MS + ahead};
    const struct time_window when = {START + 10 * MS, START + 14 * MS};
    struct fitted_time times[3];
    struct clock_fit *fit = sampled_fit(START, 64, 64);
    clock_fit_expect_second_clock(fit);
    convert_last(fit, stamps, 3, when, times);
    assert_int_equal(times[0].ns, stamps[0]);
    assert_covers(times[1], START + 11 * MS);
    assert_in_range(times[2].ns - times[1].ns, 2 * MS - 2000, 2 * MS + 2000);

    /* One wild edge is no clock. */
    fit = sampled_fit(START, 64, 64);
    clock_fit_expect_second_clock(fit);
    convert_last(fit, (uint64_t[]){stamps[0], stamps[1] - ahead, stamps[2]}, 3, when, times);
    assert_true(times[2].error_ns < 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_clock_comes_out_unchanged),
        cmocka_unit_test(a_zone_across_the_wrap_keeps_its_duration),
        cmocka_unit_test(a_window_longer_than_the_wrap_gets_a_wide_bound),
        cmocka_unit_test(a_submit_moves_into_its_window_whole),
        cmocka_unit_test(bad_stamps_spare_their_neighbours),
        cmocka_unit_test(a_repeat_is_stale_and_a_new_value_is_a_reset),
        cmocka_unit_test(a_reset_before_every_submit_loses_nothing),
        cmocka_unit_test(edges_on_a_second_clock_are_fitted_apart),
        cmocka_unit_test(garbage_keeps_the_promises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
