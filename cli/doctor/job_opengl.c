/* The OpenGL job: counts EGL's devices, or describes one and clears a surface on it a few times.
 * It needs no display. EGL's handles are all pointers, so its headers are not needed. */
#include "cli/doctor/job_process.h"

#include "format/relay.h"
#include "os/command/text.h"

#include <glad/gl.h>
#include <stdio.h>

enum {
    EGL_PBUFFER_BIT = 0x1,
    EGL_OPENGL_ES2_BIT = 0x4,
    EGL_OPENGL_BIT = 0x8,
    EGL_SURFACE_TYPE = 0x3033,
    EGL_NONE = 0x3038,
    EGL_RENDERABLE_TYPE = 0x3040,
    EGL_EXTENSIONS = 0x3055,
    EGL_HEIGHT = 0x3056,
    EGL_WIDTH = 0x3057,
    EGL_CONTEXT_CLIENT_VERSION = 0x3098,
    EGL_OPENGL_ES_API = 0x30a0,
    EGL_OPENGL_API = 0x30a2,
    EGL_PLATFORM_DEVICE_EXT = 0x313f,
};
enum { MAX_DEVICES = 64, SURFACE_SIZE = 16 };

unsigned eglBindAPI(unsigned api);
unsigned eglChooseConfig(void *display, const int32_t *wanted, void **configs, int32_t size,
                         int32_t *count);
void *eglCreateContext(void *display, void *config, void *share, const int32_t *attributes);
void *eglCreatePbufferSurface(void *display, void *config, const int32_t *attributes);
void *eglGetDisplay(void *native);
int32_t eglGetError(void);
void *eglGetPlatformDisplayEXT(unsigned platform, void *native, const int32_t *attributes);
GLADapiproc eglGetProcAddress(const char *name);
unsigned eglInitialize(void *display, int32_t *major, int32_t *minor);
unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context);
unsigned eglQueryDevicesEXT(int32_t size, void **devices, int32_t *count);
const char *eglQueryString(void *display, int32_t name);
unsigned eglTerminate(void *display);

static GLADapiproc function(const char *name)
{
    GLADapiproc found = CALL(eglGetProcAddress, name);
    if (!found)
        job_end(JOB_FAILED, "there is no %s", name);
    job_step(name);
    return found;
}

#define EXTENSION(name) ((__typeof__(&(name)))function(#name))
#define GL(name) ((__typeof__(((GladGLContext *)NULL)->name))function("gl" #name))

static bool make_current(void *display, bool is_es)
{
    const int32_t wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                              is_es ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT, EGL_NONE};
    const int32_t version[] = {is_es ? EGL_CONTEXT_CLIENT_VERSION : EGL_NONE, 2, EGL_NONE};
    const int32_t extent[] = {EGL_WIDTH, SURFACE_SIZE, EGL_HEIGHT, SURFACE_SIZE, EGL_NONE};
    void *config = NULL;
    int32_t count = 0;
    if (!CALL(eglBindAPI, is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) ||
        !CALL(eglChooseConfig, display, wanted, &config, 1, &count) || count == 0)
        return false;
    void *context = CALL(eglCreateContext, display, config, NULL, version);
    void *surface = context ? CALL(eglCreatePbufferSurface, display, config, extent) : NULL;
    return surface && CALL(eglMakeCurrent, display, surface, surface, context);
}

static const char *string(GLenum name)
{
    const GLubyte *text = GL(GetString)(name);
    return text ? (const char *)text : "";
}

/* The context is not a core one, so it lists its extensions in one string. */
static void describe(struct job_answer *answer, bool is_es)
{
    SET_TEXT(answer->device, string(GL_RENDERER));
    SET_TEXT(answer->calibration, "GL_TIMESTAMP");
    answer->period_ns = 1;
    GLint bits = 0;
    if (is_es && strstr(string(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query"))
        GL(GetQueryivEXT)(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    else if (!is_es && (os_natural_compare(string(GL_VERSION), "3.3") >= 0 ||
                        strstr(string(GL_EXTENSIONS), "GL_ARB_timer_query")))
        GL(GetQueryiv)(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    answer->timestamp_bits = (uint32_t)bits;
}

static void use_display(struct job_answer *answer, void *display)
{
    const bool is_es = !make_current(display, false);
    if (is_es && !make_current(display, true))
        job_end(JOB_NO_DEVICE, "it gives no context (EGL error %#x)",
                (unsigned)CALL(eglGetError, ));
    describe(answer, is_es);
    for (int i = 0; i < JOB_SUBMITS; i++) {
        GL(Clear)(GL_COLOR_BUFFER_BIT);
        GL(Finish)();
    }
    CALL(eglMakeCurrent, display, NULL, NULL, NULL);
}

void job_opengl(const struct job_request *request, struct job_answer *answer)
{
    const int device = request->device;
    job_open_loader("libEGL.so.1");
    void *devices[MAX_DEVICES];
    int32_t count = 0;
    const char *extensions = CALL(eglQueryString, NULL, EGL_EXTENSIONS);
    job_note_layer(RELAY_HOOKS);
    if (extensions && strstr(extensions, "EGL_EXT_platform_device"))
        EXTENSION(eglQueryDevicesEXT)(MAX_DEVICES, devices, &count);

    /* An EGL that lists no device may still have a default display. */
    answer->device_count = count > 0 ? (uint32_t)count : 1;
    if (device >= (int)answer->device_count)
        job_end(JOB_FAILED, "the device is gone");
    if (device == JOB_COUNT_DEVICES && count > 0)
        return;
    void *display = count > 0 ? EXTENSION(eglGetPlatformDisplayEXT)(EGL_PLATFORM_DEVICE_EXT,
                                                                    devices[device], NULL)
                              : CALL(eglGetDisplay, NULL);
    /* Mesa lists the devices of other vendors too, and then cannot open them. */
    if (!display || !CALL(eglInitialize, display, NULL, NULL))
        job_end(JOB_NO_DEVICE, "EGL has no driver that opens a display");
    if (device != JOB_COUNT_DEVICES)
        use_display(answer, display);
    CALL(eglTerminate, display);
}
