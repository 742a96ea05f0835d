/* Finds each instance's place in the tree of names, and what it costs. */
#include "cli/compare/zones.h"

#include "analysis/gpu_time.h"
#include "cli/common/base.h"
#include "format/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Zones below MOST_DEPTH are matched by their name and their ancestors down to there. */
enum { MOST_DEPTH = 64 };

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
    thread_key key;
    int64_t waited_ns; /* in the counted frames */
    struct thread_use use;
};

/* A GPU zone, which waits for the end of the reading, when its queue's busy time is known. */
struct gpu_call {
    struct place at;
    struct zone *zone; /* NULL if the filter leaves it out */
    int64_t issued_ns;
    uint32_t queue;
    bool counts_for_queue, may_idle, is_label;
};

struct queue {
    struct zone *zone; /* NULL if the filter leaves its process out */
    nest open;
    int64_t counted_to_ns;
};

enum site_name { NAME_UNSEEN, NAME_OF_WORK, NAME_OF_WAIT };

struct run {
    struct model model; /* first, for model_visitor; it gets only the GPU's events and CPU times */
    struct zones *zones;
    const struct selection *selection;
    ARRAY(struct thread) threads;
    ARRAY(nest) tracks;
    ARRAY(struct queue) queues;
    ARRAY(enum site_name) sites;
    struct ledger gpu_calls;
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
static bool is_wait(struct run *run, const struct trace_zone *zone)
{
    enum site_name *known = ARRAY_AT(run->sites, zone->site->index);
    if (*known == NAME_UNSEEN)
        *known = is_named_as_wait(zone->site->name) ? NAME_OF_WAIT : NAME_OF_WORK;
    const enum activity activity = model_activity_of(&run->model, zone);
    return activity == ACTIVITY_WORK
               ? *known == NAME_OF_WAIT
               : activity == ACTIVITY_FIRST_DRAW || activity_waits_for_device(activity);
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
    nest *open = event->track ? ARRAY_AT(run->tracks, event->track->index) : &thread->open;
    const int64_t ns = event->zone.end_ns - event->zone.start_ns;
    const bool waits = is_wait(run, &event->zone);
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
    if (!event->track && waits && counted_frames_hold(&run->zones->frames, event->zone.start_ns))
        thread->waited_ns = saturating_sum(thread->waited_ns, ns - waited_ns);
    if (!is_kept || event->unfinished)
        return;
    struct zone *zone = zone_get(run, parent, kind, event->zone.site->name);
    if (waits)
        zone->role = ROLE_WAIT;
    zone->thread = event->track ? 0 : event->thread->index + 1;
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

static bool take_thread(void *context, const struct trace_thread *thread)
{
    struct run *run = context;
    ARRAY_AT(run->threads, thread->index)->key = thread_key_of(thread->process, thread->tid);
    return true;
}

static struct thread_use use_of(struct run *run, const struct thread *thread)
{
    const struct counted_frames *frames = &run->zones->frames;
    double sleep_ns = 0;
    double clocked_ns = 0;
    struct rest_row row;
    for (struct cursor rows = ledger_between(&run->model.clocks, thread->key, INT64_MIN, INT64_MAX);
         cursor_next(&rows, &row);) {
        const int64_t ns = row.at.end_ns - row.at.ns;
        if (counted_frames_hold(frames, row.at.ns + ns / 2)) {
            sleep_ns += (double)row.sleep_ns;
            clocked_ns += (double)ns;
        }
    }
    const double count = (double)frames->lengths.count;
    return clocked_ns > 0
               ? (struct thread_use){fmax(sleep_ns - (double)thread->waited_ns, 0) / count,
                                     (clocked_ns - sleep_ns) / count}
               : (struct thread_use){0};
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
static void count_gpu_call(struct run *run, const struct gpu_call *gpu)
{
    const struct counted_frames *frames = &run->zones->frames;
    const int64_t ns = gpu->at.end_ns - gpu->at.ns;
    if (gpu->zone) {
        const int64_t cost_ns =
            gpu->may_idle ? queue_busy_ns(&run->model, gpu->queue, gpu->at.ns, gpu->at.end_ns) : ns;
        costs_add(&gpu->zone->costs, frames,
                  (struct call){gpu->issued_ns, ns, cost_ns, gpu->is_label});
    }
    struct queue *queue = &run->queues.items[gpu->queue];
    if (gpu->at.end_ns <= queue->counted_to_ns ||
        (gpu->is_label && run->model.queues.items[gpu->queue].has_whole_work))
        return;
    const int64_t added_ns =
        queue_busy_ns(&run->model, gpu->queue, queue->counted_to_ns, gpu->at.end_ns);
    const struct call piece = {gpu->issued_ns, added_ns, added_ns, gpu->is_label};
    queue->counted_to_ns = gpu->at.end_ns;
    if (gpu->counts_for_queue) {
        costs_add(&queue->zone->costs, frames, piece);
        costs_add(&run->zones->all_queues->costs, frames, piece);
    }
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
    struct gpu_call gpu = {
        .at = {0, event->zone.start_ns, event->zone.end_ns},
        .queue = event->queue->index,
        .issued_ns = frames->end_on_gpu ? event->zone.start_ns : event->submit_ns,
        .is_label = rank == RANK_LABEL,
        .may_idle =
            rank == RANK_LABEL || (rank != RANK_LEAF && strcmp(event->queue->api, "opengl") == 0)};
    gpu.counts_for_queue = is_kept || counted_frames_hold(frames, gpu.issued_ns) ||
                           (gpu.at.ns < selection->to_ns && gpu.at.end_ns > selection->from_ns);
    if (is_kept || (gpu.counts_for_queue && selection_has_name(selection, event->zone.name)))
        gpu.zone = zone;
    /* Of the queues that run it, the first by name, so that the order of events does not matter. */
    if (gpu.zone && (!zone->queue || strcmp(queue->zone->name, zone->queue->name) < 0))
        zone->queue = queue->zone;
    model_add_gpu_zone(&run->model, event, NULL);
    ledger_add(&run->gpu_calls, &gpu);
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

static bool take_queue(void *context, const struct trace_queue *event)
{
    struct run *run = context;
    struct queue *queue = ARRAY_AT(run->queues, event->index);
    queue->zone = zone_with_role(run, ROLE_QUEUE, "queue", event->name);
    queue->counted_to_ns = INT64_MIN;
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
    model_finish(&run->model, false);
    ledger_sort(&run->gpu_calls);
    struct gpu_call gpu;
    for (struct cursor calls = ledger_all(&run->gpu_calls); cursor_next(&calls, &gpu);)
        count_gpu_call(run, &gpu);

    ledger_sort(&run->model.clocks);
    for (size_t i = 0; i < run->threads.count; i++)
        run->threads.items[i].use = use_of(run, &run->threads.items[i]);
    for (DICTIONARY_EACH(zone, zone, &run->zones->all)) {
        if (zone->thread && zone->thread <= run->threads.count)
            zone->thread_use = run->threads.items[zone->thread - 1].use;
        const bool is_sum =
            zone->role == ROLE_FRAMES || zone->role == ROLE_QUEUE || zone->role == ROLE_ALL_QUEUES;
        if (is_sum && !selection_has_name(run->selection, zone->name))
            costs_free(&zone->costs);
    }
}

static void run_free(struct run *run)
{
    model_free(&run->model);
    ledger_free(&run->gpu_calls);
    for (size_t i = 0; i < run->queues.count; i++)
        free(run->queues.items[i].open.items);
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
        zone->thread_use = (struct thread_use){0};
    }
    counted_frames_free(&zones->frames);
    zones->stopped_cleanly = zones->finished_gpu_work = true;
}

bool matched_zones_read(struct zones *zones, struct input *input)
{
    const struct trace_visitor kept = {.process = take_process,
                                       .thread = take_thread,
                                       .queue = take_queue,
                                       .cpu_zone = take_cpu_zone,
                                       .slice = take_cpu_zone,
                                       .thread_time = model_visitor.thread_time,
                                       .gpu_zone = take_gpu_zone,
                                       .gpu_busy = model_visitor.gpu_busy,
                                       .unfinished_gpu_zone = take_unfinished,
                                       .frame = take_frame};
    const struct trace_visitor dropped = {.cpu_zone = skip_cpu_zone,
                                          .slice = skip_cpu_zone,
                                          .gpu_zone = skip_gpu_zone,
                                          .gpu_busy = model_visitor.gpu_busy};
    forget_run(zones);
    struct run run = {.zones = zones,
                      .selection = input_selection(input),
                      .gpu_calls = LEDGER_OF(struct gpu_call)};
    model_init(&run.model, run.selection->pid, run.selection->from_ns, run.selection->to_ns);
    zones->whole = zone_with_role(&run, ROLE_WHOLE, "whole", "");
    zones->all_queues = zone_with_role(&run, ROLE_ALL_QUEUES, "queues", "all queues");
    const bool whole =
        counted_frames_read(&zones->frames, input) && input_read_both(input, &kept, &dropped, &run);
    finish(&run);
    run_free(&run);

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
