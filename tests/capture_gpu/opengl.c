/* Pausing an OpenGL program, and changing its detail, between frames and within them. */
#include "tests/contract/requests.h"
#include "tests/opengl/case.h"

static void group_push(const char *name)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
}

static void frame(const struct headless *scene)
{
    group_push("group");
    draw();
    zone("zone");
    glPopDebugGroup();
    swap(scene);
}

static void rise_and_fall(void)
{
    const struct headless scene = scene_open();
    frame(&scene);
    request_pause();
    const GLuint program = program_labelled("made in the pause", 1);
    glUseProgram(program);
    frame(&scene);
    const int64_t size = flushed_trace_size();
    for (int i = 0; i < 200; i++)
        frame(&scene);
    REQUIRE(flushed_trace_size() - size < 200);
    request_resume("draw");
    frame(&scene);
    request_resume("submit");
    frame(&scene);
    request_resume("pass");
    frame(&scene);
    scene_close(&scene);
}

static void rise_and_fall_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 4, .kind = "submit");
    assert_zones(timeline, 4, .kind = "zone");
    assert_zones(timeline, 2, .kind = "pass");
    assert_zones(timeline, 2, .kind = "label");
    assert_zones(timeline, 2, .kind = "draw", .name = "made in the pause");
    assert_zones(timeline, 2, .kind = "draw");
    timeline_each (each, timeline, .type = "gpu_zone", .kind = "submit")
        assert_int_equal(event_integer(each, "args.draws"), 2);
}

/* The frame that the pause falls in is whole, and the one that the resume falls in is left out. */
static void within_frames(void)
{
    const struct headless scene = scene_open();
    frame(&scene);
    group_push("spans it");
    group_push("ends in it");
    draw();
    request_pause();
    draw();
    glFlush();
    glPopDebugGroup();
    swap(&scene);
    group_push("left out");
    draw();
    request_resume(NULL);
    group_push("after");
    draw();
    glPopDebugGroup();
    glPopDebugGroup();
    swap(&scene);
    frame(&scene);
    glPopDebugGroup();
    scene_close(&scene);
}

static void within_frames_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 3, .kind = "submit");
    timeline_each (each, timeline, .type = "gpu_zone", .kind = "submit")
        assert_int_equal(event_integer(each, "args.draws"), 2);
    assert_zones(timeline, 6, .kind = "draw");
    assert_zones(timeline, 5, .kind = "label");
    assert_true(event_integer(timeline_only(timeline, .name = "ends in it"), "end_ns") <=
                event_integer(timeline_only(timeline, .name = "after"), "start_ns"));
    assert_true(event_encloses(timeline_only(timeline, .name = "spans it"),
                               timeline_nth(timeline, 1, .name = "group")));
}

/* No timestamp may go into either. */
static void within_blocks(void)
{
    const struct headless scene = scene_open();
    glBegin(GL_POINTS);
    request_pause();
    glVertex2f(0, 0);
    glEnd();
    glNewList(1, GL_COMPILE);
    request_resume(NULL);
    draw();
    glEndList();
    glCallList(1);
    swap(&scene);
    scene_close(&scene);
}

static void within_blocks_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 2, .kind = "draw");
}

/* Only a fence ever flushes, and the program ends while paused. */
static void without_swaps(void)
{
    const struct headless scene = scene_open();
    for (int i = 0; i < 6; i++) {
        draw();
        GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX);
        glDeleteSync(fence);
        if (i == 0 || i == 4)
            request_pause();
        else if (i == 2)
            request_resume("draw");
    }
    scene_close(&scene);
}

/* Below draw detail, a change is noticed at the next fence. */
static void without_swaps_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 2, .kind = "submit");
    assert_zones(timeline, 2, .kind = "pass");
    assert_zones(timeline, 1, .kind = "draw");
}

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(rise_and_fall, .detail = "submit"),
        ZINK(rise_and_fall, .detail = "submit"),
        LAYER(within_frames, .detail = "draw"),
        LAYER(within_blocks, .detail = "draw", .profile = PROFILE_COMPATIBILITY),
        LAYER(without_swaps, ),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
