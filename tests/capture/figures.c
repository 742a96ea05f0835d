/* No figure counts a pause. The traces are written here, so each right value is known exactly. */
#include "tests/capture/checks.h"

#include <stdio.h>
#include <string.h>

#define MS INT64_C(1000000)

static FILE *lines;

static const char *trace_begin_with(const char *api, int end_ms)
{
    const char *path = scratch_path("trace.jsonl");
    assert_non_null(lines = fopen(path, "w"));
    fprintf(lines,
            "{\"type\":\"process\",\"name\":\"game\",\"pid\":1,\"start_ns\":0,\"end_ns\":%lld}\n"
            "{\"type\":\"queue\",\"name\":\"q\",\"pid\":1,\"api\":\"%s\"}\n",
            (long long)(end_ms * MS), api);
    return path;
}

static const char *trace_begin(int end_ms)
{
    return trace_begin_with("vulkan", end_ms);
}

/* `rest` is more members, each with a comma before it. */
static void add(const char *type, int start_ms, int end_ms, const char *rest)
{
    fprintf(lines, "{\"type\":\"%s\",\"pid\":1,\"start_ns\":%lld,\"end_ns\":%lld%s}\n", type,
            (long long)(start_ms * MS), (long long)(end_ms * MS), rest);
}

static void add_zone(const char *name, int start_ms, int end_ms)
{
    add("cpu_zone", start_ms, end_ms, test_format(",\"tid\":1,\"name\":\"%s\"", name));
}

static void add_work(int submit_ms, int start_ms, int end_ms)
{
    add("gpu_zone", start_ms, end_ms,
        test_format(",\"name\":\"submit\",\"kind\":\"submit\",\"queue\":\"q\",\"submit_tid\":1,"
                    "\"submit_ns\":%lld",
                    (long long)(submit_ms * MS)));
}

static void add_gpu_zone(const char *kind, const char *name, int start_ms, int end_ms)
{
    add("gpu_zone", start_ms, end_ms,
        test_format(",\"name\":\"%s\",\"kind\":\"%s\",\"queue\":\"q\",\"submit_tid\":1,"
                    "\"submit_ns\":%lld,\"args\":{\"shader\":\"00000000000000ab\"}",
                    name, kind, (long long)(start_ms * MS)));
}

static void add_frame(int number, int start_ms, int end_ms)
{
    add("frame", start_ms, end_ms,
        test_format(",\"name\":\"frame\",\"tid\":1,\"number\":%d", number));
}

/* Each frame has 8 ms of `update`, and half a frame lies at either end. Returns the end. */
static int add_capture(int number, int ms, int frames, int frame_ms)
{
    add_zone("update", ms, ms + 4);
    for (ms += frame_ms / 2; frames--; ms += frame_ms) {
        add_zone("update", ms, ms + 8);
        add_frame(number++, ms, ms + frame_ms);
    }
    add_zone("update", ms, ms + 4);
    return ms + frame_ms / 2;
}

static const char *two_captures(int second_frames, int second_frame_ms)
{
    const int end_ms = 5000 + (second_frames + 1) * second_frame_ms;
    const char *trace = trace_begin(end_ms + 1000);
    add("pause", 0, 1000, "");
    add("pause", add_capture(101, 1000, 20, 10), 5000, "");
    add("pause", add_capture(501, 5000, second_frames, second_frame_ms), end_ms + 1000, "");
    fclose(lines);
    return trace;
}

static void rates_are_of_captured_time(void **state)
{
    (void)state;
    const char *trace = two_captures(20, 10);
    yajl_val stats = json_of("stats", trace);
    assert_int_equal(event_integer(stats, "paused_ns"), (6210 - 420) * MS);
    assert_int_equal(event_number(row_named(stats, "frames", "frame"), "fps"), 100);
    assert_in_range(event_integer(row_named(stats, "cpu_zones", "update"), "per_frame_ns"),
                    8 * MS - 1, 8 * MS + 1);
    assert_contains(run_gpuzone("stats", trace).out, "6.21 s of trace, paused for 5.79 s of that");
    assert_int_equal(event_integer(json_of("explain", trace), "paused_ns"), (6210 - 420) * MS);
    assert_int_equal(
        event_integer(json_of("stats", trace, "--from", "1s", "--to", "2s"), "paused_ns"),
        790 * MS);
}

static void frames_are_compared_within_their_capture(void **state)
{
    (void)state;
    yajl_val frames = row_named(json_of("stats", two_captures(3, 40)), "frames", "frame");
    assert_int_equal(event_integer(frames, "count"), 23);
    assert_int_equal(event_integer(frames, "hitch_count"), 0);
}

static void no_step_spans_a_pause(void **state)
{
    (void)state;
    yajl_val steps =
        row_named(json_of("stats", two_captures(20, 10), "--step", "update"), "frames", "step");
    assert_int_equal(event_integer(steps, "count"), 2 * 21);
    assert_int_equal(event_integer(steps, "max_ns"), 10 * MS);
}

static void a_queue_is_neither_busy_nor_idle_in_a_pause(void **state)
{
    (void)state;
    const char *trace = trace_begin(9300);
    add_zone("load", 0, 1);
    add_work(0, 0, 40);
    add_work(60, 60, 150);
    add("pause", 100, 9000, "");
    add_work(9010, 9100, 9200);
    add_work(9210, 9220, 9300);
    fclose(lines);
    yajl_val queue = row_named(json_of("stats", trace), "queues", "q");
    assert_int_equal(event_integer(queue, "busy_ns"), 260 * MS);
    assert_float_equal(event_number(queue, "busy_share"), 0.65, 1e-6);
    /* Until 9100 ms the queue may have run what was submitted in the pause. */
    assert_contains(run_gpuzone("explain", trace).out,
                    "The longest capture took 200 ms, with the GPU idle for 20.0 ms");
}

/* The GPU zone has 5 ms before the pause, and 15 ms after it. */
static const char *spanned_pause(const char *kind)
{
    const char *trace = trace_begin_with("custom", 2000);
    fputs("{\"type\":\"shader\",\"pid\":1,\"shader\":\"00000000000000ab\",\"name\":\"solve\"}\n",
          lines);
    add("pause", 100, 1985, "");
    for (int i = 0; i < 10; i++)
        add_frame(100 + i, 10 * i, 10 * i + 10);
    add_gpu_zone(kind, "epoch", 95, 2000);
    fclose(lines);
    return trace;
}

static void a_gpu_zone_leaves_out_a_pause_that_it_spans(void **state)
{
    (void)state;
    const char *const kinds[] = {"zone", "kernel"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        yajl_val stats = json_of("stats", spanned_pause(kinds[i]));
        assert_int_equal(event_integer(row_named(stats, "gpu_zones", "epoch"), "total_ns"),
                         20 * MS);
        assert_int_equal(event_integer(row_named(stats, "gpu_zones", "epoch"), "self_ns"), 20 * MS);
        yajl_val frames = row_named(stats, "frames", "frame");
        assert_int_equal(event_integer(frames, "gpu_busy_ns"), 20 * MS);
        assert_int_equal(event_integer(frames, "gpu_wait_ns"), 0);
    }
    yajl_val shaders = json_of("shaders", spanned_pause("kernel"));
    assert_int_equal(event_integer(row_named(shaders, "shaders", "solve"), "gpu_ns"), 20 * MS);
}

static void only_work_in_flight_keeps_its_time_in_a_pause(void **state)
{
    (void)state;
    const struct {
        const char *api, *kind;
        int end_ms, counted_ms;
    } cases[] = {{"opencl", "kernel", 900, 810},
                 {"vulkan", "label", 900, 810},
                 {"opencl", "zone", 120, 30},
                 {"opencl", "zone", 900, 10}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *trace = trace_begin_with(cases[i].api, 1000);
        add("pause", 100, 1000, "");
        add_frame(100, 80, 100);
        add_gpu_zone(cases[i].kind, "last", 90, cases[i].end_ms);
        fclose(lines);
        yajl_val stats = json_of("stats", trace), zone = row_named(stats, "gpu_zones", "last");
        assert_int_equal(event_integer(zone, "total_ns"), cases[i].counted_ms * MS);
        assert_int_equal(event_integer(zone, "self_ns"), cases[i].counted_ms * MS);
        assert_int_equal(event_integer(row_named(stats, "frames", "frame"), "gpu_busy_ns"),
                         cases[i].counted_ms * MS);
    }
}

static void a_zone_around_opencl_transfers_is_no_busy_time(void **state)
{
    (void)state;
    const char *trace = trace_begin_with("opencl", 100);
    add_gpu_zone("zone", "epoch", 0, 100);
    add_gpu_zone("transfer", "clEnqueueFillBuffer", 10, 12);
    fclose(lines);
    assert_int_equal(event_integer(row_named(json_of("stats", trace), "queues", "q"), "busy_ns"),
                     2 * MS);
}

/* The GPU is three frames behind, so it first runs work that the trace lacks. */
static void the_first_frames_get_no_false_verdict(void **state)
{
    (void)state;
    const char *trace = trace_begin(1330);
    add("pause", 0, 1000, "");
    for (int i = 0; i < 30; i++) {
        const int ms = 1000 + 10 * i;
        add_work(ms, ms + 30, ms + 40);
        add_zone("vkQueuePresentKHR", ms + 1, ms + 10);
        add_frame(100 + i, ms, ms + 10);
    }
    fclose(lines);
    yajl_val stats = json_of("stats", trace);
    assert_int_equal(event_integer(row_named(stats, "causes", "unclear"), "count"), 3);
    assert_int_equal(event_integer(row_named(stats, "causes", "gpu"), "count"), 27);
    assert_contains(run_gpuzone("explain", trace, "--frame", "100").out, "just after a pause");
}

static void what_is_in_use_at_a_pause_is_no_leak(void **state)
{
    (void)state;
    const char *trace = trace_begin(100);
    fputs("{\"type\":\"memory\",\"name\":\"heap\",\"pid\":1,\"tid\":1,\"action\":\"alloc\",\"time_"
          "ns\":5,"
          "\"address\":\"0x10\",\"size\":64,\"bytes_in_use\":64,\"live_count\":1}\n",
          lines);
    add("pause", 50, 100, "");
    fclose(lines);
    yajl_val pool = row_named(json_of("stats", trace), "pools", "heap");
    assert_int_equal(event_integer(pool, "peak_bytes"), 64);
    assert_int_equal(event_integer(pool, "unfreed_bytes"), 0);
    pool = row_named(json_of("stats", trace, "--to", "40ms"), "pools", "heap");
    assert_int_equal(event_integer(pool, "unfreed_bytes"), 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_are_of_captured_time),
        cmocka_unit_test(frames_are_compared_within_their_capture),
        cmocka_unit_test(no_step_spans_a_pause),
        cmocka_unit_test(a_queue_is_neither_busy_nor_idle_in_a_pause),
        cmocka_unit_test(a_gpu_zone_leaves_out_a_pause_that_it_spans),
        cmocka_unit_test(only_work_in_flight_keeps_its_time_in_a_pause),
        cmocka_unit_test(a_zone_around_opencl_transfers_is_no_busy_time),
        cmocka_unit_test(the_first_frames_get_no_false_verdict),
        cmocka_unit_test(what_is_in_use_at_a_pause_is_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
