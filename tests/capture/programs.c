/* Programs that we did not write, captured in stretches by a shell that starts them. */
#include "tests/capture/checks.h"
#include "tests/programs/x_server.h"

/* The pauses fall wherever they fall, and all that is asserted holds for any such run. */
static const char script[] =
    "\"$@\" & "
    "for each in 1 2 3 4 5 6; do $0 resume $$ --for 40ms; sleep 0.04; done; "
    "$0 resume $$; wait $!";

static struct timeline capture(struct command *command, const char *trace)
{
    command_host_foreign_program(command);
    command_set(command, "ASAN_OPTIONS", "detect_leaks=0");
    const struct outcome outcome = command_run_ok(command);
    assert_contains(outcome.err, "it was paused for");
    assert_int_equal(count_occurrences(outcome.err, "warning: "),
                     count_occurrences(outcome.err, "(recorded_at_lower_detail)"));
    struct timeline timeline = timeline_load(trace);
    assert_pauses_are_empty(&timeline);
    assert_int_equal(timeline_losses(&timeline, NULL),
                     timeline_losses(&timeline, "recorded_at_lower_detail"));
    return timeline;
}

static struct command recording(const char *trace)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "--paused", "-o", trace, "--", "sh", "-ec",
                script, path_of_gpuzone());
    return command;
}

/* Each frame holds one present, and the figures are those of the frames. Returns the last's number.
 */
static int64_t check_frames(const struct timeline *timeline, const char *trace, const char *present)
{
    int64_t number = 0, count = 0, total_ns = 0;
    yajl_val *calls = timeline->events;
    const struct event_filter of_presents = {.type = "cpu_zone", .name = present};
    yajl_val call = timeline_next(timeline, &calls, &of_presents);
    timeline_each (frame, timeline, .type = "frame") {
        int presents = 0;
        for (; call && event_integer(call, "start_ns") < event_integer(frame, "end_ns");
             call = timeline_next(timeline, &calls, &of_presents))
            presents += event_integer(call, "start_ns") >= event_integer(frame, "start_ns");
        assert_int_equal(presents, 1);
        assert_true(event_integer(frame, "number") > number);
        number = event_integer(frame, "number");
        count++;
        total_ns += event_duration_ns(frame);
    }
    assert_true(count > 0);
    yajl_val row = row_named(json_of("stats", trace), "frames", "present");
    assert_in_range(event_number(row, "fps") * (double)total_ns / (double)count, 999900000,
                    1000100000);
    return number;
}

static bool has_pause_after_last_frame(const struct timeline *timeline)
{
    yajl_val last =
        timeline_nth(timeline, timeline_count(timeline, .type = "frame") - 1, .type = "frame");
    bool has_any = false;
    timeline_each (pause, timeline, .type = "pause", .pid = event_integer(last, "pid"))
        has_any |= event_integer(pause, "start_ns") >= event_integer(last, "end_ns");
    return has_any;
}

static void vkcube(void **state)
{
    (void)state;
    const char *trace = scratch_path("vkcube.gpuz");
    struct command command = recording(trace);
    command_add(&command, "vkcube", "--c", "2000", "--width", "100", "--height", "100");
    struct timeline timeline = capture(&command, trace);
    const int64_t last = check_frames(&timeline, trace, "vkQueuePresentKHR");
    assert_in_range(last, has_pause_after_last_frame(&timeline) ? 1 : 2000, 2000);
    timeline_free(&timeline);
}

static void glmark2(void **state)
{
    (void)state;
    const char *trace = scratch_path("glmark2.gpuz");
    struct command command = recording(trace);
    command_add(&command, "glmark2", "-s", "100x100", "-b", "build:nframes=500");
    struct timeline timeline = capture(&command, trace);
    const int64_t last = check_frames(&timeline, trace, "glXSwapBuffers");
    assert_in_range(last, has_pause_after_last_frame(&timeline) ? 1 : 500, 501);
    timeline_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vkcube), cmocka_unit_test(glmark2)};
    return cmocka_run_group_tests(tests, x_server_start, x_server_stop);
}
