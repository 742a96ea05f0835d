/* Loads libglvnd by hand, and says which vendors it gets. Its arguments are steps. Each context
 * shows two frames. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (void)(puts("failed: " #condition), exit(1)))

static void *library;
static const char *look_up;

static void *function(const char *name)
{
    return ((void *(*)(const char *))dlsym(library, look_up))(name);
}

#define CALL(name, ...) ((__typeof__(&(name)))function(#name))(__VA_ARGS__)

/* The stand-in gives its count of clears for that value, which shows whom they reached. */
static void draw_and_tell(void)
{
    GLint clears = 0;
    CALL(glClear, GL_COLOR_BUFFER_BIT);
    CALL(glGetIntegerv, GL_STENCIL_CLEAR_VALUE, &clears);
    printf(" %.4s/%d", CALL(glGetString, GL_VENDOR), clears);
}

static void use_screen(Display *x, int screen)
{
    XVisualInfo *visual = CALL(glXChooseVisual, x, screen, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, 0});
    REQUIRE(visual);
    const Window root = RootWindow(x, screen);
    XSetWindowAttributes attributes = {.colormap =
                                           XCreateColormap(x, root, visual->visual, AllocNone)};
    const Window window = XCreateWindow(x, root, 0, 0, 8, 8, 0, visual->depth, InputOutput,
                                        visual->visual, CWColormap | CWBorderPixel, &attributes);
    GLXContext context = CALL(glXCreateContext, x, visual, NULL, True);
    REQUIRE(context && CALL(glXMakeCurrent, x, window, context));
    draw_and_tell();
    CALL(glXSwapBuffers, x, window);
    const PFNGLXSWAPBUFFERSMSCOMLPROC swap_at = function("glXSwapBuffersMscOML");
    REQUIRE(swap_at(x, window, 0, 0, 0) >= 0);
    CALL(glXMakeCurrent, x, None, NULL);
    CALL(glXDestroyContext, x, context);
    XFree(visual);
}

static void use_glx(void)
{
    REQUIRE(library = dlopen("libGLX.so.0", RTLD_LAZY));
    look_up = "glXGetProcAddressARB";
    Display *x = XOpenDisplay(NULL);
    REQUIRE(x);
    for (int screen = 0; screen < ScreenCount(x); screen++)
        use_screen(x, screen);
    XCloseDisplay(x);
}

static void use_display(EGLDisplay display)
{
    EGLConfig config;
    REQUIRE(CALL(eglInitialize, display, NULL, NULL) && CALL(eglBindAPI, EGL_OPENGL_API));
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE};
    REQUIRE(CALL(eglChooseConfig, display, wanted, &config, 1, &(EGLint){0}));
    EGLContext context = CALL(eglCreateContext, display, config, NULL, NULL);
    EGLSurface surface = CALL(eglCreatePbufferSurface, display, config, NULL);
    REQUIRE(CALL(eglMakeCurrent, display, surface, surface, context));
    draw_and_tell();
    REQUIRE(CALL(eglSwapBuffers, display, surface) && CALL(eglSwapBuffers, display, surface));
    CALL(eglMakeCurrent, display, NULL, NULL, NULL);
    CALL(eglTerminate, display);
}

/* The default display, and then each device. */
static void use_egl(void)
{
    REQUIRE(library = dlopen("libEGL.so.1", RTLD_LAZY));
    look_up = "eglGetProcAddress";
    EGLDisplay display = CALL(eglGetDisplay, EGL_DEFAULT_DISPLAY);
    if (!display) {
        printf(" no display");
        return;
    }
    use_display(display);
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    ((PFNEGLQUERYDEVICESEXTPROC)function("eglQueryDevicesEXT"))(16, devices, &count);
    printf(" devices");
    for (EGLint i = 0; i < count; i++)
        use_display(CALL(eglGetPlatformDisplay, EGL_PLATFORM_DEVICE_EXT, devices[i], NULL));
    CALL(eglReleaseThread, );
}

/* As the Vulkan loader does with NVIDIA's, and interop with Mesa's. */
static void open_vendor(const char *name)
{
    void *vendor = dlopen(name, RTLD_LAZY);
    const char *(*found)(void) = vendor ? dlsym(vendor, "vendor_name") : NULL;
    printf(" symbol %s", found ? found() : "none");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "glx") == 0)
            use_glx();
        else if (strcmp(argv[i], "egl") == 0)
            use_egl();
        else if (strcmp(argv[i], "unload") == 0)
            dlclose(library);
        else if (strchr(argv[i], '='))
            putenv(argv[i]);
        else
            open_vendor(argv[i]);
    }
    return 0;
}
