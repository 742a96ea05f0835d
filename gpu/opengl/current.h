/* The calling thread's context, whether or not the layer saw it made current. */
#ifndef GPUZONE_GPU_OPENGL_CURRENT_H
#define GPUZONE_GPU_OPENGL_CURRENT_H

#include "cpu/thread_life.h"
#include "gpu/opengl/registry.h"

/* What the engine keeps for each thread. */
struct gl_thread {
    struct context *layer_context; /* the one that the layer saw made current */

    /* Without the layer. The guess holds until registry_handovers differs from `handovers`. */
    struct context *guessed;
    const void *guessed_handle;
    unsigned handovers;
    bool guess_is_plain; /* it has its fingerprint, and no display lists */
    uint64_t used_ticks;
    uint64_t replacement_ticks; /* the shortest time in which a context can be replaced */
    unsigned last_system;       /* EGL or GLX: whichever last had a context */
    void *last_mesa_context;    /* Mesa's own pointer to that context */

    unsigned zones_without_context; /* open ones, whose ends are to be ignored */
};

THREAD_AREA_HOLDS(struct gl_thread);

/* NULL if memory is out. */
static inline struct gl_thread *gl_thread(void)
{
    return thread_area(THREAD_AREA_OPENGL);
}

struct current_context {
    struct context *context; /* NULL: there is none that the engine knows */
    uint64_t now_ticks;
};

/* Gives Mesa's own pointer to the current context, without the system calls of EGL and GLX. */
extern void *(*_Atomic mesa_current_context)(void);

/* Whether the thread still has the context that was guessed. False if that takes more to tell. */
static inline bool guess_holds(const struct gl_thread *thread, uint64_t now_ticks)
{
    return thread->guessed && thread->handovers == registry_handovers.count &&
           now_ticks - thread->used_ticks < thread->replacement_ticks &&
           thread->last_mesa_context &&
           thread->last_mesa_context == atomic_load(&mesa_current_context)();
}

struct current_context current_ask(struct gl_thread *thread, const gpuzone_site *begin,
                                   struct gl_identity *unknown, uint64_t now_ticks);

/* `begin` is the site of a zone that is about to begin, or NULL. If the engine knows no current
 * context, *unknown is the one that EGL or GLX reports; its handle is NULL if there is none. */
static inline __attribute__((always_inline)) struct current_context
current_find(struct gl_thread *thread, const gpuzone_site *begin, struct gl_identity *unknown)
{
    const uint64_t now_ticks = clock_ticks();
    if (thread->layer_context)
        return (struct current_context){thread->layer_context, now_ticks};
    if (!thread->guess_is_plain || !guess_holds(thread, now_ticks))
        return current_ask(thread, begin, unknown, now_ticks);
    thread->guessed->used_ticks = thread->used_ticks = now_ticks;
    return (struct current_context){thread->guessed, now_ticks};
}

/* Takes on the context that current_find() did not know. Gives none if memory is out. */
struct current_context current_adopt(struct gl_thread *thread, const gpuzone_site *begin,
                                     struct gl_identity unknown);

#endif
