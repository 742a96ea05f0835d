/* Finds each instance's place in the tree of names, and what it costs. */
#include "cli/compare/zones.h"

#include "analysis/activity.h"
#include "analysis/ranks.h"
#include "analysis/spans.h"
#include "cli/base.h"
#include "format/hash.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Zones below MOST_DEPTH are matched by their name and their ancestors down to there. */
enum { MOST_DEPTH = 64, MOST_UNSETTLED = 8192 };

struct open_zone {
    struct zone *zone;
    int64_t start_ns, end_ns; /* of a GPU zone */
    int64_t waited_ns;        /* within a CPU zone, so far */
};

/* Of a thread or a track: the outermost open zones, as far as they have been looked up. Of a queue:
 * those that the next zone may lie in. */
typedef ARRAY(struct open_zone) nest;

struct thread {
    nest open;
    int64_t sleep_ns; /* in the counted frames: its time off the CPU, less its waits */
};

/* A GPU zone whose cost is not yet known, since its queue's busy time may be delivered after it. */
struct unsettled {
    struct zone *zone; /* NULL if the filter leaves it out */
    int64_t start_ns, end_ns;
    int64_t issued_ns;
    bool counts_for_queue, may_idle, is_label;
};

struct queue {
    struct zone *zone; /* NULL if the filter leaves its process out */
    nest open;
    struct spans busy, work, labels;
    ARRAY(struct unsettled) unsettled;
    int64_t settled_to_ns;
};

enum site_use { SITE_UNSEEN, SITE_WORKS, SITE_WAITS };

struct run {
    struct zones *zones;
    const struct selection *selection;
    ARRAY(struct thread) threads;
    ARRAY(nest) tracks;
    ARRAY(struct queue) queues;
    ARRAY(enum site_use) sites;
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

static struct zone *zone_with_role(struct run *run, enum role role, const char *kind,
                                   const char *name)
{
    struct zone *zone = zone_get(run, NULL, kind, name);
    zone->role = role;
    return zone;
}

/* An API's wait, or a zone that the program has named as one. */
static bool names_a_wait(const char *name)
{
    static const char pattern[] = "@(*@(wait|sleep|vsync|throttl)*|*@(frame|fps)*@(limit|pacing)*|"
                                  "limit*@(frame|fps)*|?(*@(frame|fps)?(?))@(cap|idle|limiter))";
    const enum activity activity = activity_of(name);
    return activity == ACTIVITY_PRESENT || activity == ACTIVITY_FENCE ||
           activity == ACTIVITY_READ_BACK ||
           (activity == ACTIVITY_WORK && fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

static bool is_wait(struct run *run, const struct trace_site *site)
{
    if (*ARRAY_AT(run->sites, site->index) == SITE_UNSEEN)
        run->sites.items[site->index] = names_a_wait(site->name) ? SITE_WAITS : SITE_WORKS;
    return run->sites.items[site->index] == SITE_WAITS;
}

static const struct zone *parent_of(struct run *run, nest *open, const struct trace_cpu_zone *event,
                                    const char *kind)
{
    const char *names[MOST_DEPTH];
    size_t depth = event->depth;
    for (const struct trace_cpu_zone *above = event->parent; above && depth > open->count;
         above = above->parent)
        if (--depth < MOST_DEPTH)
            names[depth] = above->zone.site->name;
    for (;;) {
        struct open_zone inner = {.zone = open->count ? open->items[open->count - 1].zone : NULL};
        if (open->count == event->depth || open->count < depth)
            return inner.zone;
        if (open->count < MOST_DEPTH)
            inner.zone = zone_get(run, inner.zone, kind, names[open->count]);
        ARRAY_APPEND(*open, inner);
    }
}

/* A wait grows when other work gets faster, so it is no cost of the zones around it. */
static void close_cpu_zone(struct run *run, const struct trace_cpu_zone *event, bool is_kept)
{
    const char *kind = event->track ? "slice" : "cpu_zone";
    struct thread *thread = event->track ? NULL : ARRAY_AT(run->threads, event->thread->index);
    nest *open = thread ? &thread->open : ARRAY_AT(run->tracks, event->track->index);
    const int64_t ns = event->zone.end_ns - event->zone.start_ns;
    const bool waits = is_wait(run, event->zone.site);
    int64_t waited_ns = 0;
    if (open->count > event->depth) {
        waited_ns = least_of(open->items[event->depth].waited_ns, ns);
        open->count = event->depth;
    }
    if (!is_kept && !waits && !waited_ns)
        return;

    const struct zone *parent = parent_of(run, open, event, kind);
    if (open->count) {
        int64_t *around_ns = &open->items[open->count - 1].waited_ns;
        *around_ns = saturating_sum(*around_ns, waits ? ns : waited_ns);
    }
    if (thread && waits && counted_frames_hold(&run->zones->frames, event->zone.start_ns))
        thread->sleep_ns = saturating_sum(thread->sleep_ns, waited_ns - ns);
    if (!is_kept || event->unfinished)
        return;
    struct zone *zone = zone_get(run, parent, kind, event->zone.site->name);
    zone->role = waits ? ROLE_WAIT : ROLE_WORK;
    zone->thread = thread ? event->thread->index + 1 : 0;
    costs_add(&zone->costs, &run->zones->frames,
              (struct call){event->zone.start_ns, ns, waits ? ns : ns - waited_ns, true});
}

static bool take_cpu_zone(void *context, const struct trace_cpu_zone *event)
{
    close_cpu_zone(context, event, true);
    return true;
}

static bool skip_cpu_zone(void *context, const struct trace_cpu_zone *event)
{
    close_cpu_zone(context, event, false);
    return true;
}

static bool take_thread_time(void *context, const struct trace_thread_time *time)
{
    struct run *run = context;
    const int64_t ns = time->end_ns - time->start_ns;
    int64_t *sleep_ns = &ARRAY_AT(run->threads, time->thread->index)->sleep_ns;
    if (counted_frames_hold(&run->zones->frames, time->start_ns + ns / 2))
        *sleep_ns = saturating_sum(*sleep_ns, ns - time->cpu_ns);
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
static struct zone *place_gpu_zone(struct run *run, nest *open, const struct trace_gpu_zone *event,
                                   enum rank rank)
{
    const char *name = event->zone.site->name;
    if (rank <= RANK_COMMAND_BUFFER)
        return zone_get(run, NULL, event->kind, name);
    while (open->count && !lies_in(event, &open->items[open->count - 1]))
        open->count--;
    const struct zone *parent = open->count ? open->items[open->count - 1].zone : NULL;
    const struct open_zone placed = {.zone = zone_get(run, parent, event->kind, name),
                                     .start_ns = event->zone.start_ns,
                                     .end_ns = event->zone.end_ns};
    if (rank != RANK_LEAF)
        ARRAY_APPEND(*open, placed);
    return placed.zone;
}

/* Each zone in turn brings its queue the busy time up to its own end, so none counts twice. */
static void settle(struct run *run, struct queue *queue, size_t count)
{
    const struct counted_frames *frames = &run->zones->frames;
    const struct spans *busy = queue->busy.count   ? &queue->busy
                               : queue->work.count ? &queue->work
                                                   : &queue->labels;
    struct zone *const sums[] = {queue->zone, run->zones->all_queues};
    struct unsettled *items = queue->unsettled.items;
    for (size_t i = 0; i < count; i++) {
        const struct unsettled *gpu = &items[i];
        const int64_t ns = gpu->end_ns - gpu->start_ns;
        const int64_t cost_ns = gpu->may_idle ? spans_within(busy, gpu->start_ns, gpu->end_ns) : ns;
        if (gpu->zone)
            costs_add(&gpu->zone->costs, frames,
                      (struct call){gpu->issued_ns, ns, cost_ns, gpu->is_label});
        if (gpu->end_ns <= queue->settled_to_ns || (gpu->is_label && queue->work.count))
            continue;
        const int64_t added_ns = spans_within(busy, queue->settled_to_ns, gpu->end_ns);
        queue->settled_to_ns = gpu->end_ns;
        for (size_t j = 0; j < COUNT_OF(sums) && gpu->counts_for_queue; j++)
            costs_add(&sums[j]->costs, frames,
                      (struct call){gpu->issued_ns, added_ns, added_ns, false});
    }
    queue->unsettled.count -= count;
    if (count)
        memmove(items, items + count, queue->unsettled.count * sizeof *items);
}

/* Work counts in the frame that issued it, even if it ran after the filter's time. */
static void add_gpu_zone(struct run *run, const struct trace_gpu_zone *event, bool is_kept)
{
    struct queue *queue = ARRAY_AT(run->queues, event->queue->index);
    if (!queue->zone)
        return;
    const struct counted_frames *frames = &run->zones->frames;
    const struct selection *selection = run->selection;
    const enum rank rank = rank_of(event->kind);
    struct zone *zone = place_gpu_zone(run, &queue->open, event, rank);
    zone->queue = queue->zone;
    struct unsettled gpu = {
        .start_ns = event->zone.start_ns,
        .end_ns = event->zone.end_ns,
        .issued_ns = frames->end_on_gpu ? event->zone.start_ns : event->submit_ns,
        .is_label = rank == RANK_LABEL,
        .may_idle =
            rank == RANK_LABEL || (rank != RANK_LEAF && strcmp(event->queue->api, "opengl") == 0)};
    gpu.counts_for_queue = is_kept || counted_frames_hold(frames, gpu.issued_ns) ||
                           (gpu.start_ns < selection->to_ns && gpu.end_ns > selection->from_ns);
    if (is_kept || (gpu.counts_for_queue && selection_has_name(selection, event->zone.name)))
        gpu.zone = zone;
    spans_add(gpu.is_label ? &queue->labels : &queue->work, gpu.start_ns, gpu.end_ns);
    ARRAY_APPEND(queue->unsettled, gpu);
    if (queue->unsettled.count == MOST_UNSETTLED)
        settle(run, queue, MOST_UNSETTLED / 2);
}

static bool take_gpu_zone(void *context, const struct trace_gpu_zone *event)
{
    add_gpu_zone(context, event, true);
    return true;
}

static bool skip_gpu_zone(void *context, const struct trace_gpu_zone *event)
{
    add_gpu_zone(context, event, false);
    return true;
}

static bool take_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    struct run *run = context;
    spans_add(&ARRAY_AT(run->queues, busy->queue->index)->busy, busy->start_ns, busy->end_ns);
    return true;
}

static bool take_queue(void *context, const struct trace_queue *event)
{
    struct run *run = context;
    struct queue *queue = ARRAY_AT(run->queues, event->index);
    queue->zone = zone_with_role(run, ROLE_QUEUE, "queue", event->name);
    queue->settled_to_ns = INT64_MIN;
    return true;
}

/* A snapshot is taken while work is in flight. */
static bool take_unfinished(void *context, const struct trace_gpu_zone *event)
{
    struct run *run = context;
    run->zones->finished_gpu_work &= event->queue->process->is_snapshot;
    return true;
}

static bool take_frame(void *context, const struct trace_frame *frame)
{
    struct run *run = context;
    const int64_t ns = frame->end_ns - frame->start_ns;
    if (!frame->unfinished && !frame_is_start_up(frame))
        costs_add(&zone_with_role(run, ROLE_FRAMES, "frame", frame->name)->costs,
                  &(struct counted_frames){0}, (struct call){frame->start_ns, ns, ns, false});
    return true;
}

static bool take_process(void *context, const struct trace_process *process)
{
    struct run *run = context;
    run->zones->stopped_cleanly &= process->stopped_cleanly || process->is_observed;
    return true;
}

static void finish(struct run *run)
{
    for (size_t i = 0; i < run->queues.count; i++) {
        struct queue *queue = &run->queues.items[i];
        settle(run, queue, queue->unsettled.count);
        free(queue->open.items);
        free(queue->unsettled.items);
        free(queue->busy.items);
        free(queue->work.items);
        free(queue->labels.items);
    }
    const uint64_t frame_count = run->zones->frames.lengths.count;
    for (DICTIONARY_EACH(zone, zone, &run->zones->all)) {
        if (zone->thread && frame_count)
            zone->sleep_ns = (double)most_of(run->threads.items[zone->thread - 1].sleep_ns, 0) /
                             (double)frame_count;
        const bool is_sum =
            zone->role == ROLE_FRAMES || zone->role == ROLE_QUEUE || zone->role == ROLE_ALL_QUEUES;
        if (is_sum && !selection_has_name(run->selection, zone->name))
            costs_free(&zone->costs);
    }
    for (size_t i = 0; i < run->threads.count; i++)
        free(run->threads.items[i].open.items);
    for (size_t i = 0; i < run->tracks.count; i++)
        free(run->tracks.items[i].items);
    free(run->threads.items);
    free(run->tracks.items);
    free(run->queues.items);
    free(run->sites.items);
}

static void forget_run(struct zones *zones)
{
    for (DICTIONARY_EACH(zone, zone, &zones->all)) {
        costs_free(&zone->costs);
        zone->thread = 0;
        zone->sleep_ns = 0;
    }
    counted_frames_free(&zones->frames);
    zones->stopped_cleanly = zones->finished_gpu_work = true;
}

bool matched_zones_read(struct zones *zones, struct input *input)
{
    static const struct trace_visitor kept = {.process = take_process,
                                              .queue = take_queue,
                                              .cpu_zone = take_cpu_zone,
                                              .slice = take_cpu_zone,
                                              .thread_time = take_thread_time,
                                              .gpu_zone = take_gpu_zone,
                                              .gpu_busy = take_gpu_busy,
                                              .unfinished_gpu_zone = take_unfinished,
                                              .frame = take_frame};
    static const struct trace_visitor dropped = {.cpu_zone = skip_cpu_zone,
                                                 .slice = skip_cpu_zone,
                                                 .gpu_zone = skip_gpu_zone,
                                                 .gpu_busy = take_gpu_busy};
    forget_run(zones);
    struct run run = {.zones = zones, .selection = input_selection(input)};
    zones->whole = zone_with_role(&run, ROLE_WHOLE, "whole", "");
    zones->all_queues = zone_with_role(&run, ROLE_ALL_QUEUES, "queues", "all queues");
    const bool whole =
        counted_frames_read(&zones->frames, input) && input_read_both(input, &kept, &dropped, &run);
    finish(&run);

    const int64_t start_ns = most_of(input_start_ns(input), run.selection->from_ns);
    const int64_t ns = most_of(least_of(input_end_ns(input), run.selection->to_ns) - start_ns, 0);
    costs_add(&zones->whole->costs, &zones->frames, (struct call){start_ns, ns, ns, true});
    return whole;
}

void matched_zones_free(struct zones *zones)
{
    forget_run(zones);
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
