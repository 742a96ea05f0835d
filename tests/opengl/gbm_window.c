/* libgbm comes with the driver, so it is loaded by hand. */
#include "tests/opengl/gbm_window.h"

#include <EGL/eglext.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 64, GBM_FORMAT_XRGB8888 = 0x34325258, GBM_BO_USE_RENDERING = 4 };

static void *library, *device, *surface;

#define GBM(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(library, "gbm_" #name))

static void device_open(void)
{
    Dl_info file;
    char folder[4096];
    library = dlopen("libgbm.so.1", RTLD_LAZY);
    REQUIRE(library && dladdr(dlsym(library, "gbm_create_device"), &file));
    snprintf(folder, sizeof folder, "%.*s/gbm",
             (int)(strrchr(file.dli_fname, '/') - file.dli_fname), file.dli_fname);
    setenv("GBM_BACKENDS_PATH", folder, 1);
    device = GBM(void *, create_device, int)(open("/dev/dri/renderD128", O_RDWR));
    REQUIRE(device);
}

static EGLConfig config_find(EGLDisplay display)
{
    EGLConfig configs[1024];
    EGLint count = 0, format = 0;
    eglGetConfigs(display, configs, sizeof configs / sizeof *configs, &count);
    for (EGLint i = 0; i < count; i++) {
        if (eglGetConfigAttrib(display, configs[i], EGL_NATIVE_VISUAL_ID, &format) &&
            format == GBM_FORMAT_XRGB8888)
            return configs[i];
    }
    return NULL;
}

struct headless gbm_window_open(enum profile profile)
{
    if (!device)
        device_open();
    struct headless window = {.display = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, device, NULL)};
    REQUIRE(eglInitialize(window.display, NULL, NULL));
    REQUIRE(eglBindAPI(profile == PROFILE_ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    EGLConfig config = config_find(window.display);
    /* Mesa gives the highest version, and from 3.2 on the core profile unless told otherwise. */
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION,
                              profile == PROFILE_CORE ? 3 : 0, EGL_NONE};
    window.context = eglCreateContext(window.display, config, EGL_NO_CONTEXT, version);
    surface = GBM(void *, surface_create, void *, uint32_t, uint32_t, uint32_t,
                  uint32_t)(device, SIZE, SIZE, GBM_FORMAT_XRGB8888, GBM_BO_USE_RENDERING);
    window.surface = eglCreatePlatformWindowSurface(window.display, config, surface, NULL);
    REQUIRE(window.context && window.surface);
    headless_bind(&window);

    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    return window;
}

void gbm_window_swap(const struct headless *window)
{
    REQUIRE(eglSwapBuffers(window->display, window->surface));
    void *buffer = GBM(void *, surface_lock_front_buffer, void *)(surface);
    GBM(void, surface_release_buffer, void *, void *)(surface, buffer);
}
