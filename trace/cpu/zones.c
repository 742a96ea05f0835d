/* Opens zones, and reads runs of plain ones. */
#include "trace/cpu/zones.h"

/* Makes a spare zone, or else counts the zone as too deep. */
static bool make_room(struct cpu_zones *zones, const struct stream *stream,
                      struct zone_stack *stack)
{
    if (stack->too_deep || stack->depth == MAX_DEPTH || zones->count == MAX_OPEN_CPU_ZONES) {
        stack->too_deep++;
        loss_count(zones->sink, stream->source, LOSS_TOO_DEEP);
        return false;
    }
    struct stacked_zone *zone = calloc(1, sizeof *zone);
    if (!check_memory(zones->sink->errors, zone))
        return false;
    zone->event.zone.attributes = &no_attributes;
    zones->spare = zone;
    zones->count++;
    return true;
}

struct stacked_zone *zone_push(struct cpu_zones *zones, const struct stream *stream,
                               struct zone_stack *stack, const struct trace_site *site)
{
    const bool has_room = !stack->too_deep && zone_has_room(zones, stack);
    if (!site || (!has_room && !make_room(zones, stream, stack)))
        return NULL;
    struct stacked_zone *zone = zone_prepare(zones, stream, stack, site);
    zone_link(zones, stack, zone);
    return zone;
}

/* The straight piece of the source's tick map that was last used, in the trace's time. It is empty
 * if shifting to that time would clamp it. */
static struct tick_piece shifted_piece(const struct source *source)
{
    struct tick_piece piece = *tick_map_piece(source->clock);
    const int64_t rise_ns = (int64_t)piece.rise_ns;
    const int64_t last_ns = shifted_ns(source, piece.from_ns + rise_ns);
    piece.from_ns = shifted_ns(source, piece.from_ns);
    if (last_ns - piece.from_ns != rise_ns)
        piece.length = 0;
    return piece;
}

/* What a run of zones is read with. */
struct run_reader {
    struct cpu_zones *zones;
    const struct stream *stream;
    struct zone_stack *stack;
    struct tick_piece piece;
    struct zone_run run;
};

/* Moves on to `after`, and the stack's time with it, unless that is off the piece. */
static inline bool advance_to(struct run_reader *reader, struct zone_run after)
{
    const uint64_t offset = after.ticks - reader->piece.from;
    if (RARELY(offset >= reader->piece.length))
        return false;
    reader->run = after;
    reader->stack->now_ns = later(reader->stack->now_ns, tick_piece_follow(&reader->piece, offset));
    return true;
}

static inline bool take_end(struct run_reader *reader)
{
    struct zone_run after = reader->run;
    return zone_run_take_end(&after) && advance_to(reader, after);
}

/* Gives a zone that is not yet on the stack; NULL unless the next record is a plain begin. */
static inline struct stacked_zone *take_begin(struct run_reader *reader)
{
    struct zone_run after = reader->run;
    uint64_t id;
    if (!zone_run_take_begin(&after, &id))
        return NULL;
    const struct trace_site *site =
        site_if_cached(reader->zones->sites, reader->stream->source, id);
    if (RARELY(!site || !zone_has_room(reader->zones, reader->stack)) || !advance_to(reader, after))
        return NULL;
    struct stacked_zone *zone = zone_prepare(reader->zones, reader->stream, reader->stack, site);
    zone_start(zone, reader->stack);
    return zone;
}

void cpu_zones_read_run(struct cpu_zones *zones, const struct stream *stream,
                        struct zone_stack *stack, struct block_records *records,
                        const uint8_t *limit, uint64_t to_ticks)
{
    if (stack->too_deep)
        return;
    struct run_reader reader = {zones, stream, stack, shifted_piece(stream->source),
                                zone_run_start_before(records, limit)};
    const uint64_t most_ticks = to_ticks > reader.piece.from ? to_ticks - reader.piece.from : 0;
    if (reader.piece.length > most_ticks)
        reader.piece.length = most_ticks;
    struct sink *sink = zones->sink;
    for (;;) {
        struct stacked_zone *zone = take_begin(&reader);
        if (zone && take_end(&reader)) { /* without children, it need never be on the stack */
            zone->event.zone.end_ns = stack->now_ns;
            DELIVER(sink, cpu_zone, &zone->event);
        } else if (zone) {
            zone_link(zones, stack, zone);
        } else if (stack->innermost && take_end(&reader)) {
            stack->innermost->event.end_tid = stream->tid;
            zone_deliver(zones, stack);
        } else {
            break;
        }
    }
    zone_run_finish(&reader.run, records);
}

void zone_stack_abandon(struct cpu_zones *zones, struct zone_stack *stack)
{
    stack->too_deep = 0;
    while (stack->innermost) {
        stack->innermost->event.unfinished = true;
        zone_deliver(zones, stack);
    }
}

void cpu_zones_free(struct cpu_zones *zones)
{
    while (zones->spare) {
        struct stacked_zone *zone = zones->spare;
        zones->spare = zone->below;
        free(zone);
    }
}
