/* When to ask the driver for results. Asking about a stamp that it still holds makes it submit its
 * batch, and asking anything at all waits for the thread on which it may run commands. So only
 * stamps that were flushed are asked about, where the program has just waited or else seldom. */
#ifndef GPUZONE_GPU_OPENGL_POLLS_H
#define GPUZONE_GPU_OPENGL_POLLS_H

#include "gpu/opengl/context.h"

/* The most stamps between two polls. */
#define POLL_GAP_STAMPS 8192u

/* Before a recording's first stamp. */
void polls_start(struct context *context);

void poll_after_call(struct context *context, enum gl_call call);
void poll_before_release(struct context *context);
void poll_on_request(struct context *context);
void poll_unprompted(struct context *context);

/* These two are described in layer_interface.h. */
void polls_fence_made(struct gl_hook_state *state, const void *fence);
void polls_fence_signalled(struct gl_hook_state *state, const void *fence);

static inline bool poll_is_overdue(const struct context *context, uint64_t now_ticks)
{
    return context->queries.issued - context->polls.issued >= POLL_GAP_STAMPS ||
           now_ticks >= context->polls.overdue_ticks ||
           atomic_load_explicit(&stops_in_progress, memory_order_relaxed);
}

#endif
