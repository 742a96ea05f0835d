/* The hitch trigger on a real OpenGL driver. With an argument, this is the traced program. */
#include "samples/opengl/headless.h"
#include "tests/opengl/drivers.h"
#include "tests/support/vulkan_stack.h"

#include <gpuzone/opengl.h>
#include <unistd.h>

/* One zone, which stays open across a flush and a pause. No frame's length can be a hitch. */
static int flush_then_idle(void)
{
    const struct headless scene = headless_open(PROFILE_CORE, 0, EGL_NO_CONTEXT);
    framebuffer_create(64);
    gpu_zone_begin(GPUZONE_GL, "open");
    glClear(GL_COLOR_BUFFER_BIT);
    glFinish();
    usleep(1100000);
    glClear(GL_COLOR_BUFFER_BIT);
    gpu_zone_end(GPUZONE_GL);
    glFinish();
    gpuzone_opengl_collect();
    headless_close(&scene);
    return 0;
}

static size_t hitches_over(const char *limit, bool with_layer)
{
    struct command command = {0};
    command_add(&command, path_of_self(), "--program");
    command_use_gl_driver(&command, ON_ZINK);
    if (with_layer)
        command_preload_gl_layer(&command);
    const char *trace = command_record(&command);
    command_set(&command, "GPUZONE_API", "opengl");
    command_set(&command, "GPUZONE_ON_HITCH", limit);
    const size_t hitches = count_occurrences(command_run_ok(&command).err, "is saved in");

    struct timeline timeline = timeline_load(trace);
    int64_t idle_ns = event_duration_ns(timeline_only(&timeline, .name = "open"));
    assert_true(timeline_count(&timeline, .type = "gpu_busy") > 0);
    timeline_each (busy, &timeline, .type = "gpu_busy")
        idle_ns -= event_duration_ns(busy);
    assert_true(idle_ns > 100000000);
    timeline_free(&timeline);
    return hitches;
}

static void a_pause_after_a_flush_is_no_gpu_time(void **state)
{
    (void)state;
    assert_int_equal(hitches_over("1s", true), 0);
    assert_int_equal(hitches_over("1s", false), 0);
}

static void the_work_around_it_is(void **state)
{
    (void)state;
    assert_true(hitches_over("1us", true) > 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        return flush_then_idle();
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pause_after_a_flush_is_no_gpu_time),
                                       cmocka_unit_test(the_work_around_it_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
