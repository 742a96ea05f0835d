/* A context's query objects. They belong to it alone, even in a share group. */
#ifndef GPUZONE_GPU_OPENGL_QUERIES_H
#define GPUZONE_GPU_OPENGL_QUERIES_H

#include "gpu/opengl/context.h"

#define MAX_STAMPS_IN_FLIGHT 65536u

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

/* Forgets the queries without deleting them, since display lists use their names. No stamp may be
 * pending. */
void queries_abandon(struct query_ring *ring);

bool query_is_ours(struct gl_hook_state *state, unsigned name);

/* Frees the name for the program. The slot gets another when it is next used. */
void query_release(struct context *context, struct gl_query *query);

/* Without the layer nothing says that a context was destroyed and its handle used again. So each
 * gets some query names in a pattern of used and unused that programs do not make. */
void fingerprint_leave(struct context *context);
bool fingerprint_matches(const struct context *context, const GLuint *names);

#endif
