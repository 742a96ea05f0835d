/* Distributions and sets of moments, against plain arrays. */
#include "analysis/containers/distribution.h"
#include "analysis/containers/row_store.h"
#include "analysis/containers/time_set.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static uint64_t draw(uint64_t *seed)
{
    *seed = *seed * 2862933555777941757u + 3037000493u;
    return *seed >> 20;
}

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void percentiles_are_within_1_percent_at_every_scale(void **state)
{
    (void)state;
    static int64_t values[20000];
    static const size_t counts[] = {1, 2, 127, 128, 129, 1000, COUNT_OF(values)};
    uint64_t seed = 1;
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        struct distribution distribution = {0};
        int64_t total = 0;
        for (size_t i = 0; i < counts[c]; i++) {
            uint64_t bits = draw(&seed);
            total += values[i] = (int64_t)(bits >> draw(&seed) % 44);
            distribution_add(&distribution, values[i]);
        }
        qsort(values, counts[c], sizeof *values, compare_values);
        assert_int_equal(distribution.total, total);
        assert_int_equal(distribution.min, values[0]);
        assert_int_equal(distribution.max, values[counts[c] - 1]);
        for (size_t percent = 1; percent <= 100; percent++) {
            int64_t exact = values[(counts[c] * percent + 99) / 100 - 1];
            int64_t error = llabs(distribution_percentile(&distribution, (double)percent) - exact);
            assert_in_range(error, 0, counts[c] <= DISTRIBUTION_EXACT ? 0 : exact / 100);
        }
        distribution_free(&distribution);
    }
}

static void overlap_counts_once_in_bounded_memory(void **state)
{
    (void)state;
    enum { COUNT = 400000, STEP = 20, REACH = 300 };
    static bool covered[COUNT * STEP + 2 * REACH];
    struct time_set spans = {0};
    uint64_t seed = 2;
    int64_t total = 0;
    for (int64_t i = 0; i < COUNT; i++) {
        int64_t start = i * STEP + (int64_t)(draw(&seed) % REACH);
        int64_t end = start + (int64_t)(draw(&seed) % STEP);
        time_set_add(&spans, start, end);
        for (int64_t ns = start; ns < end; covered[ns++] = true)
            total += !covered[ns];
    }
    assert_int_equal(time_set_total(&spans), total);
    assert_in_range(spans.count, 1, 1 << 16);
    time_set_add(&spans, 0, COUNT_OF(covered));
    assert_int_equal(time_set_total(&spans), COUNT_OF(covered));
    free(spans.items);
}

static void a_row_store_sorts_and_finds_more_than_it_keeps_in_memory(void **state)
{
    (void)state;
    static const int64_t counts[] = {0, 100, 8192, 16384, 100003};
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        const int64_t count = counts[c];
        struct row_store store = {0};
        for (int64_t i = 0; i < count; i++) {
            const int64_t number = i * 7919 % count;
            row_store_add(&store,
                          &(struct row_key){(uint64_t)number % 3, number * 10, number * 10 + 4});
        }
        row_store_unite(&store);
        assert_int_equal(store.count, count);
        assert_in_range(store.capacity, 0, 16384);
        struct row_key last = {0, -1, 0}, place;
        for (EACH_ROW(place, rows_all(&store)) last = place)
            assert_true(row_key_compare(&last, &place) < 0);
        for (int64_t number = 0; number + 6 < count; number += 97)
            assert_int_equal(
                rows_time_within(&store, (uint64_t)number % 3, number * 10 + 1, number * 10 + 62),
                3 + 4 + 2);
        row_store_free(&store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_1_percent_at_every_scale),
        cmocka_unit_test(a_row_store_sorts_and_finds_more_than_it_keeps_in_memory),
        cmocka_unit_test(overlap_counts_once_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
