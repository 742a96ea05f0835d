/* A context's query objects, and reading their results. They belong to it alone, even in a share
 * group, so it must be current. */
#ifndef GPUZONE_GPU_OPENGL_QUERIES_H
#define GPUZONE_GPU_OPENGL_QUERIES_H

#include "gpu/opengl/context.h"

static inline struct gl_query *query_of_stamp(const struct query_ring *ring, uint64_t stamp)
{
    return &ring->slots[stamp & (ring->capacity - 1)];
}

/* Whether there is a query for the next stamp, as there nearly always is. */
static inline bool queries_are_ready(const struct query_ring *ring)
{
    return ring->issued - ring->read < ring->capacity && query_of_stamp(ring, ring->issued)->name;
}

/* Gets a query for the next stamp, or says why it cannot. */
enum loss_cause queries_reserve(struct context *context);

/* Issues the next stamp, which must have a query. */
static inline void stamp_issue(struct context *context)
{
    struct query_ring *ring = &context->queries;
    struct gl_query *query = query_of_stamp(ring, ring->issued++);
    query->is_lost = false;
    atomic_store_explicit(&context->has_unread, true, memory_order_relaxed);
    context_draw_held_vertices(context);
    context->gl.QueryCounter(query->name, GL_TIMESTAMP);
    context->group.stamp_owed = false;
    context->hook_state.has_new_work = context->hook_state.may_have_work = false;
    context->stamp_precedes_flush = context->stamp_precedes_read = false;
}

bool query_is_ours(struct gl_hook_state *state, unsigned name);

/* Without the layer nothing says that a context was destroyed and its handle used again. So each
 * gets some query names in a pattern of used and unused that programs do not make. */
void fingerprint_leave(struct context *context);
bool fingerprint_matches(const struct context *context, const GLuint *names);

static inline bool results_can_be_read(const struct context *context)
{
    return context->queries.issued && !context->can.untimed && !context_is_blocked(context);
}

/* Reads the stamps before `limit` that are ready, and samples the clock if that is due. */
void results_collect(struct context *context, uint64_t limit);

/* Polls until nothing is pending or the deadline has come, and takes a last clock sample. */
void results_drain(struct context *context, int64_t deadline_ns);

/* Before a recording's first stamp, and the first after a pause. */
void results_prepare(struct context *context);

/* These two are query_name_wanted and disjoint_read of layer_interface.h. */
void results_yield_query(struct gl_hook_state *state, unsigned name);
bool results_hand_back_disjoint(struct gl_hook_state *state, bool flag);

#endif
