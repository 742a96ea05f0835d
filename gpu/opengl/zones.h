/* Opening and closing a context's zones. All begins and ends up to a zones_commit() share one
 * stamp. */
#ifndef GPUZONE_GPU_OPENGL_ZONES_H
#define GPUZONE_GPU_OPENGL_ZONES_H

#include "gpu/opengl/context.h"

/* A zone that is not recorded still takes its place, so that ends pair with their begins. */
void zone_open(struct context *context, const struct zone_start *zone);
void zone_close(struct context *context, enum mark_scope scope);

/* Opens a zone that is not recorded. */
static inline void zone_skip(struct context *context, enum mark_scope scope)
{
    context->zones[scope].depth++;
}

/* After a pause, in which the clock may have been reset: the next stamp brings a sample. */
static inline void zones_resume(struct context *context)
{
    context->queries.first_of_recording = context->queries.issued;
    context->tid = 0;
}

/* Ends the zone at the last stamp, and issues none. Needs no current context. */
void zone_close_at_last_stamp(struct context *context, enum mark_scope scope, bool is_approximate);

/* Takes a stamp, if none is taken yet, for ends that have no other. */
void zones_stamp(struct context *context);

/* Writes the begins and ends to the track. */
void zones_commit(struct context *context);

static inline bool zone_is_open(const struct context *context, enum mark_scope scope)
{
    return context->zones[scope].depth > 0;
}

static inline bool zone_is_timed(const struct context *context, enum mark_scope scope)
{
    const struct gl_zone_stack *stack = &context->zones[scope];
    unsigned level = stack->depth - 1;
    return level < ZONE_MAX_DEPTH && stack->timed[level];
}

#endif
