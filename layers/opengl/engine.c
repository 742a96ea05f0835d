/* Loading libgpuzone starts a recording, so that waits until a context is first made current. */
#include "layers/opengl/engine.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__thread struct gl_watch *thread_watch;
const struct gl_door *_Atomic door;

static __thread struct binding bound;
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
    thread_watch = NULL;
    bound = (struct binding){.surface = 0};
}

/* Threads may race here, to the same result. A lock could deadlock with the dynamic loader's. */
static void engine_load(void)
{
    static atomic_bool tried;
    if (tried)
        return;
    void *library = engine_may_load() ? library_open() : NULL;
    __typeof__(&gpuzone_private_opengl_door) open_door =
        library ? dlsym(library, "gpuzone_private_opengl_door") : NULL;
    const struct gl_door *opened = open_door ? open_door(GPUZONE_OPENGL_VERSION) : NULL;
    if (opened) {
        pthread_atfork(NULL, NULL, forget_binding);
        door = opened;
    }
    dlerror();
    tried = true;
}

/* Releasing one window system's context leaves the other's alone. */
static bool changes_nothing(struct binding wanted)
{
    if (!wanted.context.handle)
        return wanted.context.system != bound.context.system;
    return wanted.context.handle == bound.context.handle &&
           wanted.context.system == bound.context.system && !wanted.surface == !bound.surface;
}

bool binds_a_surface(struct binding wanted)
{
    return wanted.context.handle && wanted.surface &&
           (wanted.surface != bound.surface || !changes_nothing(wanted));
}

void binding_before(struct binding wanted)
{
    is_changing = door && !is_borrowing;
    if (is_changing)
        door->change_begin();
    if (thread_watch && !changes_nothing(wanted)) {
        door->leave(thread_watch);
        thread_watch = NULL;
    } else if (thread_watch && binds_a_surface(wanted)) {
        door->window_changing(thread_watch);
    }
}

void binding_after(struct binding wanted, bool succeeded)
{
    if (is_borrowing)
        return;
    int saved_errno = errno;
    const uint64_t last_surface = bound.surface;
    if (succeeded && (wanted.context.handle || !changes_nothing(wanted)))
        bound = wanted;
    if (bound.context.handle && !thread_watch) {
        engine_load();
        thread_watch = door ? door->enter(bound.context, bound.surface != 0) : NULL;
        ((struct driver *)bound.context.system)->is_traced_below = door && !thread_watch;
    } else if (thread_watch && bound.surface != last_surface) {
        door->window_changed(thread_watch);
    }
    if (is_changing)
        door->change_end();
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

void loan_run_on_new_thread(void *(*run)(void *), struct loan *loan)
{
    pthread_t thread;
    if (thread_start(&thread, run, loan))
        pthread_join(thread, NULL);
}

void loan_run_here(void *(*run)(void *), struct loan *loan)
{
    const int saved_errno = errno;
    run(loan);
    is_borrowing = false;
    errno = saved_errno;
}

const struct driver *loan_begin(const struct loan *loan)
{
    const struct driver *driver = (const struct driver *)loan->context.system;
    is_borrowing = true;
    thread_slot = driver->slot;
    return driver;
}

void display_closing(const struct gl_system *system, void *display)
{
    context_destroying((struct gl_identity){system, display, NULL});
    if (bound.context.system == system && bound.context.display == display) {
        if (thread_watch)
            door->leave(thread_watch);
        forget_binding();
    }
}

void driver_unloading(const struct driver *driver)
{
    struct gl_watch *const left = bound.context.system == &driver->system ? thread_watch : NULL;
    if (bound.context.system == &driver->system)
        forget_binding();
    if (door)
        door->unloaded(&driver->system, left);
}

void context_destroying(struct gl_identity context)
{
    if (door)
        door->destroy(context);
}

void window_destroying(uint64_t window)
{
    if (door)
        door->window_destroyed(window);
}

bool window_is_current(uint64_t window)
{
    return thread_watch && bound.surface == window;
}

void context_created(struct gl_identity context)
{
    if (!door || !context.handle)
        return;
    if (thread_watch && bound.context.handle == context.handle) {
        door->leave(thread_watch);
        forget_binding();
    }
    door->created(context);
}
