/* Each stamp is a submit of its own. So a zone's submit time is just before its own first stamp,
 * and what was issued is in the trace at once, however the program ends. */
#include "gpu/opengl/zones.h"

#include "cpu/losses.h"
#include "cpu/session.h"
#include "cpu/thread.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/queries.h"

static __attribute__((noinline)) enum loss_cause stamp_prepare(struct context *context)
{
    if (context->queries.issued == context->queries.first_of_recording)
        polls_start(context);
    context->group.ticks = 0;
    return queries_reserve(context);
}

/* Says where a begin or end gets its time, and issues a stamp if there is none to share. */
static inline struct mark_edge edge_stamp(struct context *context, bool is_end)
{
    struct query_ring *ring = &context->queries;
    if (context->group.stamped)
        return EDGE(STAMP_PREVIOUS);
    if (context->can.untimed)
        return EDGE_LOST(context->can.untimed);
    if (context_is_blocked(context)) {
        context->group.stamp_owed = true;
        return edge_moved_outwards(is_end);
    }
    enum loss_cause cause = queries_are_ready(ring) && ring->issued != ring->first_of_recording
                                ? LOSS_NONE
                                : stamp_prepare(context);
    if (cause)
        return EDGE_LOST(cause);
    context->group.stamped = true;
    if (!context->group.ticks)
        context->group.ticks = clock_ticks();
    stamp_issue(context);
    return EDGE(STAMP_OWN);
}

/* Starts over for a new recording. The last one has counted its open zones and unread stamps as
 * lost. */
static __attribute__((noinline)) void recording_join(struct context *context)
{
    struct query_ring *ring = &context->queries;
    context->recording = session_recording_number();
    context->tid = 0;
    ring->first_of_recording = ring->read = context->stamps_at_flush_record = ring->issued;
    context->has_unread = context->group.stamp_owed = false;
    context->stamp_precedes_flush = context->stamp_precedes_read = false;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        memset(context->zones[scope].timed, 0, sizeof context->zones[scope].timed);
}

static inline void recording_follow(struct context *context)
{
    if (context->recording != session_recording_number())
        recording_join(context);
}

static bool zone_is_wanted(const struct context *context, enum mark_scope scope)
{
    if (!session_is_recording() || context->is_paused ||
        atomic_load_explicit(&stops_in_progress, memory_order_relaxed) ||
        (scope != SCOPE_SUBMIT && !frame_is_detailed(0)))
        return false;
    if (context->zones[scope].depth < ZONE_MAX_DEPTH)
        return true;
    loss_count(LOSS_TOO_DEEP, 1);
    return false;
}

void zone_open(struct context *context, const struct zone_start *zone)
{
    struct gl_zone_stack *stack = &context->zones[zone->scope];
    recording_follow(context);
    if (zone_is_wanted(context, zone->scope)) {
        struct mark_edge edge = edge_stamp(context, false);
        if (edge.stamp == STAMP_LOST) {
            loss_count(edge.cause, 1);
        } else {
            marks_begin(&context->group.marks, edge, zone);
            stack->timed[stack->depth] = true;
        }
    }
    stack->depth++;
}

/* Returns whether the zone still needs an end with a time. */
static inline __attribute__((always_inline)) bool zone_pop(struct context *context,
                                                           enum mark_scope scope)
{
    struct gl_zone_stack *stack = &context->zones[scope];
    if (stack->depth == 0) {
        loss_count(LOSS_UNMATCHED_END, !context->is_paused);
        return false;
    }
    recording_follow(context);
    bool timed = zone_is_timed(context, scope);
    bool is_disjoint = stack->disjoint_depth == stack->depth--;
    stack->disjoint_depth -= is_disjoint;
    if (!timed)
        return false;
    stack->timed[stack->depth] = false;
    if (is_disjoint)
        marks_end(&context->group.marks, EDGE_LOST(LOSS_DISJOINT), scope);
    return !is_disjoint && session_is_recording();
}

void zone_close(struct context *context, enum mark_scope scope)
{
    if (zone_pop(context, scope))
        marks_end(&context->group.marks, edge_stamp(context, true), scope);
}

void zone_close_at_last_stamp(struct context *context, enum mark_scope scope, bool is_approximate)
{
    const struct mark_edge edge = {.stamp = STAMP_PREVIOUS, .approximate = is_approximate};
    if (zone_pop(context, scope))
        marks_end(&context->group.marks, edge, scope);
}

void zones_stamp(struct context *context)
{
    recording_follow(context);
    if (session_is_recording() && edge_stamp(context, true).stamp == STAMP_OWN)
        marks_stamp(&context->group.marks);
}

void zones_commit(struct context *context)
{
    struct stamp_group *group = &context->group;
    if (group->stamped) {
        context->tid = thread_id();
        track_submit(&context->track, context->queries.issued, context->tid, group->ticks,
                     &group->marks);
    } else if (group->marks.bytes.count || group->marks.failed) {
        track_submit(&context->track, 0, 0, clock_ticks(), &group->marks);
    }
    marks_clear(&group->marks);
    group->stamped = false;
    group->ticks = 0;
}
