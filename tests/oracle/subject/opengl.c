/* The OpenGL back end: one EGL context, a framebuffer for each pass, and a surface for each window.
 */
#include "samples/opengl/headless.h"
#include "tests/oracle/subject/back_end.h"
#include "tests/oracle/subject/display.h"

#include <EGL/eglext.h>
#include <gpuzone/gpu.h>

enum { TARGET_SIZE = 64 };

static struct {
    struct headless context;
    EGLSurface windows[MAX_WINDOWS];
    GLuint programs[MAX_PASSES], framebuffers[MAX_PASSES], queries[MAX_TIMED_PASSES][2];
    GLint rounds_locations[MAX_PASSES];
    struct pass passes[MAX_TIMED_PASSES];
    unsigned pass_count, collected_count, variants;
    GLsync fences[MAX_FRAMES];
} state;

static void bind_window(unsigned window)
{
    if (state.context.surface == state.windows[window])
        return;
    state.context.surface = state.windows[window];
    headless_bind(&state.context);
}

static void open_windows(void)
{
    EGLDisplay egl = eglGetPlatformDisplay(EGL_PLATFORM_XCB_EXT, display.connection, NULL);
    NEED(eglInitialize(egl, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE};
    EGLConfig config;
    EGLint count;
    NEED(eglChooseConfig(egl, wanted, &config, 1, &count) && count == 1);
    state.context = (struct headless){egl, eglCreateContext(egl, config, NULL, NULL), NULL};
    for (unsigned i = 0; i < plan.windows; i++)
        NEED(state.windows[i] =
                 eglCreatePlatformWindowSurface(egl, config, &display.windows[i], NULL));
    bind_window(0);
}

/* The scoring knows a program by the pass's name in its source. Only a GPU plant needs one for
 * each pass. */
static GLuint pass_program_create(unsigned pass)
{
    if (pass > 0 && plan.cause != GPU)
        return state.programs[0];
    char body[256];
    snprintf(body, sizeof body,
             "float value = at.x; /* %s */"
             "for (int i = 0; i < int(time); i++)"
             "    value = fract(value * 1.37 + 0.11);"
             "color = vec4(value);",
             pass_names[pass]);
    return program_create(PROFILE_CORE, body);
}

static void open_opengl(void)
{
    if (plan.windows)
        open_windows();
    else
        state.context = headless_open(PROFILE_CORE, 0, NULL);
    for (unsigned i = 0; i < plan.passes; i++) {
        state.framebuffers[i] = framebuffer_create(TARGET_SIZE);
        state.programs[i] = pass_program_create(i);
        state.rounds_locations[i] = glGetUniformLocation(state.programs[i], "time");
        if (names_objects())
            glObjectLabel(GL_FRAMEBUFFER, state.framebuffers[i], -1, pass_names[i]);
    }
    /* Blending keeps a driver from leaving out a draw that a later one covers. */
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    glGenQueries(2 * MAX_TIMED_PASSES, *state.queries);
}

static void close_opengl(void)
{
    NEED(glGetError() == GL_NO_ERROR);
    headless_close(&state.context);
    eglTerminate(state.context.display);
    eglReleaseThread();
}

static void label_begin(const char *name)
{
    if (plan.gpu_zones)
        gpu_zone_begin(GPUZONE_GL, name);
    else
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
}

static void label_end(void)
{
    if (plan.gpu_zones)
        gpu_zone_end(GPUZONE_GL);
    else
        glPopDebugGroup();
}

static void draw_pass(struct pass pass)
{
    NEED(state.pass_count < MAX_TIMED_PASSES);
    const GLuint *queries = state.queries[state.pass_count];
    state.passes[state.pass_count++] = pass;
    glBindFramebuffer(GL_FRAMEBUFFER, state.framebuffers[pass.index]);
    glQueryCounter(queries[0], GL_TIMESTAMP);
    glUseProgram(state.programs[pass.index]);
    glUniform1f(state.rounds_locations[pass.index], (float)pass.rounds);
    for (unsigned i = 0; i < pass.repeats; i++)
        glDrawArrays(GL_TRIANGLES, 0, 3);
    glQueryCounter(queries[1], GL_TIMESTAMP);
}

static void flush(void)
{
    glFlush();
}

static void fence(unsigned frame)
{
    state.fences[frame] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
}

static bool is_done(unsigned frame)
{
    return glClientWaitSync(state.fences[frame], 0, 0) != GL_TIMEOUT_EXPIRED;
}

static void wait_for_frame(unsigned frame)
{
    glClientWaitSync(state.fences[frame], GL_SYNC_FLUSH_COMMANDS_BIT, (GLuint64)(100000 * MS));
}

static int64_t stall(void)
{
    int64_t call_ns = now_ns();
    uint32_t pixel;
    if (plan.reads_back)
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    else
        glFinish();
    return call_ns;
}

/* On Zink over lavapipe a timestamp is a time of CLOCK_MONOTONIC. llvmpipe's miss the drawing. */
static void finish(void)
{
    glFinish();
    for (; plan.driver == ZINK && state.collected_count < state.pass_count;
         state.collected_count++) {
        const struct pass *pass = &state.passes[state.collected_count];
        GLint64 stamps[2];
        for (int i = 0; i < 2; i++)
            glGetQueryObjecti64v(state.queries[state.collected_count][i], GL_QUERY_RESULT,
                                 &stamps[i]);
        ledger_add(
            (struct span){ON_GPU, pass->frame, pass_names[pass->index], stamps[0], stamps[1]});
    }
}

static void window_draw(unsigned window)
{
    bind_window(window);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glClear(GL_COLOR_BUFFER_BIT);
}

static void window_present(unsigned window)
{
    NEED(eglSwapBuffers(state.context.display, state.windows[window]));
}

static void attach_shader(GLuint program, GLenum stage, const char *body, unsigned frame)
{
    const char *parts[] = {"#version 330\n", body};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, parts, NULL);
    int64_t start_ns = now_ns();
    glCompileShader(shader);
    ledger_note(PLANTED, frame, "glCompileShader", start_ns);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static void compile(const unsigned *frame)
{
    char body[256];
    snprintf(body, sizeof body,
             "#define FOUR(code) code code code code\n"
             "out vec4 color; void main() { color = gl_FragCoord;"
             "FOUR(FOUR(FOUR(color = sin(color * %u.0) * color.yzwx;))) }",
             ++state.variants);
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, "void main() { gl_Position = vec4(0); }", *frame);
    attach_shader(program, GL_FRAGMENT_SHADER, body, *frame);
    int64_t start_ns = now_ns();
    glLinkProgram(program);
    /* Zink links on a thread of its own, and this is where a program waits for that. */
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    ledger_note(PLANTED, *frame, "glLinkProgram", start_ns);
    NEED(linked);
    glDeleteProgram(program);
}

const struct back_end opengl_back_end = {.open = open_opengl,
                                         .close = close_opengl,
                                         .label_begin = label_begin,
                                         .label_end = label_end,
                                         .pass = draw_pass,
                                         .flush = flush,
                                         .fence = fence,
                                         .is_done = is_done,
                                         .wait = wait_for_frame,
                                         .stall = stall,
                                         .finish = finish,
                                         .window_draw = window_draw,
                                         .window_present = window_present,
                                         .compile = compile};
