/* The hooks of EGL. Its handles are all pointers, so its headers are not needed. */
#include "layers/opengl/engine.h"
#include "layers/opengl/hooks.h"

#include <pthread.h>
#include <signal.h>

typedef unsigned egl_boolean;

enum {
    EGL_LARGEST_PBUFFER = 0x3058,
    EGL_SINGLE_BUFFER = 0x3085,
    EGL_RENDER_BUFFER = 0x3086,
    EGL_CONDITION_SATISFIED = 0x30F6,
};

EXPORTED int32_t eglClientWaitSync(void *display, void *sync, int32_t flags, uint64_t timeout);
EXPORTED int32_t eglClientWaitSyncKHR(void *display, void *sync, int32_t flags, uint64_t timeout);
EXPORTED void *eglCreateSync(void *display, unsigned type, const intptr_t *attributes);
EXPORTED void *eglCreateSyncKHR(void *display, unsigned type, const int32_t *attributes);
EXPORTED egl_boolean eglDestroyContext(void *display, void *context);
EXPORTED gl_function eglGetProcAddress(const char *name);
EXPORTED egl_boolean eglMakeCurrent(void *display, void *draw, void *read, void *context);
EXPORTED egl_boolean eglReleaseThread(void);
EXPORTED egl_boolean eglSwapBuffers(void *display, void *surface);
EXPORTED egl_boolean eglSwapBuffersWithDamageEXT(void *display, void *surface, const int32_t *rects,
                                                 int32_t count);
EXPORTED egl_boolean eglSwapBuffersWithDamageKHR(void *display, void *surface, const int32_t *rects,
                                                 int32_t count);
EXPORTED egl_boolean eglTerminate(void *display);
EXPORTED egl_boolean eglWaitClient(void);
EXPORTED egl_boolean eglWaitGL(void);
void *eglGetCurrentContext(void);
egl_boolean eglQuerySurface(void *display, void *surface, int32_t attribute, int32_t *value);

static HOOK(eglClientWaitSync);
static HOOK(eglClientWaitSyncKHR);
static HOOK(eglCreateSync);
static HOOK(eglCreateSyncKHR);
static HOOK(eglDestroyContext);
HOOK(eglGetProcAddress);
static HOOK(eglMakeCurrent);
static HOOK(eglReleaseThread);
static HOOK(eglSwapBuffers);
static HOOK(eglSwapBuffersWithDamageEXT);
static HOOK(eglSwapBuffersWithDamageKHR);
static HOOK(eglTerminate);
static HOOK(eglWaitClient);
static HOOK(eglWaitGL);
static struct hook hook_eglGetCurrentContext = {.name = "eglGetCurrentContext"};
static struct hook hook_eglQuerySurface = {.name = "eglQuerySurface"};

static struct hook *const hooks[] = {
    &hook_eglClientWaitSync,
    &hook_eglClientWaitSyncKHR,
    &hook_eglCreateSync,
    &hook_eglCreateSyncKHR,
    &hook_eglDestroyContext,
    &hook_eglGetProcAddress,
    &hook_eglMakeCurrent,
    &hook_eglReleaseThread,
    &hook_eglSwapBuffers,
    &hook_eglSwapBuffersWithDamageEXT,
    &hook_eglSwapBuffersWithDamageKHR,
    &hook_eglTerminate,
    &hook_eglWaitClient,
    &hook_eglWaitGL,
};

const struct hook_list egl_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(eglGetProcAddress)(name);
}

static void *current(void)
{
    return NEXT(eglGetCurrentContext)();
}

struct loan {
    struct gl_identity context;
    __typeof__(&eglMakeCurrent) make_current;
    __typeof__(&eglReleaseThread) release_thread;
    void (*use)(void *);
    void *argument;
};

static void *loan_run(void *argument)
{
    const struct loan *loan = argument;
    if (loan->make_current(loan->context.display, NULL, NULL, loan->context.handle)) {
        loan->use(loan->argument);
        loan->make_current(loan->context.display, NULL, NULL, NULL);
    }
    loan->release_thread();
    return NULL;
}

/* On a thread of its own, which has no binding to put back and no EGL error to keep. Where a
 * context cannot be current without a surface, the call just fails. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    (void)at_exit;
    struct loan loan = {context, NEXT(eglMakeCurrent), NEXT(eglReleaseThread), use, argument};
    sigset_t all, saved;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int error = pthread_create(&thread, NULL, loan_run, &loan);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (!error)
        pthread_join(thread, NULL);
}

static const struct gl_system egl = {.function = function, .current = current, .borrow = borrow};

gl_function eglGetProcAddress(const char *name)
{
    return hook_substitute(name, NEXT(eglGetProcAddress)(name), __builtin_return_address(0));
}

egl_boolean eglMakeCurrent(void *display, void *draw, void *read, void *context)
{
    const struct binding wanted = {{&egl, display, context}, draw != NULL};
    binding_before(wanted);
    egl_boolean result = NEXT(eglMakeCurrent)(display, draw, read, context);
    binding_after(wanted, result);
    return result;
}

egl_boolean eglReleaseThread(void)
{
    const struct binding none = {.context.system = &egl};
    binding_before(none);
    egl_boolean result = NEXT(eglReleaseThread)();
    binding_after(none, result);
    return result;
}

egl_boolean eglDestroyContext(void *display, void *context)
{
    if (context)
        context_destroying((struct gl_identity){&egl, display, context});
    return NEXT(eglDestroyContext)(display, context);
}

egl_boolean eglTerminate(void *display)
{
    context_destroying((struct gl_identity){&egl, display, NULL});
    return NEXT(eglTerminate)(display);
}

/* Only a pbuffer answers for EGL_LARGEST_PBUFFER; any other surface leaves the value alone. */
static enum gl_call swap_kind(void *display, void *surface)
{
    int32_t largest = -1, buffer = 0;
    NEXT(eglQuerySurface)(display, surface, EGL_LARGEST_PBUFFER, &largest);
    NEXT(eglQuerySurface)(display, surface, EGL_RENDER_BUFFER, &buffer);
    return largest != -1 || buffer == EGL_SINGLE_BUFFER ? GL_CALL_IDLE_SWAP : GL_CALL_SWAP;
}

#define RETURN_ANNOUNCED(name, call, ...)                                   \
    egl_boolean result;                                                     \
    ANNOUNCED(#name, call, result = NEXT(name)(__VA_ARGS__), result, call); \
    return result

#define RETURN_SWAPPED(name, ...)                                                      \
    const enum gl_call kind = watch ? swap_kind(display, surface) : GL_CALL_IDLE_SWAP; \
    RETURN_ANNOUNCED(name, kind, __VA_ARGS__)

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

egl_boolean eglWaitClient(void)
{
    RETURN_ANNOUNCED(eglWaitClient, GL_CALL_WAIT, );
}

egl_boolean eglWaitGL(void)
{
    RETURN_ANNOUNCED(eglWaitGL, GL_CALL_WAIT, );
}

void *eglCreateSync(void *display, unsigned type, const intptr_t *attributes)
{
    void *result;
    MAY_FLUSH(result = NEXT(eglCreateSync)(display, type, attributes); TELL(fence_made, result));
    return result;
}

void *eglCreateSyncKHR(void *display, unsigned type, const int32_t *attributes)
{
    void *result;
    MAY_FLUSH(result = NEXT(eglCreateSyncKHR)(display, type, attributes); TELL(fence_made, result));
    return result;
}

int32_t eglClientWaitSync(void *display, void *sync, int32_t flags, uint64_t timeout)
{
    int32_t result;
    TIMED("eglClientWaitSync", result = NEXT(eglClientWaitSync)(display, sync, flags, timeout));
    if (result == EGL_CONDITION_SATISFIED)
        TELL(fence_signalled, sync);
    return result;
}

int32_t eglClientWaitSyncKHR(void *display, void *sync, int32_t flags, uint64_t timeout)
{
    int32_t result;
    TIMED("eglClientWaitSyncKHR",
          result = NEXT(eglClientWaitSyncKHR)(display, sync, flags, timeout));
    if (result == EGL_CONDITION_SATISFIED)
        TELL(fence_signalled, sync);
    return result;
}
