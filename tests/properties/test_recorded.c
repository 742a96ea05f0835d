/* The properties, on real runs of the samples. */
#include "tests/properties/properties.h"
#include "tests/support/vulkan_stack.h"

/* `driver` is Vulkan's, or NULL. */
static const char *record(const char *sample, const char *argument, const char *driver)
{
    const char *program = path_in_build(test_format("samples/%s", sample));
    if (!file_exists(program))
        test_skip("the sample %s is not built", sample);
    const char *trace = scratch_path("run.gpuz");
    struct command command = {0};
    if (driver)
        command_use_driver(&command, driver);
    command_add(&command, path_of_gpuzone(), "record", "--detail=draw", "-o", trace, "--", program,
                argument);
    command_run_ok(&command);
    return trace;
}

static void assert_sums_and_order(const char *trace)
{
    assert_busy_time_within_window(trace, "");
    assert_busy_time_within_window(trace, "--frames 3-4");
    assert_self_times_sum_to_the_whole(trace);
    assert_frames_sum_to_stats(trace, "");
    assert_order_of_lines_is_immaterial(trace, 1);
}

/* SwiftShader's clock is fitted to the submits alone, and a cut keeps the stamps of them all. So
 * its GPU times stay the same to the nanosecond. */
static void vulkan(void **state)
{
    (void)state;
    const char *trace = record("stars", "8", "swiftshader");
    assert_sums_and_order(trace);
    assert_cut_is_as_the_filter(trace, trace, "--frames 4-6");
}

static void fibers_locks_and_memory(void **state)
{
    (void)state;
    const char *trace = record("job_system", "12", NULL);
    assert_sums_and_order(trace);
    assert_cut_is_as_the_filter(trace, trace, "--frames 5-8");
}

static void opengl(void **state)
{
    (void)state;
    assert_sums_and_order(record("ripples", NULL, NULL));
}

static void opencl(void **state)
{
    (void)state;
    assert_sums_and_order(record("heat", NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vulkan),
        cmocka_unit_test(fibers_locks_and_memory),
        cmocka_unit_test(opengl),
        cmocka_unit_test(opencl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
