/* Zones around flushes, results that come with no flush that gpuzone knows of, and what Mesa holds
 * back: vertices, and whole commands on glthread. */
#include "tests/opengl/case.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t end_of(const struct timeline *timeline, const char *name)
{
    return event_integer(timeline_only(timeline, .type = "gpu_zone", .name = name), "end_ns");
}

static void group_push(const char *name)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
}

static void idle_after_a_flush(void)
{
    struct headless scene = scene_open();
    group_push("group");
    draw();
    glFinish();
    pause_ms(2);
    glPopDebugGroup();
    swap(&scene);
    scene_close(&scene);
}

static void idle_after_a_flush_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_int_equal(end_of(timeline, "group"), end_of(timeline, "default framebuffer"));
    assert_int_equal(end_of(timeline, "frame"), end_of(timeline, "default framebuffer"));
}

static void work_after_a_flush(void)
{
    struct headless scene = scene_open();
    group_push("upload");
    zone("early");
    glFinish();
    pause_ms(2);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glPopDebugGroup();
    glFinish();
    pause_ms(2);
    draw();
    swap(&scene);
    scene_close(&scene);
}

static void work_after_a_flush_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    int64_t end_ns = end_of(timeline, "early");
    if (!this_case->detail) {
        assert_true(end_of(timeline, "upload") > end_ns + 1900000);
        end_ns = end_of(timeline, "upload");
    }
    assert_true(end_of(timeline, "frame") > end_ns + 1900000);
}

/* A frame lasts over one period of the history in gpu/opengl/polls.c. */
static void killed_after_fences(void)
{
    scene_open();
    for (int i = 0; i < 14; i++) {
        zone("work");
        glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), GL_SYNC_FLUSH_COMMANDS_BIT,
                         UINT64_MAX);
        pause_ms(105);
    }
    raise(SIGKILL);
}

static void killed_after_fences_check(const struct timeline *timeline)
{
    assert_true(timeline_count(timeline, .type = "gpu_zone", .name = "work") >= 2);
}

static void killed_after_a_read(void)
{
    GLuint pixel;
    scene_open();
    zone("work");
    for (int i = 0; i < 2; i++) {
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
        pause_ms(105);
    }
    raise(SIGKILL);
}

static void killed_after_a_read_check(const struct timeline *timeline)
{
    assert_zones(timeline, 1, .name = "work");
}

static bool is_on_mesa(const struct timeline *timeline)
{
    return strstr(event_string(timeline_only(timeline, .type = "queue"), "driver"), "Mesa");
}

static void immediate_triangle(void)
{
    glBegin(GL_TRIANGLES);
    for (int i = 0; i < 3; i++)
        glVertex2i(i & 1, i >> 1);
    glEnd();
}

static void immediate_mode(void)
{
    struct headless scene = scene_open();
    zone("exact");
    gpu_zone_begin(GPUZONE_GL, "misses a triangle");
    immediate_triangle();
    gpu_zone_end(GPUZONE_GL);
    zone("gains a triangle");
    zone("exact");
    gpu_zone_begin(GPUZONE_GL, "misses a rectangle");
    glRectf(0, 0, 1, 1);
    gpu_zone_end(GPUZONE_GL);
    glFlush();
    gpu_zone_begin(GPUZONE_GL, "exact");
    immediate_triangle();
    draw();
    gpu_zone_end(GPUZONE_GL);
    immediate_triangle();
    swap(&scene);
    scene_close(&scene);
}

/* Without the layer, gpuzone has the vertices drawn. */
static void immediate_mode_check(const struct timeline *timeline)
{
    const bool may_miss = !this_case->without_layer && is_on_mesa(timeline);
    assert_no_loss(timeline);
    assert_zones(timeline, 6, .kind = "zone");
    timeline_each (each, timeline, .type = "gpu_zone", .kind = "zone")
        assert_int_equal(event_flag(each, "approximate"),
                         may_miss && strcmp(event_string(each, "name"), "exact") != 0);
    timeline_each (each, timeline, .type = "gpu_zone", .kind = "submit")
        assert_int_equal(event_flag(each, "approximate"), may_miss);
}

/* Feedback shows when a triangle is really drawn, which on Mesa is not by itself before a stamp. */
static void vertices_are_drawn_in_their_zone(void)
{
    struct headless scene = headless_open(PROFILE_COMPATIBILITY, 64, EGL_NO_CONTEXT);
    static GLfloat feedback[64];
    glFeedbackBuffer(COUNT_OF(feedback), GL_2D, feedback);
    glRenderMode(GL_FEEDBACK);
    gpu_zone_begin(GPUZONE_GL, "triangle");
    immediate_triangle();
    gpu_zone_end(GPUZONE_GL);
    glIsQuery(1); /* waits for glthread, and draws nothing */
    printf("%s", feedback[0] == GL_POLYGON_TOKEN ? "drawn" : "held");
    glRenderMode(GL_RENDER);
    scene_close(&scene);
}

static void vertices_are_drawn_in_their_zone_check(const struct timeline *timeline)
{
    if (!is_on_mesa(timeline))
        test_skip("only Mesa is known to hold vertices back");
    assert_string_equal(this_outcome.out, this_case->without_layer ? "drawn" : "held");
    assert_int_equal(event_flag(timeline_only(timeline, .name = "triangle"), "approximate"),
                     !this_case->without_layer);
}

static struct headless threaded_scene_open(void)
{
    setenv("mesa_glthread", "true", true);
    struct headless scene = scene_open();
    bool is_threaded = false;
    glob_t names;
    REQUIRE(glob("/proc/self/task/*/comm", 0, NULL, &names) == 0);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "r");
        is_threaded |= file && fgets(name, sizeof name, file) && strstr(name, ":gl0");
        if (file)
            fclose(file);
    }
    globfree(&names);
    REQUIRE(is_threaded);
    return scene;
}

static GLuint list_with_a_zone(GLenum mode)
{
    const GLuint list = glGenLists(1);
    glNewList(list, mode);
    gpu_zone_begin(GPUZONE_GL, "compiled");
    draw();
    gpu_zone_end(GPUZONE_GL);
    glEndList();
    return list;
}

static void calls_of_a_list(GLuint list, int count)
{
    for (int i = 0; i < count; i++) {
        gpu_zone_begin(GPUZONE_GL, "called");
        glCallList(list);
        gpu_zone_end(GPUZONE_GL);
        glFinish();
        gpuzone_opengl_collect();
    }
}

static void list_on_glthread(void)
{
    struct headless scene = threaded_scene_open();
    zone("first");
    calls_of_a_list(list_with_a_zone(GL_COMPILE), 40);
    GLint depth = -1;
    for (int i = 0; i < 16; i++)
        glPushAttrib(GL_ENABLE_BIT);
    zone("with a full stack");
    glGetIntegerv(GL_ATTRIB_STACK_DEPTH, &depth);
    REQUIRE(depth == 16);
    scene_close(&scene);
}

static void list_on_glthread_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_true(event_flag(timeline_only(timeline, .name = "compiled"), "approximate"));
    assert_true(event_flag(timeline_only(timeline, .name = "with a full stack"), "approximate"));
    assert_zones(timeline, 40, .name = "called");
}

/* The first call of the list overwrites two stamps. What is in flight then is lost, and no more. */
static void executed_list_on_glthread(void)
{
    struct headless scene = threaded_scene_open();
    zone("first");
    glFinish();
    gpuzone_opengl_collect();
    calls_of_a_list(list_with_a_zone(GL_COMPILE_AND_EXECUTE), 40);
    scene_close(&scene);
}

static void executed_list_on_glthread_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "query_taken", 2);
    assert_zones(timeline, 39, .name = "called");
}

static void handles_reused_on_glthread(void)
{
    for (int i = 0; i < 8; i++) {
        struct headless scene = threaded_scene_open();
        zone("work");
        scene_close(&scene);
    }
}

static void handles_reused_on_glthread_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 8, .name = "work");
    assert_int_equal(timeline_count(timeline, .type = "queue"), 8);
}

/* llvmpipe cannot use glthread. */
#define THREADED(name, ...) ZINK(name, .without_layer = true, __VA_ARGS__)

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(idle_after_a_flush),
        LAYER(work_after_a_flush),
        CASE(work_after_a_flush, " at submit detail", ON_LLVMPIPE, .detail = "submit"),
        LAYER(killed_after_fences, .signal = SIGKILL),
        NO_LAYER(killed_after_fences, .signal = SIGKILL),
        LAYER(killed_after_a_read, .signal = SIGKILL),
        LAYER(immediate_mode, .profile = PROFILE_COMPATIBILITY),
        CASE(immediate_mode, " at submit detail", ON_LLVMPIPE, .detail = "submit",
             .profile = PROFILE_COMPATIBILITY),
        NO_LAYER(immediate_mode, .profile = PROFILE_COMPATIBILITY),
        LAYER(vertices_are_drawn_in_their_zone),
        NO_LAYER(vertices_are_drawn_in_their_zone),
        THREADED(list_on_glthread, .profile = PROFILE_COMPATIBILITY),
        THREADED(executed_list_on_glthread, .profile = PROFILE_COMPATIBILITY),
        THREADED(handles_reused_on_glthread, .profile = PROFILE_CORE),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
