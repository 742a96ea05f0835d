/* Calls from signal handlers, exit() in one, and children that fork() did not make whole. */
#include "tests/api/round_trip.h"
#include "tests/support/vulkan_stack.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

struct run {
    struct outcome outcome;
    const char *trace;
    const char *child_trace; /* or NULL */
};

static struct run run(const char *program, const char *scenario)
{
    struct command command = {.timeout_s = 60};
    const char *folder = scratch_folder();
    command_add(&command, path_in_build(test_format("tests/bin/%s", program)), scenario);
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", test_format("%s/%%p.gpuz", folder));
    command_set(&command, "LIBGL_ALWAYS_SOFTWARE", "1");
    command_set(&command, "LSAN_OPTIONS", "detect_leaks=0"); /* they end in the middle of things */
    struct run result = {.outcome = command_run_ok(&command)};
    result.trace = test_format("%s/%d.gpuz", folder, result.outcome.pid);
    glob_t traces;
    assert_int_equal(glob(test_format("%s/*.gpuz", folder), 0, NULL, &traces), 0);
    for (size_t i = 0; i < traces.gl_pathc; i++) {
        if (strcmp(traces.gl_pathv[i], result.trace) != 0)
            result.child_trace = test_format("%s", traces.gl_pathv[i]);
    }
    globfree(&traces);
    return result;
}

static void a_signal_handlers_events_are_recorded_or_counted(void **state)
{
    (void)state;
    const struct run result = run("api_untimely", "signals");
    char *rest;
    const size_t zones = strtoul(result.outcome.out, &rest, 10);
    const size_t signals = strtoul(rest, NULL, 10);
    const struct timeline *timeline = trip_load(result.trace);
    assert_int_equal(timeline_count(timeline, .type = "cpu_zone", .name = "zone"), zones);
    const size_t kept = timeline_count(timeline, .type = "cpu_zone", .name = "handler");
    assert_true(kept < signals);
    /* A begin, a frame and an end. */
    assert_only_loss(timeline, "reentered", 3 * (int64_t)(signals - kept));
}

/* Most signals come while a lock is held. */
static void exit_handlers_get_the_locks_that_a_signal_interrupted(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++) {
        const struct run result =
            run("api_untimely", i % 2 ? "exit in the recorder" : "exit in an engine");
        assert_int_equal(run_gpuzone("stats", result.trace).status, 0);
    }
}

static size_t finished_gpu_zones(const char *scenario)
{
    if (!file_exists(path_in_build("tests/bin/api_exit_in_driver")))
        test_skip("api_exit_in_driver was not built: it needs OpenGL");
    const struct timeline *timeline = trip_load(run("api_exit_in_driver", scenario).trace);
    assert_int_equal(timeline_count(timeline, .name = "clear"), 1);
    return timeline_count(timeline, .type = "gpu_zone", .name = "clear");
}

static void an_exit_in_a_handler_calls_the_driver_unless_it_interrupted_that(void **state)
{
    (void)state;
    assert_int_equal(finished_gpu_zones("sleep"), 1);
    assert_int_equal(finished_gpu_zones("driver"), 0);
}

static void assert_has_zones(const char *trace, size_t zones)
{
    assert_non_null(trace);
    const struct timeline *timeline = trip_load(trace);
    assert_int_equal(timeline_count(timeline, .type = "cpu_zone"), zones);
    assert_int_equal(timeline_count(timeline, .type = "gpu_zone", .name = "on the queue"), 1);
    assert_no_loss(timeline);
}

static void a_raw_child_gets_a_trace_of_its_own(void **state)
{
    (void)state;
    static const char *const ways[] = {"_Fork", "clone", "_Fork and thread"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const struct run result = run("api_untimely", ways[i]);
        assert_has_zones(result.trace, 5000);
        assert_has_zones(result.child_trace, 4000);
    }
}

static void a_child_takes_stacks_though_the_loaders_lock_is_stuck(void **state)
{
    (void)state;
    const struct timeline *timeline = trip_load(run("api_untimely", "stack").child_trace);
    yajl_val instant = timeline_only(timeline, .name = "stack");
    assert_true(array_size(instant, "stack") > 1);
    assert_contains(event_string(array_item(instant, "stack", 0), "module"), "api_untimely");
    assert_no_loss(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_handlers_events_are_recorded_or_counted),
        cmocka_unit_test(exit_handlers_get_the_locks_that_a_signal_interrupted),
        cmocka_unit_test(an_exit_in_a_handler_calls_the_driver_unless_it_interrupted_that),
        cmocka_unit_test(a_raw_child_gets_a_trace_of_its_own),
        cmocka_unit_test(a_child_takes_stacks_though_the_loaders_lock_is_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
