/* Reads the records that may name a track. */
#include "trace/cpu/slices.h"

/* The spare tracks of one name, which serve the ids that the program did not define. */
struct track_pool {
    struct map_entry entry; /* by process and name */
    struct track_entry *free;
    uint64_t count;
};

/* A track that has open slices. */
struct busy_track {
    struct map_entry entry; /* by source and id */
    struct zone_stack stack;
    struct track_entry *track;
    struct track_pool *pool; /* if the track is a spare one */
    int64_t until_ns;        /* of the capture in which they began */
};

/* Ends the innermost slice. While a slice is open, its end_ns is that of its last child. */
static void end_slice(struct slices *slices, struct zone_stack *stack, int64_t ns)
{
    struct stacked_zone *slice = stack->innermost;
    slice->event.zone.end_ns = ns;
    if (slice->below)
        slice->below->event.zone.end_ns = later(slice->below->event.zone.end_ns, ns);
    DELIVER(slices->sink, slice, &slice->event);
    slice->event.track = NULL;
    slice->event.track_id = 0;
    zone_pop(slices->zones, stack);
}

static void release_if_idle(struct slices *slices, struct busy_track *busy)
{
    if (busy->stack.innermost || busy->stack.too_deep)
        return;
    if (busy->pool) {
        busy->track->next_free = busy->pool->free;
        busy->pool->free = busy->track;
    }
    map_remove(&slices->busy_tracks, busy);
}

static void abandon_slices(struct slices *slices, struct busy_track *busy)
{
    const int64_t end_ns = capture_end_ns(busy->entry.owner, busy->until_ns);
    busy->stack.too_deep = 0;
    for (struct stacked_zone *slice; (slice = busy->stack.innermost);) {
        slice->event.unfinished = true;
        end_slice(slices, &busy->stack, later(slice->event.zone.end_ns, end_ns));
    }
}

/* NULL if the track has no open slice. */
static struct busy_track *find_track(struct slices *slices, const struct record_context *context,
                                     uint64_t id)
{
    struct busy_track *busy = map_find(&slices->busy_tracks, context->source, id);
    if (!busy || busy->until_ns >= context->until_ns)
        return busy;
    abandon_slices(slices, busy);
    release_if_idle(slices, busy);
    return NULL;
}

/* The track with that id. If it is not defined, a spare one with that name serves. NULL if out of
 * memory. */
static struct busy_track *take_track(struct slices *slices, const struct record_context *context,
                                     uint64_t id, const char *name)
{
    struct error_log *errors = slices->sink->errors;
    const struct source *source = context->source;
    struct busy_track *busy = find_track(slices, context, id);
    if (!busy)
        busy = map_get_or_fail(&slices->busy_tracks, source, id, sizeof *busy, errors);
    if (!busy || busy->track)
        return busy;
    busy->until_ns = context->until_ns;
    busy->track = track_defined(slices->tracks, source, id);
    if (!busy->track)
        busy->pool = map_get_or_fail(&slices->spare_pools, source->process, text_hash(name),
                                     sizeof *busy->pool, errors);
    if (busy->pool && busy->pool->free) {
        busy->track = busy->pool->free;
        busy->pool->free = busy->track->next_free;
    } else if (busy->pool) {
        busy->track = track_spare(slices->tracks, source->process, name, busy->pool->count++);
    }
    track_announce(slices->tracks, busy->track);
    return busy->track ? busy : NULL;
}

/* The event's time, raised to `least_ns`. That is a loss only if the program gave the time. */
static int64_t time_from(struct slices *slices, const struct record_context *context,
                         const struct event_placement *placement, int64_t least_ns)
{
    if (placement->has_time && placement->time_ns < least_ns)
        loss_count(slices->sink, context->source, LOSS_BAD_ARGUMENT);
    return later(placement->has_time ? placement->time_ns : context->ns, least_ns);
}

void slices_read_begin(struct slices *slices, const struct record_context *context)
{
    struct site_event_record begin;
    site_event_record_get(context->in, &begin);
    const struct trace_site *site = site_of_zone(slices->sites, context->source, begin.site);
    const struct event_placement placement = attributes_placement(context->source, *context->in);
    context->in->overrun |= placement.track == 0;
    struct busy_track *busy = site && !context->in->overrun
                                  ? take_track(slices, context, placement.track, site->name)
                                  : NULL;
    struct stacked_zone *slice =
        busy ? zone_push(slices->zones, context->stream, &busy->stack, site) : NULL;
    if (!slice)
        return;
    struct trace_cpu_zone *event = &slice->event;
    event->zone.start_ns = event->zone.end_ns =
        time_from(slices, context, &placement, event->parent ? event->parent->zone.start_ns : 0);
    event->thread = &context->stack->thread->info;
    event->track = &busy->track->info;
    event->track_id = placement.track;
    zone_details_add(slices->attributes, context->source, context->record, &event->zone,
                     &slice->details);
}

void slices_read_end(struct slices *slices, const struct record_context *context)
{
    const struct event_placement placement = attributes_placement(context->source, *context->in);
    context->in->overrun |= placement.track == 0;
    if (context->in->overrun)
        return;
    struct busy_track *busy = find_track(slices, context, placement.track);
    if (!busy) {
        loss_count_unmatched(slices->sink, context->source, LOSS_UNMATCHED_END);
        return;
    }
    struct stacked_zone *slice = busy->stack.innermost;
    if (busy->stack.too_deep) {
        busy->stack.too_deep--;
    } else if (slice) {
        slice->event.end_tid = context->stream->tid;
        zone_details_add(slices->attributes, context->source, context->record, &slice->event.zone,
                         &slice->details);
        end_slice(slices, &busy->stack,
                  time_from(slices, context, &placement, slice->event.zone.end_ns));
    }
    release_if_idle(slices, busy);
}

/* Delivers the message if it has a severity, and else only its instant. */
static void deliver_instant(struct slices *slices, const struct record_context *context,
                            uint64_t site_id, struct trace_message *message)
{
    const struct trace_site *site = site_of_zone(slices->sites, context->source, site_id);
    if (!site || context->in->overrun)
        return;
    const struct event_placement placement = attributes_placement(context->source, *context->in);
    struct busy_track *busy =
        placement.track ? take_track(slices, context, placement.track, site->name) : NULL;
    const int64_t ns = placement.has_time ? placement.time_ns : context->ns;
    const struct trace_cpu_zone *parent =
        zone_stack_innermost(busy ? &busy->stack : context->stack);
    if (parent && (placement.has_time || ns < parent->zone.start_ns))
        parent = NULL;
    message->instant = (struct trace_cpu_zone){
        .zone = {site, ns, ns, .name = site->name, .attributes = &no_attributes},
        .thread = &context->stack->thread->info,
        .parent = parent,
        .depth = parent ? parent->depth + 1 : 0,
        .tid = context->stream->tid,
        .end_tid = context->stream->tid,
        .track = busy ? &busy->track->info : NULL,
        .track_id = placement.track,
    };
    struct zone_details *details = NULL;
    zone_details_add(slices->attributes, context->source, context->record, &message->instant.zone,
                     &details);
    if (message->severity_name)
        DELIVER(slices->sink, message, message);
    else
        DELIVER(slices->sink, instant, &message->instant);
    zone_details_drop(&message->instant.zone, &details);
    if (busy)
        release_if_idle(slices, busy);
}

void slices_read_instant(struct slices *slices, const struct record_context *context)
{
    struct site_event_record instant;
    site_event_record_get(context->in, &instant);
    deliver_instant(slices, context, instant.site, &(struct trace_message){0});
}

void slices_read_message(struct slices *slices, const struct record_context *context)
{
    static const char *const names[] = {"trace", "debug", "info", "warning", "error", "fatal"};
    struct message_record fields;
    message_record_get(context->in, &fields);
    struct trace_message message = {.severity = fields.severity < TRACE_SEVERITY_FATAL
                                                    ? (enum trace_severity)fields.severity
                                                    : TRACE_SEVERITY_FATAL};
    message.severity_name = names[message.severity];
    deliver_instant(slices, context, fields.site, &message);
}

void slices_finish(struct slices *slices)
{
    for (MAP_EACH(busy_track, busy, &slices->busy_tracks))
        abandon_slices(slices, busy);
    map_clear(&slices->busy_tracks);
    map_clear(&slices->spare_pools);
}
