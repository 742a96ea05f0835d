/* Sources that are not one whole recording on one host: snapshots, observers and other hosts. */
#include "tests/trace/builder_events.h"
#include "tests/trace/transcript.h"

#include "format/fields.h"
#include "trace/hosts.h"
#include "trace/join.h"
#include "trace/trace.h"

#include <stdio.h>

#define SECOND INT64_C(1000000000)
#define SAMPLE(stream, ns, when, pid, tid)                                                     \
    RECORD(stream, ns, SAMPLE, UINT(when), UINT(pid), UINT(tid), INT(0), NAME("cpu"), UINT(0), \
           UINT(1), UINT(1), FRAME_OF("f"))

static void cut(struct builder_stream *stream, int64_t ns)
{
    builder_zone(stream, NULL, 150, 160);
    builder_drop(stream);
    builder_record(stream, ns, RECORD_STREAM_START, NULL, 0);
}

TEST(what_began_before_a_snapshot_is_no_loss)
{
    struct scene scene = scene_begin();
    struct builder_stream *shared = builder_shared(scene.source);
    cut(scene.thread, 5000);
    cut(shared, 5000);
    builder_begin(scene.thread, "old", 200);
    builder_frame(scene.source, "repeated", 4900);
    LOCK(scene.thread, 5010, RELEASE, 1, "m");
    MEMORY(scene.thread, 5020, FREE, "heap", 16, 0);
    RECORD(scene.thread, 5030, SLICE_END, ON_TRACK(1));
    builder_end(scene.thread, 5040);
    RECORD(shared, 5050, FRAME_END, NAME("explicit"));
    builder_frame(scene.source, "repeated", 5100);
    builder_frame(scene.source, "f", 5200);
    builder_frame(scene.source, "f", 5300);
    assert_scene(&scene, "cpu old 200-5040\nframe repeated 1 4900-5100\nframe f 1 5200-5300\n");
}

TEST(a_snapshot_ends_at_one_time_for_all_threads)
{
    struct scene scene = scene_begin();
    struct builder_stream *closer = builder_thread(scene.source, 9, NULL);
    /* The other thread was written out before it closed the last two. */
    for (int64_t ns = 200; ns <= 600; ns += 200)
        RECORD(scene.thread, ns, SLICE_BEGIN, NAME("job"), ON_TRACK(1));
    RECORD(closer, 300, SLICE_END, ON_TRACK(1));
    uint8_t drained[8];
    put_fixed(drained, 350);
    builder_record(builder_definitions(scene.source), 9000, RECORD_STREAM_END, drained,
                   sizeof drained);
    assert_int_equal(count_occurrences(scene_end(&scene).events, "job"), 1);
}

TEST(an_end_whose_begin_is_past_the_size_limit_is_no_misuse)
{
    struct scene scene = scene_begin();
    MEMORY(scene.thread, 200, FREE, "heap", 16, 0);
    RECORD(scene.thread, 300, SLICE_END, ON_TRACK(1));
    builder_loss(scene.source, LOSS_MAX_SIZE, 1);
    assert_scene(&scene, "loss 7 max_size 3\n");
}

TEST(samples_land_on_the_threads_that_have_the_zones)
{
    struct scene scene = scene_begin();
    builder_zone(scene.thread, "zone", 200, 300);
    /* One observer is a process of its own, and the other poses as the program. */
    for (uint32_t pid = 6; pid <= 7; pid++) {
        struct builder_source *observer = builder_process(scene.builder, pid, "game", 50);
        struct builder_stream *stream = builder_thread(observer, 8, NULL);
        SAMPLE(stream, 50 + pid, 60 + pid, 7, 8);
        builder_stop(observer, 9500);
    }
    struct transcript result = scene_end(&scene);
    assert_string_equal(result.events, "sample cpu 66 of thread 0 weight 1 ^f\nsample cpu 67 of "
                                       "thread 0 weight 1 ^f\ncpu zone 200-300\n");
    assert_contains(result.details, "zone on thread 0");
    assert_int_equal(count_occurrences(result.details, "process "), 2);
}

static const char *trace_on(struct builder_host host, int64_t ns)
{
    const char *path = scratch_path("host.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process_on(builder, host, 1, "game", ns);
    struct builder_stream *thread = builder_thread(source, 1, NULL);
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "q");
    builder_zone(thread, host.name, ns + 100, ns + 200);
    RECORD(thread, ns + 300, INSTANT, NAME(host.name), AT(ns + 250));
    builder_gpu_zone(queue, SCOPE_PASS, host.name, ns + 500, ns + 600);
    builder_results(queue, builder_submit(queue, 1, ns + 400), ns + 700);
    builder_stop(source, ns + 1000);
    builder_close(builder);
    return path;
}

static const char *join_shifted(const char *first, const char *second, int64_t correction_ns)
{
    const char *path = join(first, second);
    FILE *file = fopen(path, "abe");
    struct trace_error error;
    struct trace *trace = trace_open(second, NULL, NULL, &error);
    for (MAP_EACH(source, source, &trace->sources)) {
        const struct shift_record shift =
            shift_added(&trace->shifts, source, (struct trace_shift){correction_ns, 0});
        assert_true(trace_join_shifts(file, &shift, 1, &error));
    }
    trace_close(trace);
    assert_int_equal(fclose(file), 0);
    return path;
}

TEST(another_host_is_placed_by_wall_clock_and_corrections_add_up)
{
    const char *a =
        trace_on((struct builder_host){"a", "1", .realtime_offset_ns = 90 * SECOND}, 10000);
    const char *b = trace_on((struct builder_host){"b", "2", .realtime_offset_ns = 80 * SECOND},
                             10 * SECOND + 20000);
    struct transcript result = transcribe(join_shifted(a, join_shifted(NULL, b, 7), -2));
    assert_contains(result.events, "cpu a 10100-10200\ninstant a 10250-10250\n");
    assert_contains(result.events, "cpu b 20105-20205\ninstant b 20255-20255\n");
    assert_contains(result.events, "pass b 20505-20605 #1\n");
    assert_contains(
        result.details,
        "process 0: 1 game on a 10000-11000\nprocess 1: 5000001 game on b 20005-21005\n");
    assert_string_equal(result.warnings, "");
}

TEST(a_recording_from_before_the_first_boot_moves_all_times)
{
    const char *a =
        trace_on((struct builder_host){"a", "1", .realtime_offset_ns = 90 * SECOND}, 1000);
    const char *b =
        trace_on((struct builder_host){"b", "2", .realtime_offset_ns = 89 * SECOND}, 1000);
    struct transcript result = transcribe(join(a, b));
    assert_contains(result.events, "cpu b 100-200\n");
    assert_contains(result.events, "cpu a 1000000100-1000000200\n");
    assert_contains(result.warnings, "1.000 s later");
}

TEST(containers_of_one_boot_stay_exact_and_apart)
{
    const char *a = trace_on((struct builder_host){"h", "1", 90 * SECOND, .instance = 1}, 1000);
    const char *b = trace_on((struct builder_host){"h", "1", 91 * SECOND, .instance = 2}, 1010);
    assert_contains(transcribe(join(a, b)).details,
                    "process 0: 5000001 game on h 1000-2000\nprocess 1: 1 game on h 1010-2010\n");
}

TEST(neighbouring_pids_with_neighbouring_start_times_stay_apart)
{
    const char *path = scratch_path("siblings.gpuz");
    struct builder *builder = builder_create(path);
    for (uint32_t i = 0; i < 2; i++) {
        const struct builder_host host = {"h", "1", .instance = 8 + i};
        builder_stop(builder_process_on(builder, host, 100 + i, "game", 1000 + i), 2000);
    }
    builder_close(builder);
    assert_contains(transcribe(path).details, "process 1: 101 game on h 1001-2000\n");
}

TEST(successive_recordings_of_a_process_keep_their_names)
{
    const char *a = trace_on((struct builder_host){"h", "1", .session = "A"}, 1000);
    const char *b = trace_on((struct builder_host){"h", "1", .session = "B"}, 5000);
    const char *events = transcribe(join(b, a)).events;
    assert_contains(events, "info earlier session: A\n");
    assert_lacks(events, "session: B");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_began_before_a_snapshot_is_no_loss),
        cmocka_unit_test(a_snapshot_ends_at_one_time_for_all_threads),
        cmocka_unit_test(an_end_whose_begin_is_past_the_size_limit_is_no_misuse),
        cmocka_unit_test(samples_land_on_the_threads_that_have_the_zones),
        cmocka_unit_test(another_host_is_placed_by_wall_clock_and_corrections_add_up),
        cmocka_unit_test(a_recording_from_before_the_first_boot_moves_all_times),
        cmocka_unit_test(successive_recordings_of_a_process_keep_their_names),
        cmocka_unit_test(neighbouring_pids_with_neighbouring_start_times_stay_apart),
        cmocka_unit_test(containers_of_one_boot_stay_exact_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
