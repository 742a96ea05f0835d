/* The frames on OpenGL, in a context with no surface. Self-timed, they have timestamps around each
 * pass and debug group, which are read once the frame's fence has signalled. */
#include "bench/hardware/workload.h"
#include "bench/measure.h"
#include "samples/opengl/headless.h"

#include <EGL/eglext.h>
#include <stdio.h>
#include <string.h>

enum { LABELLED = 1 };
enum { MAX_STAMPS = 2 * STAGES * (1 + LABELS_IN_STAGE) };

#define DRAWN                                                                        \
    [ZONE_SUBMIT] = 1, [ZONE_PASS] = STAGES, [ZONE_DRAW] = STAGES * DRAWS_PER_STAGE, \
    [ZONE_TRANSFER] = STAGES

static const struct shape shapes[] = {
    {"passes", "12 passes, 384 draws", {DRAWN}, 0},
    {"labels",
     "12 passes, 60 debug groups, 384 draws",
     {DRAWN, [ZONE_LABEL] = STAGES * (1 + LABELS_IN_STAGE)},
     LABELLED},
};

const struct workload workload = {"opengl", shapes, sizeof shapes / sizeof *shapes, &shapes[1],
                                  false};

static struct frame {
    GLsync fence;
    GLuint queries[MAX_STAMPS]; /* zero unless self-timed. The passes' edges come first */
    size_t stamp_count;
} frames[FRAMES_IN_FLIGHT];

static struct headless headless;
static GLuint framebuffers[2];
static GLint iterations_uniform;
static bool has_labels;

static void describe(struct device_facts *facts)
{
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    snprintf(facts->text, sizeof facts->text, "%s; OpenGL %s", renderer, glGetString(GL_VERSION));
    facts->is_software = strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe");
    GLint bits = 0;
    glGetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    facts->timestamp_bits = (uint32_t)bits;
    facts->period_ns = 1;
    if (bits == 0)
        snprintf(facts->missing, sizeof facts->missing, "the device has no timestamps");
}

void workload_open(const struct shape *shape, bool self_timed, struct device_facts *facts)
{
    EGLDisplay display =
        eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL)) {
        snprintf(facts->missing, sizeof facts->missing, "no EGL driver works without a display");
        return;
    }
    headless = headless_open(PROFILE_CORE, 0, EGL_NO_CONTEXT);
    describe(facts);
    has_labels = shape->flags & LABELLED;
    for (size_t i = 0; i < 2; i++)
        framebuffers[i] = framebuffer_create(2 * MAX_SIDE);
    const GLuint program = program_create(PROFILE_CORE, "color = gl_FragCoord * 0.0001;"
                                                        "for (int i = 0; i < int(time); i++)"
                                                        "    color = color * color.yzwx + 0.1;");
    glUseProgram(program);
    iterations_uniform = glGetUniformLocation(program, "time");
    /* So that no GPU can leave out what a later draw covers. */
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glEnable(GL_SCISSOR_TEST);
    for (size_t i = 0; i < FRAMES_IN_FLIGHT && self_timed; i++)
        glGenQueries(MAX_STAMPS, frames[i].queries);
}

void workload_close(void)
{
    REQUIRE(glGetError() == GL_NO_ERROR);
    headless_close(&headless);
}

static void stamp(const struct frame *frame, size_t index)
{
    if (frame->queries[index])
        glQueryCounter(frame->queries[index], GL_TIMESTAMP);
}

static void draw_batch(struct frame *frame, GLint side, GLint batch)
{
    const GLint draws = DRAWS_PER_STAGE / LABELS_IN_STAGE;
    if (has_labels) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "batch");
        stamp(frame, frame->stamp_count++);
    }
    for (GLint i = batch * draws; i < (batch + 1) * draws; i++) {
        glViewport(i * 618 % 1000 * side / 1000, i * 414 % 1000 * side / 1000, side, side);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    if (has_labels) {
        stamp(frame, frame->stamp_count++);
        glPopDebugGroup();
    }
}

void workload_submit(unsigned slot, struct load load, bool resubmit)
{
    (void)resubmit;
    struct frame *frame = &frames[slot];
    const GLint side = (GLint)load.side;
    frame->stamp_count = (size_t)2 * STAGES;
    glUniform1f(iterations_uniform, (float)load.iterations);
    glScissor(0, 0, 2 * side, 2 * side);
    for (size_t stage = 0; stage < STAGES; stage++) {
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[stage % 2]);
        if (has_labels)
            glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, STAGE_LABEL);
        stamp(frame, 2 * stage);
        glClear(GL_COLOR_BUFFER_BIT);
        for (GLint batch = 0; batch < LABELS_IN_STAGE; batch++)
            draw_batch(frame, side, batch);
        stamp(frame, 2 * stage + 1);
        if (has_labels)
            glPopDebugGroup();
    }
    frame->fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
}

size_t workload_wait(unsigned slot, struct own_zone zones[MAX_OWN_ZONES])
{
    const struct frame *frame = &frames[slot];
    GLenum status;
    while ((status = glClientWaitSync(frame->fence, 0, 1000000000)) == GL_TIMEOUT_EXPIRED)
        continue;
    REQUIRE(status != GL_WAIT_FAILED);
    glDeleteSync(frame->fence);
    if (!frame->queries[0])
        return 0;
    GLuint64 ticks[MAX_STAMPS] = {0};
    for (size_t i = 0; i < frame->stamp_count; i++)
        glGetQueryObjectui64v(frame->queries[i], GL_QUERY_RESULT, &ticks[i]);
    for (size_t i = 0; i < STAGES; i++)
        zones[i] = (struct own_zone){ticks[2 * i], ticks[2 * i + 1]};
    return STAGES;
}

bool workload_read_clock(struct clock_reading *reading)
{
    GLint64 now = 0;
    reading->before_ns = wall_time_ns();
    glGetInteger64v(GL_TIMESTAMP, &now);
    reading->after_ns = wall_time_ns();
    reading->ticks = (uint64_t)now;
    return now != 0;
}
