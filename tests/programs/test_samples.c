/* The samples show exactly their own zones, by every way in. */
#include "tests/programs/expect.h"
#include "tests/support/vulkan_stack.h"

enum { FRAMES = 6 };

static void hello_gives_its_zones_and_frames(void **state)
{
    (void)state;
    struct command command = {0};
    command_add(&command, path_in_build("samples/hello"));
    const char *trace = command_record(&command);
    command_run_ok(&command);

    struct timeline timeline = timeline_load(trace);
    assert_int_equal(count_cpu_zones(&timeline, NULL), 10);
    assert_int_equal(count_cpu_zones(&timeline, "work"), 10);
    timeline_each (zone, &timeline, .type = "cpu_zone")
        assert_true(event_duration_ns(zone) > 990000);
    assert_int_equal(timeline_count(&timeline, .type = "frame"), 10);
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

static struct command stars_command(const char *driver)
{
    struct command command = {0};
    command_add(&command, path_in_build("samples/stars"), test_format("%d", FRAMES));
    command_use_driver(&command, driver);
    command_use_validation(&command);
    command_hide_layer(&command);
    return command;
}

static void assert_cpu_side(const struct timeline *timeline)
{
    const char *each_frame[] = {
        "render",  "record nebula", "record stars",  "record post-process", "wait for physics",
        "attract", "physics step",  "vkQueueSubmit", "vkWaitForFences",     "move",
    };
    for (size_t i = 0; i < COUNT_OF(each_frame); i++)
        assert_int_equal(count_cpu_zones(timeline, each_frame[i]), FRAMES);
    assert_int_equal(timeline_count(timeline, .type = "frame"), 1 + FRAMES); /* set-up, too */

    yajl_val set_up = timeline_only(timeline, .type = "cpu_zone", .name = "set up");
    timeline_each (zone, timeline, .type = "cpu_zone", .name = "render")
        assert_int_equal(event_integer(zone, "tid"), event_integer(set_up, "tid"));
    timeline_each (zone, timeline, .type = "cpu_zone", .name = "physics step")
        assert_int_not_equal(event_integer(zone, "tid"), event_integer(set_up, "tid"));
}

static yajl_val gpu_zone(const struct timeline *timeline, size_t frame, const char *kind,
                         const char *name)
{
    assert_int_equal(count_gpu_zones(timeline, kind, name), FRAMES);
    return timeline_nth(timeline, frame, .type = "gpu_zone", .kind = kind, .name = name);
}

static void assert_gpu_frame(const struct timeline *timeline, size_t frame)
{
    yajl_val submit = gpu_zone(timeline, frame, "submit", NULL);
    yajl_val commands = gpu_zone(timeline, frame, "command_buffer", "frame commands");
    yajl_val label = gpu_zone(timeline, frame, "label", "post-process");
    yajl_val steps[] = {
        gpu_zone(timeline, frame, "zone", "nebula"),
        gpu_zone(timeline, frame, "pass", "stars"),
        gpu_zone(timeline, frame, "pass", "bloom"),
        gpu_zone(timeline, frame, "pass", "compose"),
        gpu_zone(timeline, frame, "zone", "read back"),
    };
    assert_true(event_encloses(submit, commands));
    assert_true(event_encloses(steps[0], gpu_zone(timeline, frame, "dispatch", "nebula")));
    assert_true(event_encloses(label, steps[2]) && event_encloses(label, steps[3]));
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        assert_true(event_duration_ns(steps[i]) > 0);
        assert_true(event_encloses(commands, steps[i]));
        if (i > 0)
            assert_true(event_integer(steps[i - 1], "end_ns") <=
                        event_integer(steps[i], "start_ns"));
    }
}

/* Also shows that tracing changes neither the image nor what validation says, which is nothing. */
static struct timeline trace_stars(struct command command)
{
    struct outcome untraced = command_run_ok(&command);
    assert_contains(untraced.out, "checksum");
    assert_no_validation_message(&untraced);
    const char *trace = command_record(&command);
    assert_string_equal(command_run_ok(&command).out, untraced.out);

    struct timeline timeline = timeline_load(trace);
    assert_no_loss(&timeline);
    assert_cpu_side(&timeline);
    assert_gpu_work_follows_its_submit(&timeline);
    for (size_t frame = 0; frame < FRAMES; frame++)
        assert_gpu_frame(&timeline, frame);
    return timeline;
}

static void stars_is_traced_without_the_layer(void **state)
{
    struct timeline timeline = trace_stars(stars_command(*state));
    assert_int_equal(count_gpu_zones(&timeline, NULL, NULL), 9 * FRAMES);
    timeline_free(&timeline);
}

static void stars_is_traced_once_under_the_layer(void **state)
{
    struct command command = stars_command(*state);
    command_offer_layer(&command);
    struct timeline timeline = trace_stars(command);
    assert_int_equal(count_gpu_zones(&timeline, NULL, NULL), 9 * FRAMES);
    timeline_free(&timeline);
}

static void stars_shows_its_commands_at_draw_detail(void **state)
{
    struct command command = stars_command(*state);
    command_offer_layer(&command);
    command_set(&command, "GPUZONE_DETAIL", "draw");
    struct timeline timeline = trace_stars(command);
    assert_int_equal(count_gpu_zones(&timeline, NULL, NULL), 22 * FRAMES);
    assert_int_equal(count_gpu_zones(&timeline, "barrier", "vkCmdPipelineBarrier"), 9 * FRAMES);
    assert_int_equal(count_gpu_zones(&timeline, "draw", "stars"), FRAMES);
    assert_int_equal(count_gpu_zones(&timeline, "draw", "bloom"), FRAMES);
    assert_int_equal(count_gpu_zones(&timeline, "draw", "compose"), FRAMES);
    assert_int_equal(count_gpu_zones(&timeline, "transfer", "vkCmdCopyImageToBuffer"), FRAMES);
    timeline_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hello_gives_its_zones_and_frames),
        ON_EACH_DRIVER(stars_is_traced_without_the_layer),
        ON_EACH_DRIVER(stars_is_traced_once_under_the_layer),
        ON_EACH_DRIVER(stars_shows_its_commands_at_draw_detail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
