/* A run of results reads as the single records that it stands for: whole, in a window and in a cut.
 */
#include "format/summary.h"
#include "tests/cli/scene.h"
#include "tests/support/command.h"
#include "tests/trace/builder_events.h"
#include "tests/trace/transcript.h"

#define RUN(queue, ns, first, count, stamps_each, ...) \
    RECORD(queue, ns, QUEUE_RESULTS_RUN, UINT(first), UINT(count), UINT(stamps_each), __VA_ARGS__)

/* The builder's queues run this far ahead of the host. */
#define AHEAD_NS INT64_C(7000000000000)

static void submit_zone(struct builder_stream *queue, const char *name, int64_t ns)
{
    builder_gpu_zone(queue, SCOPE_ZONE, name, 0, 0);
    builder_submit(queue, 8, ns);
}

TEST(each_submit_of_a_run_gets_its_own_stamps)
{
    struct scene scene = scene_begin();
    submit_zone(scene.queue, "first", 1000);
    submit_zone(scene.queue, "overtakes", 1100);
    builder_gpu_begin(scene.queue, SCOPE_ZONE, "split", 0);
    builder_submit(scene.queue, 8, 1200);
    builder_gpu_end(scene.queue, SCOPE_ZONE, 0);
    builder_submit(scene.queue, 8, 1300);
    RUN(scene.queue, 3000, 1, 2, 2, INT(AHEAD_NS + 1500), INT(100), INT(-400), INT(50));
    RUN(scene.queue, 3000, 3, 3, 1, INT(AHEAD_NS + 1700), INT(300),
        INT(1)); /* the last is unknown */
    assert_scene(&scene,
                 "zone first 1500-1600 #1\nzone overtakes 1200-1250 #2\nzone split 1700-2000 #3\n");
}

TEST(a_malformed_run_is_damage_and_keeps_what_came_before)
{
    struct scene scene = scene_begin();
    submit_zone(scene.queue, "whole", 1000);
    RUN(scene.queue, 3000, 1, UINT64_MAX, 2, INT(AHEAD_NS + 1500), INT(100), INT(1));
    RUN(scene.queue, 3000, 1, UINT64_MAX, 0, INT(1));
    RUN(scene.queue, 3000, 1, 1, 5, INT(1), INT(1), INT(1), INT(1), INT(1));
    assert_string_equal(scene_end(&scene).events, "zone whole 1500-1600 #1\nloss 7 damaged 3\n");
}

enum { FRAMES = 300, EDGES = 100, FRAME_NS = 1000000, EDGE_NS = 1000, LATE_NS = 40 };

/* As the OpenGL engine writes it. A frame's results come after the next frame's submits, so those
 * of the last never do. */
static const char *trace_of_frames(bool has_runs)
{
    const char *path = scratch_path(has_runs ? "runs.gpuz" : "singles.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", 0);
    struct builder_stream *queue = builder_queue(source, GPU_API_OPENGL, "context");
    for (int64_t frame = 0; frame < FRAMES; frame++) {
        const int64_t start_ns = (frame + 1) * FRAME_NS, read_ns = start_ns + FRAME_NS / 2;
        for (int64_t edge = 0; edge < EDGES; edge++) {
            if (edge % 2)
                builder_gpu_end(queue, SCOPE_ZONE, 0);
            else
                builder_gpu_begin(queue, SCOPE_ZONE, "zone", 0);
            builder_submit(queue, 10, start_ns + edge * EDGE_NS);
        }
        const int64_t first = (frame - 1) * EDGES + 1;
        const int64_t first_ns = AHEAD_NS + start_ns - FRAME_NS + LATE_NS;
        struct field run[3 + EDGES + 1] = {UINT(first), UINT(EDGES), UINT(1)};
        for (int64_t edge = 0; frame && edge < EDGES; edge++) {
            run[3 + edge] = (struct field)INT(edge ? EDGE_NS : first_ns);
            if (!has_runs)
                RECORD(queue, read_ns, QUEUE_RESULTS, UINT(first + edge), UINT(0), UINT(1),
                       INT(first_ns + edge * EDGE_NS), UINT(0));
        }
        if (frame && has_runs)
            builder_fields(queue, read_ns, RECORD_QUEUE_RESULTS_RUN, run);
    }
    builder_stop(source, (int64_t)(FRAMES + 2) * FRAME_NS);
    builder_close(builder);
    return path;
}

static const char *lines_in_window(const char *trace, const char *from, const char *to)
{
    const char *lines = scratch_path("window.jsonl");
    assert_int_equal(run_gpuzone("convert", trace, from, to, "-o", lines).status, 0);
    return file_read(lines, NULL);
}

TEST(windows_and_cuts_are_those_of_single_results)
{
    const char *const from = "--from=150030us", *const to = "--to=151060us";
    const char *runs = trace_of_frames(true), *singles = trace_of_frames(false);
    const char *expected = lines_in_window(singles, from, to);
    assert_int_equal(count_occurrences(expected, "\"type\":\"gpu_zone\""), 35 + 30);
    assert_contains(expected, "\"start_ns\":150030040,\"end_ns\":150031040");
    assert_string_equal(lines_in_window(runs, from, to), expected);
    assert_string_equal(lines_in_window(runs, "--from=299030us", "--to=301ms"),
                        lines_in_window(singles, "--from=299030us", "--to=301ms"));

    const char *cuts[] = {scratch_path("runs-cut.gpuz"), scratch_path("singles-cut.gpuz")};
    assert_int_equal(run_gpuzone("convert", runs, from, to, "-o", cuts[0]).status, 0);
    assert_int_equal(run_gpuzone("convert", singles, from, to, "-o", cuts[1]).status, 0);
    const char *cut = file_read(converted(cuts[0], "jsonl"), NULL);
    assert_int_equal(count_occurrences(cut, "\"type\":\"gpu_zone\""), 35 + 30);
    assert_string_equal(cut, file_read(converted(cuts[1], "jsonl"), NULL));
}

TEST(a_summary_counts_each_submit_of_a_run)
{
    static const uint8_t fields[] = {100, 3, 1, 2, 2, 2};
    struct summary summary;
    summary_clear(&summary);
    summary_add(&summary, &(struct record){RECORD_QUEUE_RESULTS_RUN, 5,
                                           .fields = fields_of(fields, sizeof fields)});
    assert_int_equal(summary.fields.first_mention, 100);
    assert_int_equal(summary.fields.last_mention, 102);
    assert_int_equal(summary.fields.pending_count, -3);
    assert_int_equal(summary.fields.pending_sum, -303);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_submit_of_a_run_gets_its_own_stamps),
        cmocka_unit_test(a_malformed_run_is_damage_and_keeps_what_came_before),
        cmocka_unit_test(windows_and_cuts_are_those_of_single_results),
        cmocka_unit_test(a_summary_counts_each_submit_of_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
