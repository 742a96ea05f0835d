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

EGL_CALLS(DEFINE_HOOK)
struct hook hook_eglGetCurrentContext = {.name = "eglGetCurrentContext"};

static struct hook *const hooks[] = {EGL_CALLS(LIST_HOOK)};
const struct hook_list egl_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(eglGetProcAddress)(name);
}

static void *current(void)
{
    return NEXT(eglGetCurrentContext)();
}

static void *loan_run(void *argument)
{
    const struct loan *loan = argument;
    const struct driver *driver = loan_begin(loan);
    __typeof__(&eglMakeCurrent) make_current = driver->make_current
                                                   ? (__typeof__(make_current))driver->make_current
                                                   : NEXT(eglMakeCurrent);
    if (make_current(loan->context.display, NULL, NULL, loan->context.handle)) {
        loan->use(loan->argument);
        make_current(loan->context.display, NULL, NULL, NULL);
    }
    (driver->release_thread ? (__typeof__(&eglReleaseThread))driver->release_thread
                            : NEXT(eglReleaseThread))();
    return NULL;
}

/* On a thread of its own, which has no binding to put back and no EGL error to keep. Where a
 * context cannot be current without a surface, the call just fails. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    (void)at_exit;
    loan_run_on_new_thread(loan_run, &(struct loan){context, use, argument});
}

#define DRIVER(number, ...) \
    {{.function = function, .current = current, .borrow = borrow}, .slot = number},
struct driver egl_drivers[SLOT_COUNT] = {EACH_SLOT(DRIVER, )};

static const struct gl_system *egl(void)
{
    return &egl_drivers[thread_slot].system;
}

gl_function eglGetProcAddress(const char *name)
{
    return hook_substitute(name, NEXT(eglGetProcAddress)(name), __builtin_return_address(0));
}

egl_boolean eglMakeCurrent(void *display, void *draw, void *read, void *context)
{
    const struct binding wanted = {{egl(), display, context}, (uintptr_t)draw};
    egl_boolean result;
    BOUND("eglMakeCurrent", wanted, result,
          result = NEXT(eglMakeCurrent)(display, draw, read, context));
    return result;
}

egl_boolean eglReleaseThread(void)
{
    const struct binding none = {.context.system = egl()};
    binding_before(none);
    egl_boolean result = NEXT(eglReleaseThread)();
    binding_after(none, result);
    return result;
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
    READ_WATCH();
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

#define RETURN_SWAPPED(name, ...)                                                        \
    READ_WATCH();                                                                        \
    const uint64_t window = (uintptr_t)surface;                                          \
    const enum gl_call kind =                                                            \
        window_is_current(window) ? swap_kind(display, surface) : GL_CALL_IDLE_SWAP;     \
    egl_boolean result;                                                                  \
    SWAPPED(egl(), #name, window, kind, result = NEXT(name)(__VA_ARGS__), result, kind); \
    return result

#define RETURN_WAITED(name)                                        \
    READ_WATCH();                                                  \
    egl_boolean result;                                            \
    ANNOUNCED(#name, GL_CALL_WAIT, result = NEXT(name)(), result); \
    return result

egl_boolean eglSwapBuffers(void *display, void *surface)
{
    RETURN_SWAPPED(eglSwapBuffers, display, surface);
}

egl_boolean eglSwapBuffersWithDamageEXT(void *display, void *surface, const int32_t *rects,
                                        int32_t count)
{
    RETURN_SWAPPED(eglSwapBuffersWithDamageEXT, display, surface, rects, count);
}

egl_boolean eglSwapBuffersWithDamageKHR(void *display, void *surface, const int32_t *rects,
                                        int32_t count)
{
    RETURN_SWAPPED(eglSwapBuffersWithDamageKHR, display, surface, rects, count);
}

egl_boolean eglSwapBuffersRegionNOK(void *display, void *surface, int32_t count,
                                    const int32_t *rects)
{
    RETURN_SWAPPED(eglSwapBuffersRegionNOK, display, surface, count, rects);
}

egl_boolean eglSwapBuffersRegion2NOK(void *display, void *surface, int32_t count,
                                     const int32_t *rects)
{
    RETURN_SWAPPED(eglSwapBuffersRegion2NOK, display, surface, count, rects);
}

egl_boolean eglPostSubBufferNV(void *display, void *surface, int32_t x, int32_t y, int32_t width,
                               int32_t height)
{
    RETURN_SWAPPED(eglPostSubBufferNV, display, surface, x, y, width, height);
}

egl_boolean eglWaitClient(void)
{
    RETURN_WAITED(eglWaitClient);
}

egl_boolean eglWaitGL(void)
{
    RETURN_WAITED(eglWaitGL);
}

void *eglCreateSync(void *display, unsigned type, const intptr_t *attributes)
{
    READ_WATCH();
    void *result;
    MAY_FLUSH(result = NEXT(eglCreateSync)(display, type, attributes); TELL(fence_made, result));
    return result;
}

void *eglCreateSyncKHR(void *display, unsigned type, const int32_t *attributes)
{
    READ_WATCH();
    void *result;
    MAY_FLUSH(result = NEXT(eglCreateSyncKHR)(display, type, attributes); TELL(fence_made, result));
    return result;
}

#define RETURN_FENCE_OUTCOME(name)                                          \
    READ_WATCH();                                                           \
    int32_t result;                                                         \
    if (timeout)                                                            \
        TIMED(#name, result = NEXT(name)(display, sync, flags, timeout));   \
    else                                                                    \
        result = NEXT(name)(display, sync, flags, timeout);                 \
    if (!timeout && watch)                                                  \
        door->fence_polled((uintptr_t)sync, result != EGL_TIMEOUT_EXPIRED); \
    if (result == EGL_CONDITION_SATISFIED)                                  \
        TELL(fence_signalled, sync);                                        \
    return result

int32_t eglClientWaitSync(void *display, void *sync, int32_t flags, uint64_t timeout)
{
    RETURN_FENCE_OUTCOME(eglClientWaitSync);
}

int32_t eglClientWaitSyncKHR(void *display, void *sync, int32_t flags, uint64_t timeout)
{
    RETURN_FENCE_OUTCOME(eglClientWaitSyncKHR);
}
