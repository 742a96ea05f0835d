/* The calling thread's context, whether or not the layer saw it made current. */
#ifndef GPUZONE_GPU_OPENGL_CURRENT_H
#define GPUZONE_GPU_OPENGL_CURRENT_H

#include "gpu/opengl/context.h"
#include "gpu/opengl/per_thread.h"

struct current_context {
    struct context *context; /* NULL: there is none */
    uint64_t now_ticks;
};

/* One that is new is taken on only at the site of a zone's begin; `begin` is otherwise NULL.
 * With none, *cause says why. */
struct current_context context_current(struct gl_thread *thread, const gpuzone_site *begin,
                                       enum loss_cause *cause);

#endif
