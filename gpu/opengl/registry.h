/* The list of contexts. A context is handed between threads under its lock, which is never held
 * across a driver's call. */
#ifndef GPUZONE_GPU_OPENGL_REGISTRY_H
#define GPUZONE_GPU_OPENGL_REGISTRY_H

#include "gpu/opengl/context.h"

extern struct registry {
    /* How often a context has been removed, or taken over by another thread. Read at every edge, so
     * it has a cache line apart from the lock. */
    struct {
        _Alignas(64) atomic_uint handovers;
    };
    os_mutex lock;
    struct context *first; /* the newest */
} registry;

/* These two need the lock. A NULL handle finds any of the display, and a NULL display any at all.
 */
struct context *registry_find(struct gl_identity identity);
void registry_unlist(const struct context *context);

/* For the current context, which is then bound. NULL if out of memory. */
struct context *registry_add(struct gl_identity identity, bool watched);

/* What is still pending shows as never finished. */
void registry_retire(struct context *context);

void registry_reset_in_child(void);

#endif
