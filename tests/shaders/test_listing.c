/* gpuzone shaders on traces whose times are known exactly. */
#include "tests/shaders/scene.h"

#include <string.h>

#define BLUR "b1b1b1b1b1b1"
#define SKY "5c5c5c5c5c5c"
#define TERRAIN "7e7e7e7e7e7e"
#define UNUSED "0d0d0d0d0d0d"
#define TIMES "name gpu_ns calls shared_ns shared_passes"

/* Two frames, as at the default detail. The last shader is created in the second. */
static const char *game(void)
{
    struct shader_scene scene = {0};
    scene_begin(&scene);
    const char *blur = SHADER(&scene, BLUR, .hint = "blur.comp", .specialization = "0=64",
                              .created_us = 2, .creation_us = 7, .cache = SHADER_CACHE_HIT);
    SHADER(&scene, SKY, "sky", .stages = "vertex, fragment", .created_us = 1, .creation_us = 1);
    SHADER(&scene, TERRAIN, "terrain", .stages = "vertex, fragment");
    for (int frame = 0; frame < 2; frame++) {
        OPEN(&scene, SUBMIT, "submit", 10, NULL);
        ZONE(&scene, PASS, "background", 10, 60, SKY, .shader_count = 1);
        ZONE(&scene, PASS, "world", 100, 400, TERRAIN, .shader_count = 2);
        ZONE(&scene, PASS, "decals", 400, 410, TERRAIN);
        ZONE(&scene, DISPATCH, blur, 500, 540, BLUR, .dispatches = 4);
        OPEN(&scene, LABEL, "bloom", 600, NULL);
        ZONE(&scene, DISPATCH, blur, 600, 660, BLUR);
        CLOSE(&scene, LABEL, 700);
        CLOSE(&scene, SUBMIT, 700);
        if (frame == 1)
            SHADER(&scene, UNUSED, .created_us = 800, .creation_us = 150,
                   .cache = SHADER_CACHE_MISS);
        scene_end_frame(&scene);
    }
    return scene_end(&scene);
}

static void rows_are_dearest_first_with_shared_time_apart(void **state)
{
    (void)state;
    const struct outcome outcome = run_gpuzone("shaders", game(), "--json");
    assert_status(&outcome, 0);
    assert_string_equal(rows_in(outcome, "shaders", TIMES " call_ns"),
                        "terrain|-|0|620000|4|-\n"
                        "blur.comp b1b1b1|200000|10|-|0|20000\n"
                        "sky|100000|2|-|0|50000\n"
                        "pipeline " UNUSED "|-|0|-|0|-\n");
    assert_contains(rows_in(outcome, "shaders", "id gpu_share"), BLUR "|0.21739130434");
    assert_string_equal(rows_in(outcome, "uses", "id label pass gpu_ns shared_ns"), TERRAIN
                        "|-|world|-|600000\n" TERRAIN "|-|decals|-|20000\n" BLUR
                        "|bloom|-|120000|-\n" BLUR "|-|-|80000|-\n" SKY "|-|background|100000|-\n");
}

static void a_row_says_what_the_shader_is_and_how_it_was_created(void **state)
{
    (void)state;
    const struct outcome outcome = run_gpuzone("shaders", game(), "--json");
    assert_contains(
        rows_in(outcome, "shaders", "api kind stages entry_points specialization workgroup_size"),
        "\nvulkan|pipeline|compute|main|0=64|8x8x1\n");
    assert_string_equal(
        rows_in(outcome, "shaders",
                "pid created_tid created_thread created_frame created_ns creation_ns cache"),
        "40|-|-|-|-|-|-\n"
        "40|41|loader|1|5000002000|7000|hit\n"
        "40|41|loader|1|5000001000|1000|-\n"
        "40|41|loader|2|5001800000|150000|miss\n");
}

static void no_time_counts_twice_when_draws_are_timed(void **state)
{
    (void)state;
    struct shader_scene scene = {0};
    scene_begin(&scene);
    SHADER(&scene, SKY, "sky");
    SHADER(&scene, TERRAIN, "terrain");
    SHADER(&scene, BLUR, "blur");
    OPEN(&scene, PASS, "one", 0, SKY, .shader_count = 1, .draws = 2);
    ZONE(&scene, DRAW, "sky", 0, 30, SKY);
    ZONE(&scene, DRAW, "sky", 40, 70, SKY);
    CLOSE(&scene, PASS, 100);
    OPEN(&scene, PASS, "two", 100, TERRAIN, .shader_count = 2, .draws = 2);
    ZONE(&scene, DRAW, "terrain", 100, 180, TERRAIN);
    ZONE(&scene, DRAW, "sky", 180, 181, SKY);
    CLOSE(&scene, PASS, 200);
    /* Neither a label in a pass nor a dispatch that overlaps it is a draw of that pass. */
    OPEN(&scene, PASS, "three", 200, TERRAIN, .shader_count = 1, .draws = 5);
    ZONE(&scene, LABEL, "trees", 200, 205, NULL);
    ZONE(&scene, DISPATCH, "blur", 210, 300, BLUR);
    CLOSE(&scene, PASS, 300);
    ZONE(&scene, BARRIER, "vkCmdPipelineBarrier", 300, 900, NULL);
    scene_end_frame(&scene);
    assert_string_equal(
        rows_in(run_gpuzone("shaders", scene_end(&scene), "--json"), "shaders", TIMES),
        "terrain|180000|6|-|0\nblur|90000|1|-|0\nsky|61000|3|-|0\n");
}

static void a_tilers_passes_count_though_their_draws_take_no_time(void **state)
{
    (void)state;
    struct shader_scene scene = {0};
    scene_begin(&scene);
    SHADER(&scene, SKY, "sky");
    SHADER(&scene, TERRAIN, "terrain");
    OPEN(&scene, PASS, "one", 0, SKY, .shader_count = 1, .draws = 1);
    ZONE(&scene, DRAW, "sky", 1, 2, SKY);
    CLOSE(&scene, PASS, 100);
    OPEN(&scene, PASS, "two", 100, TERRAIN, .shader_count = 2, .draws = 2);
    ZONE(&scene, DRAW, "terrain", 100, 102, TERRAIN);
    ZONE(&scene, DRAW, "sky", 102, 105, SKY);
    CLOSE(&scene, PASS, 400);
    scene_end_frame(&scene);
    const char *trace = scene_end(&scene);
    assert_string_equal(rows_in(run_gpuzone("shaders", trace, "--json"), "shaders", TIMES),
                        "terrain|2000|1|295000|1\nsky|103000|2|-|0\n");
    const char *text = run_gpuzone("shaders", trace).out;
    assert_contains(text, "mostly outside of their draws");
    assert_lacks(text, "--detail draw");
}

static const char *lines_file(const char *lines)
{
    const char *path = scratch_path("lines.jsonl");
    file_write(path, lines, strlen(lines));
    return path;
}

static void an_opengl_pass_counts_only_while_its_queue_is_busy(void **state)
{
    (void)state;
    const char *path = lines_file(
        "{\"type\":\"gpu_zone\",\"pid\":1,\"api\":\"opengl\",\"queue\":\"q\",\"kind\":\"pass\","
        "\"name\":\"p\",\"start_ns\":0,\"end_ns\":900,\"args\":{\"shader\":\"" SKY
        "\",\"shader_count\":1}}\n"
        "{\"type\":\"queue\",\"pid\":1,\"api\":\"opengl\",\"name\":\"q\",\"device\":\"llvmpipe\"}\n"
        "{\"type\":\"gpu_busy\",\"pid\":1,\"queue\":\"q\",\"start_ns\":700,\"end_ns\":900}\n");
    assert_string_equal(rows_in(run_gpuzone("shaders", path, "--json"), "shaders", TIMES),
                        SKY "|200|1|-|0\n");
    assert_contains(run_gpuzone("shaders", path).out, "draws outside of its timestamps");
}

static const char *chosen(const char *trace, const char *option, const char *value)
{
    return rows_in(run_gpuzone("shaders", trace, "--json", option, value), "shaders", "id gpu_ns");
}

static void name_chooses_by_shader_id_or_zone(void **state)
{
    (void)state;
    const char *trace = game();
    static const char *const names[] = {"blur*", "blur.comp", "b1b1b1", BLUR};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(chosen(trace, "--name", names[i]), BLUR "|200000\n");
    assert_string_equal(chosen(trace, "--name", "bloom"), BLUR "|120000\n");
    assert_string_equal(chosen(trace, "--name", "background"), SKY "|100000\n");
    assert_string_equal(chosen(trace, "--name", "submit"),
                        TERRAIN "|-\n" BLUR "|200000\n" SKY "|100000\n");
    assert_string_equal(chosen(trace, "--name", UNUSED), UNUSED "|-\n");
    assert_string_equal(run_gpuzone("shaders", trace, "--name", UNUSED).err, "");

    const struct outcome none = run_gpuzone("shaders", trace, "--name", "b1b");
    assert_status(&none, 0);
    assert_string_equal(none.out, "");
    assert_contains(none.err, "matches --name 'b1b'");
}

static void a_window_lists_what_ran_or_was_created_in_it(void **state)
{
    (void)state;
    const char *trace = game();
    assert_string_equal(chosen(trace, "--frames", "1"),
                        TERRAIN "|-\n" BLUR "|100000\n" SKY "|50000\n");
    assert_string_equal(chosen(trace, "--from", "1550us"), BLUR "|60000\n" UNUSED "|-\n");

    const char *cut = scratch_path("cut.gpuz");
    run_gpuzone("convert", trace, "--from=1550us", "-o", cut);
    assert_string_equal(chosen(cut, "--top", "1"), BLUR "|60000\n" UNUSED "|-\n");
}

static void json_lines_and_csv_give_the_same(void **state)
{
    (void)state;
    const char *trace = game(), *lines = scratch_path("game.jsonl");
    run_gpuzone("convert", trace, "-o", lines);
    const char *csv = run_gpuzone("shaders", trace, "--csv").out;
    assert_string_equal(run_gpuzone("shaders", lines, "--csv").out, csv);
    assert_contains(csv, "table,name,id,pid,api,kind,gpu_ns,gpu_share,calls,call_ns,shared_ns,");
    assert_contains(csv, "\nshaders,terrain," TERRAIN
                         ",40,vulkan,pipeline,,,0,,620000,4,\"vertex, fragment\",main,");
}

static void text_fits_a_terminal_and_says_what_is_absent(void **state)
{
    (void)state;
    const char *trace = game(), *text = run_gpuzone("shaders", trace).out;
    assert_contains(text,
                    "4 shaders, of which 2 took 300 us of GPU time; shared passes took 620 us.");
    assert_contains(
        text, "\n    time  share  calls  shared  stages            workgroup  id      shader\n"
              "       -      -      -  620 us  vertex, fragment             7e7e7e  terrain\n");
    assert_contains(text,
                    "specialization\n"
                    "   150 us  miss   1.80 ms      2  0d0d0d  pipeline 0d0d0d0d0d0d\n"
                    "  7.00 us  hit    2.00 us      1  b1b1b1  blur.comp b1b1b1       0=64\n");
    assert_contains(text, "at 2.00 us in frame 1 by game (40), thread 41 (loader)\n");
    assert_contains(text, "record with --detail draw");
    assert_contains(text, "record with --shaders");
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
        if (strcspn(line, "\n") > 100 && !strstr(line, trace))
            test_fail("too wide: %s", line);
    assert_contains(run_gpuzone("shaders", trace, "--top=1").out, "terrain\n  and 3 more\n");

    const struct outcome old =
        run_gpuzone("shaders", path_in_source("tests/trace/frozen/version-2.gpuz"));
    assert_status(&old, 0);
    assert_contains(old.err, "there are no shaders");
}

static void a_long_specialization_is_cut_only_in_the_table(void **state)
{
    (void)state;
    struct shader_scene scene = {0};
    scene_begin(&scene);
    SHADER(&scene, SKY, "sky", .created_us = 1);
    SHADER(&scene, BLUR, "blur", .specialization = "RADIUS=1000, SAMPLES=100, Ω=2, LAST=3",
           .created_us = 2);
    const char *trace = scene_end(&scene), *text = run_gpuzone("shaders", trace).out;
    assert_contains(text, "blur    RADIUS=1000, SAMPLES=100, ...\n");
    assert_contains(text, "Ω=2, LAST=3\n");
    /* The program has no frames. */
    assert_string_equal(
        rows_in(run_gpuzone("shaders", trace, "--json"), "shaders", "created_frame"), "-\n-\n");
}

static const char *two_created_at_once(enum gpu_api api, int second_us)
{
    struct shader_scene scene = {.api = api};
    scene_begin(&scene);
    SHADER(&scene, SKY, .created_us = 1, .creation_us = 100);
    SHADER(&scene, BLUR, .created_us = 1, .creation_us = second_us);
    return run_gpuzone("shaders", scene_end(&scene)).out;
}

static void a_programs_build_counts_once_for_all_its_kernels(void **state)
{
    (void)state;
    assert_contains(two_created_at_once(GPU_API_OPENCL, 101), "Creation took 101 us.");
    assert_contains(two_created_at_once(GPU_API_VULKAN, 100), "Creation took 200 us.");
}

static void names_cannot_steer_the_terminal(void **state)
{
    (void)state;
    struct shader_scene scene = {0};
    scene_begin(&scene);
    const char *hostile = "a\033[2J\nb";
    SHADER(&scene, SKY, "sky");
    SHADER(&scene, hostile, hostile, .stages = hostile, .specialization = hostile);
    scene_add_statistic(&scene, hostile, hostile, hostile, 1);
    scene_add_code(&scene, hostile, hostile, hostile, "x", 1);
    ZONE(&scene, PASS, hostile, 0, 1, hostile);
    scene_end_frame(&scene);
    const char *text = run_gpuzone("shaders", scene_end(&scene)).out;
    assert_lacks(text, "\033");
    assert_contains(text, "\na\\x1b[2J\\x0ab\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_dearest_first_with_shared_time_apart),
        cmocka_unit_test(a_row_says_what_the_shader_is_and_how_it_was_created),
        cmocka_unit_test(no_time_counts_twice_when_draws_are_timed),
        cmocka_unit_test(a_tilers_passes_count_though_their_draws_take_no_time),
        cmocka_unit_test(an_opengl_pass_counts_only_while_its_queue_is_busy),
        cmocka_unit_test(name_chooses_by_shader_id_or_zone),
        cmocka_unit_test(a_window_lists_what_ran_or_was_created_in_it),
        cmocka_unit_test(json_lines_and_csv_give_the_same),
        cmocka_unit_test(text_fits_a_terminal_and_says_what_is_absent),
        cmocka_unit_test(a_long_specialization_is_cut_only_in_the_table),
        cmocka_unit_test(a_programs_build_counts_once_for_all_its_kernels),
        cmocka_unit_test(names_cannot_steer_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
