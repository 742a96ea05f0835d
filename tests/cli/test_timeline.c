/* The Perfetto and Chrome exporters: exact slices, nesting, lanes and arrows, in each viewer. */
#include "tests/cli/scene.h"
#include "tests/cli/view.h"
#include "tests/support/command.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder.h"

#define PROTECTED "(protected): protected work cannot be timed\n"

static const char everything[] = "main|100|900|0|tick\n"
                                 "main|100|100|1|update\n"
                                 "main|100|0|2|nothing\n"
                                 "main|200|200|1|vkQueueSubmit\n"
                                 "main|220|20|2|driver\n"
                                 "main|400|50|1|vkQueueSubmit2\n"
                                 "main|450|550|1|vkWaitForFences\n"
                                 "main|460|10|2|spin\n"
                                 "worker|600|200|0|stuck\n"
                                 "worker|700|100|1|last\n"
                                 "GPU: graphics|300|400|0|submit\n"
                                 "GPU: graphics|300|400|1|commands\n"
                                 "GPU: graphics|300|200|2|shadows\n"
                                 "GPU: graphics|300|200|3|depth\n"
                                 "GPU: graphics|300|200|4|terrain\n"
                                 "GPU: graphics|500|0|4|hidden\n"
                                 "GPU: graphics|500|200|2|colour\n"
                                 "GPU: graphics|500|100|3|crossing\n"
                                 "GPU compute|700|200|0|blur\n"
                                 "GPU compute (never finished)|420|0|0|hang\n"
                                 "Frames: present|0|1001|0|frame 1 (0.00 ms)\n"
                                 "Frames: present|1001|899|0|frame 2 (0.00 ms) \n"
                                 "Frames|1500|16670000|0|frame 2 (16.67 ms) \n"
                                 "Frames|0|1500|0|frame 1 (0.00 ms)\n"
                                 "Data lost|0|17000000|0|lost 1 (never_finished): GPU work had not "
                                 "finished when recording ended\n"
                                 "Data lost|0|17000000|1|lost 3 " PROTECTED
                                 "Data lost|500|300|0|lost 2 " PROTECTED "heap=4096@10\n"
                                 "heap=-1@800\n"
                                 "vkQueueSubmit@200 -> submit@300\n"
                                 "vkQueueSubmit2@400 -> blur@700\n"
                                 "vkQueueSubmit2@400 -> hang@420\n"
                                 "submit@300 -> blur@700\n"
                                 "blur@700 -> vkWaitForFences@450\n";

static const char overlaps[] = "GPU: q|100|300|0|whole frame\n"
                               "GPU: q|100|100|1|first\n"
                               "GPU: q|110|10|2|a\n"
                               "GPU: q (lane 2)|150|100|0|a to c\n"
                               "GPU: q|200|200|1|second\n"
                               "GPU: q|220|100|2|c\n"
                               "GPU: q|500|300|0|long\n"
                               "GPU: q|610|10|1|of long\n"
                               "GPU: q (lane 2)|600|100|0|short\n"
                               "GPU: q (lane 2)|610|10|1|of short\n"
                               "GPU: q|800|0|0|empty\n";

static void submit(struct builder_stream *queue)
{
    builder_results(queue, builder_submit(queue, 1, T0 + 1), T0 + 900);
}

static void submit_pass(struct builder_stream *queue, const char *name, int64_t start_ns,
                        int64_t end_ns)
{
    builder_gpu_begin(queue, SCOPE_SUBMIT, name, T0 + start_ns);
    builder_gpu_zone(queue, SCOPE_PASS, test_format("of %s", name), T0 + 610, T0 + 620);
    builder_gpu_end(queue, SCOPE_SUBMIT, T0 + end_ns);
    submit(queue);
}

static const char *scene_of_overlaps(void)
{
    const char *path = scratch_path("overlaps.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *process = builder_process(builder, 1, "game", T0);
    struct builder_stream *queue = builder_queue(process, GPU_API_VULKAN, "q");
    builder_gpu_begin(queue, SCOPE_QUEUE_LABEL, "whole frame", T0 + 100);
    builder_gpu_begin(queue, SCOPE_SUBMIT, "first", T0 + 100);
    builder_gpu_zone(queue, SCOPE_PASS, "a", T0 + 110, T0 + 120);
    builder_gpu_begin(queue, SCOPE_LABEL, "a to c", T0 + 150);
    builder_gpu_end(queue, SCOPE_SUBMIT, T0 + 200);
    submit(queue);
    builder_gpu_begin(queue, SCOPE_SUBMIT, "second", T0 + 200);
    builder_gpu_begin(queue, SCOPE_PASS, "c", T0 + 220);
    builder_gpu_end(queue, SCOPE_LABEL, T0 + 250);
    builder_gpu_end(queue, SCOPE_PASS, T0 + 320);
    builder_gpu_end(queue, SCOPE_SUBMIT, T0 + 400);
    builder_gpu_end(queue, SCOPE_QUEUE_LABEL, T0 + 400);
    submit(queue);

    submit_pass(queue, "long", 500, 800);
    submit_pass(queue, "short", 600, 700);
    builder_gpu_zone(queue, SCOPE_SUBMIT, "empty", T0 + 800, T0 + 800);
    submit(queue);
    builder_stop(process, T0 + 1000);
    builder_close(builder);
    return path;
}

typedef const char *view_fn(const char *path, int64_t origin_ns);

static void assert_scenes_in(view_fn *view, const char *ending)
{
    assert_string_equal(view(converted(scene_of_everything(), ending), T0),
                        sorted_lines(everything));
    assert_string_equal(view(converted(scene_of_overlaps(), ending), T0), sorted_lines(overlaps));
}

static void require_perfetto(void)
{
    if (!perfetto_is_available())
        test_skip("GPUZONE_TEST_PERFETTO_SQL names no trace processor");
}

static void pftrace_decodes_to_the_exact_scene(void **state)
{
    (void)state;
    assert_scenes_in(view_of_pftrace, "pftrace");
}

static void chrome_json_parses_to_the_exact_scene(void **state)
{
    (void)state;
    assert_scenes_in(view_of_chrome_json, "json");
}

static void perfetto_shows_the_exact_scene_from_pftrace(void **state)
{
    (void)state;
    require_perfetto();
    assert_scenes_in(view_in_perfetto, "pftrace");
}

static void perfetto_shows_the_exact_scene_from_chrome_json(void **state)
{
    (void)state;
    require_perfetto();
    assert_scenes_in(view_in_perfetto, "json");
}

static void a_window_clips_gpu_zones_and_leaves_out_the_rest(void **state)
{
    (void)state;
    const char *path = scratch_path("window.pftrace");
    struct outcome outcome = run_gpuzone("convert", scene_of_everything(), "-o", path, "--from",
                                         "430ns", "--to", "480ns");
    assert_status(&outcome, 0);
    assert_string_equal(
        view_of_pftrace(path, T0),
        sorted_lines(
            "main|430|50|0|tick\nmain|430|20|1|vkQueueSubmit2\n"
            "main|450|30|1|vkWaitForFences\nmain|460|10|2|spin\n"
            "GPU: graphics|430|50|0|submit\nGPU: graphics|430|50|1|commands\n"
            "GPU: graphics|430|50|2|shadows\nGPU: graphics|430|50|3|depth\n"
            "GPU: graphics|430|50|4|terrain\nGPU compute (never finished)|430|0|0|hang\n"
            "Frames: present|430|50|0|frame 1 (0.00 ms)\nFrames|430|50|0|frame 1 (0.00 ms)\n"
            "Data lost|430|50|0|lost 1 (never_finished): GPU work had not finished when "
            "recording ended\nData lost|430|50|1|lost 3 " PROTECTED "heap=4096@430\n"));
}

static void pftrace_has_perfettos_field_numbers_and_interns_names(void **state)
{
    (void)state;
    const char *raw = protoc_raw(converted(scene_of_many_zones(50), "pftrace"));
    assert_int_equal(count_occurrences(raw, "\"vkQueueSubmit\""), 1);
    assert_int_equal(count_occurrences(raw, "\n  60 {"), 3);       /* track descriptors */
    assert_int_equal(count_occurrences(raw, "\n    9: 1\n"), 100); /* begins */
    assert_int_equal(count_occurrences(raw, "\n    9: 2\n"), 100); /* ends */
    assert_int_equal(count_occurrences(raw, "\n    47: 0x"), 50);  /* flows */
    assert_int_equal(count_occurrences(raw, "\n    48: 0x"), 50);  /* terminating flows */
    assert_contains(raw, "\n  8: 123456789012365\n");
}

static void perfetto_shows_arguments_kinds_and_owners(void **state)
{
    (void)state;
    require_perfetto();
    const char *rows = perfetto_query(
        converted(scene_of_everything(), "pftrace"),
        "select name || ' ' || key || '=' || display_value from slice join args using (arg_set_id)"
        " union all select name || ' is ' || category from slice"
        " union all select process_track.name || ' in ' || process.name || pid"
        "  from process_track join process using (upid)");
    static const char *const expected[] = {
        "tick debug.low=-7\n",
        "tick debug.half=0.5\n",
        "tick debug.map=docks\n",
        "=game.c\n",
        "line_number=42\n",
        "stuck debug.unfinished=1\n",
        "depth debug.width=640\n",
        "depth debug.approximate=1\n",
        "depth debug.record_tid=11\n",
        "depth is pass\n",
        "GPU: graphics in game10\n",
        "Data lost in helper20\n",
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_contains(rows, expected[i]);
    assert_lacks(rows, "colour debug.approximate");
}

static void gpu_arguments_keep_their_types_in_every_format(void **state)
{
    (void)state;
    static const struct trace_argument arguments[] = {
        {"low", TRACE_INT, .signed_value = -7},
        {"occupancy", TRACE_DOUBLE, .double_value = 0.25},
        {"pipeline", TRACE_STRING, .string_value = "sky"},
    };
    const char *path = scratch_path("typed.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *process = builder_process(builder, 1, "game", T0);
    struct builder_stream *queue = builder_queue(process, GPU_API_VULKAN, "q");
    builder_mark(queue, (struct builder_mark){MARK_BEGIN, SCOPE_DRAW, "draw", .result = T0 + 100,
                                              .arguments = arguments,
                                              .argument_count = COUNT_OF(arguments)});
    builder_gpu_end(queue, SCOPE_DRAW, T0 + 200);
    submit(queue);
    builder_stop(process, T0 + 1000);
    builder_close(builder);

    static const char as_json[] = "{\"low\":-7,\"occupancy\":0.25,\"pipeline\":\"sky\"";
    assert_contains(file_read(converted(path, "json"), NULL), as_json);
    const char *lines = converted(path, "jsonl");
    assert_contains(file_read(lines, NULL), as_json);
    assert_string_equal(run_gpuzone("stats", lines, "--json").out,
                        run_gpuzone("stats", path, "--json").out);
    const char *raw = protoc_raw(converted(path, "pftrace"));
    assert_contains(raw, " 4: 18446744073709551609\n");
    assert_contains(raw, " 5: 0x3fd0000000000000\n");
    assert_contains(raw, " 6: \"sky\"\n");
}

static void hostile_names_stay_text(void **state)
{
    (void)state;
    const char *trace = scene_of_hostile_names();
    const char *chrome = view_of_chrome_json(converted(trace, "json"), T0);
    assert_int_equal(count_occurrences(chrome, "\t\033[2J</script>%s%n影\xef\xbf\xbd"), 8);
    const char *perfetto = view_of_pftrace(converted(trace, "pftrace"), T0);
    assert_int_equal(count_occurrences(perfetto, "=1+1\\\"\\\\\\n\\t\\033[2J</script>%s%n"), 8);
    assert_contains(perfetto, test_format("|5|1|0|%04096d\n", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pftrace_decodes_to_the_exact_scene),
        cmocka_unit_test(chrome_json_parses_to_the_exact_scene),
        cmocka_unit_test(perfetto_shows_the_exact_scene_from_pftrace),
        cmocka_unit_test(perfetto_shows_the_exact_scene_from_chrome_json),
        cmocka_unit_test(a_window_clips_gpu_zones_and_leaves_out_the_rest),
        cmocka_unit_test(pftrace_has_perfettos_field_numbers_and_interns_names),
        cmocka_unit_test(perfetto_shows_arguments_kinds_and_owners),
        cmocka_unit_test(gpu_arguments_keep_their_types_in_every_format),
        cmocka_unit_test(hostile_names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
