/* The hooks as a vendor of libglvnd, behind which every call of the process ends. The real vendor
 * has filled in libglvnd's table itself, under its own handle. Only its getProcAddress is replaced,
 * by which libglvnd finds all the rest. */
#include "layers/opengl/vendor.h"

#include "layers/opengl/engine.h"
#include "layers/opengl/window_calls.h"

#include <dlfcn.h>
#include <stdio.h>

/* Members of __EGLapiImports and __GLXapiImports, which are all functions, counted from 0. */
enum { EGL_GET_PROC_ADDRESS = 3, EGL_IS_PATCH_SUPPORTED = 6 };
enum { GLX_GET_PROC_ADDRESS = 1, GLX_IS_PATCH_SUPPORTED = 5 };

static atomic_bool slot_is_taken[SLOT_COUNT];

/* A thread's GL commands go to the vendor of its context, whichever it has called since. */
static void slot_restore(const unsigned *unused)
{
    (void)unused;
    const struct gl_identity *context = bound_context();
    if (context)
        thread_slot = ((const struct driver *)context->system)->slot;
}

/* libglvnd does not tell a function of EGL or GLX which vendor it is calling, so each slot has
 * entries of its own. */
// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses
#define ENTRY(slot, result, name, parameters, arguments)                                      \
    static result name##_##slot parameters                                                    \
    {                                                                                         \
        __attribute__((cleanup(slot_restore), unused)) const unsigned entered = thread_slot = \
            slot;                                                                             \
        return name arguments;                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define ENTRIES(...) EACH_SLOT(ENTRY, __VA_ARGS__)
EGL_CALLS(ENTRIES)
GLX_CALLS(ENTRIES)

#define ADDRESS(slot, name) (gl_function) name##_##slot,
#define ROW(result, name, ...) {&hook_##name, {EACH_SLOT(ADDRESS, name)}},
static const struct entry {
    const struct hook *hook;
    gl_function by_slot[SLOT_COUNT];
} entries[] = {EGL_CALLS(ROW) GLX_CALLS(ROW)};

static gl_function entry_of(const struct hook *hook, unsigned slot)
{
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        if (entries[i].hook == hook)
            return entries[i].by_slot[slot];
    }
    return hook->ours;
}

gl_function hook_substitute(const char *name, gl_function real, const void *caller)
{
    (void)caller;
    struct hook *hook = real ? hook_find(name) : NULL;
    if (!hook || hook == &hook_eglGetProcAddress || hook == &hook_glXGetProcAddressARB)
        return real;
    hook->next[thread_slot] = real;
    return entry_of(hook, thread_slot);
}

/* libglvnd is given no hook without its next function, so this takes a driver that hands a context
 * to a thread by itself. */
gl_function hook_resolve(struct hook *hook, const void *caller)
{
    (void)caller;
    return hook_miss(hook);
}

/* No binding gets past a vendor. */
static void *current_context(void)
{
    const struct gl_identity *context = bound_context();
    return context ? context->handle : NULL;
}

/* The C library's own, where it can be had, since other tools' hand out their wrappers. */
#define LIBC(function) ((__typeof__(&(function)))libc_function(#function, (void *)(function)))

static void *libc_function(const char *name, void *otherwise)
{
    void *found = dlvsym(RTLD_DEFAULT, name, "GLIBC_2.34");
    return found ? found : otherwise;
}

static gl_function loader_function(const char *loader, const char *name)
{
    void *library = LIBC(dlopen)(loader, RTLD_LAZY | RTLD_NOLOAD);
    gl_function found = library ? (gl_function)LIBC(dlsym)(library, name) : NULL;
    if (library)
        LIBC(dlclose)(library);
    return found;
}

const void *gpuzone_private_vendor_wrap(bool is_egl, const char *loader, void *imports)
{
    if (!engine_may_load())
        return NULL;
    unsigned slot = 0;
    while (slot < SLOT_COUNT && atomic_exchange(&slot_is_taken[slot], true))
        slot++;
    if (slot == SLOT_COUNT) {
        fprintf(stderr, "gpuzone: only %d OpenGL vendors are traced\n", SLOT_COUNT);
        return NULL;
    }

    gl_function *members = imports;
    gl_function *look_up = &members[is_egl ? EGL_GET_PROC_ADDRESS : GLX_GET_PROC_ADDRESS];
    struct hook *hook = is_egl ? &hook_eglGetProcAddress : &hook_glXGetProcAddressARB;
    hook->next[slot] = *look_up;
    if (*look_up)
        *look_up = entry_of(hook, slot);
    /* A vendor that patched libglvnd's entry points would be called directly. The ABI forbids it to
     * depend on that. */
    members[is_egl ? EGL_IS_PATCH_SUPPORTED : GLX_IS_PATCH_SUPPORTED] = NULL;

    hook_eglGetCurrentContext.next[slot] = (gl_function)current_context;
    hook_glXGetCurrentContext.next[slot] = (gl_function)current_context;
    struct driver *driver = is_egl ? &egl_drivers[slot] : &glx_drivers[slot];
    if (is_egl) {
        /* A vendor may count on what libEGL does around it. */
        driver->make_current = loader_function(loader, "eglMakeCurrent");
        driver->release_thread = loader_function(loader, "eglReleaseThread");
    }
    return driver;
}

void gpuzone_private_vendor_unwrap(const void *wrapped)
{
    const struct driver *driver = wrapped;
    driver_unloading(driver);
    slot_is_taken[driver->slot] = false;
}

void *gpuzone_private_vendor_command(const char *name, void *_Atomic *cache)
{
    struct hook *hook = *cache;
    if (!hook)
        *cache = hook = hook_find(name);
    return hook && bound_context() && hook->next[thread_slot] ? (void *)hook->ours : NULL;
}
