/* gpuzone convert for large traces: filters, .gpuz, gzip and the warning about size. */
#include "tests/cli/files.h"
#include "tests/cli/scene.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder_events.h"

#include <inttypes.h>
#include <string.h>

enum { FRAMES = 2000 };
#define FRAME_NS INT64_C(1000)

static void add_cpu_work(struct builder_stream *const *threads, int64_t frame, int64_t ns)
{
    struct builder_stream *own = threads[frame % 2];
    struct builder_stream *other = threads[1 - frame % 2];
    if (frame) {
        FIBER(own, ns + 10, 1, "job");
        builder_end(own, ns + 20);
        FIBER(own, ns + 30, 0, "");
        RECORD(own, ns + 40, SLICE_END, ON_TRACK(frame));
        MEMORY(own, ns + 50, FREE, "heap", frame, 0);
    }
    builder_begin(own, "update", ns + 100);
    builder_argument(own, (struct trace_argument){"frame", TRACE_INT, .signed_value = frame});
    LOCK(own, ns + 110, WAIT, 1, "mutex");
    LOCK(own, ns + 110, OBTAIN, 1, "mutex");
    builder_zone(own, "step", ns + 120, ns + 130);
    LOCK(own, ns + 140, RELEASE, 1, "mutex");
    builder_end(own, ns + 200);
    RECORD(other, ns + 300, MESSAGE, UINT(0), UINT(2), ATTRIBUTE(TEXT), TEXT("hello"));
    RECORD(other, ns + 310, COUNTER_VALUE, NAME("level"), UINT(VALUE_INT), INT(frame));
    MEMORY(own, ns + 700, ALLOC, "heap", frame + 1, 64);
    RECORD(own, ns + 710, SLICE_BEGIN, NAME("load"), ON_TRACK(frame + 1));
    FIBER(own, ns + 720, 1, "job");
    builder_begin(own, "task", ns + 730);
    FIBER(own, ns + 740, 0, "");
}

/* In each frame a slice, a fiber's zone, an allocation and a submit begin that end in the next. */
static const char *long_game(void)
{
    const char *path = scratch_path("long.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", T0);
    struct builder_stream *threads[] = {builder_thread(source, 10, "a"),
                                        builder_thread(source, 11, "b")};
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "graphics");
    builder_begin(threads[0], "run", T0);
    builder_gpu_begin(queue, SCOPE_LABEL, "level", T0 + 600);
    int64_t ns = T0;
    for (int64_t frame = 0; frame < FRAMES; frame++, ns += FRAME_NS) {
        add_cpu_work(threads, frame, ns);
        builder_gpu_begin(queue, SCOPE_SUBMIT, NULL, ns + 600);
        builder_gpu_zone(queue, SCOPE_PASS, "early", ns + 600, ns + 900);
        builder_gpu_zone(queue, SCOPE_PASS, "late", ns + 1100, ns + 1200);
        builder_gpu_end(queue, SCOPE_SUBMIT, ns + 1200);
        if (frame == FRAMES - 1)
            builder_gpu_end(queue, SCOPE_LABEL, ns + 1200);
        builder_results(queue, builder_submit(queue, 10, ns + 500), ns + 1300);
        builder_frame(source, "frame", ns + FRAME_NS);
    }
    builder_end(threads[0], ns + 1000);
    builder_stop(source, ns + 2000);
    builder_close(builder);
    return path;
}

/* Sorted events, without what may differ in a cut, and without the tracks. */
static const char *events_of(const char *path, const char *filter)
{
    struct outcome outcome = run_script(
        NULL, test_format("set -o pipefail; \"$0\" convert %s -o - --format jsonl %s | sed -E '"
                          "/\"type\":\"(process|thread|queue|fiber|track|core|loss)\"/d;"
                          "s/,\"(error_ns|flows_[a-z]*)\":(\\[[^]]*\\]|[0-9]+)//g'"
                          "| sort",
                          path, filter));
    assert_status(&outcome, 0);
    return outcome.out;
}

static const char *cut(const char *path, const char *filter)
{
    const char *slice = scratch_path("slice.gpuz");
    struct outcome outcome =
        run_script(NULL, test_format("\"$0\" convert %s -o %s %s", path, slice, filter));
    assert_status(&outcome, 0);
    return slice;
}

static void what_crosses_the_cut_is_kept_whole(void **state)
{
    (void)state;
    const char *trace = long_game();
    const char *slice = cut(trace, "--frames 1001-1010");
    struct timeline timeline = timeline_load(slice);
    assert_string_equal(timeline.warnings, "");
    assert_no_loss(&timeline);
    static const struct {
        const char *type, *name;
        size_t count;
    } expected[] = {
        {"frame", NULL, 10},      {"cpu_zone", "update", 10}, {"cpu_zone", "task", 11},
        {"slice", "load", 11},    {"gpu_zone", "submit", 11}, {"gpu_zone", "early", 10},
        {"gpu_zone", "late", 10}, {"lock_hold", NULL, 10},    {"message", NULL, 10},
        {"counter", "level", 10},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(
            timeline_count(&timeline, .type = expected[i].type, .name = expected[i].name),
            expected[i].count);
    assert_int_equal(event_integer(timeline_nth(&timeline, 0, .type = "frame"), "start_ns"),
                     T0 + 1000 * FRAME_NS);
    assert_int_equal(event_duration_ns(timeline_only(&timeline, .name = "run")),
                     FRAMES * FRAME_NS + 1000);
    assert_int_equal(event_duration_ns(timeline_only(&timeline, .kind = "label")),
                     FRAMES * FRAME_NS - 400);
    timeline_free(&timeline);

    size_t whole_size = 0;
    size_t slice_size = 0;
    file_read(trace, &whole_size);
    file_read(slice, &slice_size);
    assert_true(slice_size * 5 < whole_size);
}

/* The filter on events is an independent way to the same answer. */
static void assert_same_part(const char *trace, const char *filter)
{
    const char *expected = events_of(trace, filter);
    assert_string_not_equal(expected, "");
    assert_string_equal(events_of(cut(trace, filter), filter), expected);
}

static void a_free_is_undone_from_a_later_block(void **state)
{
    (void)state;
    const char *path = scratch_path("kept.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", T0);
    struct builder_stream *thread = builder_thread(source, 10, NULL);
    MEMORY(thread, T0 + 100, ALLOC, "heap", 1, 64);
    MEMORY(thread, T0 + 200, FREE, "heap", 1, 0);
    builder_zone(thread, "realloc", T0 + 300, T0 + 400);
    builder_flush(thread);
    MEMORY(thread, T0 + 500, KEPT, "heap", 1, 64);
    MEMORY(thread, T0 + 2000, FREE, "heap", 1, 0);
    builder_stop(source, T0 + 3000);
    builder_close(builder);
    assert_same_part(path, "--from 1us");
}

static void slice_holds_what_the_filter_shows(void **state)
{
    (void)state;
    static const char *const filters[] = {
        "--to 1ns",
        "--to 2500ns",
        "--from 500ns --to 2500ns",
        "--from 7025ns --to 9735ns",
        "--from 7125ns --to 7126ns",
        "--from 7050ns --to 8000ns",
        "--from 1998us",
        "--from 5us --to 9us --name 'l*'",
        "--from 5us --to 9us --name task",
        "--to 9us --name step",
    };
    const char *trace = long_game();
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        assert_same_part(trace, filters[i]);
}

static void every_kind_of_record_survives(void **state)
{
    (void)state;
    const char *cpu = scratch_path("cpu.gpuz");
    struct builder *builder = builder_create(cpu);
    builder_cpu_scene(builder, T0);
    builder_close(builder);
    const char *traces[] = {cpu, scene_of_everything()};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        const char *whole = events_of(traces[i], "");
        assert_string_equal(events_of(cut(traces[i], ""), ""), whole);
        assert_string_equal(events_of(cut(traces[i], "--to 1h"), ""), whole);
        assert_same_part(traces[i], "--pid 10");
    }
    struct timeline timeline = timeline_load(cut(traces[1], "--pid 20"));
    assert_int_equal(event_integer(timeline_only(&timeline, .type = "process"), "pid"), 20);
    assert_only_loss(&timeline, "protected", 2);
    timeline_free(&timeline);
}

static void borrowed_stamps_come_along_and_damage_still_shows(void **state)
{
    (void)state;
    const char *path = scratch_path("borrowed.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", T0);
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "graphics");
    struct builder_stream *thread = builder_thread(source, 10, "main");
    for (int64_t ns = T0; ns < T0 + 10 * FRAME_NS; ns += FRAME_NS) {
        builder_mark(queue, (struct builder_mark){MARK_BEGIN, SCOPE_QUEUE_LABEL, "label",
                                                  .stamp = STAMP_NEXT});
        builder_between_submits(queue);
        builder_gpu_zone(queue, SCOPE_SUBMIT, NULL, ns + 100, ns + 200);
        builder_results(queue, builder_submit(queue, 10, ns), ns + 300);
        builder_mark(queue,
                     (struct builder_mark){MARK_END, SCOPE_QUEUE_LABEL, .stamp = STAMP_PREVIOUS});
        builder_between_submits(queue);
        builder_zone(thread, "work", ns, ns + 10);
        if (ns == T0)
            builder_drop(thread);
    }
    builder_stop(source, T0 + 10 * FRAME_NS);
    builder_close(builder);

    struct timeline timeline = timeline_load(cut(path, "--from 5us --to 6us --name label"));
    yajl_val label = timeline_only(&timeline, .type = "gpu_zone");
    assert_int_equal(event_integer(label, "start_ns"), T0 + 5100);
    assert_int_equal(event_integer(label, "end_ns"), T0 + 5200);
    assert_only_loss(&timeline, "damaged", 1);
    timeline_free(&timeline);
}

static void a_cut_keeps_its_filter_and_its_numbers(void **state)
{
    (void)state;
    const char *trace = long_game();
    const char *part = cut(trace, "--frames 1001-1010");
    assert_string_equal(events_of(part, "--frames 1003"), events_of(trace, "--frames 1003"));
    assert_string_equal(events_of(cut(part, "--from 1008us"), ""),
                        events_of(trace, "--frames 1009-1010"));
    assert_refused(run_gpuzone("stats", part, "--frames=5"), "only frames 1001 to 1010");
    assert_refused(run_gpuzone("stats", part, "--to=1us"), "was cut to the time from 1.00 ms");
    /* Steps are counted from the cut's start. */
    assert_contains(events_of(part, "--step update --frames 1"),
                    test_format("\"number\":1,\"start_ns\":%" PRId64, T0 + 1000 * FRAME_NS));

    const char *other = scratch_path("other.gpuz"), *both = scratch_path("both.gpuz");
    struct builder *builder = builder_create(other);
    builder_stop(builder_process(builder, 20, "other", T0), T0 + 1);
    builder_close(builder);
    const struct outcome merge = run_gpuzone("merge", "-o", both, part, other);
    assert_status(&merge, 0);
    assert_string_equal(events_of(both, ""), events_of(part, ""));
    assert_refused(run_gpuzone("merge", "-o", "-", part, cut(trace, "--frames 1002-1011")),
                   "different parts");
}

static void gzip_holds_the_same_bytes(void **state)
{
    (void)state;
    struct outcome outcome = run_script(
        scratch_folder(),
        test_format("set -e -o pipefail; for f in pftrace json jsonl gpuz; do\n"
                    "  \"$0\" convert %1$s --frames 5-500 -o out.$f\n"
                    "  \"$0\" convert %1$s --frames 5-500 -o out.$f.gz\n"
                    "  gzip -dc out.$f.gz | cmp - out.$f\n"
                    "  \"$0\" convert %1$s --frames 5-500 -o - --format $f.gz | cmp - out.$f.gz\n"
                    "done",
                    long_game()));
    assert_status(&outcome, 0);
    const char *small = scene_of_many_zones(1);
    assert_refused(run_gpuzone("convert", small, "-o", "/dev/full", "--format=json.gz"),
                   "No space left");
    assert_refused(run_gpuzone("convert", converted(small, "jsonl"), "-o-", "--format=json"),
                   "JSON Lines");
}

static void output_too_large_for_the_viewer_gets_a_cut_that_fits(void **state)
{
    (void)state;
    enum { ZONES = 135000 };
    const char *path = scratch_path("large.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", T0);
    struct builder_stream *thread = builder_thread(source, 10, "main");
    const char *name = test_format("%04096d", 0);
    for (int64_t i = 0; i < ZONES; i++)
        builder_zone(thread, name, T0 + i * 1000, T0 + i * 1000 + 500);
    builder_stop(source, T0 + ZONES * INT64_C(1000));
    builder_close(builder);

    struct outcome large = run_gpuzone("convert", path, "-o", "/dev/null", "--format=json");
    assert_status(&large, 0);
    assert_contains(large.err, "too much for the Perfetto UI");
    const char *advice = strstr(large.err, "--from 0us --to ");
    assert_non_null(advice);
    struct outcome part =
        run_script(NULL, test_format("\"$0\" convert %s -o /dev/null --format=json %.*s", path,
                                     (int)strcspn(advice, ","), advice));
    assert_status(&part, 0);
    assert_string_equal(part.err, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_crosses_the_cut_is_kept_whole),
        cmocka_unit_test(a_free_is_undone_from_a_later_block),
        cmocka_unit_test(slice_holds_what_the_filter_shows),
        cmocka_unit_test(every_kind_of_record_survives),
        cmocka_unit_test(borrowed_stamps_come_along_and_damage_still_shows),
        cmocka_unit_test(a_cut_keeps_its_filter_and_its_numbers),
        cmocka_unit_test(gzip_holds_the_same_bytes),
        cmocka_unit_test(output_too_large_for_the_viewer_gets_a_cut_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
