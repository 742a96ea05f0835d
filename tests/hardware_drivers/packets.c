/* What gpuzone adds to the packets that RADV and NVK send to their GPUs, beside a program that
 * times itself in the same run. Nothing executes, so these are counts and not times. */
#include "tests/hardware_drivers/shapes.h"
#include "tests/support/hardware_driver.h"
#include "tests/support/timeline.h"
#include "tests/support/vulkan_stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { MOST_ADDED_STALLS = 2 };

static const struct shape shapes[] = {
    {"one command buffer, 12 passes", 1, 12, .work = WORK_RENDER_PASS},
    {"12 command buffers, a pass each", 12, 1, .work = WORK_RENDER_PASS},
    {"one pass of 48 secondaries", 1, 1, .secondaries = 48},
    {"resubmitted", 12, 1, .recorded_once = true},
    {"resubmitted, for simultaneous use", 12, 1, .recorded_once = true, .simultaneous = true},
    {"resubmitted secondaries", 2, 2, .secondaries = 12, .recorded_once = true},
    {"dynamic rendering", 12, 1, .work = WORK_DYNAMIC_RENDERING, .submit2 = true},
    {"dynamic rendering of secondaries", 1, 1, .secondaries = 48, .work = WORK_DYNAMIC_RENDERING},
    {"a pass suspended across 12", 12, 1, .work = WORK_DYNAMIC_RENDERING, .suspended = true},
    {"labels", 3, 4, .labels = true},
    {"compute", 12, 2, .work = WORK_COMPUTE, .labels = true},
    {"runs of dispatches, with barriers", 1, 12, .work = WORK_COMPUTE, .barriers = true},
    {"transfers", 12, 1, .work = WORK_TRANSFER},
    {"every other buffer empty", 12, 1, .work = WORK_DYNAMIC_RENDERING, .empty_buffers = true},
    {"Vulkan 1.0", 12, 1, .api_version = VK_API_VERSION_1_0, .labels = true},
    {"Vulkan 1.1", 12, 1, .api_version = VK_API_VERSION_1_1, .recorded_once = true},
    /* The GPU must copy and reset between the runs, which shows that the counts can see that. */
    {"one buffer 12 times", 12, 1, .recorded_once = true, .simultaneous = true, .repeated = true},
};

struct driver {
    const char *name;
    const char *stalls[7]; /* drains, cache flushes, waits and dispatches, as its dump names them */
    const char *stamp;
};

static const struct driver drivers[] = {
    {"radv", {"CACHE_FLUSH_AND_INV_TS", "DISPATCH_DIRECT"}, "BOTTOM_OF_PIPE_TS"},
    {"nvk",
     {"_WAIT_FOR_IDLE", "_NO_WFI", "6F_WFI", "OPERATION = ACQ", "SEND_PCAS_A"},
     "OPERATION = REPORT_ONLY"},
};

struct counts {
    size_t stalls[COUNT_OF(shapes)];
    size_t stamps[COUNT_OF(shapes)];
};

static int64_t zones_of(const struct shape *shape, const char *detail)
{
    const bool has_passes = shape->work <= WORK_DYNAMIC_RENDERING;
    const int64_t passes = (int64_t)(shape->primaries >> shape->empty_buffers) * shape->passes;
    if (strcmp(detail, "submit") == 0)
        return 1;
    const int64_t runs =
        shape->work == WORK_COMPUTE ? passes * (shape->labels ? SHAPE_DRAWS : 1) : 0;
    return 1 + shape->primaries + (shape->suspended ? 1 : passes * has_passes) + runs +
           shape->labels * passes * (1 + SHAPE_DRAWS);
}

/* No timestamp is ever written, so most zones come out as losses. None may be missing. */
static void assert_zones_add_up(const char *trace, const char *detail)
{
    int64_t expected = 0;
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expected += SHAPE_FRAMES * zones_of(&shapes[i], detail);
    struct timeline timeline = timeline_load(trace);
    const int64_t timed = (int64_t)timeline_count(&timeline, .type = "gpu_zone");
    assert_only_loss(&timeline, "impossible_time", expected - timed);
    timeline_free(&timeline);
}

/* `how` is "untraced", "self-timed", "paused" or a detail. */
static struct outcome run_shapes(const char *driver, const char *how)
{
    const bool is_paused = strcmp(how, "paused") == 0;
    const bool is_traced = is_paused || strcmp(how, "submit") == 0 || strcmp(how, "pass") == 0;
    struct command command = {0};
    command_add(&command, path_of_self(), how);
    command_set(&command, "RADV_DEBUG", "dumpibs,noibchaining");
    command_set(&command, "AMD_COLOR", "0");
    command_set(&command, "NVK_DEBUG", "push_dump");
    /* The drivers keep memory for good, and are unloaded before a suppression could name them. */
    command_set(&command, "ASAN_OPTIONS", "detect_leaks=0");
    command_offer_layer(&command);
    const char *trace = is_traced ? command_record(&command) : NULL;
    if (is_traced)
        command_set(&command, "GPUZONE_DETAIL", is_paused ? "draw" : how);
    command_set(&command, "GPUZONE_PAUSED", is_paused ? "1" : NULL);
    command_use_hardware_driver(&command, driver);
    const struct outcome outcome = command_run_ok(&command);
    if (is_traced && !is_paused)
        assert_zones_add_up(trace, how);
    return outcome;
}

static void counts_add(struct counts *counts, const struct driver *driver, const char *dump)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const char *begin = strstr(dump, FRAME_BEGINS);
        assert_non_null(begin);
        assert_non_null(dump = strstr(begin, FRAME_ENDS));
        const char *frame = test_keep(strndup(begin, (size_t)(dump - begin)));
        for (const char *const *packet = driver->stalls; *packet; packet++)
            counts->stalls[i] += count_occurrences(frame, *packet);
        counts->stamps[i] += count_occurrences(frame, driver->stamp);
    }
}

static struct counts count_packets(const struct driver *driver, const char *how)
{
    const struct outcome outcome = run_shapes(driver->name, how);
    struct counts counts = {{0}, {0}};
    counts_add(&counts, driver, outcome.out);
    counts_add(&counts, driver, outcome.err);
    return counts;
}

static void stalls_are_at_the_floor(void **state)
{
    const struct driver *driver = *state;
    const struct counts untraced = count_packets(driver, "untraced");
    const struct counts paused = count_packets(driver, "paused");
    const struct counts submit = count_packets(driver, "submit");
    const struct counts own = count_packets(driver, "self-timed");
    const struct counts pass = count_packets(driver, "pass");
    print_message("%-36s untraced   submit self-timed     pass\n", driver->name);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        print_message("%-36s %8zu %8zu %10zu %8zu\n", shapes[i].name, untraced.stalls[i],
                      submit.stalls[i], own.stalls[i], pass.stalls[i]);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        assert_true(submit.stamps[i] > untraced.stamps[i] && pass.stamps[i] > untraced.stamps[i]);
        assert_int_equal(paused.stamps[i], untraced.stamps[i]);
        assert_int_equal(paused.stalls[i], untraced.stalls[i]);
        if (shapes[i].barriers)
            assert_int_equal(pass.stamps[i], own.stamps[i]);
        assert_in_range(submit.stalls[i], untraced.stalls[i],
                        shapes[i].repeated ? SIZE_MAX : untraced.stalls[i] + MOST_ADDED_STALLS);
        if (shapes[i].repeated)
            assert_true(pass.stalls[i] > own.stalls[i] + MOST_ADDED_STALLS);
        else
            assert_in_range(pass.stalls[i], untraced.stalls[i], own.stalls[i] + MOST_ADDED_STALLS);
    }
}

/* They print no packets. */
static void tilers_run_every_shape(void **state)
{
    (void)state;
    run_shapes("turnip", "pass");
    run_shapes("asahi", "pass");
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        /* Else each line of a dump is a system call. */
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            shape_run(&shapes[i], strcmp(argv[1], "self-timed") == 0);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        {"RADV's stalls are at the floor", stalls_are_at_the_floor, NULL, NULL,
         (void *)&drivers[0]},
        {"NVK's stalls are at the floor", stalls_are_at_the_floor, NULL, NULL, (void *)&drivers[1]},
        cmocka_unit_test(tilers_run_every_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
