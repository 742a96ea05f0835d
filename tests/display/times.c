/* The recorded times and fates of images, against what the compositor tells the program itself. */
#include "tests/display/compositor.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct times_case {
    const char *name, *driver, *words;
    size_t presents;
    size_t least_shown, least_dropped, most_unknown;
    const char *program;
};

static const struct times_case cases[] = {
    {"NVK times every image", "nvk", "", 6, .least_shown = 6},
    {"Asahi times every image, under Vulkan 1.0", "asahi", "vulkan_1_0", 6, .least_shown = 6},
    {"a program without the layer is timed", "nvk", "", 6, .least_shown = 6,
     .program = "display_subject_linked"},
    {"a mailbox drops images", "nvk", "mailbox frames=60 burst=20", 60, .least_shown = 3,
     .least_dropped = 1},
    {"a frame that a submit has ended gets its present", "nvk", "marks frames=4", 4,
     .least_shown = 4},
    {"the windows of one present have a series each", "nvk", "windows=3 frames=4", 12,
     .least_shown = 12},
    {"a new swapchain goes on with the series", "nvk", "recreate=4 late frames=8", 9,
     .least_shown = 4, .most_unknown = 5},
    {"a swapchain is destroyed with presents pending", "nvk", "hurry", 6, .least_shown = 1,
     .most_unknown = 3},
    {"an exit writes the pending presents", "nvk", "hurry exit", 6, .least_shown = 1,
     .most_unknown = 3},
    {"a child writes none of its parent's", "nvk", "fork=4", 6, .least_shown = 6},
    {"a window that is never shown shows nothing", "nvk", "hidden mailbox frames=300", 300,
     .least_dropped = 1, .most_unknown = 299},

    {"present wait 2 gives times", "turnip", "", 6, .least_shown = 1, .most_unknown = 5},
    {"present wait gives times, for the program's ids", "turnip", "id", 6, .least_shown = 1,
     .most_unknown = 5},
    {"a wait in a mailbox claims no image that was dropped", "turnip", "mailbox frames=80 burst=10",
     80, .most_unknown = 80},
    {"waits go on through new swapchains, a fork and an exit", "turnip",
     "windows=2 recreate=4 late fork=6 frames=8 hurry exit", 18, .least_shown = 1,
     .most_unknown = 17},
};

/* A wait that a busy machine has delayed gives no time, and that can be every wait of a short run.
 * The runs that are repeated for this must still agree with the compositor. */
static struct subject_run record_until_one_is_shown(struct command command)
{
    for (int tries = 1;; tries++) {
        struct subject_run run = subject_record(command, 0);
        if (assert_compositor_agrees(&run, "present_wait").shown)
            return run;
        timeline_free(&run.timeline);
        if (tries == 20)
            test_fail("no wait has given a time");
    }
}

static void trace_agrees_with_compositor(void **state)
{
    const struct times_case *each = *state;
    const bool is_timed = strcmp(each->driver, "turnip") != 0;
    struct command command = subject_command(each->program ? each->program : "display_subject",
                                             each->driver, each->words);
    if (each->program)
        command_set(&command, "XDG_DATA_DIRS", "/usr/share");
    struct subject_run run = is_timed || !each->least_shown ? subject_record(command, 0)
                                                            : record_until_one_is_shown(command);
    const struct display_counts counts =
        assert_compositor_agrees(&run, is_timed ? "present_timing" : "present_wait");
    assert_int_equal(counts.shown + counts.dropped + counts.unknown, each->presents);
    assert_in_range(counts.shown, each->least_shown, strstr(each->words, "hidden") ? 0 : SIZE_MAX);
    assert_in_range(counts.dropped, each->least_dropped, is_timed ? SIZE_MAX : 0);
    assert_in_range(counts.unknown, 0, each->most_unknown);

    const char *refresh = lines_of(&run.outcome, "refresh ");
    timeline_each (display, &run.timeline, .type = "display") {
        assert_string_equal(event_string(display, "present_mode"),
                            strstr(each->words, "mailbox") ? "mailbox" : "fifo");
        if (!is_timed)
            assert_null(event_field(display, "refresh_ns"));
        else if (event_field(display, "displayed_ns"))
            assert_int_equal(event_integer(display, "refresh_ns"),
                             strtoll(refresh + strlen("refresh "), NULL, 10));
    }
    timeline_free(&run.timeline);
}

/* An image is written once the next has appeared, which the driver tells in a later present. */
static void a_crash_loses_only_the_last_images(void **state)
{
    (void)state;
    struct subject_run run =
        subject_record(subject_command("display_subject", "nvk", "hurry kill"), 128 + SIGKILL);
    const struct display_counts counts = assert_compositor_agrees(&run, "present_timing");
    assert_in_range(counts.shown, 2, 5);
    assert_int_equal(counts.dropped + counts.unknown, 0);
    timeline_free(&run.timeline);
}

static void a_change_of_mode_holds_from_its_present_on(void **state)
{
    (void)state;
    struct subject_run run =
        subject_record(subject_command("display_subject", "nvk", "change=3 frames=4"), 0);
    assert_int_equal(timeline_count(&run.timeline, .type = "display"), 4);
    timeline_each (display, &run.timeline, .type = "display")
        assert_string_equal(event_string(display, "present_mode"),
                            event_integer(display, "frame") < 3 ? "fifo" : "mailbox");
    timeline_free(&run.timeline);
}

static void an_older_driver_gives_times_for_ids_of_ours(void **state)
{
    (void)state;
    struct command command = subject_command("display_subject", "nvk", "");
    command_alter_nvk(&command, "older");
    struct subject_run run = record_until_one_is_shown(command);
    assert_lacks(run.outcome.out, "got a ");
    assert_contains(run.outcome.out, "got 0 polls");
    timeline_free(&run.timeline);
}

/* The program knows how to replace a swapchain, and the new one is not asked for times. */
static void a_queue_that_fills_too_soon_is_an_error_that_the_program_knows(void **state)
{
    (void)state;
    struct command command = subject_command("display_subject", "nvk", "mailbox frames=50 hurry");
    command_alter_nvk(&command, "small_queue");
    struct subject_run run = subject_record(command, 0);
    assert_int_equal(count_occurrences(run.outcome.out, "got -"), 1);
    assert_contains(run.outcome.out, "got -1000001004 from present");
    yajl_val last = timeline_nth(&run.timeline, 49, .type = "display");
    assert_string_equal(event_string(last, "source"), "present_wait");
    timeline_free(&run.timeline);
}

/* A wait would end as soon as the image is ready, or crash an older Mesa. */
static void a_headless_swapchain_is_not_waited_for(void **state)
{
    (void)state;
    struct command by_surface = subject_command("display_subject", "nvk", "headless");
    command_alter_nvk(&by_surface, "older");
    struct command by_variable = subject_command("display_subject", "turnip", "hurry");
    command_set(&by_variable, "MESA_VK_WSI_HEADLESS_SWAPCHAIN", "1");
    const struct command commands[] = {by_surface, by_variable};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct subject_run run = subject_record(commands[i], 0);
        assert_int_equal(timeline_count(&run.timeline, .type = "display"), 6);
        timeline_each (display, &run.timeline, .type = "display")
            assert_string_equal(event_string(display, "source"), "none");
        timeline_free(&run.timeline);
    }
}

static void the_switch_leaves_only_the_present_mode(void **state)
{
    (void)state;
    struct command command = subject_command("display_subject", "nvk", "frames=3");
    command_set(&command, "GPUZONE_NO_DISPLAY_TIMING", "1");
    struct subject_run run = subject_record(command, 0);
    assert_int_equal(assert_compositor_agrees(&run, "none").unknown, 3);
    timeline_free(&run.timeline);
}

int main(void)
{
    enum { OTHERS = 6 };
    struct CMUnitTest tests[OTHERS + COUNT_OF(cases)] = {
        cmocka_unit_test(a_headless_swapchain_is_not_waited_for),
        cmocka_unit_test(the_switch_leaves_only_the_present_mode),
        cmocka_unit_test(a_crash_loses_only_the_last_images),
        cmocka_unit_test(a_change_of_mode_holds_from_its_present_on),
        cmocka_unit_test(an_older_driver_gives_times_for_ids_of_ours),
        cmocka_unit_test(a_queue_that_fills_too_soon_is_an_error_that_the_program_knows),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[OTHERS + i] = (struct CMUnitTest){cases[i].name, trace_agrees_with_compositor,
                                                .initial_state = (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
