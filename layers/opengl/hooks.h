/* The real functions behind the layer's hooks. The hooks are built into two libraries: vendor.c
 * puts them behind libglvnd, and preload.c ahead of any OpenGL. This whole folder is for Linux
 * alone. */
#ifndef GPUZONE_LAYERS_OPENGL_HOOKS_H
#define GPUZONE_LAYERS_OPENGL_HOOKS_H

#include "gpu/opengl/layer_interface.h"

#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

/* Not static TLS, which a later plug-in may need. With this model, one call finds them all. */
#define THREAD_LOCAL __attribute__((visibility("hidden"), tls_model("local-dynamic"))) __thread

/* Each vendor that libglvnd loads takes a slot. The preloaded library uses only the first. */
#define SLOT_COUNT 8
#define EACH_SLOT(F, ...) \
    F(0, __VA_ARGS__)     \
    F(1, __VA_ARGS__)     \
    F(2, __VA_ARGS__)     \
    F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(5, __VA_ARGS__) F(6, __VA_ARGS__) F(7, __VA_ARGS__)

/* The slot of the vendor whose function the thread is in, or else whose context it has. */
extern THREAD_LOCAL unsigned thread_slot;

/* Where calls of one name go on to. */
struct gl_hook {
    const char *name;
    _Atomic gl_function next[SLOT_COUNT];
    atomic_bool was_missed;
};

#define HOOK(function) struct gl_hook hook_##function = {.name = #function}

/* These are shared: egl.c and glx.c call them, and each library fills them in. */
extern struct gl_hook hook_eglGetProcAddress, hook_glXGetProcAddressARB;
extern struct gl_hook hook_eglGetCurrentContext, hook_glXGetCurrentContext;

/* A hook, and our function that stands in for the real one. */
struct hook_entry {
    struct gl_hook *hook;
    gl_function ours;
};

struct hook_list {
    const struct hook_entry *entries; /* sorted by name */
    size_t count;
};

/* For the X-macros of opengl_commands.h and window_calls.h. */
#define HOOK_ENTRY(role, name, ...) {&hook_##name, (gl_function)(name)},
#define HOOK_LIST(array)                          \
    {                                             \
        array, sizeof(array) / sizeof((array)[0]) \
    }

/* NULL if the list has no function of that name. */
const struct hook_entry *hook_list_find(const struct hook_list *list, const char *name);

/* Says that the function does not exist, once, and gives one that does nothing and returns 0. */
gl_function hook_miss(struct gl_hook *hook);

/* For a hook that has no next function yet. Never NULL. Each library defines it in its own way:
 * see libraries.c and resolve_vendor.c. */
gl_function hook_resolve(struct gl_hook *hook, const void *caller);

/* Inlined, so that the return address is the hook's. */
static inline __attribute__((always_inline)) gl_function hook_next(struct gl_hook *hook,
                                                                   unsigned slot)
{
    gl_function next = atomic_load_explicit(&hook->next[slot], memory_order_relaxed);
    return next ? next : hook_resolve(hook, __builtin_return_address(0));
}

#define NEXT_IN(slot, function) ((__typeof__(&(function)))hook_next(&hook_##function, slot))
#define NEXT(function) NEXT_IN(thread_slot, function)

#endif
