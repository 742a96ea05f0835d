/* Draws frames in every kind of context, at two paces, and ends them in every way. For each run it
 * prints a line: its name, a colon, kernel submits, glthread syncs, milliseconds and frames.
 *
 *     metered_program plain|zones|polls
 *
 * With "zones" it calls gpuzone. With "polls" it asks about a timestamp of its own in each frame.
 */
#include "tests/opengl/gbm_window.h"
#include "tests/opengl/meters.h"

#include <gpuzone/opengl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FAST_FRAMES = 24, SLOW_FRAMES = 3, SLOW_PASS_US = 25000 };

/* radeonsi flushes at every 20th wait for its own thread, which a read is, and so is a poll after
 * one. Whether that submits anything depends on which it falls on, so those runs end before it. */
enum { READING_FRAMES = 8 };

static bool has_zones, polls;
static struct headless scene;

static void swap_window(void)
{
    METERED(gbm_window_swap(&scene));
}

static void swap_pbuffer(void)
{
    METERED(eglSwapBuffers(scene.display, scene.surface));
}

static void flush(void)
{
    METERED(glFlush());
}

static void finish(void)
{
    METERED(glFinish());
}

static void flush_and_swap(void)
{
    flush();
    swap_window();
}

static void flush_in_a_group_and_swap(void)
{
    METERED(glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 5, "group"));
    METERED(glDrawArrays(GL_TRIANGLES, 0, 3));
    flush();
    METERED(glPopDebugGroup());
    swap_window();
}

static void fence_and_swap(void)
{
    EGLSync fence;
    METERED(fence = eglCreateSync(scene.display, EGL_SYNC_FENCE, NULL));
    REQUIRE(eglDestroySync(scene.display, fence));
    swap_window();
}

static void query_and_swap(void)
{
    GLuint query, any;
    glGenQueries(1, &query);
    for (int i = 0; i < 8; i++) {
        glBeginQuery(GL_ANY_SAMPLES_PASSED, query);
        METERED(glDrawArrays(GL_TRIANGLES, 0, 3));
        glEndQuery(GL_ANY_SAMPLES_PASSED);
        METERED(glGetQueryObjectuiv(query, GL_QUERY_RESULT, &any));
    }
    swap_window();
    glDeleteQueries(1, &query);
}

/* As glmark2 does. The buffer is in use, so the driver flushes and waits. */
static void map_and_swap(void)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, 3 * sizeof(GLuint), (GLuint[]){0, 1, 2}, GL_STREAM_DRAW);
    METERED(glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_INT, NULL));
    METERED(glMapBufferRange(GL_ELEMENT_ARRAY_BUFFER, 0, sizeof(GLuint), GL_MAP_WRITE_BIT));
    glUnmapBuffer(GL_ELEMENT_ARRAY_BUFFER);
    swap_window();
    glDeleteBuffers(1, &buffer);
}

static void read_pixels(void)
{
    GLuint pixel;
    METERED(glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel));
}

static void read_and_swap(void)
{
    read_pixels();
    swap_window();
}

static void read_in_a_group_and_swap(void)
{
    METERED(glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 5, "group"));
    METERED(glDrawArrays(GL_TRIANGLES, 0, 3));
    read_pixels();
    METERED(glPopDebugGroup());
    swap_window();
}

static void await_fence(void)
{
    GLsync fence;
    METERED(glDrawArrays(GL_TRIANGLES, 0, 3)); /* a fence does not cover vertices that Mesa holds */
    METERED(fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
    METERED(glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX));
    glDeleteSync(fence);
}

/* Every other link is asked about. */
static void compute_and_swap(void)
{
    const char *source = strstr((const char *)glGetString(GL_VERSION), "ES")
                             ? "#version 310 es\nlayout(local_size_x = 8) in; void main() {}"
                             : "#version 430\nlayout(local_size_x = 8) in; void main() {}";
    GLint drawing, linked;
    glGetIntegerv(GL_CURRENT_PROGRAM, &drawing);
    const GLuint shader = glCreateShader(GL_COMPUTE_SHADER), program = glCreateProgram();
    METERED(glShaderSource(shader, 1, &source, NULL));
    METERED(glCompileShader(shader));
    METERED(glAttachShader(program, shader));
    METERED(glLinkProgram(program));
    static unsigned links;
    if (links++ % 2)
        METERED(glGetProgramiv(program, GL_LINK_STATUS, &linked));
    METERED(glUseProgram(program));
    METERED(glDispatchCompute(1, 1, 1));
    METERED(glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT));
    METERED(glUseProgram((GLuint)drawing));
    METERED(glDeleteShader(shader));
    METERED(glDeleteProgram(program));
    swap_window();
}

static void rebind(void)
{
    METERED(headless_release(&scene));
    headless_bind(&scene);
}

static void nothing(void)
{
}

static const struct ending {
    const char *name;
    void (*run)(void);
    enum { NO_SURFACE, PBUFFER, WINDOW } surface;
} endings[] = {
    {"swap", swap_window, WINDOW},
    {"flush and swap", flush_and_swap, WINDOW},
    {"flush in a group and swap", flush_in_a_group_and_swap, WINDOW},
    {"fence and swap", fence_and_swap, WINDOW},
    {"query and swap", query_and_swap, WINDOW},
    {"map and swap", map_and_swap, WINDOW},
    {"read and swap", read_and_swap, WINDOW},
    {"read in a group and swap", read_in_a_group_and_swap, WINDOW},
    {"compute and swap", compute_and_swap, WINDOW},
    {"finish", finish, PBUFFER},
    {"read", read_pixels, NO_SURFACE},
    {"fence", await_fence, NO_SURFACE},
    {"rebind", rebind, PBUFFER},
    {"only flush", flush, NO_SURFACE},
    {"only swap a pbuffer", swap_pbuffer, PBUFFER},
    {"only draw", nothing, NO_SURFACE},
};

static void poll_own_timestamp(void)
{
    GLuint query;
    GLuint available;
    glGenQueries(1, &query);
    glQueryCounter(query, GL_TIMESTAMP);
    METERED(glGetQueryObjectuiv(query, GL_QUERY_RESULT_AVAILABLE, &available));
    glDeleteQueries(1, &query);
}

static void pass_draw(enum profile profile, GLuint framebuffer)
{
    METERED(glBindFramebuffer(GL_FRAMEBUFFER, framebuffer));
    METERED(glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 5, "group"));
    if (has_zones)
        METERED(gpu_zone_begin(GPUZONE_GL, "zone"));
    METERED(glDrawArrays(GL_TRIANGLES, 0, 3));
    if (profile == PROFILE_COMPATIBILITY)
        METERED(glRectf(0, 0, 1, 1));
    if (has_zones)
        METERED(gpu_zone_end(GPUZONE_GL));
    METERED(glPopDebugGroup());
}

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (long)(now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

/* Submits are counted over the context's whole life, and syncs from its second frame. */
static void run(enum profile profile, const struct ending *ending, bool is_slow)
{
    static const char *const profiles[] = {"core", "compatibility", "ES"};
    scene = ending->surface == WINDOW
                ? gbm_window_open(profile)
                : headless_open(profile, ending->surface == PBUFFER ? 64 : 0, EGL_NO_CONTEXT);
    const unsigned earlier_submits = meter_submits();
    meter_attach();
    glUseProgram(program_create(profile, "color = vec4(1.0);"));
    const GLuint first = framebuffer_create(64);
    const GLuint second = ending->surface == NO_SURFACE ? framebuffer_create(64) : 0;

    unsigned earlier_syncs = 0;
    const long start_ms = now_ms();
    const int frames = is_slow                      ? SLOW_FRAMES
                       : ending->run == read_pixels ? READING_FRAMES
                                                    : FAST_FRAMES;
    for (int frame = 0; frame <= frames; frame++) {
        for (int pass = 0; pass < 2; pass++) {
            pass_draw(profile, pass ? second : first);
            if (polls && pass == 0)
                poll_own_timestamp();
            if (is_slow && frame > 0)
                usleep(SLOW_PASS_US);
        }
        ending->run();
        if (frame == 0)
            earlier_syncs = meter_syncs();
    }
    /* The first returns while radeonsi's own thread may still call some queries busy. */
    glFinish();
    glFinish();
    gpuzone_opengl_collect();
    headless_close(&scene);
    printf("%s, %s, %s: %u %u %ld %d\n", ending->name, profiles[profile], is_slow ? "slow" : "fast",
           meter_submits() - earlier_submits, meter_syncs() - earlier_syncs, now_ms() - start_ms,
           frames);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    has_zones = strcmp(argv[1], "zones") == 0;
    polls = strcmp(argv[1], "polls") == 0;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        for (enum profile profile = PROFILE_CORE; profile <= PROFILE_ES; profile++) {
            run(profile, &endings[i], false);
            run(profile, &endings[i], true);
        }
    }
    return 0;
}
