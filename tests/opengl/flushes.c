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

static void mipmaps_after_a_fence(void)
{
    struct headless scene = scene_open();
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    zone("early");
    glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), GL_SYNC_FLUSH_COMMANDS_BIT,
                     UINT64_MAX);
    pause_ms(2);
    glGenerateMipmap(GL_TEXTURE_2D);
    swap(&scene);
    scene_close(&scene);
}

static void mipmaps_after_a_fence_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_true(end_of(timeline, "frame") > end_of(timeline, "early") + 1900000);
}

static void read_in_a_label(void)
{
    struct headless scene = scene_open();
    GLuint pixel, buffer;
    group_push("to memory");
    draw();
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    glPopDebugGroup();
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    glBufferData(GL_PIXEL_PACK_BUFFER, sizeof pixel, NULL, GL_STREAM_READ);
    group_push("to a buffer");
    glFinish();
    pause_ms(2);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glPopDebugGroup();
    swap(&scene);
    scene_close(&scene);
}

static void read_in_a_label_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_int_equal(end_of(timeline, "to memory"), end_of(timeline, "default framebuffer"));
    assert_true(event_flag(timeline_only(timeline, .name = "to memory"), "approximate"));
    assert_false(event_flag(timeline_only(timeline, .name = "to a buffer"), "approximate"));
    assert_true(end_of(timeline, "to a buffer") > end_of(timeline, "to memory") + 1900000);
}

/* Over LONGEST_PERIOD_NS in gpu/opengl/polls.c. */
static void killed_after_a_long_pause(void)
{
    scene_open();
    zone("before");
    glFinish();
    pause_ms(4100);
    zone("after");
    raise(SIGKILL);
}

static void killed_after_a_long_pause_check(const struct timeline *timeline)
{
    assert_zones(timeline, 1, .name = "before");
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
    assert_true(timeline_count(timeline, .type = "gpu_zone", .name = "work") >=
                (this_case->without_layer ? 2u : 12u));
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

static void triangle_before_arrays(void)
{
    immediate_triangle();
    glDrawArrays(GL_POINTS, 0, 1);
}

static void rectangle(void)
{
    glRectf(0, 0, 1, 1);
}

/* Feedback shows when a triangle is really drawn, which on Mesa is not by itself before a stamp.
 * With a depth test, radeonsi holds it back past other draws too. */
static void vertices_are_drawn_in_their_zone(void)
{
    void (*const ways[])(void) = {immediate_triangle, rectangle, triangle_before_arrays};
    struct headless scene = headless_open(PROFILE_COMPATIBILITY, 64, EGL_NO_CONTEXT);
    glEnable(GL_DEPTH_TEST);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        GLfloat feedback[64] = {0};
        glFeedbackBuffer(COUNT_OF(feedback), GL_2D, feedback);
        glRenderMode(GL_FEEDBACK);
        gpu_zone_begin(GPUZONE_GL, "triangle");
        ways[i]();
        gpu_zone_end(GPUZONE_GL);
        glIsQuery(1); /* waits for glthread, and draws nothing */
        printf("%s ", feedback[0] == GL_POLYGON_TOKEN ? "drawn" : "held");
        glRenderMode(GL_RENDER);
    }
    scene_close(&scene);
}

static void vertices_are_drawn_in_their_zone_check(const struct timeline *timeline)
{
    if (!is_on_mesa(timeline))
        test_skip("only Mesa is known to hold vertices back");
    assert_string_equal(this_outcome.out, "drawn drawn drawn ");
    assert_zones(timeline, 3, .name = "triangle");
    timeline_each (each, timeline, .type = "gpu_zone")
        assert_false(event_flag(each, "approximate"));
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

static void push_until_full(void)
{
    for (int i = 0; i < 16; i++)
        glPushAttrib(GL_ENABLE_BIT);
}

/* Anything of gpuzone's in the list would overflow the stack, or overwrite a timestamp. */
static void lists_on_glthread(void)
{
    struct headless scene = threaded_scene_open();
    zone("first");
    const GLuint lists[] = {list_with_a_zone(GL_COMPILE_AND_EXECUTE), list_with_a_zone(GL_COMPILE)};
    push_until_full();
    calls_of_a_list(lists[0], 20);
    calls_of_a_list(lists[1], 20);
    GLint depth = -1;
    glGetIntegerv(GL_ATTRIB_STACK_DEPTH, &depth);
    REQUIRE(depth == 16);
    scene_close(&scene);
}

static void lists_on_glthread_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 2, .name = "compiled");
    timeline_each (each, timeline, .type = "gpu_zone")
        assert_int_equal(event_flag(each, "approximate"),
                         strcmp(event_string(each, "name"), "compiled") == 0);
    assert_zones(timeline, 40, .name = "called");
}

/* A zone that has run outside a list is not expected in one. */
static void known_zone_in_a_list(GLenum mode)
{
    struct headless scene = threaded_scene_open();
    zone("first");
    glFinish();
    gpuzone_opengl_collect();
    const GLuint list = glGenLists(1);
    glNewList(list, mode);
    zone("compiled");
    glEndList();
    calls_of_a_list(list, 40);
    scene_close(&scene);
}

static void unexpected_list_on_glthread(void)
{
    known_zone_in_a_list(GL_COMPILE);
}

static void unexpected_list_on_glthread_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_true(event_flag(timeline_only(timeline, .name = "compiled"), "approximate"));
    assert_zones(timeline, 40, .name = "called");
}

static void executed_list_on_glthread(void)
{
    known_zone_in_a_list(GL_COMPILE_AND_EXECUTE);
}

/* The first call of the list overwrites two stamps. What is in flight then is lost, and no more. */
static void executed_list_on_glthread_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "query_taken", 2);
    assert_zones(timeline, 39, .name = "called");
}

static void attributes_on_glthread(void)
{
    struct headless scene = threaded_scene_open();
    glUseProgram(0);
    GLfloat colour[4];
    for (int i = 0; i < 2; i++) {
        glColor3f(1, 1, 1);
        glFlush();
        glPushAttrib(GL_CURRENT_BIT);
        gpu_zone_begin(GPUZONE_GL, "red");
        glBegin(GL_POINTS);
        glColor3f(1, 0, 0);
        glVertex2i(0, 0);
        glEnd();
        gpu_zone_end(GPUZONE_GL);
        glPopAttrib();
        glGetFloatv(GL_CURRENT_COLOR, colour);
        REQUIRE(colour[1] == 1);
    }
    push_until_full();
    zone("with a full stack");
    scene_close(&scene);
}

static void attributes_on_glthread_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 3, .kind = "zone");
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
        LAYER(mipmaps_after_a_fence),
        LAYER(read_in_a_label),
        NO_LAYER(killed_after_a_long_pause, .signal = SIGKILL),
        LAYER(killed_after_fences, .signal = SIGKILL),
        NO_LAYER(killed_after_fences, .signal = SIGKILL),
        LAYER(killed_after_a_read, .signal = SIGKILL),
        LAYER(vertices_are_drawn_in_their_zone),
        NO_LAYER(vertices_are_drawn_in_their_zone),
        THREADED(lists_on_glthread, .profile = PROFILE_COMPATIBILITY),
        THREADED(unexpected_list_on_glthread, .profile = PROFILE_COMPATIBILITY),
        THREADED(attributes_on_glthread, .profile = PROFILE_COMPATIBILITY),
        THREADED(executed_list_on_glthread, .profile = PROFILE_COMPATIBILITY),
        THREADED(handles_reused_on_glthread, .profile = PROFILE_CORE),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
