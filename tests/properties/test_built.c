/* The properties, on seeded random traces. */
#include "tests/calibrate/chance.h"
#include "tests/properties/properties.h"
#include "tests/properties/random_trace.h"

#include <inttypes.h>

#define FOR_SEEDS(usual) for (uint64_t seed = first_seed(); seed <= last_seed(usual); seed++)

/* GPUZONE_TEST_SEED=N runs that seed alone. */
static uint64_t first_seed(void)
{
    const char *text = getenv("GPUZONE_TEST_SEED");
    return text ? strtoull(text, NULL, 10) : 1;
}

static uint64_t last_seed(uint64_t usual)
{
#ifdef TEST_SANITIZED
    usual /= 3; /* each run of the command takes several times as long */
#endif
    return getenv("GPUZONE_TEST_SEED") ? first_seed() : test_long() ? 10 * usual : usual;
}

static const char *merged(const char *first, const char *second)
{
    const char *path = scratch_path("merged.gpuz");
    const struct outcome outcome = run_gpuzone("merge", "-o", path, first, second);
    assert_status(&outcome, 0);
    return path;
}

/* One in three has a second process. */
static const char *trace_of(uint64_t seed)
{
    print_message("seed %" PRIu64 "\n", seed);
    const char *trace = random_trace(seed, 10);
    return seed % 3 ? trace : merged(trace, random_trace(seed, 20));
}

/* Every frame takes a step of the grid, and most take far more. Half of the times are on it. */
static const char *filter_of(uint64_t seed, bool may_have_name)
{
    uint64_t state = seed << 16;
    const int64_t first = between(&state, 1, RANDOM_FRAMES);
    const int64_t grid_ns = one_in(&state, 2) ? RANDOM_GRID_NS : 1;
    const int64_t from_ns = between(&state, 0, 60 * MS / grid_ns) * grid_ns;
    const int64_t to_ns = from_ns + between(&state, 1, 60 * MS / grid_ns) * grid_ns;
    const char *const ranges[] = {
        test_format("--frames %" PRId64 "-%" PRId64, first, first + between(&state, 0, 20)),
        test_format("--from %" PRId64 "ns --to %" PRId64 "ns", from_ns, to_ns),
        test_format("--frames %" PRId64 "-", first),
        test_format("--to %" PRId64 "ns", to_ns + 10 * MS),
        test_format("--series audio --frames %" PRId64, 1 + first / 4),
    };
    return test_format("%s%s%s", ranges[seed % COUNT_OF(ranges)],
                       one_in(&state, 3) ? " --pid 10" : "",
                       may_have_name && one_in(&state, 4) ? " --name '[a-c]*'" : "");
}

static void busy_time_lies_within_the_window(void **state)
{
    (void)state;
    FOR_SEEDS(20)
    {
        const char *trace = trace_of(seed);
        assert_busy_time_within_window(trace, "");
        assert_busy_time_within_window(trace, filter_of(seed, true));
    }
}

static void self_times_sum_to_the_whole(void **state)
{
    (void)state;
    FOR_SEEDS(12)
    assert_self_times_sum_to_the_whole(trace_of(seed));
}

static void frames_sum_to_stats(void **state)
{
    (void)state;
    FOR_SEEDS(10)
    {
        const char *trace = trace_of(seed);
        assert_frames_sum_to_stats(trace, "");
        assert_frames_sum_to_stats(trace, seed % 2 ? "--frames 7-30" : "--step 'b*'");
    }
}

static void the_order_of_lines_is_immaterial(void **state)
{
    (void)state;
    FOR_SEEDS(6)
    assert_order_of_lines_is_immaterial(trace_of(seed), seed);
}

static void the_order_of_merging_is_immaterial(void **state)
{
    (void)state;
    FOR_SEEDS(6)
    assert_order_of_merging_is_immaterial(trace_of(seed), random_trace(seed, 30));
}

static void a_cut_is_as_the_filter(void **state)
{
    (void)state;
    FOR_SEEDS(20)
    assert_cut_is_as_the_filter(trace_of(seed), random_trace(seed + 1, 10), filter_of(seed, true));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_time_lies_within_the_window),
        cmocka_unit_test(self_times_sum_to_the_whole),
        cmocka_unit_test(frames_sum_to_stats),
        cmocka_unit_test(the_order_of_lines_is_immaterial),
        cmocka_unit_test(the_order_of_merging_is_immaterial),
        cmocka_unit_test(a_cut_is_as_the_filter),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
