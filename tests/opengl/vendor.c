/* A second vendor of libglvnd, for EGL and GLX, with the habits of NVIDIA's: it patches entry
 * points, checks its own handle, and exports a function for programs. It draws nothing. */
#pragma GCC visibility push(default)
#include <glvnd/libeglabi.h>
#include <glvnd/libglxabi.h>
#pragma GCC visibility pop
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char display, device, config, context, surface;
static const __GLXapiExports *glx;
static __GLXvendorInfo *own_handle;
static int swap_index = -1;
static unsigned clears;
static bool is_current;

static long succeed(void)
{
    return 1;
}

static Bool make_current(Display *x, GLXDrawable window, GLXContext wanted)
{
    (void)x, (void)window;
    is_current = wanted != NULL;
    return true;
}

static long fail(void)
{
    return 0;
}

static const char *get_string(GLenum name)
{
    return name == GL_VERSION ? "2.1" : name == GL_EXTENSIONS ? "" : NAME;
}

static void clear(void)
{
    clears++;
}

static void get_integer(GLenum name, GLint *value)
{
    *value = name == GL_STENCIL_CLEAR_VALUE ? (GLint)clears : 0;
}

static const char *query_string(void *asked, EGLint name)
{
    return !asked && name == EGL_EXTENSIONS ? "EGL_EXT_device_base EGL_EXT_platform_base" : NAME;
}

static EGLBoolean query_devices(EGLint size, void **devices, EGLint *count)
{
    if (size > 0)
        devices[0] = &device;
    *count = 1;
    return true;
}

static EGLBoolean choose_config(void *unused, const EGLint *wanted, void **configs, EGLint size,
                                EGLint *count)
{
    (void)unused, (void)wanted, (void)size;
    configs[0] = &config;
    *count = 1;
    return true;
}

static EGLint get_error(void)
{
    return EGL_SUCCESS;
}

static void *create_context(void)
{
    return &context;
}

static void *create_surface(void)
{
    return &surface;
}

static XVisualInfo *choose_visual(Display *x, int screen)
{
    XVisualInfo wanted = {.visualid = XVisualIDFromVisual(DefaultVisual(x, screen))};
    return XGetVisualInfo(x, VisualIDMask, &wanted, &(int){0});
}

static int64_t swap_at(Display *x, GLXDrawable window, int64_t target, int64_t divisor,
                       int64_t remainder)
{
    (void)x, (void)window;
    return target + divisor + remainder;
}

static int64_t dispatch_swap_at(Display *x, GLXDrawable window, int64_t target, int64_t divisor,
                                int64_t remainder)
{
    __GLXvendorInfo *vendor = glx->vendorFromDrawable(x, window);
    __typeof__(&swap_at) swap = (__typeof__(swap))glx->fetchDispatchEntry(vendor, swap_index);
    if (is_current && vendor != own_handle)
        abort();
    return swap(x, window, target, divisor, remainder);
}

static void *get_function(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"eglChooseConfig", choose_config},
        {"eglCreateContext", create_context},
        {"eglCreatePbufferSurface", create_surface},
        {"eglGetError", get_error},
        {"eglQueryDevicesEXT", query_devices},
        {"eglQueryString", query_string},
        {"glClear", clear},
        {"glGetIntegerv", get_integer},
        {"glGetString", get_string},
        {"glXChooseVisual", choose_visual},
        {"glXCreateContext", create_context},
        {"glXMakeCurrent", make_current},
        {"glXSwapBuffersMscOML", swap_at},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    }
    return name[0] == 'e' || name[2] == 'X' ? succeed : NULL;
}

static void *get_dispatch(const char *name)
{
    return strcmp(name, "glXSwapBuffersMscOML") == 0 ? dispatch_swap_at : NULL;
}

static void set_dispatch_index(const char *name, int index)
{
    if (get_dispatch(name))
        swap_index = index;
}

static GLboolean patch(void)
{
    fputs("asked to patch\n", stderr);
    return false;
}

static void *get_display(EGLenum platform, void *native)
{
    const bool is_ours =
        platform == EGL_PLATFORM_DEVICE_EXT ? native == &device : !getenv("REFUSE_" NAME);
    return is_ours ? &display : NULL;
}

static const char *get_platforms(void)
{
    return "EGL_EXT_platform_device";
}

static void introduce_once(void)
{
    static bool was_introduced;
    if (was_introduced)
        puts(NAME " is introduced again");
    was_introduced = true;
}

#pragma GCC visibility push(default)
#define SET(member, function) (*(void **)&imports->member = (void *)(function))

// NOLINTBEGIN(bugprone-reserved-identifier): libglvnd's names
EGLBoolean __egl_Main(uint32_t version, const __EGLapiExports *exports, __EGLvendorInfo *vendor,
                      __EGLapiImports *imports)
{
    (void)version, (void)exports, (void)vendor;
    introduce_once();
    SET(getPlatformDisplay, get_display);
    SET(getSupportsAPI, succeed);
    SET(getVendorString, get_platforms);
    SET(getProcAddress, get_function);
    SET(getDispatchAddress, fail);
    SET(setDispatchIndex, fail);
    SET(isPatchSupported, patch);
    SET(initiatePatch, patch);
    return true;
}

Bool __glx_Main(uint32_t version, const __GLXapiExports *exports, __GLXvendorInfo *vendor,
                __GLXapiImports *imports)
{
    (void)version;
    introduce_once();
    glx = exports;
    own_handle = vendor;
    SET(isScreenSupported, succeed);
    SET(getProcAddress, get_function);
    SET(getDispatchAddress, get_dispatch);
    SET(setDispatchIndex, set_dispatch_index);
    SET(isPatchSupported, patch);
    SET(initiatePatch, patch);
    return true;
}
// NOLINTEND(bugprone-reserved-identifier)

const char *vendor_name(void)
{
    return NAME;
}
