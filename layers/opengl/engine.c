/* Loading libgpuzone starts a recording, so that waits until a context is first made current. */
#include "layers/opengl/engine.h"

#include "layers/opengl/real_dlsym.h"
#include "layers/opengl/sharing.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__thread struct gl_hook_state *thread_state;
const struct gl_engine *_Atomic engine;

static __thread struct gl_binding bound;
static __thread bool is_borrowing, is_changing;

static bool variable_is_on(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

bool engine_may_load(void)
{
    return !variable_is_on("GPUZONE_DISABLE");
}

static void *library_open(void)
{
    void *library = dlopen(GPUZONE_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    Dl_info self;
    if (library || !variable_is_on("GPUZONE") || !dladdr((void *)library_open, &self))
        return library;
    const char *slash = strrchr(self.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - self.dli_fname) : 0,
             self.dli_fname, GPUZONE_SONAME);
    library = dlopen(path, RTLD_LAZY);
    if (!library)
        fprintf(stderr, "gpuzone: OpenGL is not traced: %s\n", dlerror());
    return library;
}

static void forget_binding(void)
{
    thread_state = NULL;
    bound = (struct gl_binding){.surface = 0};
}

/* Threads may race here, to the same result. A lock could deadlock with the dynamic loader's. */
static void engine_load(void)
{
    static atomic_bool tried;
    if (tried)
        return;
    void *library = engine_may_load() ? library_open() : NULL;
    __typeof__(&gpuzone_private_opengl_engine) get_engine =
        library ? real_dlsym(library, "gpuzone_private_opengl_engine") : NULL;
    const struct gl_engine *opened = get_engine ? get_engine(GPUZONE_OPENGL_VERSION) : NULL;
    if (opened) {
        pthread_atfork(NULL, NULL, forget_binding);
        engine = opened;
    }
    dlerror();
    tried = true;
}

/* Releasing one window system's context leaves the other's alone. */
static bool changes_nothing(struct gl_binding wanted)
{
    if (!wanted.context.handle)
        return wanted.context.system != bound.context.system;
    return wanted.context.handle == bound.context.handle &&
           wanted.context.system == bound.context.system && !wanted.surface == !bound.surface;
}

bool binds_a_surface(struct gl_binding wanted)
{
    return wanted.context.handle && wanted.surface &&
           (wanted.surface != bound.surface || !changes_nothing(wanted));
}

void binding_before(struct gl_binding wanted)
{
    is_changing = engine && !is_borrowing;
    if (is_changing)
        engine->change_begin();
    if (thread_state && !changes_nothing(wanted)) {
        engine->leave(thread_state);
        thread_state = NULL;
    } else if (thread_state && binds_a_surface(wanted)) {
        engine->window_changing(thread_state);
    }
}

void binding_after(struct gl_binding wanted, bool succeeded)
{
    if (is_borrowing)
        return;
    int saved_errno = errno;
    const uint64_t last_surface = bound.surface;
    if (succeeded && (wanted.context.handle || !changes_nothing(wanted)))
        bound = wanted;
    if (bound.context.handle && !thread_state) {
        engine_load();
        thread_state =
            engine ? engine->enter(bound.context, sharing_group(bound.context), bound.surface != 0)
                   : NULL;
        ((struct gl_driver *)bound.context.system)->is_traced_below = engine && !thread_state;
    } else if (thread_state && bound.surface != last_surface) {
        engine->window_changed(thread_state);
    }
    if (is_changing)
        engine->change_end();
    errno = saved_errno;
}

const struct gl_identity *bound_context(void)
{
    return bound.context.handle ? &bound.context : NULL;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return !error;
}

void borrow_on_new_thread(void *(*run)(void *), struct borrow_request *request)
{
    pthread_t thread;
    if (thread_start(&thread, run, request))
        pthread_join(thread, NULL);
}

void borrow_here(void *(*run)(void *), struct borrow_request *request)
{
    const int saved_errno = errno;
    run(request);
    is_borrowing = false;
    errno = saved_errno;
}

const struct gl_driver *borrow_begin(const struct borrow_request *request)
{
    const struct gl_driver *driver = (const struct gl_driver *)request->context.system;
    is_borrowing = true;
    thread_slot = driver->slot;
    return driver;
}

void display_closing(const struct gl_system *system, void *display)
{
    context_destroying((struct gl_identity){system, display, NULL});
    if (bound.context.system == system && bound.context.display == display) {
        if (thread_state)
            engine->leave(thread_state);
        forget_binding();
    }
}

void driver_unloading(const struct gl_driver *driver)
{
    struct gl_hook_state *const left =
        bound.context.system == &driver->system ? thread_state : NULL;
    if (bound.context.system == &driver->system)
        forget_binding();
    if (engine)
        engine->unloaded(&driver->system, left);
    sharing_remove((struct gl_identity){.system = &driver->system}, engine);
}

void context_destroying(struct gl_identity context)
{
    if (engine)
        engine->destroy(context);
    sharing_remove(context, engine);
}

void window_destroying(uint64_t window)
{
    if (engine)
        engine->window_destroyed(window);
}

bool window_is_current(uint64_t window)
{
    return thread_state && bound.surface == window;
}

void context_created(struct gl_identity context, void *share)
{
    if (!context.handle)
        return;
    sharing_remove(context, engine);
    sharing_add(context, share);
    if (!engine)
        return;
    if (thread_state && bound.context.handle == context.handle) {
        engine->leave(thread_state);
        forget_binding();
    }
    engine->created(context);
}
