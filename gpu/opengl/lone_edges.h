/* The quick way for a zone's begin or end that shares its stamp with no other, as nearly all do.
 * The result is that of zone_open() or zone_close(), and then zones_commit(). */
#ifndef GPUZONE_GPU_OPENGL_LONE_EDGES_H
#define GPUZONE_GPU_OPENGL_LONE_EDGES_H

#include "cpu/session.h"
#include "gpu/opengl/queries.h"
#include "gpu/opengl/zones.h"

/* A command's arguments and its shader. A key is a name, of at most 5 bytes. */
_Static_assert(MARK_HEADER_SIZE + mark_begin_max_size +
                       (GL_COMMAND_MAX_ARGUMENTS + 1) * (5 + value_field_max_size) <=
                   SHORT_MARKS_MAX,
               "a begin must fit");

/* Whether a stamp can be issued with no preparation. A context that has issued one can be timed. */
static inline bool stamp_is_ready(const struct context *context)
{
    return session_is_recording() && context->recording == session_recording_number() &&
           context->tid && !context_is_blocked(context) && queries_are_ready(&context->queries);
}

/* These two do nothing, and return false, in any case but the usual one. The group must be empty.
 * `ticks` is the present. */

CODEC_INLINE bool lone_begin(struct context *context, const struct zone_start *zone, uint64_t ticks)
{
    struct gl_zone_stack *stack = &context->zones[zone->scope];
    const unsigned level = stack->depth;
    if (!stamp_is_ready(context) || context->is_paused || level >= ZONE_MAX_DEPTH ||
        !frame_is_detailed(0))
        return false;
    stack->timed[level] = true;
    stack->depth = level + 1;
    stamp_issue(context);
    const struct short_submit submit =
        short_submit_open(&context->track, context->queries.issued, context->tid);
    if (submit.marks)
        short_submit_close(submit, ticks, own_begin_put(submit.marks, zone));
    return true;
}

CODEC_INLINE bool lone_end(struct context *context, enum mark_scope scope, uint64_t ticks)
{
    struct gl_zone_stack *stack = &context->zones[scope];
    const unsigned level = stack->depth - 1;
    if (!stamp_is_ready(context) || !zone_is_timed(context, scope) ||
        stack->disjoint_depth == stack->depth)
        return false;
    stack->timed[level] = false;
    stack->depth = level;
    stamp_issue(context);
    const struct short_submit submit =
        short_submit_open(&context->track, context->queries.issued, context->tid);
    if (submit.marks)
        short_submit_close(submit, ticks, own_end_put(submit.marks, scope));
    return true;
}

#endif
