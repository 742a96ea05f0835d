/* The open zones of a thread or a fiber, or the open slices of a track. */
#ifndef GPUZONE_TRACE_ZONES_H
#define GPUZONE_TRACE_ZONES_H

#include "trace/attributes.h"
#include "trace/losses.h"

/* Zones never move, since their children point at them. An ended one is kept for reuse. */
struct cpu_zone {
    struct trace_cpu_zone event;
    struct cpu_zone *below; /* its parent, or the next spare one */
    struct extras *extras;
};

struct zone_stack {
    struct cpu_zone *innermost;
    uint32_t depth;        /* the number of its zones */
    uint64_t too_deep;     /* zones open within it that are not kept */
    struct thread *thread; /* or fiber */
    int64_t now_ns;        /* never steps back, which is what makes zones nest */
    int64_t suspended_ns;  /* of a fiber, so far */
};

/* The state of a STREAM_THREAD. */
struct thread_state {
    struct zone_stack own;
    struct zone_stack *stack; /* its own, or its fiber's */
    struct fiber *fiber;
    bool announced;
    bool is_past_snapshot;
    struct cpu_clock_reading {
        int64_t ns; /* 0: there is none */
        uint64_t cpu_ns, sleeps, preemptions;
        uint64_t process_cpu_ns; /* 0: unknown */
    } last_reading;
};

/* What a record of a thread's stream is about, besides its fields. */
struct moment {
    struct reading *reading;
    struct stream *stream;
    const struct source *source;
    struct zone_stack *stack;
    int64_t ns;
};

static inline const struct trace_cpu_zone *innermost_of(const struct zone_stack *stack)
{
    return stack->innermost ? &stack->innermost->event : NULL;
}

static inline const struct trace_site *innermost_site(const struct zone_stack *stack)
{
    return stack->innermost ? stack->innermost->event.zone.site : NULL;
}

/* Fills in the first spare zone as the next on the stack, but leaves it where it is. */
static inline struct cpu_zone *zone_prepare(const struct reading *reading,
                                            const struct stream *stream,
                                            const struct zone_stack *stack,
                                            const struct trace_site *site)
{
    struct cpu_zone *zone = reading->spare_cpu_zones;
    zone->event.zone.site = site;
    zone->event.zone.name = site->name;
    zone->event.parent = innermost_of(stack);
    zone->event.depth = stack->depth;
    zone->event.unfinished = false;
    zone->event.tid = zone->event.end_tid = stream->tid;
    zone->event.suspended_ns = 0;
    return zone;
}

static inline void zone_link(struct reading *reading, struct zone_stack *stack,
                             struct cpu_zone *zone)
{
    reading->spare_cpu_zones = zone->below;
    zone->event.suspended_ns = stack->suspended_ns;
    zone->below = stack->innermost;
    stack->innermost = zone;
    stack->depth++;
}

static inline bool zone_has_room(const struct reading *reading, const struct zone_stack *stack)
{
    return stack->depth < MAX_DEPTH && reading->spare_cpu_zones;
}

/* The caller sets its thread and times. NULL if it is not kept. */
struct cpu_zone *zone_push(struct reading *reading, const struct stream *stream,
                           struct zone_stack *stack, const struct trace_site *site);

static inline void zone_start(struct cpu_zone *zone, const struct zone_stack *stack)
{
    zone->event.zone.start_ns = zone->event.zone.end_ns = stack->now_ns;
    zone->event.thread = &stack->thread->track;
}

static inline void zone_pop(struct reading *reading, struct zone_stack *stack)
{
    struct cpu_zone *zone = stack->innermost;
    if (RARELY(zone->extras != NULL))
        extras_drop(&zone->event.zone, &zone->extras);
    stack->innermost = zone->below;
    zone->below = reading->spare_cpu_zones;
    reading->spare_cpu_zones = zone;
    stack->depth--;
}

/* Ends the innermost zone of a thread or a fiber now. */
static inline void zone_deliver(struct reading *reading, struct zone_stack *stack)
{
    struct trace_cpu_zone *event = &stack->innermost->event;
    event->zone.end_ns = stack->now_ns;
    event->suspended_ns = stack->suspended_ns - event->suspended_ns;
    DELIVER(reading, cpu_zone, event);
    zone_pop(reading, stack);
}

/* The same for all its zones, as unfinished. */
void zones_abandon(struct reading *reading, struct zone_stack *stack);

/* Takes begins and ends for as long as nothing about them is unusual, which is most of a trace. */
void zones_read_run(struct reading *reading, const struct stream *stream, struct zone_stack *stack,
                    struct records *records);

/* After every stack is empty. */
void zones_free(struct reading *reading);

#endif
