/* What a trace leaves open: labels that are never ended, and the two edges of a snapshot. */
#include "tests/trace/builder_events.h"
#include "tests/trace/transcript.h"

#include "format/fields.h"
#include "trace/limits.h"

#include <string.h>

#define MS INT64_C(1000000)

static void queue_label(struct builder_stream *queue, enum mark_op op, const char *name)
{
    builder_mark(queue,
                 (struct builder_mark){op, SCOPE_QUEUE_LABEL, name,
                                       .stamp = op == MARK_BEGIN ? STAMP_NEXT : STAMP_PREVIOUS});
    builder_between_submits(queue);
}

/* From ns + 10 to ns + 50. It begins the label at ns + 20, or ends one there if that is empty. */
static void run(struct builder_stream *queue, int64_t ns, const char *label)
{
    builder_gpu_begin(queue, SCOPE_SUBMIT, NULL, ns + 10);
    if (label && *label)
        builder_gpu_begin(queue, SCOPE_LABEL, label, ns + 20);
    else if (label)
        builder_gpu_end(queue, SCOPE_LABEL, ns + 20);
    builder_gpu_end(queue, SCOPE_SUBMIT, ns + 50);
    builder_results(queue, builder_submit(queue, 8, ns), ns + 60);
}

static const char *without_submits(const char *events)
{
    const char *rest = "";
    for (const char *line = events; *line; line = strchr(line, '\n') + 1) {
        if (strncmp(line, "submit ", 7) != 0)
            rest = test_format("%s%.*s\n", rest, (int)strcspn(line, "\n"), line);
    }
    return rest;
}

TEST(an_endless_label_in_a_command_buffer_ends_with_its_submit)
{
    struct scene scene = scene_begin();
    run(scene.queue, 1000, "leaked");
    run(scene.queue, 2000, "spanning");
    run(scene.queue, 3000, NULL);
    run(scene.queue, 4000, "");
    run(scene.queue, 5000, "leaked too");
    run(scene.queue, 6000, NULL);
    assert_string_equal(without_submits(scene_end(&scene).events),
                        "label leaked 1020-1050 #1 approximate\nlabel spanning 2020-4020 #2\n"
                        "label leaked too 5020-5050 #5 approximate\nloss 7 never_ended 2\n");
}

TEST(endless_queue_labels_last_until_the_next_and_the_last_as_long_as_the_one_before)
{
    struct scene scene = scene_begin();
    for (int64_t ns = 1000; ns <= 7000; ns += 1000) {
        if (ns == 1000 || ns == 3000) {
            queue_label(scene.queue, MARK_BEGIN, "token");
            queue_label(scene.queue, MARK_BEGIN, "graph");
        }
        if (ns == 2000)
            queue_label(scene.queue, MARK_BEGIN, "ended");
        run(scene.queue, ns, NULL);
        if (ns == 2000)
            queue_label(scene.queue, MARK_END, NULL);
    }
    assert_string_equal(without_submits(scene_end(&scene).events),
                        "label ended 2010-2050 #2\nlabel token 1010-2050 #1 approximate\n"
                        "label graph 1010-2050 #1 approximate\n"
                        "label token 3010-4050 #3 approximate\n"
                        "label graph 3010-4050 #3 approximate\nloss 7 never_ended 4\n");
}

static bool count_label(void *count, const struct trace_gpu_zone *gpu)
{
    *(uint64_t *)count += gpu->approximate;
    return true;
}

/* If the reader held them open, it would reach its limit on depth. */
TEST(endless_labels_do_not_pile_up)
{
    const int64_t total = MAX_DEPTH + 10;
    struct scene scene = scene_begin();
    for (int64_t i = 1; i <= total; i++) {
        builder_mark(scene.queue,
                     (struct builder_mark){MARK_BEGIN, SCOPE_SUBMIT, .stamp = STAMP_HIDDEN});
        builder_mark(scene.queue,
                     (struct builder_mark){MARK_BEGIN, SCOPE_LABEL, .stamp = STAMP_PREVIOUS});
        builder_mark(scene.queue,
                     (struct builder_mark){MARK_END, SCOPE_SUBMIT, .stamp = STAMP_PREVIOUS});
    }
    run(scene.queue, 1000, NULL);
    builder_stop(scene.source, 9000);
    builder_close(scene.builder);
    struct trace_error error;
    struct trace *trace = trace_open(scene.path, NULL, NULL, &error);
    uint64_t count = 0;
    assert_true(
        trace_read(trace, &(struct trace_visitor){.gpu_zone = count_label}, &count, &error));
    trace_close(trace);
    assert_int_equal(count, total);
}

/* Its ending is written long after it was taken. */
static struct transcript snapshot_at(struct scene *scene, int64_t ns)
{
    uint8_t drained[8];
    put_fixed(drained, (uint64_t)ns);
    builder_record(builder_definitions(scene->source), ns + 5000 * MS, RECORD_STREAM_END, drained,
                   sizeof drained);
    builder_close(scene->builder);
    return transcribe(scene->path);
}

/* The first submit takes that long. The second, at 2 s, has no results; a zone is open in it. */
static struct scene with_pending_work(enum gpu_api api, int64_t first_ns)
{
    struct scene scene = scene_begin();
    struct builder_stream *queue = builder_queue(scene.source, api, "queue");
    builder_gpu_zone(queue, SCOPE_SUBMIT, NULL, 1010, 1020);
    builder_results(queue, builder_submit(queue, 8, 1000), 1000 + first_ns);
    builder_gpu_zone(queue, SCOPE_PASS, "pending", 1, 2);
    builder_gpu_begin(queue, SCOPE_ZONE, "open", 3);
    builder_submit(queue, 8, 2000 * MS);
    return scene;
}

TEST(work_in_flight_in_a_snapshot_is_no_loss_unless_it_is_overdue)
{
    struct scene scene = with_pending_work(GPU_API_VULKAN, MS);
    const struct transcript healthy = snapshot_at(&scene, 2900 * MS);
    assert_string_equal(without_submits(healthy.events), "");
    assert_contains(healthy.details, " 100-2900000000\n");

    scene = with_pending_work(GPU_API_VULKAN, 900 * MS);
    assert_string_equal(without_submits(snapshot_at(&scene, 3600 * MS).events), "");

    scene = with_pending_work(GPU_API_VULKAN, MS);
    assert_string_equal(without_submits(snapshot_at(&scene, 3600 * MS).events),
                        "unfinished pass pending #2\nunfinished zone open #2\n"
                        "loss 7 never_finished 2\n");
}

TEST(an_opengl_queue_is_hung_only_if_a_call_waits_for_it)
{
    const char *const calls[] = {"glFinish", "eglSwapBuffers", "glLinkProgram", "global lock"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct scene scene = with_pending_work(GPU_API_OPENGL, MS);
        builder_begin(scene.thread, calls[i], 2001 * MS);
        builder_begin(scene.thread, "in the driver", 2002 * MS);
        const char *events = snapshot_at(&scene, 9000 * MS).events;
        assert_int_equal(count_occurrences(events, "unfinished pass pending"), i < 2);
        assert_int_equal(count_occurrences(events, "loss"), i < 2);
    }
}

static bool stop(void *context, const struct trace_cpu_zone *zone)
{
    (void)context, (void)zone;
    return false;
}

static bool stop_at_unfinished(void *context, const struct trace_gpu_zone *gpu)
{
    (void)context, (void)gpu;
    return false;
}

TEST(a_call_in_which_a_reading_was_stopped_is_no_sign_of_a_hang)
{
    struct scene scene = with_pending_work(GPU_API_OPENGL, MS);
    builder_begin(scene.thread, "glFinish", MS);
    builder_zone(scene.thread, "in the driver", 2 * MS, 3 * MS);
    builder_flush(scene.thread);
    builder_end(scene.thread, 4 * MS);
    snapshot_at(&scene, 9000 * MS);
    struct trace_error error;
    struct trace *trace = trace_open(scene.path, NULL, NULL, &error);
    assert_false(trace_read(trace, &(struct trace_visitor){.cpu_zone = stop}, NULL, &error));
    const struct trace_visitor unfinished = {.unfinished_gpu_zone = stop_at_unfinished};
    assert_true(trace_read(trace, &unfinished, NULL, &error));
    trace_close(trace);
}

TEST(a_snapshots_window_holds_its_first_frame_and_frames_keep_their_numbers)
{
    struct scene scene = scene_begin();
    struct builder_stream *shared = builder_shared(scene.source);
    builder_drop(scene.queue);
    builder_record(builder_definitions(scene.source), 5000, RECORD_STREAM_START, NULL, 0);
    builder_record(shared, 5000, RECORD_STREAM_START, NULL, 0);
    RECORD(shared, 200, FRAME, NAME("level"), UINT(8), UINT(0), UINT(3));
    RECORD(shared, 300, FRAME_END, NAME("audio"), UINT(8), UINT(0), UINT(20));
    RECORD(shared, 4000, FRAME, NAME("present"), UINT(8), UINT(0), UINT(700));
    RECORD(shared, 5100, FRAME, NAME("present"), UINT(8), UINT(0));
    RECORD(shared, 5200, FRAME, NAME("level"), UINT(8), UINT(0));
    RECORD(shared, 5300, FRAME_BEGIN, NAME("audio"), UINT(8), UINT(0));
    RECORD(shared, 5400, FRAME_END, NAME("audio"), UINT(8), UINT(0));
    RECORD(shared, 5500, FRAME, NAME("new"), UINT(8), UINT(0));
    RECORD(shared, 5600, FRAME, NAME("new"), UINT(8), UINT(0));
    const struct transcript result = scene_end(&scene);
    assert_string_equal(result.events, "frame present 701 4000-5100\nframe level 4 200-5200\n"
                                       "frame audio 21 5300-5400\nframe new 2 5500-5600\n");
    assert_contains(result.details, " 4000-9000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_label_in_a_command_buffer_ends_with_its_submit),
        cmocka_unit_test(
            endless_queue_labels_last_until_the_next_and_the_last_as_long_as_the_one_before),
        cmocka_unit_test(endless_labels_do_not_pile_up),
        cmocka_unit_test(work_in_flight_in_a_snapshot_is_no_loss_unless_it_is_overdue),
        cmocka_unit_test(an_opengl_queue_is_hung_only_if_a_call_waits_for_it),
        cmocka_unit_test(a_call_in_which_a_reading_was_stopped_is_no_sign_of_a_hang),
        cmocka_unit_test(a_snapshots_window_holds_its_first_frame_and_frames_keep_their_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
