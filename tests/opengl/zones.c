/* What is timed, at each detail, on real drivers. */
#include "tests/opengl/case.h"
#include "tests/support/await.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES = 10 };

static void frames(void)
{
    struct headless scene = scene_open();
    GLuint shadows = framebuffer_create(32);
    glObjectLabel(GL_FRAMEBUFFER, shadows, 7, "shadows, and text past the length");
    for (int i = 0; i < FRAMES; i++) {
        glBindFramebuffer(GL_FRAMEBUFFER, shadows);
        glClear(GL_COLOR_BUFFER_BIT);
        zone("casters");
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 5, "scenery");
        draw();
        glBindFramebuffer(GL_READ_FRAMEBUFFER, shadows);
        glDrawArraysInstanced(GL_TRIANGLES, 0, 3, 2);
        glPopDebugGroup();
        swap(&scene);
    }
    scene_close(&scene);
}

static void assert_each_within(const struct timeline *timeline, const char *inner,
                               const char *outer, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_true(event_encloses(timeline_nth(timeline, i, .type = "gpu_zone", .name = outer),
                                   timeline_nth(timeline, i, .type = "gpu_zone", .name = inner)));
}

static void frames_check(const struct timeline *timeline)
{
    const char *detail = this_case->detail ? this_case->detail : "pass";
    size_t swaps = this_case->without_layer ? 0 : FRAMES;
    size_t detailed = this_case->frames ? 3 : FRAMES;
    size_t passes = swaps && strcmp(detail, "submit") != 0 ? detailed : 0;
    size_t draws = strcmp(detail, "draw") == 0 ? detailed : 0;
    assert_no_loss(timeline);
    assert_int_equal(timeline_count(timeline, .type = "frame", .name = "present"), swaps);
    assert_cpu_zones(timeline, swaps, "eglSwapBuffers");
    assert_zones(timeline, swaps, .kind = "submit", .name = "frame");
    assert_zones(timeline, detailed, .kind = "zone", .name = "casters");
    assert_zones(timeline, passes, .kind = "pass", .name = "shadows");
    assert_zones(timeline, passes, .kind = "pass", .name = "default framebuffer");
    assert_zones(timeline, passes, .kind = "label", .name = "scene");
    assert_zones(timeline, 3 * draws, .kind = "draw");
    assert_zones(timeline, draws, .kind = "transfer", .name = "glClear");
    assert_zones(timeline, swaps + detailed + 3 * passes + 4 * draws, .kind = NULL);
    assert_each_within(timeline, "casters", "shadows", passes);
    if (!this_case->frames)
        assert_each_within(timeline, "casters", "frame", swaps);
    for (size_t i = 0; i < draws; i++) {
        yajl_val instanced = timeline_nth(timeline, 3 * i + 2, .type = "gpu_zone", .kind = "draw");
        assert_true(event_encloses(timeline_nth(timeline, i, .name = "scene"), instanced));
        assert_int_equal(event_integer(instanced, "args.count"), 3);
        assert_int_equal(event_integer(instanced, "args.instancecount"), 2);
    }
}

static void waits_and_compiles(void)
{
    struct headless scene = scene_open();
    GLuint pixel, buffer;
    draw();
    GLsync sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    REQUIRE(glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX) != GL_WAIT_FAILED);
    REQUIRE(glClientWaitSync(sync, 0, 0) == GL_ALREADY_SIGNALED);
    glDeleteSync(sync);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof pixel, &pixel, GL_STREAM_READ);
    REQUIRE(glMapBufferRange(GL_ARRAY_BUFFER, 0, 4, GL_MAP_READ_BIT) != NULL);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    REQUIRE(glMapBufferRange(GL_ARRAY_BUFFER, 0, 4, GL_MAP_WRITE_BIT) != NULL);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glFinish();
    scene_close(&scene);
}

static void waits_and_compiles_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_cpu_zones(timeline, 2, "glCompileShader");
    assert_cpu_zones(timeline, 1, "glLinkProgram");
    assert_cpu_zones(timeline, 1, "glClientWaitSync");
    assert_cpu_zones(timeline, 1, "glReadPixels");
    assert_cpu_zones(timeline, 1, "glMapBufferRange");
    assert_cpu_zones(timeline, 1, "glFinish");
}

static void compute_with_no_surface(void)
{
    struct headless scene = headless_open(PROFILE_CORE, 0, EGL_NO_CONTEXT);
    const char *source = "#version 430\nlayout(local_size_x = 1) in; void main() {}";
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
    framebuffer_create(16);
    for (int i = 0; i < 3; i++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glDispatchCompute(4, 2, 1);
        glBlitFramebuffer(0, 0, 4, 4, 8, 8, 12, 12, GL_COLOR_BUFFER_BIT, GL_NEAREST);
        glFinish();
    }
    scene_close(&scene);
}

static void compute_with_no_surface_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 3, .kind = "submit", .name = "submit");
    assert_zones(timeline, 6, .kind = "pass", .name = "pass 16x16 RGBA8");
    assert_zones(timeline, 3, .kind = "transfer", .name = "glBlitFramebuffer");
    assert_zones(timeline, 3, .kind = "dispatch");
    assert_int_equal(
        event_integer(timeline_nth(timeline, 0, .kind = "dispatch"), "args.num_groups_y"), 2);
}

/* Nothing here swaps, flushes or collects, and the context is current at exit. */
static void zones_alone(void)
{
    scene_open();
    for (int i = 0; i < 40000; i++) {
        /* A driver that is kept off its core must not fall behind by all that may be in flight. */
        if (i % 4000 == 0)
            await_other_threads_asleep();
        gpu_zone_begin(GPUZONE_GL, "idle");
        gpu_zone_end(GPUZONE_GL);
    }
    REQUIRE(glGetError() == GL_NO_ERROR);
    zone("last");
    glFinish();
}

static void zones_alone_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 40000, .name = "idle");
    assert_zones(timeline, 1, .name = "last");
}

static void misuse(void)
{
    gpu_zone_begin(GPUZONE_GL, "nowhere");
    gpu_zone_begin(GPUZONE_GL, "nowhere");
    gpu_zone_end(GPUZONE_GL);
    struct headless scene = scene_open();
    zone("somewhere");
    gpu_zone_end(GPUZONE_GL);
    gpu_zone_end(GPUZONE_GL);
    scene_close(&scene);
}

static void misuse_check(const struct timeline *timeline)
{
    assert_zones(timeline, 1, .kind = "zone");
    assert_int_equal(timeline_losses(timeline, "no_context"), 2);
    assert_int_equal(timeline_losses(timeline, "unmatched_end"), 1);
    assert_int_equal(timeline_losses(timeline, NULL), 3);
    assert_int_equal(count_occurrences(this_outcome.err, "no EGL or GLX context"), 1);
}

static void refused_debug_groups(void)
{
    struct headless scene = scene_open();
    GLint limit;
    glGetIntegerv(GL_MAX_DEBUG_GROUP_STACK_DEPTH, &limit);
    printf("%d", limit);
    glPushDebugGroup(GL_DEBUG_SOURCE_API, 0, -1, "bad source");
    REQUIRE(glGetError() == GL_INVALID_ENUM);
    for (int i = 0; i < limit; i++)
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "deep");
    REQUIRE(glGetError() == GL_STACK_OVERFLOW);
    for (int i = 1; i < limit; i++)
        glPopDebugGroup();
    scene_close(&scene);
}

static void refused_debug_groups_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, strtoul(this_outcome.out, NULL, 10) - 1, .kind = "label");
}

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(frames),
        ZINK(frames),
        NO_LAYER(frames),
        CASE(frames, " on Zink without the layer", ON_ZINK, .without_layer = true),
        CASE(frames, " in ES", ON_LLVMPIPE, .profile = PROFILE_ES),
        CASE(frames, " in ES without the layer", ON_LLVMPIPE, .without_layer = true,
             .profile = PROFILE_ES),
        CASE(frames, " at submit detail", ON_LLVMPIPE, .detail = "submit"),
        CASE(frames, " at draw detail", ON_LLVMPIPE, .detail = "draw"),
        CASE(frames, " at draw detail on Zink", ON_ZINK, .detail = "draw"),
        CASE(frames, " in a range", ON_LLVMPIPE, .detail = "draw", .frames = "4-6"),
        LAYER(waits_and_compiles),
        LAYER(compute_with_no_surface, .detail = "draw"),
        LAYER(zones_alone),
        NO_LAYER(zones_alone),
        LAYER(misuse),
        NO_LAYER(misuse),
        LAYER(refused_debug_groups),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
