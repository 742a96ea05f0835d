/* The hooks of GLX. */
#include "layers/opengl/engine.h"
#include "layers/opengl/window_calls.h"
#include "layers/opengl/x11.h"

enum { GLX_BACK_BUFFER_AGE = 0x20F4, GL_VERSION = 0x1F02 };

void *glXGetCurrentContext(void);

static const struct gl_system *glx(void)
{
    return &glx_drivers[thread_slot].system;
}

static int on_display_close(void *display, void *codes)
{
    (void)codes;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        display_closing(&glx_drivers[slot].system, display);
    x11_forget_display(display);
    return 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses

/* An earlier context with the new one's handle may have ended unseen, with a display on which it
 * was never current. */
#define CREATE(name, type, parameters, arguments)                       \
    type name parameters                                                \
    {                                                                   \
        type context = NEXT(name) arguments;                            \
        context_created((struct gl_identity){glx(), display, context}); \
        return context;                                                 \
    }

#define BIND(name, type, parameters, arguments)                             \
    type name parameters                                                    \
    {                                                                       \
        const struct gl_binding wanted = {{glx(), display, context}, draw}; \
        type result;                                                        \
        BOUND(#name, wanted, result, result = NEXT(name) arguments);        \
        if (result && context && thread_state)                              \
            x11_watch_display(display, on_display_close);                   \
        return result;                                                      \
    }

/* Only the swap of the current drawable is sure to flush. */
#define SWAP_BODY(name, statement, succeeded)                                                     \
    READ_STATE();                                                                                 \
    if (state)                                                                                    \
        x11_watch_window(display, drawable, on_display_close);                                    \
    SWAPPED(glx(), #name, drawable,                                                               \
            window_is_current(drawable) ? GL_CALL_SWAP : GL_CALL_IDLE_SWAP, statement, succeeded, \
            GL_CALL_SWAP)

#define SWAP(name, type, parameters, arguments)      \
    type name parameters                             \
    {                                                \
        SWAP_BODY(name, NEXT(name) arguments, true); \
    }
// NOLINTEND(bugprone-macro-parentheses)

GLX_CALLS(DEFINE_CALL)

static const struct hook_entry hooks[] = {GLX_CALLS(HOOK_ENTRY)};
const struct hook_list glx_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(glXGetProcAddressARB)(name);
}

static void *current(void)
{
    return NEXT(glXGetCurrentContext)();
}

static void *run_borrowed(void *argument)
{
    const struct borrow_request *request = argument;
    borrow_begin(request);
    if (NEXT(glXMakeContextCurrent)(request->context.display, 0, 0, request->context.handle)) {
        request->use(request->argument);
        NEXT(glXMakeContextCurrent)(request->context.display, 0, 0, NULL);
    }
    return NULL;
}

/* Whether the thread has a current context, even one that the hooks did not see, such as
 * OSMesa's. */
static bool has_binding(void)
{
    const char *(*get_string)(unsigned) = (const char *(*)(unsigned))function("glGetString");
    return bound_context() || !get_string || get_string(GL_VERSION);
}

/* Borrows on this thread where it can, since the thread may have locked the display, and Mesa's
 * software drivers call Xlib when they let go of the context's last window. A thread that has a
 * binding needs a new thread, since that cannot always be put back. Not at exit: the program may be
 * in an X error's handler, with Mesa's locks held. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    if (at_exit)
        return;
    const unsigned slot = thread_slot;
    thread_slot = ((const struct gl_driver *)context.system)->slot;
    struct borrow_request request = {context, use, argument};
    if (!has_binding())
        borrow_here(run_borrowed, &request);
    else if (x11_is_open_to_threads(context.display))
        borrow_on_new_thread(run_borrowed, &request);
    thread_slot = slot;
}

/* A driver that refuses a context with no drawable raises an X error, which ends the program. */
#define DRIVER(number, ...)                                                                        \
    {{.function = function, .current = current, .borrow = borrow, .borrows_only_from_mesa = true}, \
     .slot = number},
struct gl_driver glx_drivers[SLOT_COUNT] = {EACH_SLOT(DRIVER, )};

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

void glXQueryDrawable(void *display, x_id drawable, int attribute, unsigned *value)
{
    READ_STATE();
    FIRST_DRAW(attribute == GLX_BACK_BUFFER_AGE, GL_WINDOW_BY_NAME,
               NEXT(glXQueryDrawable)(display, drawable, attribute, value));
}

int64_t glXSwapBuffersMscOML(void *display, x_id drawable, int64_t target, int64_t divisor,
                             int64_t remainder)
{
    int64_t result;
    SWAP_BODY(glXSwapBuffersMscOML,
              result = NEXT(glXSwapBuffersMscOML)(display, drawable, target, divisor, remainder),
              result >= 0);
    return result;
}

void glXWaitGL(void)
{
    READ_STATE();
    REPORTED("glXWaitGL", GL_CALL_WAIT, NEXT(glXWaitGL)(), true);
}
