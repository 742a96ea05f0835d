/* Finds each instance's place in the tree of names, and keeps a bounded sample of durations. */
#include "cli/compare/zones.h"

#include "analysis/ranks.h"
#include "cli/base.h"
#include "format/hash.h"

#include <stdlib.h>
#include <string.h>

/* Zones below MOST_DEPTH are matched by their name and their ancestors down to there. */
enum { MOST_KEPT = 8192, MOST_DEPTH = 64 };

struct open_zone {
    struct zone *zone;
    int64_t start_ns, end_ns; /* of a GPU zone */
};

/* Of a thread or a track: the outermost open zones, as far as they have been looked up. Of a queue:
 * those that the next zone may lie in. */
typedef ARRAY(struct open_zone) nest;

struct run {
    struct zones *zones;
    const struct selection *selection;
    ARRAY(nest) threads, tracks, queues;
};

static struct zone *zone_get(struct run *run, const struct zone *parent, const char *kind,
                             const char *name)
{
    if (parent && parent->depth == MOST_DEPTH)
        parent = parent->parent;
    const uint64_t place =
        hash_bytes(hash_word(0, parent ? parent->entry.index + 1 : 0), kind, strlen(kind));
    struct zone *zone = dictionary_get(&run->zones->all, place, name, sizeof *zone);
    if (!zone->kind) {
        zone->parent = parent;
        zone->depth = parent ? parent->depth + 1 : 0;
        zone->kind = dictionary_keep(&run->zones->kinds, kind);
        zone->name = zone->entry.name;
    }
    return zone;
}

static uint64_t random_below(struct zones *zones, uint64_t limit)
{
    return hash_word(hash_word(0, ++zones->random), 0) % limit;
}

/* Every n-th would be blind to a pattern that repeats, such as the passes of a frame. */
static void add_duration(struct zones *zones, struct durations *durations, int64_t ns)
{
    if (durations->count == 0)
        durations->stride = 1;
    uint64_t place = durations->count++ & (durations->stride - 1);
    if (place == 0 && durations->kept.count == MOST_KEPT) {
        durations->kept.count /= 2;
        durations->stride *= 2;
        for (size_t i = 0; i < durations->kept.count; i++)
            durations->kept.items[i] = durations->kept.items[2 * i + random_below(zones, 2)];
    }
    if (place == 0)
        ARRAY_APPEND(durations->kept, ns);
    else if (random_below(zones, place + 1) == 0)
        durations->kept.items[durations->kept.count - 1] = ns;
}

static nest *nest_of(struct run *run, const struct trace_cpu_zone *event)
{
    nest *open = event->track ? ARRAY_AT(run->tracks, event->track->index)
                              : ARRAY_AT(run->threads, event->thread->index);
    if (open->count > event->depth)
        open->count = event->depth;
    return open;
}

static bool skip_cpu_zone(void *context, const struct trace_cpu_zone *event)
{
    nest_of(context, event);
    return true;
}

static const struct zone *parent_of(struct run *run, const struct trace_cpu_zone *event,
                                    const char *kind)
{
    nest *open = nest_of(run, event);
    const char *names[MOST_DEPTH];
    size_t depth = event->depth;
    for (const struct trace_cpu_zone *above = event->parent; above && depth > open->count;
         above = above->parent)
        if (--depth < MOST_DEPTH)
            names[depth] = above->zone.site->name;
    for (;;) {
        struct open_zone inner = {open->count ? open->items[open->count - 1].zone : NULL, 0, 0};
        if (open->count == event->depth || open->count < depth)
            return inner.zone;
        if (open->count < MOST_DEPTH)
            inner.zone = zone_get(run, inner.zone, kind, names[open->count]);
        ARRAY_APPEND(*open, inner);
    }
}

static bool take_cpu_zone(void *context, const struct trace_cpu_zone *event)
{
    struct run *run = context;
    const char *kind = event->track ? "slice" : "cpu_zone";
    struct zone *zone = zone_get(run, parent_of(run, event, kind), kind, event->zone.site->name);
    if (!event->unfinished)
        add_duration(run->zones, &zone->durations, event->zone.end_ns - event->zone.start_ns);
    return true;
}

static bool lies_in(const struct trace_gpu_zone *event, const struct open_zone *outer)
{
    return event->zone.start_ns >= outer->start_ns && event->zone.start_ns < outer->end_ns &&
           event->zone.end_ns <= outer->end_ns &&
           !(rank_of(event->kind) == RANK_PASS && rank_of(outer->zone->kind) == RANK_PASS);
}

/* How work is cut into submits and command buffers does not change what it is, and a draw that
 * overlaps another is not its parent. So only labels, zones and passes hold others. */
static struct zone *place_gpu_zone(struct run *run, const struct trace_gpu_zone *event)
{
    const char *kind = event->kind;
    const enum rank rank = rank_of(kind);
    if (rank <= RANK_COMMAND_BUFFER)
        return zone_get(run, NULL, kind, event->zone.site->name);
    nest *open = ARRAY_AT(run->queues, event->queue->index);
    while (open->count && !lies_in(event, &open->items[open->count - 1]))
        open->count--;
    struct open_zone placed = {zone_get(run, open->count ? open->items[open->count - 1].zone : NULL,
                                        kind, event->zone.site->name),
                               event->zone.start_ns, event->zone.end_ns};
    if (rank != RANK_LEAF)
        ARRAY_APPEND(*open, placed);
    return placed.zone;
}

static bool skip_gpu_zone(void *context, const struct trace_gpu_zone *event)
{
    place_gpu_zone(context, event);
    return true;
}

static bool take_gpu_zone(void *context, const struct trace_gpu_zone *event)
{
    struct run *run = context;
    add_duration(run->zones, &place_gpu_zone(run, event)->durations,
                 event->zone.end_ns - event->zone.start_ns);
    return true;
}

static bool take_frame(void *context, const struct trace_frame *frame)
{
    struct run *run = context;
    if (!frame->unfinished && selection_has_name(run->selection, frame->name))
        add_duration(run->zones, &zone_get(run, NULL, "frame", frame->name)->durations,
                     frame->end_ns - frame->start_ns);
    return true;
}

static bool take_process(void *context, const struct trace_process *process)
{
    struct run *run = context;
    run->zones->has_unclean_end |= !process->stopped_cleanly && !process->is_observed;
    return true;
}

static void free_nests(nest *nests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(nests[i].items);
    free(nests);
}

bool matched_zones_read(struct zones *zones, struct input *input)
{
    static const struct trace_visitor kept = {.process = take_process,
                                              .cpu_zone = take_cpu_zone,
                                              .slice = take_cpu_zone,
                                              .gpu_zone = take_gpu_zone,
                                              .frame = take_frame};
    static const struct trace_visitor dropped = {
        .cpu_zone = skip_cpu_zone, .slice = skip_cpu_zone, .gpu_zone = skip_gpu_zone};
    for (DICTIONARY_EACH(zone, zone, &zones->all))
        zone->durations.count = zone->durations.kept.count = 0;
    zones->random = 0; /* so that a trace equals itself */

    struct run run = {.zones = zones, .selection = input_selection(input)};
    bool whole = input_read_both(input, &kept, &dropped, &run);
    free_nests(run.threads.items, run.threads.count);
    free_nests(run.tracks.items, run.tracks.count);
    free_nests(run.queues.items, run.queues.count);

    return whole;
}

void matched_zones_free(struct zones *zones)
{
    for (DICTIONARY_EACH(zone, zone, &zones->all))
        free(zone->durations.kept.items);
    dictionary_free(&zones->all);
    dictionary_free(&zones->kinds);
}

char *zone_path(const struct zone *zone)
{
    if (!zone->parent)
        return text_format("%s", zone->name);
    char *above = zone_path(zone->parent);
    char *path = text_format("%s > %s", above, zone->name);
    free(above);
    return path;
}
