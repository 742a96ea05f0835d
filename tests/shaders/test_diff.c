/* gpuzone diff pairs edited shaders, and warns of what the sides ran on. */
#include "tests/shaders/scene.h"

#include <math.h>

#define OLD_A "aaaaaa000001"
#define OLD_B "bbbbbb000002"
#define NEW_A "a2a2a2000003"
#define NEW_B "b2b2b2000004"
#define KEPT "cccccc000005"
#define GRAPHICS .stages = "vertex, fragment"
#define PAIRS "status base_id new_id paired_by"

enum { FRAME_COUNT = 20 };

/* What a frame runs, in order: a pass if it has a size, else a dispatch. */
struct work {
    struct scene_shader shader;
    int us; /* 0: it never runs */
    const char *label, *size;
    uint64_t registers, shader_count;
};

struct run {
    struct shader_scene scene;
    double clock_mhz;
    bool is_throttled, lacks_shaders;
    struct work work[5];
};

static void add_work(struct run *run, const struct work *work, const char *name, int us)
{
    struct shader_scene *scene = &run->scene;
    const char *id = run->lacks_shaders ? NULL : work->shader.id;
    if (work->label)
        OPEN(scene, LABEL, work->label, us, NULL);
    if (work->size)
        ZONE(scene, PASS, id ? test_format("pass %s (%s)", work->size, name) : "render pass", us,
             us + work->us, id, .shader_count = work->shader_count ? work->shader_count : 1);
    else
        ZONE(scene, DISPATCH, name, us, us + work->us, id);
    if (work->label)
        CLOSE(scene, LABEL, us + work->us);
}

static void add_clock(const struct run *run)
{
    RECORD(run->scene.thread, run->scene.frame_ns, GPU_STATE, UINT(run->scene.frame_ns),
           UINT(1000000), UINT(0), UINT(0), UINT(run->is_throttled ? 5 : 1), UINT(0),
           DOUBLE(run->clock_mhz), DOUBLE(2500), DOUBLE(NAN), DOUBLE(NAN), DOUBLE(NAN), DOUBLE(NAN),
           DOUBLE(NAN), DOUBLE(NAN), DOUBLE(NAN), DOUBLE(NAN), DOUBLE(1), DOUBLE(NAN), DOUBLE(NAN));
}

static const char *trace_of(struct run run)
{
    const char *names[COUNT_OF(run.work)] = {0};
    scene_begin(&run.scene);
    for (size_t i = 0; run.work[i].shader.id; i++) {
        const struct work *work = &run.work[i];
        names[i] = run.lacks_shaders ? "old" : scene_add_shader(&run.scene, work->shader);
        if (work->registers)
            scene_add_statistic(&run.scene, work->shader.id, "CS", "VGPRs", work->registers);
    }
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        for (size_t i = 0; run.work[i].shader.id; i++)
            if (run.work[i].us)
                add_work(&run, &run.work[i], names[i], 10 + 200 * (int)i);
        scene_end_frame(&run.scene);
        if (run.clock_mhz > 0)
            add_clock(&run);
    }
    return scene_end(&run.scene);
}

#define RUN(...) trace_of((struct run){__VA_ARGS__})
#define WORK(...) RUN(.work = {__VA_ARGS__})
#define IS(...) .shader = {.id = __VA_ARGS__}

static const char *pairs_of(const char *base, const char *new)
{
    return rows_in(run_gpuzone("diff", base, new, "--json"), "shaders", PAIRS);
}

static void an_edited_shader_shows_its_change_in_time_and_registers(void **state)
{
    (void)state;
    const char *base = WORK({IS(OLD_A, .hint = "blur.frag"), 40, "bloom", "64x64", .registers = 24},
                            {IS(KEPT, "sky"), 10, .registers = 8});
    const char *new = WORK({IS(NEW_A, .hint = "blur.frag"), 60, "bloom", "64x64", .registers = 104},
                           {IS(KEPT, "sky"), 10, .registers = 8});
    const struct outcome json = run_gpuzone("diff", base, new, "--json");
    assert_status(&json, 1);
    assert_string_equal(rows_in(json, "shaders", PAIRS " name base_name"),
                        "edited|" OLD_A "|" NEW_A "|name|blur.frag a2a2a2|blur.frag aaaaaa\n");
    assert_string_equal(
        rows_in(json, "shaders",
                "timed per base_cost_ns new_cost_ns change base_registers new_registers"),
        "own|frame|40000|60000|0.5|24|104\n");
    const char *zones = rows_in(json, "zones", "verdict path change");
    assert_contains(zones, "slower|bloom > pass 64x64 (blur.frag a2a2a2)|0.5\n");
    assert_lacks(zones, "new|");
    assert_lacks(zones, "missing|");
    assert_string_equal(rows_in(json, "warnings", "id"), "");

    assert_contains(run_gpuzone("diff", base, new).out,
                    "  blur.frag a2a2a2  edited  frame  40.0 us  60.0 us  +50.0%  +50.0% to +50.0% "
                    " 24 -> 104  name\n");
    assert_contains(run_gpuzone("diff", base, new, "--markdown").out, "| 24 -&gt; 104 | name |\n");
    const char *csv = run_gpuzone("diff", base, new, "--csv").out;
    assert_contains(
        csv, ",status,base_name,base_id,new_id,paired_by,timed,base_registers,new_registers,");
    assert_contains(csv, ",edited,blur.frag aaaaaa," OLD_A "," NEW_A ",name,own,24,104,");
    assert_string_equal(
        rows_in(run_gpuzone("diff", base, new, "--json", "--name=sky"), "shaders", PAIRS), "");
}

static void variants_of_one_name_pair_by_their_specialization(void **state)
{
    (void)state;
    const char *base =
        WORK({IS(OLD_A, "matmul", .stage_hashes = "11", .specialization = "0=1"), 50},
             {IS(OLD_B, "matmul", .specialization = "0=2"), 20});
    assert_string_equal(pairs_of(base, WORK({IS(NEW_B, "matmul", .specialization = "0=2"), 21},
                                            {IS(NEW_A, "matmul", .specialization = "0=1"), 99})),
                        "edited|" OLD_A "|" NEW_A "|name\nedited|" OLD_B "|" NEW_B "|name\n");
    assert_string_equal(
        pairs_of(base,
                 WORK({IS(NEW_A, "matmul", .stage_hashes = "11", .specialization = "0=4"), 50},
                      {IS(OLD_B, "matmul", .specialization = "0=2"), 20})),
        "edited|" OLD_A "|" NEW_A "|code\n");
}

static void unnamed_shaders_pair_by_code_place_or_order(void **state)
{
    (void)state;
    assert_string_equal(pairs_of(WORK({IS(OLD_A, GRAPHICS, .stage_hashes = "11, 21"), 50},
                                      {IS(OLD_B, GRAPHICS, .stage_hashes = "12, 22"), 20}),
                                 WORK({IS(NEW_B, GRAPHICS, .stage_hashes = "12, 24"), 21},
                                      {IS(NEW_A, GRAPHICS, .stage_hashes = "11, 23"), 99})),
                        "edited|" OLD_A "|" NEW_A "|code\nedited|" OLD_B "|" NEW_B "|code\n");
    assert_string_equal(
        pairs_of(WORK({IS(OLD_A), 50, .size = "64x64"}, {IS(OLD_B), 20, .label = "sun"}),
                 WORK({IS(NEW_B), 21, .label = "sun"}, {IS(NEW_A), 99, .size = "64x64"})),
        "replaced|" OLD_A "|" NEW_A "|place\nreplaced|" OLD_B "|" NEW_B "|place\n");
    assert_string_equal(pairs_of(WORK({IS(OLD_A, .specialization = "0=1"), 50, "sun"}),
                                 WORK({IS(NEW_A, .specialization = "1=7"), 99, "sun"})),
                        "replaced|" OLD_A "|" NEW_A "|place\n");
    assert_string_equal(pairs_of(WORK({IS(OLD_A), 50}, {IS(KEPT), 5}, {IS(OLD_B), 20}),
                                 WORK({IS(NEW_A), 99}, {IS(KEPT), 5}, {IS(NEW_B), 21})),
                        "replaced|" OLD_A "|" NEW_A "|order\nreplaced|" OLD_B "|" NEW_B "|order\n");
    assert_string_equal(
        pairs_of(WORK({IS(OLD_A, .created_us = 1), 50}, {IS(OLD_B, .created_us = 2), 20}),
                 WORK({IS(NEW_A, .created_us = 3), 99}, {IS(NEW_B, .created_us = 4), 21})),
        "replaced|" OLD_A "|" NEW_A "|order\nreplaced|" OLD_B "|" NEW_B "|order\n");
}

static void equals_and_strangers_are_never_paired(void **state)
{
    (void)state;
    const char *one = WORK({IS(OLD_A, .created_us = 1), 50});
    const char *two = WORK({IS(OLD_A, .created_us = 1), 50}, {IS(OLD_B, .created_us = 2), 20});
    const char *const sides[][2] = {
        {one, WORK({IS(NEW_A, .created_us = 1), 50}, {IS(NEW_B, .created_us = 2), 20})},
        {two, WORK({IS(NEW_A, .created_us = 2), 50}, {IS(NEW_B, .created_us = 1), 20})},
        {two, WORK({IS(NEW_A, .created_us = 1), 50}, {IS(NEW_B, .created_us = 2, .tid = 9), 20})},
        {one, WORK({IS(NEW_A, GRAPHICS, .created_us = 1), 50})},
        {one, WORK({IS(NEW_A, .specialization = "0=1", .created_us = 1), 50})},
        {WORK({IS(OLD_A, "blur"), 50}), WORK({IS(NEW_A, "sharpen"), 50})},
        /* One effect went and another came. They share only what a third shader has too. */
        {WORK({IS(OLD_A, GRAPHICS, .stage_hashes = "11, 21"), 50},
              {IS(KEPT, GRAPHICS, .stage_hashes = "11, 22"), 5}),
         WORK({IS(KEPT, GRAPHICS, .stage_hashes = "11, 22"), 5},
              {IS(NEW_A, GRAPHICS, .stage_hashes = "11, 23"), 50})},
        {WORK({IS(OLD_A, .hint = "fragment"), 50}, {IS(KEPT, .hint = "fragment"), 5}),
         WORK({IS(KEPT, .hint = "fragment"), 5}, {IS(NEW_A, .hint = "fragment"), 50})},
        {WORK({IS(OLD_A), 50, .size = "64x64"}, {IS(KEPT), 5, .size = "64x64"}),
         WORK({IS(KEPT), 5, .size = "64x64"}, {IS(NEW_A), 50, .size = "64x64"})},
        {WORK({IS(OLD_A, .created_us = 1), 50, "bloom"}),
         WORK({IS(NEW_A, .created_us = 1), 50, "shadows"})},
    };
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const char *pairs = pairs_of(sides[i][0], sides[i][1]);
        assert_contains(pairs, "missing|" OLD_A "|-|-\n");
        assert_contains(pairs, "new|-|" NEW_A "|-\n");
    }
}

static void shared_passes_and_recompiled_shaders_are_told_apart(void **state)
{
    (void)state;
    const char *base =
        WORK({IS(OLD_A), 40, .size = "64x64", .shader_count = 3}, {IS(KEPT), 10, .registers = 8});
    const char *new =
        WORK({IS(NEW_A), 80, .size = "64x64", .shader_count = 3}, {IS(KEPT), 10, .registers = 16});
    const struct outcome json =
        run_gpuzone("diff", "--base", base, "--base", base, "--new", new, "--new", new, "--json");
    assert_string_equal(
        rows_in(json, "shaders", "status timed change base_registers new_registers"),
        "replaced|shared|1|-|-\nrecompiled|own|0|8|16\n");
    assert_contains(rows_in(json, "zones", "verdict name base_count new_count"),
                    "slower|pass 64x64 (pipeline " NEW_A ")|40|40\n");
    assert_contains(run_gpuzone("diff", base, new).out, "frame, in shared passes");
}

#define SAME .work = {{IS(KEPT), 10, .size = "64x64"}}

static const char *warnings_of(const char *base, const char *new)
{
    return rows_in(run_gpuzone("diff", base, new, "--json"), "warnings", "id text");
}

static void another_device_or_driver_is_a_warning(void **state)
{
    (void)state;
    const char *base = RUN(SAME), *other = RUN(.scene.device = "<b>\033", SAME);
    assert_string_equal(
        warnings_of(base, RUN(.scene.driver = "newer", SAME)),
        "driver|The sides ran on different drivers: base on 'driver', and new on 'newer'.\n");
    const struct outcome text = run_gpuzone("diff", base, other);
    assert_status(&text, 0);
    assert_contains(text.out, "\nWarning: The sides ran on different devices: base on 'device', "
                              "and new on '<b>\\x1b'.\n");
    assert_contains(run_gpuzone("diff", base, other, "--markdown").out, "'&lt;b&gt;\\\\x1b'");
    assert_contains(run_gpuzone("diff", base, other, "--csv").err,
                    "warning: The sides ran on different devices");
}

static void another_clock_is_a_warning(void **state)
{
    (void)state;
    const char *base = RUN(.clock_mhz = 2000, SAME);
    assert_string_equal(
        warnings_of(base, RUN(.clock_mhz = 1500, .is_throttled = true, SAME)),
        "clock|The sides ran at different clocks: 'device' at 2000 MHz in base, and 1500 MHz "
        "(-25.0%) in new. In new it was throttled for 100% of the time.\n");
    assert_string_equal(warnings_of(base, RUN(.clock_mhz = 2040, SAME)), "");
    assert_string_equal(warnings_of(base, RUN(SAME)), "");
}

static void a_trace_of_an_older_version_is_a_warning(void **state)
{
    (void)state;
    const struct outcome json =
        run_gpuzone("diff", RUN(.lacks_shaders = true, SAME), RUN(SAME), "--json");
    assert_status(&json, 0);
    assert_contains(rows_in(json, "warnings", "id text"),
                    "version|The base side describes no shaders.");
    assert_string_equal(rows_in(json, "shaders", PAIRS), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edited_shader_shows_its_change_in_time_and_registers),
        cmocka_unit_test(variants_of_one_name_pair_by_their_specialization),
        cmocka_unit_test(unnamed_shaders_pair_by_code_place_or_order),
        cmocka_unit_test(equals_and_strangers_are_never_paired),
        cmocka_unit_test(shared_passes_and_recompiled_shaders_are_told_apart),
        cmocka_unit_test(another_device_or_driver_is_a_warning),
        cmocka_unit_test(another_clock_is_a_warning),
        cmocka_unit_test(a_trace_of_an_older_version_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
