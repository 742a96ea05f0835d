/* The open zones of a thread or a fiber, or the open slices of a track. */
#ifndef GPUZONE_TRACE_CPU_ZONES_H
#define GPUZONE_TRACE_CPU_ZONES_H

#include "trace/catalog/pauses.h"
#include "trace/cpu/attributes.h"

/* Zones never move, since their children point at them. An ended one is kept for reuse. */
struct stacked_zone {
    struct trace_cpu_zone event;
    struct stacked_zone *below; /* its parent, or the next spare one */
    struct zone_details *details;
};

/* The open_zones of one read. Starts as zeros, but for the first two. */
struct cpu_zones {
    struct sink *sink;
    struct sites *sites;
    struct stacked_zone *spare; /* a list */
    size_t count;               /* open or spare */
};

struct zone_stack {
    struct stacked_zone *innermost;
    uint32_t depth;              /* the number of its zones */
    uint64_t too_deep;           /* zones open within it that are not kept */
    struct thread_entry *thread; /* or fiber */
    int64_t now_ns;              /* never steps back, which is what makes zones nest */
    int64_t suspended_ns;        /* of a fiber, so far */
};

/* A record of a thread's stream, with where and when it was written. */
struct record_context {
    struct record *record;
    struct fields *in; /* the record's; left with `overrun` set if they are malformed */
    const struct stream *stream;
    const struct source *source;
    struct zone_stack *stack; /* of the thread, or of the fiber that it was in */
    int64_t ns;
    int64_t until_ns; /* of its capture: what an earlier one left open ended with that */
};

static inline const struct trace_cpu_zone *zone_stack_innermost(const struct zone_stack *stack)
{
    return stack->innermost ? &stack->innermost->event : NULL;
}

static inline const struct trace_site *zone_stack_site(const struct zone_stack *stack)
{
    return stack->innermost ? stack->innermost->event.zone.site : NULL;
}

/* Fills in the first spare zone as the next on the stack, but leaves it where it is. */
static inline struct stacked_zone *zone_prepare(const struct cpu_zones *zones,
                                                const struct stream *stream,
                                                const struct zone_stack *stack,
                                                const struct trace_site *site)
{
    struct stacked_zone *zone = zones->spare;
    zone->event.zone.site = site;
    zone->event.zone.name = site->name;
    zone->event.parent = zone_stack_innermost(stack);
    zone->event.depth = stack->depth;
    zone->event.tid = zone->event.end_tid = stream->tid;
    return zone;
}

/* Moves the zone that zone_prepare() gave to the stack. */
static inline void zone_link(struct cpu_zones *zones, struct zone_stack *stack,
                             struct stacked_zone *zone)
{
    zones->spare = zone->below;
    zone->event.suspended_ns = stack->suspended_ns;
    zone->below = stack->innermost;
    stack->innermost = zone;
    stack->depth++;
}

static inline bool zone_has_room(const struct cpu_zones *zones, const struct zone_stack *stack)
{
    return stack->depth < MAX_DEPTH && zones->spare;
}

/* Opens a zone, whose thread and times the caller sets. NULL if it is too deep to be kept. */
struct stacked_zone *zone_push(struct cpu_zones *zones, const struct stream *stream,
                               struct zone_stack *stack, const struct trace_site *site);

static inline void zone_start(struct stacked_zone *zone, const struct zone_stack *stack)
{
    zone->event.zone.start_ns = zone->event.zone.end_ns = stack->now_ns;
    zone->event.thread = &stack->thread->info;
}

/* Makes the innermost zone spare, clearing what zone_prepare() does not set. */
static inline void zone_pop(struct cpu_zones *zones, struct zone_stack *stack)
{
    struct stacked_zone *zone = stack->innermost;
    if (RARELY(zone->details != NULL))
        zone_details_drop(&zone->event.zone, &zone->details);
    zone->event.unfinished = false;
    zone->event.suspended_ns = 0;
    stack->innermost = zone->below;
    zone->below = zones->spare;
    zones->spare = zone;
    stack->depth--;
}

/* Ends the innermost zone of a thread or a fiber, at the stack's time. */
static inline void zone_deliver(struct cpu_zones *zones, struct zone_stack *stack)
{
    struct trace_cpu_zone *event = &stack->innermost->event;
    event->zone.end_ns = stack->now_ns;
    event->suspended_ns = stack->suspended_ns - event->suspended_ns;
    DELIVER(zones->sink, cpu_zone, event);
    zone_pop(zones, stack);
}

/* These two take an edge of a thread's or a fiber's zone, and move the stack's time on to it. */

static inline void zone_begin(struct cpu_zones *zones, const struct stream *stream,
                              struct zone_stack *stack, uint64_t site, int64_t ns)
{
    struct stacked_zone *zone =
        zone_push(zones, stream, stack, site_of_zone(zones->sites, stream->source, site));
    if (!zone)
        return;
    stack->now_ns = later(stack->now_ns, ns);
    zone_start(zone, stack);
}

static inline void zone_end(struct cpu_zones *zones, const struct stream *stream,
                            struct zone_stack *stack, int64_t ns)
{
    stack->now_ns = later(stack->now_ns, ns);
    if (stack->too_deep) {
        stack->too_deep--;
    } else if (stack->innermost) {
        stack->innermost->event.end_tid = stream->tid;
        zone_deliver(zones, stack);
    } else {
        loss_count_unmatched(zones->sink, stream->source, LOSS_UNMATCHED_END);
    }
}

/* Ends all of the stack's zones at its time, as unfinished. */
void zone_stack_abandon(struct cpu_zones *zones, struct zone_stack *stack);

/* Takes begins and ends for as long as nothing about them is unusual, up to the limit and
 * to before `to_ticks`. */
void cpu_zones_read_run(struct cpu_zones *zones, const struct stream *stream,
                        struct zone_stack *stack, struct block_records *records,
                        const uint8_t *limit, uint64_t to_ticks);

/* Every stack must be empty. */
void cpu_zones_free(struct cpu_zones *zones);

#endif
