/* Unmodified programs under the Vulkan layer, at every detail: the same output as untraced, no new
 * validation message, and no loss. */
#include "tests/programs/expect.h"
#include "tests/programs/x_server.h"
#include "tests/support/vulkan_stack.h"

#include <string.h>

enum detail { SUBMIT, PASS, DRAW, DETAIL_COUNT };
static const char *const detail_names[DETAIL_COUNT] = {"submit", "pass", "draw"};

struct program {
    struct command command;
    /* Lines of standard output that hold this are the program's result; NULL if it has none. */
    const char *result_mark;
    void (*check)(const struct timeline *timeline, enum detail detail);
};

static const char *lines_with(const char *text, const char *mark)
{
    const char *lines = "";
    while (*text) {
        int length = (int)strcspn(text, "\n");
        const char *line = test_format("%.*s", length, text);
        if (strstr(line, mark))
            lines = test_format("%s%s\n", lines, line);
        text += length + (text[length] != '\0');
    }
    if (!*lines)
        test_fail("no line of the output has \"%s\"", mark);
    return lines;
}

static struct command under_record(const struct command *program, const char *trace,
                                   enum detail detail)
{
    struct command command = *program;
    command.argument_count = 0;
    memset(command.arguments, 0, sizeof command.arguments);
    command_add(&command, path_of_gpuzone(), "record", "--api", "vulkan", "--detail",
                detail_names[detail], "-o", trace, "--");
    command_add_list(&command, program->arguments);
    return command;
}

static void assert_kinds_fit_detail(const struct timeline *timeline, enum detail detail)
{
    size_t submits = count_gpu_zones(timeline, "submit", NULL);
    size_t commands = count_gpu_zones(timeline, "draw", NULL) +
                      count_gpu_zones(timeline, "transfer", NULL) +
                      count_gpu_zones(timeline, "barrier", NULL);
    assert_true(submits > 0);
    if (detail == SUBMIT)
        assert_int_equal(count_gpu_zones(timeline, NULL, NULL), submits);
    else
        assert_true(count_gpu_zones(timeline, "command_buffer", NULL) >= submits);
    assert_int_equal(commands > 0, detail == DRAW);
}

/* Sanitizers slow these programs several times over, and the finest detail covers the most code. */
static enum detail first_detail(void)
{
#ifdef __SANITIZE_ADDRESS__
    if (!test_long())
        return DRAW;
#endif
    return SUBMIT;
}

static void trace_at_every_detail(struct program *program, const char *driver)
{
    command_use_driver(&program->command, driver);
    command_use_validation(&program->command);
    command_hide_layer(&program->command);
    command_host_foreign_program(&program->command);
    struct outcome untraced = command_run(&program->command);
    if (untraced.status != 0 && driver_is_overridden())
        test_skip("the program fails on this stack even untraced:\n%.400s", untraced.err);
    assert_status(&untraced, 0);

    for (enum detail detail = first_detail(); detail < DETAIL_COUNT; detail++) {
        print_message("at %s detail\n", detail_names[detail]);
        const char *trace = scratch_path("trace.gpuz");
        struct command command = under_record(&program->command, trace, detail);
        struct outcome traced = command_run_ok(&command);
        assert_no_new_validation_message(&untraced, &traced);
        if (program->result_mark)
            assert_string_equal(lines_with(traced.out, program->result_mark),
                                lines_with(untraced.out, program->result_mark));

        struct timeline timeline = timeline_load(trace);
        assert_no_loss(&timeline);
        assert_gpu_work_follows_its_submit(&timeline);
        assert_kinds_fit_detail(&timeline, detail);
        program->check(&timeline, detail);
        timeline_free(&timeline);
    }
}

static void check_vkcube(const struct timeline *timeline, enum detail detail)
{
    assert_int_equal(count_cpu_zones(timeline, "vkQueueSubmit"), 101);
    assert_int_equal(count_cpu_zones(timeline, "vkQueuePresentKHR"), 100);
    assert_int_equal(timeline_count(timeline, .type = "frame", .name = "present"), 100);
    assert_int_equal(count_gpu_zones(timeline, "submit", NULL), 101);
    assert_int_equal(count_gpu_zones(timeline, "pass", NULL), detail >= PASS ? 100 : 0);
    assert_int_equal(count_gpu_zones(timeline, "draw", NULL), detail == DRAW ? 100 : 0);
}

static void vkcube(void **state)
{
    struct program program = {.check = check_vkcube};
    command_add(&program.command, "vkcube", "--c", "100", "--width", "160", "--height", "160");
    trace_at_every_detail(&program, *state);
}

static int video_frames(void)
{
    return test_long() ? 30 : 4;
}

static void add_ffmpeg(struct program *program, const char *filters)
{
    program->result_mark = "MD5=";
    command_add(&program->command, "ffmpeg", "-v", "error", "-init_hw_device", "vulkan=v:0",
                "-filter_hw_device", "v", "-f", "lavfi", "-i",
                test_format("testsrc2=s=320x240:d=1:r=%d", video_frames()), "-vf", filters, "-f",
                "md5", "-");
}

/* A frame is blurred each way and scaled, between a copy in and a copy out. */
static void check_compute_filters(const struct timeline *timeline, enum detail detail)
{
    assert_int_equal(count_gpu_zones(timeline, "pass", NULL), 0);
    if (detail >= PASS)
        assert_int_equal(count_gpu_zones(timeline, "dispatch", NULL), 3 * video_frames());
    if (detail == DRAW)
        assert_int_equal(count_gpu_zones(timeline, "transfer", NULL), 2 * video_frames());
}

static void ffmpeg_compute_filters(void **state)
{
    struct program program = {.check = check_compute_filters};
    add_ffmpeg(&program,
               "format=rgba,hwupload,gblur_vulkan,scale_vulkan=160:120,hwdownload,format=rgba");
    trace_at_every_detail(&program, *state);
}

/* Three planes are copied in and out. How it scales them depends on the version and the driver. */
static void check_libplacebo(const struct timeline *timeline, enum detail detail)
{
    size_t with_one_shader = count_gpu_zones(timeline, "dispatch", NULL);
    timeline_each (pass, timeline, .kind = "pass")
        with_one_shader +=
            event_field(pass, "args.shader") && event_integer(pass, "args.shader_count") == 1;
    assert_true(detail == SUBMIT || with_one_shader >= 3 * (size_t)video_frames());
    if (detail != DRAW)
        return;
    assert_int_equal(count_gpu_zones(timeline, "transfer", "vkCmdCopyImageToBuffer"),
                     3 * video_frames());
    assert_true(count_gpu_zones(timeline, "draw", NULL) +
                    count_gpu_zones(timeline, "dispatch", NULL) >=
                3 * (size_t)video_frames());
}

static void ffmpeg_libplacebo(void **state)
{
    struct program program = {.check = check_libplacebo};
    /* With threads, lavapipe 22 dates two barriers here before their command buffers. */
    command_set(&program.command, "LP_NUM_THREADS", "0");
    add_ffmpeg(&program,
               "format=yuv420p,hwupload,libplacebo=w=640:h=480,hwdownload,format=yuv420p");
    trace_at_every_detail(&program, *state);
}

static void add_glmark2_on_zink(struct program *program)
{
    command_add(&program->command, "glmark2");
    command_set(&program->command, "LIBGL_ALWAYS_SOFTWARE", "1");
    command_set(&program->command, "MESA_LOADER_DRIVER_OVERRIDE", "zink");
    command_set(&program->command, "GALLIUM_DRIVER", "zink");
    /* Else glmark2 may destroy its window while Zink's thread still presents to it. */
    command_set(&program->command, "GALLIUM_THREAD", "0");
}

static void assert_frames_drawn(const struct timeline *timeline, enum detail detail, size_t frames)
{
    assert_true(count_gpu_zones(timeline, "submit", NULL) >= frames);
    assert_true(detail < PASS || count_gpu_zones(timeline, "pass", NULL) >= frames);
    assert_true(detail < DRAW || count_gpu_zones(timeline, "draw", NULL) >= frames);
}

static void check_glmark2_stills(const struct timeline *timeline, enum detail detail)
{
    assert_frames_drawn(timeline, detail, 3);
}

/* With --validate, glmark2 draws each scene once and compares its pixels with known ones. */
static void glmark2_pixels_on_zink(void **state)
{
    struct program program = {.result_mark = "Validation: Success", .check = check_glmark2_stills};
    add_glmark2_on_zink(&program);
    command_add(&program.command, "--validate", "-b", "build", "-b", "texture", "-b", "shading");
    trace_at_every_detail(&program, *state);
}

static void check_glmark2_frames(const struct timeline *timeline, enum detail detail)
{
    assert_frames_drawn(timeline, detail, 20);
}

static void glmark2_frames_on_zink(void **state)
{
    struct program program = {.result_mark = "GL_RENDERER", .check = check_glmark2_frames};
    add_glmark2_on_zink(&program);
    command_add(&program.command, "-s", "320x240", "-b", "build:nframes=10:duration=100", "-b",
                "shadow:nframes=10:duration=100");
    trace_at_every_detail(&program, *state);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_EACH_DRIVER(vkcube),
        ON_EACH_DRIVER(ffmpeg_compute_filters),
        ON_EACH_DRIVER(ffmpeg_libplacebo),
        ON_EACH_DRIVER(glmark2_pixels_on_zink),
        ON_EACH_DRIVER(glmark2_frames_on_zink),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, x_server_start, x_server_stop);
}
