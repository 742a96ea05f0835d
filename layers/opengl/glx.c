/* The hooks of GLX. Its handles are pointers and X ids, so its headers are not needed. */
#include "layers/opengl/engine.h"
#include "layers/opengl/hooks.h"

typedef unsigned long x_id;

enum { GLX_BACK_BUFFER_AGE = 0x20F4 };

EXPORTED void *glXCreateContext(void *display, void *visual, void *share, int direct);
EXPORTED void *glXCreateContextAttribsARB(void *display, void *config, void *share, int direct,
                                          const int *attributes);
EXPORTED void *glXCreateNewContext(void *display, void *config, int type, void *share, int direct);
EXPORTED void glXDestroyContext(void *display, void *context);
EXPORTED void glXDestroyWindow(void *display, x_id window);
EXPORTED gl_function glXGetProcAddress(const char *name);
EXPORTED gl_function glXGetProcAddressARB(const char *name);
EXPORTED int glXMakeContextCurrent(void *display, x_id draw, x_id read, void *context);
EXPORTED int glXMakeCurrent(void *display, x_id drawable, void *context);
EXPORTED int glXMakeCurrentReadSGI(void *display, x_id draw, x_id read, void *context);
EXPORTED void glXQueryDrawable(void *display, x_id drawable, int attribute, unsigned *value);
EXPORTED void glXSwapBuffers(void *display, x_id drawable);
EXPORTED void glXWaitGL(void);
EXPORTED int XCloseDisplay(void *display);
EXPORTED int XDestroyWindow(void *display, x_id window);
void *glXGetCurrentContext(void);

static HOOK(glXCreateContext);
static HOOK(glXCreateContextAttribsARB);
static HOOK(glXCreateNewContext);
static HOOK(glXDestroyContext);
static HOOK(glXDestroyWindow);
static HOOK(glXGetProcAddress);
HOOK(glXGetProcAddressARB);
static HOOK(glXMakeContextCurrent);
static HOOK(glXMakeCurrent);
static HOOK(glXMakeCurrentReadSGI);
static HOOK(glXQueryDrawable);
static HOOK(glXSwapBuffers);
static HOOK(glXWaitGL);
static HOOK(XCloseDisplay);
static HOOK(XDestroyWindow);
static struct hook hook_glXGetCurrentContext = {.name = "glXGetCurrentContext"};

static struct hook *const hooks[] = {
    &hook_XCloseDisplay,
    &hook_XDestroyWindow,
    &hook_glXCreateContext,
    &hook_glXCreateContextAttribsARB,
    &hook_glXCreateNewContext,
    &hook_glXDestroyContext,
    &hook_glXDestroyWindow,
    &hook_glXGetProcAddress,
    &hook_glXGetProcAddressARB,
    &hook_glXMakeContextCurrent,
    &hook_glXMakeCurrent,
    &hook_glXMakeCurrentReadSGI,
    &hook_glXQueryDrawable,
    &hook_glXSwapBuffers,
    &hook_glXWaitGL,
};

const struct hook_list glx_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(glXGetProcAddressARB)(name);
}

static void *current(void)
{
    return NEXT(glXGetCurrentContext)();
}

/* Xlib may not be ready for another thread, and by exit the display may be closed. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    if (at_exit || watch || current() ||
        !NEXT(glXMakeContextCurrent)(context.display, 0, 0, context.handle))
        return;
    use(argument);
    NEXT(glXMakeContextCurrent)(context.display, 0, 0, NULL);
}

/* A driver that refuses a context with no drawable raises an X error, which ends the program. */
static const struct gl_system glx = {
    .function = function, .current = current, .borrow = borrow, .borrows_only_from_mesa = true};

gl_function glXGetProcAddress(const char *name)
{
    return hook_substitute(name, NEXT(glXGetProcAddress)(name), __builtin_return_address(0));
}

gl_function glXGetProcAddressARB(const char *name)
{
    return hook_substitute(name, NEXT(glXGetProcAddressARB)(name), __builtin_return_address(0));
}

/* Many programs leave their contexts for this to destroy. */
int XCloseDisplay(void *display)
{
    context_destroying((struct gl_identity){&glx, display, NULL});
    return NEXT(XCloseDisplay)(display);
}

/* A display that is closed through dlsym() takes its contexts unseen, and their handles come back.
 */
static void *created(void *display, void *context)
{
    context_created((struct gl_identity){&glx, display, context});
    return context;
}

void *glXCreateContext(void *display, void *visual, void *share, int direct)
{
    return created(display, NEXT(glXCreateContext)(display, visual, share, direct));
}

void *glXCreateContextAttribsARB(void *display, void *config, void *share, int direct,
                                 const int *attributes)
{
    return created(display,
                   NEXT(glXCreateContextAttribsARB)(display, config, share, direct, attributes));
}

void *glXCreateNewContext(void *display, void *config, int type, void *share, int direct)
{
    return created(display, NEXT(glXCreateNewContext)(display, config, type, share, direct));
}

void glXDestroyContext(void *display, void *context)
{
    if (context)
        context_destroying((struct gl_identity){&glx, display, context});
    NEXT(glXDestroyContext)(display, context);
}

int XDestroyWindow(void *display, x_id window)
{
    window_destroying(window);
    return NEXT(XDestroyWindow)(display, window);
}

void glXDestroyWindow(void *display, x_id window)
{
    window_destroying(window);
    NEXT(glXDestroyWindow)(display, window);
}

#define RETURN_BINDING(name, draw, ...)                             \
    const struct binding wanted = {{&glx, display, context}, draw}; \
    int result;                                                     \
    BOUND(#name, wanted, result, result = NEXT(name)(__VA_ARGS__)); \
    return result

int glXMakeContextCurrent(void *display, x_id draw, x_id read, void *context)
{
    RETURN_BINDING(glXMakeContextCurrent, draw, display, draw, read, context);
}

int glXMakeCurrent(void *display, x_id drawable, void *context)
{
    RETURN_BINDING(glXMakeCurrent, drawable, display, drawable, context);
}

int glXMakeCurrentReadSGI(void *display, x_id draw, x_id read, void *context)
{
    RETURN_BINDING(glXMakeCurrentReadSGI, draw, display, draw, read, context);
}

void glXQueryDrawable(void *display, x_id drawable, int attribute, unsigned *value)
{
    FIRST_DRAW(attribute == GLX_BACK_BUFFER_AGE, GL_WINDOW_BY_NAME,
               NEXT(glXQueryDrawable)(display, drawable, attribute, value));
}

/* Only the swap of the current drawable is sure to flush. */
void glXSwapBuffers(void *display, x_id drawable)
{
    SWAPPED("glXSwapBuffers", drawable,
            window_is_current(drawable) ? GL_CALL_SWAP : GL_CALL_IDLE_SWAP,
            NEXT(glXSwapBuffers)(display, drawable), true, GL_CALL_SWAP);
}

void glXWaitGL(void)
{
    ANNOUNCED("glXWaitGL", GL_CALL_WAIT, NEXT(glXWaitGL)(), true);
}
