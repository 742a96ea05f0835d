/* The functions that the layer stands in for, and the real ones behind them. The hooks are shared
 * by two libraries: vendor.c puts them behind libglvnd, and preload.c ahead of any OpenGL. */
#ifndef GPUZONE_LAYERS_OPENGL_HOOKS_H
#define GPUZONE_LAYERS_OPENGL_HOOKS_H

#include "gpu/opengl/door.h"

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

/* That of the vendor whose function the thread is in, or else whose context it has. */
extern THREAD_LOCAL unsigned thread_slot;

struct hook {
    const char *name;
    gl_function ours; /* NULL: the function is only called */
    _Atomic gl_function next[SLOT_COUNT];
    atomic_bool was_missed;
};

struct hook_list {
    struct hook *const *hooks; /* sorted by name */
    size_t count;
};

extern const struct hook_list gl_hooks, egl_hooks, glx_hooks;
extern struct hook hook_eglGetProcAddress, hook_glXGetProcAddressARB;
extern struct hook hook_eglGetCurrentContext, hook_glXGetCurrentContext;

#define HOOK(function) \
    struct hook hook_##function = {.name = #function, .ours = (gl_function)(function)}
#define HOOK_LIST(array)                          \
    {                                             \
        array, sizeof(array) / sizeof((array)[0]) \
    }

/* NULL if the layer has no function of that name. */
struct hook *hook_find(const char *name);

/* Each of the two libraries has these two functions in its own way. */

/* For a hook that has no next function yet. Never NULL. */
gl_function hook_resolve(struct hook *hook, const void *caller);

/* What GetProcAddress, called from `caller`, is to return where the real one returned `real`. */
gl_function hook_substitute(const char *name, gl_function real, const void *caller);

/* Says that the function does not exist, once, and gives one that does nothing and returns 0. */
gl_function hook_miss(struct hook *hook);

/* Inlined, so that the return address is the hook's. */
static inline __attribute__((always_inline)) gl_function hook_next(struct hook *hook)
{
    gl_function next = atomic_load_explicit(&hook->next[thread_slot], memory_order_relaxed);
    return next ? next : hook_resolve(hook, __builtin_return_address(0));
}

#define NEXT(function) ((__typeof__(&(function)))hook_next(&hook_##function))

#endif
