/* The hooks of GLX. */
#include "layers/opengl/engine.h"
#include "layers/opengl/window_calls.h"
#include "layers/opengl/x11.h"

enum { GLX_BACK_BUFFER_AGE = 0x20F4, GL_VERSION = 0x1F02 };

void *glXGetCurrentContext(void);

GLX_CALLS(DEFINE_HOOK)
struct hook hook_glXGetCurrentContext = {.name = "glXGetCurrentContext"};

static struct hook *const hooks[] = {GLX_CALLS(LIST_HOOK)};
const struct hook_list glx_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(glXGetProcAddressARB)(name);
}

static void *current(void)
{
    return NEXT(glXGetCurrentContext)();
}

static void *loan_run(void *argument)
{
    const struct loan *loan = argument;
    loan_begin(loan);
    if (NEXT(glXMakeContextCurrent)(loan->context.display, 0, 0, loan->context.handle)) {
        loan->use(loan->argument);
        NEXT(glXMakeContextCurrent)(loan->context.display, 0, 0, NULL);
    }
    return NULL;
}

/* Mesa may also have one that the hooks did not see, as of OSMesa. */
static bool has_binding(void)
{
    const char *(*get_string)(unsigned) = (const char *(*)(unsigned))function("glGetString");
    return bound_context() || !get_string || get_string(GL_VERSION);
}

/* On this thread, which may have locked the display: Mesa lets go of the context's last window, and
 * its software drivers call Xlib for that. But a binding cannot always be put back. At exit, the
 * program may be in an X error's handler, with Mesa's locks held. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    if (at_exit)
        return;
    const unsigned slot = thread_slot;
    thread_slot = ((const struct driver *)context.system)->slot;
    struct loan loan = {context, use, argument};
    if (!has_binding())
        loan_run_here(loan_run, &loan);
    else if (x11_is_open_to_threads(context.display))
        loan_run_on_new_thread(loan_run, &loan);
    thread_slot = slot;
}

/* A driver that refuses a context with no drawable raises an X error, which ends the program. */
#define DRIVER(number, ...)                                                                        \
    {{.function = function, .current = current, .borrow = borrow, .borrows_only_from_mesa = true}, \
     .slot = number},
struct driver glx_drivers[SLOT_COUNT] = {EACH_SLOT(DRIVER, )};

static const struct gl_system *glx(void)
{
    return &glx_drivers[thread_slot].system;
}

gl_function glXGetProcAddress(const char *name)
{
    return hook_substitute(name, NEXT(glXGetProcAddress)(name), __builtin_return_address(0));
}

gl_function glXGetProcAddressARB(const char *name)
{
    return hook_substitute(name, NEXT(glXGetProcAddressARB)(name), __builtin_return_address(0));
}

/* A context may have gone unseen, with a display on which it was never current. */
static void *created(void *display, void *context)
{
    context_created((struct gl_identity){glx(), display, context});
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
        context_destroying((struct gl_identity){glx(), display, context});
    NEXT(glXDestroyContext)(display, context);
}

void glXDestroyWindow(void *display, x_id window)
{
    window_destroying(window);
    NEXT(glXDestroyWindow)(display, window);
}

#define RETURN_BINDING(name, draw, ...)                              \
    const struct binding wanted = {{glx(), display, context}, draw}; \
    int result;                                                      \
    BOUND(#name, wanted, result, result = NEXT(name)(__VA_ARGS__));  \
    if (result && context && thread_watch)                           \
        x11_watch_display(display);                                  \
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
    READ_WATCH();
    FIRST_DRAW(attribute == GLX_BACK_BUFFER_AGE, GL_WINDOW_BY_NAME,
               NEXT(glXQueryDrawable)(display, drawable, attribute, value));
}

/* Only the swap of the current drawable is sure to flush. */
#define SWAP(name, statement, succeeded)                                                          \
    READ_WATCH();                                                                                 \
    if (watch)                                                                                    \
        x11_watch_window(display, drawable);                                                      \
    SWAPPED(glx(), #name, drawable,                                                               \
            window_is_current(drawable) ? GL_CALL_SWAP : GL_CALL_IDLE_SWAP, statement, succeeded, \
            GL_CALL_SWAP)

void glXSwapBuffers(void *display, x_id drawable)
{
    SWAP(glXSwapBuffers, NEXT(glXSwapBuffers)(display, drawable), true);
}

int64_t glXSwapBuffersMscOML(void *display, x_id drawable, int64_t target, int64_t divisor,
                             int64_t remainder)
{
    int64_t result;
    SWAP(glXSwapBuffersMscOML,
         result = NEXT(glXSwapBuffersMscOML)(display, drawable, target, divisor, remainder),
         result >= 0);
    return result;
}

void glXCopySubBufferMESA(void *display, x_id drawable, int x, int y, int width, int height)
{
    SWAP(glXCopySubBufferMESA, NEXT(glXCopySubBufferMESA)(display, drawable, x, y, width, height),
         true);
}

void glXWaitGL(void)
{
    READ_WATCH();
    ANNOUNCED("glXWaitGL", GL_CALL_WAIT, NEXT(glXWaitGL)(), true);
}
