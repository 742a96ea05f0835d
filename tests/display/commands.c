/* What the commands make of display events: first of a scene whose figures are worked out by hand,
 * and then of real recordings. */
#include "tests/cli/view.h"
#include "tests/display/compositor.h"
#include "tests/support/hardware_driver.h"

#include <inttypes.h>
#include <string.h>

#define MS INT64_C(1000000)

/* Frame N runs from N * 10 ms for 10 ms, on a display with a period of 10 ms. */
static const struct {
    const char *outcome;
    int64_t displayed_ms, end_ms;
} scene_frames[] = {
    {"shown", 25, 35},  {"shown", 35, 65},   {"dropped", 0, 39}, {"shown", 65, 82},
    {"shown", 82, 100}, {"shown", 100, 100}, {"unknown", 0, 79}, {"shown", 120, 120},
};

static const char *scene_write(const char *mode, const char *has_variable_refresh)
{
    const char *text = "";
    for (int64_t n = 1; n <= (int64_t)COUNT_OF(scene_frames); n++) {
        const __typeof__(scene_frames[0]) *frame = &scene_frames[n - 1];
        text = test_format(
            "%s{\"type\":\"frame\",\"name\":\"present\",\"number\":%" PRId64
            ",\"start_ns\":%" PRId64 ",\"end_ns\":%" PRId64 "}\n"
            "{\"type\":\"display\",\"name\":\"present\",\"frame\":%" PRId64 ",\"start_ns\":%" PRId64
            ",\"end_ns\":%" PRId64 ",\"outcome\":\"%s\",%s\"source\":\"present_timing\","
            "\"present_mode\":\"%s\",\"refresh_ns\":10000000,\"variable_refresh\":%s}\n",
            text, n, n * 10 * MS, (n + 1) * 10 * MS, n, n * 10 * MS, frame->end_ms * MS,
            frame->outcome,
            frame->displayed_ms
                ? test_format("\"displayed_ns\":%" PRId64 ",", frame->displayed_ms * MS)
                : "",
            mode, has_variable_refresh);
    }
    const char *path = scratch_path("scene.jsonl");
    file_write(path, text, strlen(text));
    return path;
}

static const char *output_of(struct outcome outcome)
{
    assert_status(&outcome, 0);
    return outcome.out;
}

static const char *jq(const char *json, const char *filter)
{
    const char *path = scratch_path("output.json");
    file_write(path, json, strlen(json));
    return output_of(run_program("jq", "-c", filter, path));
}

#define FIGURES \
    "[.frame, .displayed_ns, .display_latency_ns, .on_screen_ns, .dropped, .missed_refreshes]"

#define figures_of(...) \
    jq(output_of(run_gpuzone("frames", "--json", __VA_ARGS__)), ".frames[] | " FIGURES)

/* 17 ms are one period with jitter, and 18 ms are two. */
static void frames_have_the_figures_as_defined(void **state)
{
    (void)state;
    const char *scene = scene_write("mailbox", "false");
    assert_string_equal(figures_of(scene), "[1,25000000,15000000,10000000,0,null]\n"
                                           "[2,35000000,15000000,30000000,0,0]\n"
                                           "[3,null,null,null,1,null]\n"
                                           "[4,65000000,25000000,17000000,0,2]\n"
                                           "[5,82000000,32000000,18000000,0,0]\n"
                                           "[6,100000000,40000000,null,0,1]\n"
                                           "[7,null,null,null,null,null]\n"
                                           "[8,120000000,40000000,null,0,null]\n");
    const char *csv = output_of(run_gpuzone("frames", "--csv", scene));
    assert_contains(csv, ",displayed_ns,display_latency_ns,on_screen_ns,dropped,missed_refreshes,"
                         "refresh_ns,present_mode");
    assert_contains(csv, ",65000000,25000000,17000000,0,2,10000000,mailbox");
    assert_contains(csv, ",,,,1,,10000000,mailbox");
    const char *text = output_of(run_gpuzone("frames", scene));
    assert_contains(text, "display latency  on screen  dropped  missed\n");
    assert_contains(text, " 25.0 ms    17.0 ms        0       2\n");
}

static void no_refresh_is_missed_without_a_fixed_rhythm(void **state)
{
    (void)state;
    const char *const row = "[4,65000000,25000000,17000000,0,null]";
    assert_contains(figures_of(scene_write("immediate", "false")), row);
    assert_contains(figures_of(scene_write("fifo", "true")), row);
}

static void stats_sum_up_a_series(void **state)
{
    (void)state;
    const char *json = output_of(run_gpuzone("stats", "--json", scene_write("mailbox", "false")));
    assert_string_equal(
        jq(json, ".displays[] | [.name, .present_mode, .source, .refresh_ns, .shown_count, "
                 ".dropped_count, .unknown_count, .missed_refreshes, .latency_max_ns, "
                 ".on_screen_median_ns, .on_screen_max_ns]"),
        "[\"present\",\"mailbox\",\"present_timing\",10000000,6,1,1,3,40000000,17000000,30000000]"
        "\n");
}

static void an_image_shown_before_its_frame_is_refused(void **state)
{
    (void)state;
    const char line[] = "{\"type\":\"display\",\"start_ns\":10,\"end_ns\":20,"
                        "\"outcome\":\"shown\",\"displayed_ns\":5}\n";
    const char *path = scratch_path("bad.jsonl");
    file_write(path, line, strlen(line));
    const struct outcome outcome = run_gpuzone("frames", path);
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.err, "displayed_ns");
}

/* Under `gpuzone record`, with these two arguments of its. */
static struct subject_run record(struct command program, const char *option, const char *value)
{
    struct subject_run run = {.trace = scratch_path("trace.gpuz")};
    struct command command = program;
    command.argument_count = 0;
    command_add(&command, path_of_gpuzone(), "record", option, value, "-o", run.trace, "--");
    command_add_list(&command, program.arguments);
    run.outcome = command_run_ok(&command);
    run.timeline = timeline_load(run.trace);
    return run;
}

static const char *converted(const char *trace, const char *name, const char *frames)
{
    const char *path = scratch_path(name);
    output_of(frames ? run_gpuzone("convert", trace, "-o", path, "--frames", frames)
                     : run_gpuzone("convert", trace, "-o", path));
    return path;
}

static const char *mailbox_trace(void)
{
    static const char *trace;
    if (!trace) {
        struct subject_run run =
            record(subject_command("display_subject", "nvk", "mailbox frames=30 burst=10 stall=11"),
                   "--api", "vulkan");
        assert_int_equal(assert_compositor_agrees(&run, "present_timing").unknown, 0);
        timeline_free(&run.timeline);
        trace = run.trace;
    }
    return trace;
}

/* The subject sleeps for 6 periods in frame 11, so whichever image comes next has missed 5. */
static void a_stall_misses_refreshes_in_every_view(void **state)
{
    (void)state;
    const char *trace = mailbox_trace();
    const char *json = output_of(run_gpuzone("frames", "--json", trace));
    assert_string_equal(
        jq(json, "[.frames[10:][] | select(.dropped == 0)][0].missed_refreshes >= 5"), "true\n");
    assert_string_equal(figures_of(converted(trace, "copy.jsonl", NULL)), figures_of(trace));
    const char *part = jq(json, ".frames[10:20][] | " FIGURES);
    assert_string_equal(figures_of(trace, "--frames", "11-20"), part);
    assert_string_equal(figures_of(converted(trace, "cut.gpuz", "11-20")), part);
}

static void perfetto_has_the_display_tracks(void **state)
{
    (void)state;
    if (!perfetto_is_available())
        test_skip("GPUZONE_TEST_PERFETTO_SQL names no trace processor");
    const char *json = output_of(run_gpuzone("frames", "--json", mailbox_trace()));
    const char *expected = jq(json, ".frames[] | if .dropped == 1 then [.frame] else "
                                    "[.frame, .displayed_ns % 1000000000, .on_screen_ns // 0] end");
    const char *rows =
        perfetto_query(converted(mailbox_trace(), "trace.pftrace", NULL),
                       "select '[' || extract_arg(arg_set_id, 'debug.number') || case track.name"
                       "  when 'Display: present' then ',' || (ts % 1000000000) || ',' || dur"
                       "  when 'Display: present (dropped)' then '' end || ']'"
                       " from slice join track on track.id = track_id where category = 'display'"
                       " order by extract_arg(arg_set_id, 'debug.number')");
    assert_string_equal(rows, expected);
}

static void the_flight_recorder_keeps_the_display_of_its_frames(void **state)
{
    (void)state;
    struct subject_run run = record(
        subject_command("display_subject", "nvk", "mailbox frames=24 burst=1"), "--keep", "100ms");
    const struct display_counts counts = assert_compositor_agrees(&run, "present_timing");
    assert_int_equal(counts.shown, timeline_count(&run.timeline, .type = "frame"));
    assert_in_range(counts.shown, 1, 23);
    timeline_free(&run.timeline);
}

static void vkcube_is_timed(void **state)
{
    (void)state;
    struct command command = {0};
    command_add(&command, "/usr/bin/vkcube-wayland", "--c", "8");
    command_use_compositor(&command);
    command_use_hardware_driver(&command, "asahi");
    struct subject_run run = record(command, "--api", "vulkan");
    const char *json = output_of(run_gpuzone("frames", "--json", run.trace));
    assert_string_equal(jq(json, "[.frames[:4][] | .display_latency_ns > 0 and "
                                 ".on_screen_ns > 0 and .present_mode == \"fifo\"]"),
                        "[true,true,true,true]\n");
    timeline_free(&run.timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_have_the_figures_as_defined),
        cmocka_unit_test(no_refresh_is_missed_without_a_fixed_rhythm),
        cmocka_unit_test(stats_sum_up_a_series),
        cmocka_unit_test(an_image_shown_before_its_frame_is_refused),
        cmocka_unit_test(a_stall_misses_refreshes_in_every_view),
        cmocka_unit_test(perfetto_has_the_display_tracks),
        cmocka_unit_test(the_flight_recorder_keeps_the_display_of_its_frames),
        cmocka_unit_test(vkcube_is_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
