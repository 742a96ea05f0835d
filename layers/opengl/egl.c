/* The hooks of EGL. */
#include "layers/opengl/engine.h"
#include "layers/opengl/window_calls.h"

enum {
    EGL_LARGEST_PBUFFER = 0x3058,
    EGL_SINGLE_BUFFER = 0x3085,
    EGL_RENDER_BUFFER = 0x3086,
    EGL_TIMEOUT_EXPIRED = 0x30F5,
    EGL_CONDITION_SATISFIED = 0x30F6,
    EGL_BUFFER_AGE = 0x313D,
};

void *eglGetCurrentContext(void);

static const struct gl_system *egl(void)
{
    return &egl_drivers[thread_slot].system;
}

static enum gl_call swap_kind(void *display, void *surface);

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses
#define SWAP(name, type, parameters, arguments)                                           \
    type name parameters                                                                  \
    {                                                                                     \
        READ_STATE();                                                                     \
        const uint64_t window = (uintptr_t)surface;                                       \
        const enum gl_call kind =                                                         \
            window_is_current(window) ? swap_kind(display, surface) : GL_CALL_IDLE_SWAP;  \
        type result;                                                                      \
        SWAPPED(egl(), #name, window, kind, result = NEXT(name) arguments, result, kind); \
        return result;                                                                    \
    }

#define WAIT(name, type, parameters, arguments)                               \
    type name parameters                                                      \
    {                                                                         \
        READ_STATE();                                                         \
        type result;                                                          \
        REPORTED(#name, GL_CALL_WAIT, result = NEXT(name) arguments, result); \
        return result;                                                        \
    }

#define FENCE(name, type, parameters, arguments)                              \
    type name parameters                                                      \
    {                                                                         \
        READ_STATE();                                                         \
        type result;                                                          \
        MAY_FLUSH(result = NEXT(name) arguments; REPORT(fence_made, result)); \
        return result;                                                        \
    }

#define CLIENT_WAIT(name, type, parameters, arguments)                            \
    type name parameters                                                          \
    {                                                                             \
        READ_STATE();                                                             \
        type result;                                                              \
        TIMED_IF(timeout != 0 && state, #name, result = NEXT(name) arguments);    \
        if (!timeout && state)                                                    \
            engine->fence_polled((uintptr_t)sync, result != EGL_TIMEOUT_EXPIRED); \
        if (result == EGL_CONDITION_SATISFIED)                                    \
            REPORT(fence_signalled, sync);                                        \
        return result;                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

EGL_CALLS(DEFINE_CALL)

static const struct hook_entry hooks[] = {EGL_CALLS(HOOK_ENTRY)};
const struct hook_list egl_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(eglGetProcAddress)(name);
}

static void *current(void)
{
    return NEXT(eglGetCurrentContext)();
}

static void *run_borrowed(void *argument)
{
    const struct borrow_request *request = argument;
    const struct gl_driver *driver = borrow_begin(request);
    __typeof__(&eglMakeCurrent) make_current = driver->make_current
                                                   ? (__typeof__(make_current))driver->make_current
                                                   : NEXT(eglMakeCurrent);
    if (make_current(request->context.display, NULL, NULL, request->context.handle)) {
        request->use(request->argument);
        make_current(request->context.display, NULL, NULL, NULL);
    }
    (driver->release_thread ? (__typeof__(&eglReleaseThread))driver->release_thread
                            : NEXT(eglReleaseThread))();
    return NULL;
}

/* Borrows on a new thread, which has no binding to put back and no EGL error to keep. Where a
 * context cannot be current without a surface, the call just fails. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    (void)at_exit;
    borrow_on_new_thread(run_borrowed, &(struct borrow_request){context, use, argument});
}

#define DRIVER(number, ...) \
    {{.function = function, .current = current, .borrow = borrow}, .slot = number},
struct gl_driver egl_drivers[SLOT_COUNT] = {EACH_SLOT(DRIVER, )};

egl_boolean eglMakeCurrent(void *display, void *draw, void *read, void *context)
{
    const struct gl_binding wanted = {{egl(), display, context}, (uintptr_t)draw};
    egl_boolean result;
    BOUND("eglMakeCurrent", wanted, result,
          result = NEXT(eglMakeCurrent)(display, draw, read, context));
    return result;
}

egl_boolean eglReleaseThread(void)
{
    const struct gl_binding none = {.context.system = egl()};
    binding_before(none);
    egl_boolean result = NEXT(eglReleaseThread)();
    binding_after(none, result);
    return result;
}

void *eglCreateContext(void *display, void *config, void *share, const int32_t *attributes)
{
    void *context = NEXT(eglCreateContext)(display, config, share, attributes);
    context_created((struct gl_identity){egl(), display, context}, share);
    return context;
}

egl_boolean eglDestroyContext(void *display, void *context)
{
    if (context)
        context_destroying((struct gl_identity){egl(), display, context});
    return NEXT(eglDestroyContext)(display, context);
}

egl_boolean eglTerminate(void *display)
{
    context_destroying((struct gl_identity){egl(), display, NULL});
    return NEXT(eglTerminate)(display);
}

egl_boolean eglDestroySurface(void *display, void *surface)
{
    window_destroying((uintptr_t)surface);
    return NEXT(eglDestroySurface)(display, surface);
}

egl_boolean eglQuerySurface(void *display, void *surface, int32_t attribute, int32_t *value)
{
    READ_STATE();
    egl_boolean result;
    FIRST_DRAW(attribute == EGL_BUFFER_AGE, GL_WINDOW_BY_NAME,
               result = NEXT(eglQuerySurface)(display, surface, attribute, value));
    return result;
}

/* Only a pbuffer answers for EGL_LARGEST_PBUFFER; any other surface leaves the value alone. */
static enum gl_call swap_kind(void *display, void *surface)
{
    int32_t largest = -1, buffer = 0;
    NEXT(eglQuerySurface)(display, surface, EGL_LARGEST_PBUFFER, &largest);
    NEXT(eglQuerySurface)(display, surface, EGL_RENDER_BUFFER, &buffer);
    return largest != -1 || buffer == EGL_SINGLE_BUFFER ? GL_CALL_IDLE_SWAP : GL_CALL_SWAP;
}
