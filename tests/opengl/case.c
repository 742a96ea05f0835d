/* Running cases, and the pieces that scenarios share. */
#include "tests/opengl/case.h"

#include "tests/support/vulkan_stack.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *needs_llvmpipe;
const struct gl_case *this_case;
struct outcome this_outcome;

struct headless scene_open(void)
{
    struct headless scene = headless_open(this_case->profile, 64, EGL_NO_CONTEXT);
    glUseProgram(program_create(this_case->profile, "color = vec4(at, 0.0, 1.0);"));
    return scene;
}

void scene_close(const struct headless *scene)
{
    /* Zink compiles late, which on a busy machine outlasts the wait at destruction. */
    if (this_case->without_layer || this_case->driver == ON_ZINK)
        glFinish();
    if (this_case->without_layer)
        gpuzone_opengl_collect();
    REQUIRE(glGetError() == GL_NO_ERROR);
    headless_close(scene);
}

void swap(const struct headless *scene)
{
    REQUIRE(eglSwapBuffers(scene->display, scene->surface));
}

void draw(void)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void zone(const char *name)
{
    gpu_zone_begin(GPUZONE_GL, name);
    draw();
    gpu_zone_end(GPUZONE_GL);
}

GLuint program_labelled(const char *label, int shade)
{
    char body[64];
    snprintf(body, sizeof body, "color = vec4(%d.0 / 255.0);", shade);
    const GLuint program = program_create(this_case->profile, body);
    glObjectLabel(GL_PROGRAM, program, -1, label);
    return program;
}

void pause_ms(int ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
}

static void case_run(void **state)
{
    this_case = *state;
    if (needs_llvmpipe && uses_system_drivers())
        test_skip("%s", needs_llvmpipe);
    /* It stands ahead of libglvnd, so the layer must too. */
    const bool has_mock = dlsym(RTLD_DEFAULT, "mock_gl") != NULL;
    const char *trace = scratch_path("case.gpuz");
    struct command command = {0};
    command_add(&command, path_of_self(), "--scenario", this_case->name);
    command_use_gl_driver(&command, this_case->driver);
    if (!this_case->without_layer)
        (has_mock ? command_preload_gl_layer : command_use_gl_relays)(&command);
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_API", "opengl");
    command_set(&command, "GPUZONE_OUTPUT", trace);
    command_set(&command, "GPUZONE_DETAIL", this_case->detail);
    command_set(&command, "GPUZONE_FRAMES", this_case->frames);
    command_set(&command, "GPUZONE_SHADERS", this_case->keeps_shaders ? "1" : NULL);
    this_outcome = command_run(&command);
    assert_status(&this_outcome, this_case->signal ? 128 + this_case->signal : 0);

    struct timeline timeline = timeline_load(trace);
    assert_gl_zones_are_sound(&timeline);
    this_case->check(&timeline);
    timeline_free(&timeline);
}

int cases_main(int argc, char **argv, const struct gl_case *cases, size_t count)
{
    if (argc == 3) {
        for (this_case = cases; strcmp(this_case->name, argv[2]) != 0; this_case++)
            REQUIRE(this_case + 1 < cases + count);
        this_case->scenario();
        return 0;
    }
    struct CMUnitTest *tests = test_keep(calloc(count, sizeof *tests));
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){cases[i].name, case_run, .initial_state = (void *)&cases[i]};
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("opengl", tests, count, NULL, NULL);
}
