/* Splits paired runs into forests, and puts their lone edges on the thread's stack. */
#include "trace/cpu/forests.h"

#include "trace/file/read_ahead.h"

/* For the runs that were not paired ahead. */
struct forest_room {
    struct run_pairer pairer;
    struct paired_run run;
};

/* Whether the run meets no limit, and no time that steps back. */
static bool is_usual(const struct cpu_zones *zones, const struct zone_stack *stack,
                     const struct paired_run *run)
{
    return run->origin_ns >= stack->now_ns && !stack->too_deep &&
           stack->depth + TRACE_FOREST_MAX_DEPTH < MAX_DEPTH &&
           zones->count + TRACE_FOREST_MAX_DEPTH < MAX_OPEN_CPU_ZONES;
}

static void deliver_run(struct forest_reader *reader, const struct stream *stream,
                        struct zone_stack *stack, const struct paired_run *run)
{
    struct cpu_zones *zones = reader->zones;
    const struct trace_site *sites[TRACE_FOREST_MAX_SITES];
    for (size_t i = 0; i < run->site_count; i++)
        sites[i] = site_of_zone(zones->sites, stream->source, run->site_ids[i]);
    struct trace_forest forest = {.origin_ns = run->origin_ns,
                                  .sites = sites,
                                  .site_count = run->site_count,
                                  .sites_number = ++reader->run_count,
                                  .thread = &stack->thread->info,
                                  .tid = stream->tid};
    for (const struct run_part *part = run->parts; part < run->parts + run->part_count; part++) {
        if (part->first < part->end) {
            forest.zones = run->zones + part->first;
            forest.count = (size_t)(part->end - part->first);
            forest.start_ns = run->origin_ns + forest.zones->start_ns;
            forest.end_ns = stack->now_ns = run->origin_ns + part->end_ns;
            forest.roots_ns = part->roots_ns;
            forest.parent = zone_stack_innermost(stack);
            forest.depth = stack->depth;
            DELIVER(zones->sink, cpu_forest, &forest);
        }
        if (part->edge == LONE_BEGIN)
            zone_begin(zones, stream, stack, run->site_ids[run->zones[part->end].site],
                       run->origin_ns + part->edge_ns);
        else if (part->edge == LONE_END)
            zone_end(zones, stream, stack, run->origin_ns + part->edge_ns);
    }
}

static const struct paired_run *next_run(struct forest_reader *reader, const struct stream *stream,
                                         const struct block_records *records)
{
    const struct paired_run *run = loaded_block_find_run(stream->cursor->loaded, records->in.next);
    if (run)
        return run;
    if (!reader->room)
        reader->room = calloc(1, sizeof *reader->room);
    struct forest_room *room = reader->room;
    return check_memory(records->errors, room) &&
                   run_pair(&room->pairer, records, stream->source, &room->run)
               ? &room->run
               : NULL;
}

void forests_read(struct forest_reader *reader, const struct stream *stream,
                  struct zone_stack *stack, struct block_records *records, uint64_t to_ticks)
{
    for (const struct paired_run *run; (run = next_run(reader, stream, records)) &&
                                       run->end_ticks < to_ticks &&
                                       is_usual(reader->zones, stack, run);) {
        deliver_run(reader, stream, stack, run);
        run_skip(run, records);
    }
}
