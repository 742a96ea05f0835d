/* Unmodified programs under `gpuzone record`, the sample, and programs that use no OpenGL. */
#include "tests/opengl/drivers.h"
#include "tests/programs/x_server.h"

#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

static enum gl_driver llvmpipe = ON_LLVMPIPE, zink = ON_ZINK;

static struct command recording(void **state, const char *trace, const char *detail)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "-o", trace, "--detail", detail, "--");
    command_use_gl_driver(&command, *(enum gl_driver *)*state);
    return command;
}

static size_t count_zones(const struct timeline *timeline, const char *api, const char *kind)
{
    size_t count = 0;
    timeline_each (zone, timeline, .type = "gpu_zone", .kind = kind)
        count += strcmp(event_string(zone, "api"), api) == 0;
    return count;
}

/* timestamp-get also bounds how late the driver's threads run, which a busy machine decides. */
static bool fails_only_by_lateness(const char *said)
{
    return strstr(said, "\"result\": \"fail\"") && !strstr(said, "old time > new time") &&
           (strstr(said, "too big difference") || strstr(said, " us (expect >= "));
}

static void piglit(void **state)
{
    static const char *const tests[] = {"timer_query", "arb_timer_query-timestamp-get",
                                        "ext_timer_query-lifetime",
                                        "ext_disjoint_timer_query-simple"};
    glob_t found;
    if (glob("/usr/lib/*/piglit/bin", 0, NULL, &found) != 0)
        test_skip("piglit is not installed");
    const char *folder = test_format("%s", found.gl_pathv[0]);
    globfree(&found);
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        const char *trace = scratch_path("piglit.gpuz");
        struct command command = recording(state, trace, "draw");
        command_add(&command, test_format("%s/%s", folder, tests[i]), "-auto", "-fbo");
        command_preload_last(&command, "tests/lib/libtest_gl_finish_at_exit.so");
        command_set(&command, "PIGLIT_PLATFORM", "surfaceless_egl");
        command_set(&command, "ASAN_OPTIONS", "detect_leaks=0"); /* piglit frees nothing */
        const char *said = command_run(&command).out;
        if (!fails_only_by_lateness(said))
            assert_contains(said, "\"result\": \"pass\"");
        struct timeline timeline = timeline_load(trace);
        assert_no_loss(&timeline);
        assert_gl_zones_are_sound(&timeline);
        timeline_free(&timeline);
    }
}

/* On Zink the two layers time the same draws, each on its own. */
static void assert_vulkan_draws_lie_within_gl_frames(const struct timeline *timeline)
{
    size_t inside = 0;
    timeline_each (draw, timeline, .type = "gpu_zone", .kind = "draw") {
        if (strcmp(event_string(draw, "api"), "vulkan") != 0)
            continue;
        int64_t middle_ns = event_integer(draw, "start_ns") + event_duration_ns(draw) / 2;
        timeline_each (frame, timeline, .type = "gpu_zone", .name = "frame") {
            int64_t error_ns = event_integer(frame, "error_ns") + event_integer(draw, "error_ns");
            if (middle_ns + error_ns >= event_integer(frame, "start_ns") &&
                middle_ns - error_ns <= event_integer(frame, "end_ns")) {
                inside++;
                break;
            }
        }
    }
    assert_int_equal(inside, count_zones(timeline, "vulkan", "draw"));
    assert_int_equal(inside, 40);
}

/* A frame of "build" is one draw, and one of "shadow" three. */
static void run_glmark2(void **state, const char *program, const char *swap)
{
    const char *trace = scratch_path("glmark2.gpuz");
    struct command command = recording(state, trace, "draw");
    command_add(&command, program, "-s", "320x240", "-b", "build:nframes=10:duration=100", "-b",
                "shadow:nframes=10:duration=100");
    /* Else Zink may still be presenting when glmark2 destroys its window, an X error. */
    command_set(&command, "GALLIUM_THREAD", "0");
    command_run_ok(&command);
    struct timeline timeline = timeline_load(trace);
    assert_no_loss(&timeline);
    assert_gl_zones_are_sound(&timeline);
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone", .name = swap), 20);
    /* Each scene has a context, which may do more work after its last swap. */
    assert_in_range(timeline_count(&timeline, .type = "gpu_zone", .name = "frame"), 20, 22);
    assert_int_equal(count_zones(&timeline, "opengl", "draw"), 40);
    if (*state == &zink)
        assert_vulkan_draws_lie_within_gl_frames(&timeline);
    assert_int_equal(timeline_count(&timeline, .type = "frame"), 20);
    timeline_each (frame, &timeline, .type = "frame") {
        assert_string_equal(event_string(frame, "name"), "present");
        assert_int_equal(event_integer(frame, "tid"), event_integer(frame, "pid"));
        assert_contains(event_string(frame, "queue"), "OpenGL");
    }
    timeline_free(&timeline);
}

static void glmark2(void **state)
{
    run_glmark2(state, "glmark2", "glXSwapBuffers");
}

static void glmark2_es2(void **state)
{
    run_glmark2(state, "glmark2-es2", "eglSwapBuffers");
}

static void glmark2_pixels(void **state)
{
    struct command command = recording(state, scratch_path("glmark2.gpuz"), "draw");
    command_add(&command, "glmark2", "--validate", "-b", "build", "-b", "texture");
    assert_int_equal(count_occurrences(command_run_ok(&command).out, "Validation: Success"), 2);
}

static void assert_ripples(const char *program, size_t swaps)
{
    const char *trace = scratch_path("ripples.gpuz");
    struct command command = {0};
    command_add(&command, path_in_build(program));
    command_use_gl_driver(&command, ON_LLVMPIPE);
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", trace);
    command_run_ok(&command);
    struct timeline timeline = timeline_load(trace);
    assert_no_loss(&timeline);
    assert_int_equal(count_zones(&timeline, "opengl", "zone"), 60);
    assert_int_equal(count_zones(&timeline, "opengl", "submit"), swaps);
    timeline_free(&timeline);
}

static void sample_with_no_set_up(void **state)
{
    (void)state;
    assert_ripples("samples/ripples", 0);
}

static void sample_with_the_layer_linked(void **state)
{
    (void)state;
    assert_ripples("tests/bin/ripples_with_layer", 30);
}

/* The layer is linked, and nothing is recorded until the program says so. */
static void linked_layer_records_between_start_and_stop(void **state)
{
    (void)state;
    struct command command = {.folder = scratch_folder()};
    command_add(&command, path_in_build("tests/bin/gl_few_frames"));
    command_use_gl_driver(&command, ON_LLVMPIPE);
    command_set(&command, "LP_NUM_THREADS", "0"); /* so that no result depends on a wait */
    command_run_ok(&command);
    for (size_t frames = 2; frames <= 3; frames++) {
        struct timeline timeline =
            timeline_load(test_format("%s/%zu.gpuz", command.folder, frames));
        assert_no_loss(&timeline);
        assert_int_equal(timeline_count(&timeline, .type = "frame"), frames);
        assert_int_equal(count_zones(&timeline, "opengl", "submit"), frames);
        assert_int_equal(count_zones(&timeline, "opengl", "pass"), frames);
        timeline_free(&timeline);
    }
}

static void glx_with_and_without_the_layer(void **state)
{
    for (size_t way = 0; way < 3; way++) {
        const bool has_layer = way > 0;
        const char *trace = scratch_path("glx.gpuz");
        struct command command = {0};
        command_add(&command, path_in_build("tests/bin/glx_program"), has_layer ? NULL : "collect");
        command_use_gl_driver(&command, *(enum gl_driver *)*state);
        if (has_layer)
            (way == 1 ? command_preload_gl_layer : command_use_gl_relays)(&command);
        command_set(&command, "GPUZONE", "1");
        command_set(&command, "GPUZONE_OUTPUT", trace);
        command_run_ok(&command);
        struct timeline timeline = timeline_load(trace);
        assert_no_loss(&timeline);
        assert_int_equal(count_zones(&timeline, "opengl", "zone"), 4);
        assert_int_equal(count_zones(&timeline, "opengl", "pass"), 4 * has_layer);
        timeline_free(&timeline);
    }
}

static void each_window_has_a_series(void **state)
{
    const char *trace = scratch_path("windows.gpuz");
    struct command command = recording(state, trace, "pass");
    command_add(&command, path_in_build("tests/bin/windows_program"));
    assert_contains(command_run_ok(&command).err, " 6 frames,");
    struct timeline timeline = timeline_load(trace);
    assert_int_equal(timeline_count(&timeline, .type = "frame", .name = "present"), 6);
    assert_int_equal(timeline_count(&timeline, .type = "frame", .name = "present 2"), 8);

    /* In all but each context's first frame, the window's first clear comes after the flush. */
    size_t first_draws = 0;
    const char *last = "";
    timeline_each (zone, &timeline, .type = "cpu_zone") {
        if (strcmp(event_string(zone, "name"), "first draw after swap") == 0) {
            assert_string_equal(last, "glFlush");
            first_draws++;
        }
        last = event_string(zone, "name");
    }
    assert_int_equal(first_draws, 12);

    /* Neither the first binding, nor a release, nor one that changes nothing. */
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone", .name = "glXMakeCurrent"), 11);
    timeline_free(&timeline);
}

static void a_locked_display_costs_only_the_last_results(void **state)
{
    struct command command = recording(state, scratch_path("locked.gpuz"), "pass");
    command_add(&command, path_in_build("tests/bin/windows_program"), "beside");
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0");
    assert_contains(command_run_ok(&command).err, "never_finished");
}

/* To bind it for its last results would be a crash or an X error, by the version of Mesa. */
static void a_context_is_destroyed_while_another_thread_releases_it(void **state)
{
    struct command command = {0};
    command_add(&command, path_in_build("tests/bin/windows_program"));
    command_use_gl_driver(&command, *(enum gl_driver *)*state);
    command_preload_gl_layer(&command);
    command_preload_last(&command, "tests/lib/libtest_gl_destroy_at_release.so");
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", scratch_path("released.gpuz"));
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0");
    assert_string_equal(command_run_ok(&command).out, "released 1");
}

/* In a child, which has no OpenGL of its own. */
static int run_plug_in(const char *path)
{
    int (*run)(void) = dlsym(dlopen(path, RTLD_LAZY | RTLD_LOCAL), "plug_in_run");
    return run ? run() : 1;
}

static const char *run_renderer(struct command command, bool is_preloaded)
{
    command_add(&command, path_of_self(), "--run",
                path_in_build("tests/lib/libtest_gl_renderer_plug_in.so"));
    command_use_gl_driver(&command, ON_LLVMPIPE);
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0");
    if (is_preloaded)
        command_preload_gl_layer(&command);
    return command_run_ok(&command).out;
}

/* Mesa 22 makes its own commands global as it starts, so those are what the plug-in is bound to. */
static void a_lazily_bound_renderer_is_traced(void **state)
{
    const char *untraced = run_renderer((struct command){0}, false);
    for (int is_preloaded = 0; is_preloaded <= 1; is_preloaded++) {
        const char *trace = scratch_path("renderer.gpuz");
        const char *traced = run_renderer(recording(state, trace, "draw"), is_preloaded);
        if (!is_preloaded)
            assert_string_equal(traced, untraced);
        struct timeline timeline = timeline_load(trace);
        assert_no_loss(&timeline);
        assert_int_equal(timeline_count(&timeline, .type = "gpu_zone", .name = "glClear"), 3);
        timeline_free(&timeline);
    }
}

static size_t count_entries(const char *folder)
{
    size_t count = 0;
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    if (entries)
        closedir(entries);
    return count;
}

/* In a child that has the layer and no OpenGL. */
static int look_around(void)
{
    bool sees_gl = dlsym(RTLD_DEFAULT, "glFinish") || !dlerror();
    bool sees_layer = dlopen("libgpuzone-opengl.so", RTLD_LAZY | RTLD_NOLOAD);
    printf("gl %d, layer %d, library %d, threads %zu\n", sees_gl, sees_layer,
           dlopen("libgpuzone.so.0", RTLD_LAZY | RTLD_NOLOAD) != NULL,
           count_entries("/proc/self/task"));
    return 0;
}

static struct command with_layer_on(void)
{
    struct command command = {.folder = scratch_folder()};
    command_use_gl_driver(&command, ON_LLVMPIPE);
    command_preload_gl_layer(&command);
    command_set(&command, "GPUZONE", "1");
    return command;
}

static void inert_without_opengl(void **state)
{
    (void)state;
    struct command command = with_layer_on();
    command_add(&command, path_of_self(), "--look", "around");
    assert_string_equal(command_run_ok(&command).out, "gl 0, layer 1, library 0, threads 1\n");
    assert_int_equal(count_entries(command.folder), 0);
}

static void disable_wins(void **state)
{
    (void)state;
    struct command command = with_layer_on();
    command_add(&command, "glmark2", "--validate", "-b", "build");
    command_set(&command, "GPUZONE_DISABLE", "1");
    assert_contains(command_run_ok(&command).out, "Validation: Success");
    assert_int_equal(count_entries(command.folder), 0);
}

/* clang-format off */
#define ON(test, driver) {#test " on " #driver, test, NULL, NULL, &(driver)}
/* clang-format on */

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON(piglit, llvmpipe),
        ON(piglit, zink),
        ON(glmark2, llvmpipe),
        ON(glmark2, zink),
        ON(glmark2_es2, llvmpipe),
        ON(glmark2_pixels, llvmpipe),
        ON(glx_with_and_without_the_layer, llvmpipe),
        ON(each_window_has_a_series, llvmpipe),
        ON(a_locked_display_costs_only_the_last_results, llvmpipe),
        ON(a_context_is_destroyed_while_another_thread_releases_it, llvmpipe),
        ON(a_lazily_bound_renderer_is_traced, llvmpipe),
        cmocka_unit_test(sample_with_no_set_up),
        cmocka_unit_test(sample_with_the_layer_linked),
        cmocka_unit_test(linked_layer_records_between_start_and_stop),
        cmocka_unit_test(inert_without_opengl),
        cmocka_unit_test(disable_wins),
    };
    if (argc == 3)
        return strcmp(argv[1], "--run") == 0 ? run_plug_in(argv[2]) : look_around();
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, x_server_start, x_server_stop);
}
