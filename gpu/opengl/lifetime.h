/* Which contexts there are and where they are current, up to their end or the process's.
 * The functions that take a gl_identity or a gl_watch are described in door.h. */
#ifndef GPUZONE_GPU_OPENGL_LIFETIME_H
#define GPUZONE_GPU_OPENGL_LIFETIME_H

#include "gpu/opengl/context.h"

struct gl_watch *lifetime_enter(struct gl_identity identity, bool has_surface);
void lifetime_leave(struct gl_watch *watch);
void lifetime_destroy(struct gl_identity identity);
void lifetime_created(struct gl_identity identity);
void lifetime_unloaded(const struct gl_system *system, struct gl_watch *watch);

/* The calling thread's context, whether or not the layer saw it made current. */
struct current_context {
    struct context *context; /* NULL: there is none */
    uint64_t now_ticks;
};

/* One that is new is taken on only at the site of a zone's begin; `begin` is otherwise NULL.
 * With none, *cause says why. */
struct current_context context_current(const gpuzone_site *begin, enum loss_cause *cause);

#endif
