/* Reading stamps back, and sampling the clock. All need the context to be current. */
#ifndef GPUZONE_GPU_OPENGL_RESULTS_H
#define GPUZONE_GPU_OPENGL_RESULTS_H

#include "gpu/opengl/queries.h"

static inline bool results_can_be_read(const struct context *context)
{
    return context->queries.issued && !context->can.untimed && !context_is_blocked(context);
}

/* Reads the stamps before `limit` that are ready, and samples the clock if that is due. */
void results_collect(struct context *context, uint64_t limit);

/* Polls until nothing is pending or the deadline has come, and takes a last clock sample. */
void results_drain(struct context *context, int64_t deadline_ns);

/* Before a recording's first stamp. */
void results_prepare(struct context *context);

/* These two are query_name_wanted and disjoint_read of layer_interface.h. */
void results_yield_query(struct gl_hook_state *state, unsigned name);
bool results_hand_back_disjoint(struct gl_hook_state *state, bool flag);

#endif
