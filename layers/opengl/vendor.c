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
        thread_slot = ((const struct gl_driver *)context->system)->slot;
}

/* libglvnd does not tell a function of EGL or GLX which vendor it is calling, so each slot has
 * entry points of its own. */
// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses
#define ENTRY(slot, name, result, parameters, arguments)                                      \
    static result name##_##slot parameters                                                    \
    {                                                                                         \
        __attribute__((cleanup(slot_restore), unused)) const unsigned entered = thread_slot = \
            slot;                                                                             \
        return name arguments;                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define ENTRIES(role, ...) EACH_SLOT(ENTRY, __VA_ARGS__)
EGL_CALLS(ENTRIES)
GLX_CALLS(ENTRIES)

#define ADDRESS(slot, name) (gl_function) name##_##slot,
#define ROW(role, name, ...) {(gl_function)(name), {EACH_SLOT(ADDRESS, name)}},
static const struct slot_entries {
    gl_function ours;
    gl_function by_slot[SLOT_COUNT];
} entries[] = {EGL_CALLS(ROW) GLX_CALLS(ROW)};

/* What the vendor's getProcAddress is to give libglvnd where the real one gave `real`. */
static gl_function substitute(const char *name, gl_function real)
{
    const struct hook_entry *entry = real ? hook_find(name) : NULL;
    if (!entry)
        return real;
    entry->hook->next[thread_slot] = real;
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        if (entries[i].ours == entry->ours)
            return entries[i].by_slot[thread_slot];
    }
    return entry->ours;
}

static gl_function egl_look_up(const char *name)
{
    return substitute(name, NEXT(eglGetProcAddress)(name));
}

static gl_function glx_look_up(const char *name)
{
    return substitute(name, NEXT(glXGetProcAddressARB)(name));
}

ENTRIES(OWN, egl_look_up, gl_function, (const char *name), (name))
ENTRIES(OWN, glx_look_up, gl_function, (const char *name), (name))
static const gl_function egl_look_ups[] = {EACH_SLOT(ADDRESS, egl_look_up)};
static const gl_function glx_look_ups[] = {EACH_SLOT(ADDRESS, glx_look_up)};

/* Stands in for GetCurrentContext: every binding passes through a vendor, so the hooks have seen
 * it. */
static void *current_context(void)
{
    const struct gl_identity *context = bound_context();
    return context ? context->handle : NULL;
}

/* The C library's own function, where it can be had, since other tools hook these to hand out their
 * wrappers. */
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
    struct gl_hook *hook = is_egl ? &hook_eglGetProcAddress : &hook_glXGetProcAddressARB;
    hook->next[slot] = *look_up;
    if (*look_up)
        *look_up = (is_egl ? egl_look_ups : glx_look_ups)[slot];
    /* A vendor that patched libglvnd's entry points would be called directly. The ABI forbids it to
     * depend on that. */
    members[is_egl ? EGL_IS_PATCH_SUPPORTED : GLX_IS_PATCH_SUPPORTED] = NULL;

    hook_eglGetCurrentContext.next[slot] = (gl_function)current_context;
    hook_glXGetCurrentContext.next[slot] = (gl_function)current_context;
    struct gl_driver *driver = is_egl ? &egl_drivers[slot] : &glx_drivers[slot];
    if (is_egl) {
        /* A vendor may count on what libEGL does around it. */
        driver->make_current = loader_function(loader, "eglMakeCurrent");
        driver->release_thread = loader_function(loader, "eglReleaseThread");
    }
    return driver;
}

void gpuzone_private_vendor_unwrap(const void *wrapped)
{
    const struct gl_driver *driver = wrapped;
    driver_unloading(driver);
    slot_is_taken[driver->slot] = false;
}

void *gpuzone_private_vendor_command(const char *name, void *_Atomic *cache)
{
    const struct hook_entry *entry = *cache;
    if (!entry)
        *cache = (void *)(entry = hook_find(name));
    return entry && bound_context() && entry->hook->next[thread_slot] ? (void *)entry->ours : NULL;
}
