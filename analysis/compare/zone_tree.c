/* Matches each zone of a run to its node in the tree of names, and adds what it costs. */
#include "analysis/compare/zone_tree.h"

#include "analysis/model/activity.h"
#include "analysis/model/cpu_clocks.h"
#include "base/text.h"

#include <math.h>

/* Zones below MOST_DEPTH are matched by their name and their ancestors down to there. */
enum { MOST_DEPTH = 64 };

struct open_matched_zone {
    struct matched_zone *zone;
    int64_t start_ns, end_ns; /* of a GPU zone */
    int64_t waited_ns;        /* within a CPU zone, so far */
};

/* A thread's or a track's stack has the outermost open zones, as far as they have been looked up. A
 * queue's has those that its next zone may lie in. */
typedef ARRAY(struct open_matched_zone) zone_stack;

struct thread_costs {
    zone_stack open;
    thread_key key;
    int64_t waited_ns; /* in the counted frames */
    struct thread_use use;
};

/* A GPU zone, which waits for the end of the reading, when its queue's busy time is known. */
struct gpu_call {
    struct row_key at;
    struct matched_zone *zone; /* NULL if the filter leaves it out */
    int64_t issued_ns;
    uint32_t queue;
    bool counts_for_queue, may_idle, is_label;
};

struct queue_costs {
    struct matched_zone *zone; /* NULL if the filter leaves its process out */
    zone_stack open;
    int64_t counted_to_ns;
};

struct site_match {
    enum { NAME_UNSEEN, NAME_OF_WORK, NAME_OF_WAIT } name;
    struct matched_zone *zone; /* what its last CPU zone was matched to, which spares a search */
    const char *old_name;      /* what a GPU zone is matched by; NULL until it is looked up */
};

struct run_reading {
    struct gpu_time gpu;
    struct cpu_clocks clocks;
    struct activity_cache activities;
    struct zone_tree *tree;
    struct run_survey *survey;
    const struct selection *selection;
    ARRAY(struct thread_costs) threads;
    ARRAY(zone_stack) tracks;
    ARRAY(struct queue_costs) queues;
    ARRAY(struct site_match) sites;
    struct row_store gpu_calls;
};

static struct matched_zone *zone_get(struct run_reading *run, const struct matched_zone *parent,
                                     const char *kind, const char *name)
{
    if (parent && parent->depth == MOST_DEPTH)
        parent = parent->parent;
    const struct map_entry *known = map_named(&run->tree->kinds, 0, kind, sizeof *known);
    const uint64_t number = (uint64_t)(parent ? parent->entry.index + 1 : 0) << 32 | known->index;
    struct matched_zone *zone = map_named(&run->tree->zones, number, name, sizeof *zone);
    if (!zone->kind) {
        zone->parent = parent;
        zone->depth = parent ? parent->depth + 1 : 0;
        zone->kind = known->name;
        zone->name = zone->entry.name;
    }
    return zone;
}

static struct matched_zone *zone_with_role(struct run_reading *run, enum zone_role role,
                                           const char *kind, const char *name)
{
    struct matched_zone *zone = zone_get(run, NULL, kind, name);
    zone->role = role;
    return zone;
}

/* Whether the zone is an API's wait, or one that the program has named like a wait. */
static bool is_wait(struct run_reading *run, const struct trace_zone *zone)
{
    struct site_match *site = ARRAY_AT(run->sites, zone->site->index);
    if (site->name == NAME_UNSEEN)
        site->name = is_named_as_wait(zone->site->name) ? NAME_OF_WAIT : NAME_OF_WORK;
    const enum activity activity = activity_of_zone(&run->activities, zone);
    return activity == ACTIVITY_WORK
               ? site->name == NAME_OF_WAIT
               : activity == ACTIVITY_FIRST_DRAW || activity_waits_for_device(activity);
}

static struct matched_zone *innermost(const zone_stack *open)
{
    return open->count ? open->items[open->count - 1].zone : NULL;
}

static const struct matched_zone *parent_of(struct run_reading *run, zone_stack *open,
                                            const struct trace_cpu_zone *event, const char *kind)
{
    const char *names[MOST_DEPTH];
    size_t depth = event->depth;
    for (const struct trace_cpu_zone *above = event->parent; above && depth > open->count;
         above = above->parent)
        if (--depth < MOST_DEPTH)
            names[depth] = above->zone.site->name;
    while (open->count != event->depth && open->count >= depth) {
        struct open_matched_zone inner = {.zone = innermost(open)};
        if (open->count < MOST_DEPTH)
            inner.zone = zone_get(run, inner.zone, kind, names[open->count]);
        ARRAY_APPEND(*open, inner);
    }
    return innermost(open);
}

/* A wait grows when other work gets faster, so it is no cost of the zones around it. */
static void close_cpu_zone(struct run_reading *run, const struct trace_cpu_zone *event,
                           bool is_kept)
{
    const char *kind = event->track ? "slice" : "cpu_zone";
    struct thread_costs *thread =
        event->track ? NULL : ARRAY_AT(run->threads, event->thread->index);
    zone_stack *open = event->track ? ARRAY_AT(run->tracks, event->track->index) : &thread->open;
    const int64_t ns = event->zone.end_ns - event->zone.start_ns;
    const bool waits = is_wait(run, &event->zone);
    int64_t waited_ns = 0;
    if (open->count > event->depth) {
        waited_ns = least_of(open->items[event->depth].waited_ns, ns);
        open->count = event->depth;
    }
    if (!is_kept && !waits && !waited_ns)
        return;

    const struct matched_zone *parent = parent_of(run, open, event, kind);
    if (open->count) {
        int64_t *around_ns = &open->items[open->count - 1].waited_ns;
        *around_ns = saturating_sum(*around_ns, waits ? ns : waited_ns);
    }
    if (!event->track && waits && counted_frames_hold(&run->tree->frames, event->zone.start_ns))
        thread->waited_ns = saturating_sum(thread->waited_ns, ns - waited_ns);
    if (!is_kept || event->unfinished)
        return;
    struct site_match *site = &run->sites.items[event->zone.site->index];
    if (!site->zone || site->zone->parent != parent || strcmp(site->zone->kind, kind) != 0)
        site->zone = zone_get(run, parent, kind, event->zone.site->name);
    struct matched_zone *zone = site->zone;
    if (waits)
        zone->role = ROLE_WAIT;
    zone->thread = event->track ? 0 : event->thread->index + 1;
    costs_add(&zone->costs, &run->tree->frames,
              (struct zone_call){event->zone.start_ns, ns, waits ? ns : ns - waited_ns, ns});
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
    struct run_reading *run = context;
    ARRAY_AT(run->threads, thread->index)->key = thread_key_of(thread->process, thread->tid);
    return true;
}

static struct thread_use use_of(struct run_reading *run, const struct thread_costs *thread)
{
    const struct counted_frames *frames = &run->tree->frames;
    double sleep_ns = 0, clocked_ns = 0;
    struct clock_row row;
    for (EACH_ROW(row, rows_of(&run->clocks.rows, thread->key))) {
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

static bool lies_in(const struct trace_gpu_zone *event, const struct open_matched_zone *outer)
{
    return event->zone.start_ns >= outer->start_ns && event->zone.start_ns < outer->end_ns &&
           event->zone.end_ns <= outer->end_ns &&
           !(gpu_rank_of(event->kind) == RANK_PASS && gpu_rank_of(outer->zone->kind) == RANK_PASS);
}

/* A name may hold the id of a shader, which an edit changes. */
static struct matched_zone *gpu_zone_get(struct run_reading *run, const struct matched_zone *parent,
                                         const struct trace_gpu_zone *event)
{
    struct zone_tree *tree = run->tree;
    const char *name = event->zone.site->name;
    struct site_match *site = ARRAY_AT(run->sites, event->zone.site->index);
    if (!site->old_name) {
        const char *old_name =
            text_keep_made(&tree->texts, shader_pairs_old_name(&tree->shaders, name));
        site->old_name = old_name ? old_name : name;
    }
    struct matched_zone *zone = zone_get(run, parent, event->kind, site->old_name);
    if (site->old_name != name && !zone->new_name)
        zone->new_name = text_keep(&tree->texts, name);
    return zone;
}

/* How work is cut into submits and command buffers does not change what it is, and a draw that
 * overlaps another is not its parent. So only labels, zones and passes hold others. */
static struct matched_zone *match_gpu_zone(struct run_reading *run, zone_stack *open,
                                           const struct trace_gpu_zone *event, enum gpu_rank rank)
{
    if (rank <= RANK_COMMAND_BUFFER)
        return gpu_zone_get(run, NULL, event);
    while (open->count && !lies_in(event, &open->items[open->count - 1]))
        open->count--;
    struct matched_zone *zone = gpu_zone_get(run, innermost(open), event);
    if (rank != RANK_LEAF)
        ARRAY_APPEND(
            *open, ((struct open_matched_zone){zone, event->zone.start_ns, event->zone.end_ns, 0}));
    return zone;
}

/* Each zone in turn brings its queue the busy time up to its own end, so none counts twice. */
static void count_gpu_call(struct run_reading *run, const struct gpu_call *gpu)
{
    const struct counted_frames *frames = &run->tree->frames;
    const struct queue_facts *facts = &run->gpu.queues.items[gpu->queue];
    const int64_t ns = gpu_zone_duration_ns(&run->gpu.pauses, facts->queue, gpu->at.ns,
                                            gpu->at.end_ns, gpu->is_label);
    if (gpu->zone) {
        const struct row_key at = gpu_time_counted(&run->gpu, gpu->at, gpu->is_label);
        const int64_t cost_ns =
            gpu->may_idle ? queue_busy_ns(&run->gpu, gpu->queue, at.ns, at.end_ns) : ns;
        const int64_t start_ns = at.ns > gpu->at.ns ? at.ns : gpu->issued_ns;
        costs_add(&gpu->zone->costs, frames,
                  (struct zone_call){start_ns, ns, cost_ns, gpu->is_label ? at.end_ns - at.ns : 0});
    }
    struct queue_costs *queue = &run->queues.items[gpu->queue];
    if (gpu->at.end_ns <= queue->counted_to_ns || (gpu->is_label && facts->has_whole_work))
        return;
    const int64_t added_ns =
        queue_busy_ns(&run->gpu, gpu->queue, queue->counted_to_ns, gpu->at.end_ns);
    const struct zone_call piece = {gpu->issued_ns, added_ns, added_ns,
                                    gpu->is_label ? added_ns : 0};
    queue->counted_to_ns = gpu->at.end_ns;
    if (gpu->counts_for_queue) {
        costs_add(&queue->zone->costs, frames, piece);
        costs_add(&run->tree->all_queues->costs, frames, piece);
    }
}

/* Work counts in the frame that issued it, even if it ran after the filter's time. */
static void add_gpu_zone(struct run_reading *run, const struct trace_gpu_zone *event, bool is_kept)
{
    struct queue_costs *queue = ARRAY_AT(run->queues, event->queue->index);
    if (!queue->zone)
        return;
    const struct counted_frames *frames = &run->tree->frames;
    const struct selection *selection = run->selection;
    const enum gpu_rank rank = gpu_rank_of(event->kind);
    struct matched_zone *zone = match_gpu_zone(run, &queue->open, event, rank);
    struct gpu_call gpu = {
        .at = {0, event->zone.start_ns, event->zone.end_ns},
        .queue = event->queue->index,
        .issued_ns = frames->end_on_gpu ? event->zone.start_ns : event->submit_ns,
        .is_label = rank == RANK_LABEL,
        .may_idle = rank == RANK_LABEL || (rank != RANK_LEAF && queue_is_opengl(event->queue))};
    gpu.counts_for_queue = is_kept || counted_frames_hold(frames, gpu.issued_ns) ||
                           (gpu.at.ns < selection->to_ns && gpu.at.end_ns > selection->from_ns);
    if (is_kept || (gpu.counts_for_queue && selection_has_name(selection, event->zone.name)))
        gpu.zone = zone;
    /* A zone's queue is the first by name that runs it, whatever the order of events. */
    if (gpu.zone && (!zone->queue || strcmp(queue->zone->name, zone->queue->name) < 0))
        zone->queue = queue->zone;
    gpu_time_add_zone(&run->gpu, event, NULL);
    row_store_add(&run->gpu_calls, &gpu);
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
    struct run_reading *run = context;
    struct queue_costs *queue = ARRAY_AT(run->queues, event->index);
    queue->zone = zone_with_role(run, ROLE_QUEUE, "queue", event->name);
    queue->counted_to_ns = INT64_MIN;
    return true;
}

static bool take_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    gpu_time_add_busy(&((struct run_reading *)context)->gpu, busy);
    return true;
}

static bool take_pause(void *context, const struct trace_pause *pause)
{
    pauses_add(&((struct run_reading *)context)->gpu.pauses, pause);
    return true;
}

static bool take_thread_time(void *context, const struct trace_thread_time *time)
{
    cpu_clocks_add_reading(&((struct run_reading *)context)->clocks, time);
    return true;
}

/* Unfinished work is no fault in a snapshot, which is taken while work is in flight. */
static bool take_unfinished(void *context, const struct trace_gpu_zone *event)
{
    struct run_reading *run = context;
    run->tree->ended_cleanly &= event->queue->process->is_snapshot;
    return true;
}

static bool take_frame(void *context, const struct trace_frame *frame)
{
    struct run_reading *run = context;
    const int64_t ns = frame->end_ns - frame->start_ns;
    if (!frame->unfinished && !frame_is_start_up(frame))
        costs_add(&zone_with_role(run, ROLE_FRAMES, "frame", frame->name)->costs,
                  &(struct counted_frames){0}, (struct zone_call){frame->start_ns, ns, ns, 0});
    return true;
}

static bool take_process(void *context, const struct trace_process *process)
{
    struct run_reading *run = context;
    run->tree->ended_cleanly &= process->stopped_cleanly || process->is_observed;
    return true;
}

const struct trace_visitor run_reading_visitor = {.process = take_process,
                                                  .thread = take_thread,
                                                  .queue = take_queue,
                                                  .cpu_zone = take_cpu_zone,
                                                  .slice = take_cpu_zone,
                                                  .thread_time = take_thread_time,
                                                  .gpu_zone = take_gpu_zone,
                                                  .gpu_busy = take_gpu_busy,
                                                  .unfinished_gpu_zone = take_unfinished,
                                                  .frame = take_frame,
                                                  .pause = take_pause};
const struct trace_visitor run_reading_dropped_visitor = {.cpu_zone = skip_cpu_zone,
                                                          .slice = skip_cpu_zone,
                                                          .gpu_zone = skip_gpu_zone,
                                                          .gpu_busy = take_gpu_busy,
                                                          .pause = take_pause};

static const char *shader_kind(bool is_shared)
{
    return is_shared ? "shared passes" : "shader";
}

static void count_shader_run(void *context, const struct shader_run *each)
{
    struct run_reading *run = context;
    const struct counted_frames *frames = &run->tree->frames;
    const struct trace_shader *shader = &each->shader->shader;
    const char *pattern = run->selection->name;
    const int64_t issued_ns = frames->end_on_gpu ? each->start_ns : each->submit_ns;
    if ((!each->is_chosen && !counted_frames_hold(frames, issued_ns)) ||
        (pattern && !each->matches && !shader_matches(shader, pattern)))
        return;
    const char *id = shader_pairs_base_id(&run->tree->shaders, shader->id);
    costs_add(&zone_with_role(run, ROLE_SHADER, shader_kind(each->is_shared), id)->costs, frames,
              (struct zone_call){issued_ns, each->ns, each->ns, 0});
}

static void finish(struct run_reading *run)
{
    gpu_time_finish(&run->gpu);
    row_store_sort(&run->gpu_calls);
    struct gpu_call gpu;
    for (EACH_ROW(gpu, rows_all(&run->gpu_calls)))
        count_gpu_call(run, &gpu);
    shader_times_each(&run->survey->times, &run->gpu, count_shader_run, run);

    cpu_clocks_finish(&run->clocks);
    for (size_t i = 0; i < run->threads.count; i++)
        run->threads.items[i].use = use_of(run, &run->threads.items[i]);
    for (MAP_EACH(matched_zone, zone, &run->tree->zones)) {
        if (zone->thread && zone->thread <= run->threads.count)
            zone->thread_use = run->threads.items[zone->thread - 1].use;
        const bool is_sum =
            zone->role == ROLE_FRAMES || zone->role == ROLE_QUEUE || zone->role == ROLE_ALL_QUEUES;
        if (is_sum && !selection_has_name(run->selection, zone->name))
            costs_free(&zone->costs);
    }
}

static void run_free(struct run_reading *run)
{
    gpu_time_free(&run->gpu);
    cpu_clocks_free(&run->clocks);
    free(run->activities.by_site.items);
    row_store_free(&run->gpu_calls);
    for (size_t i = 0; i < run->queues.count; i++)
        free(run->queues.items[i].open.items);
    for (size_t i = 0; i < run->threads.count; i++)
        free(run->threads.items[i].open.items);
    free(run->threads.items);
    ARRAY_FREE_NESTED(run->tracks);
    free(run->queues.items);
    free(run->sites.items);
    free(run);
}

static void forget_run(struct zone_tree *tree)
{
    for (MAP_EACH(matched_zone, zone, &tree->zones)) {
        costs_free(&zone->costs);
        zone->thread = 0;
        zone->thread_use = (struct thread_use){0};
    }
    counted_frames_free(&tree->frames);
    tree->ended_cleanly = true;
}

struct run_reading *run_reading_begin(struct zone_tree *tree, struct run_survey *survey)
{
    forget_run(tree);
    struct run_reading *run = allocated(malloc(sizeof *run));
    *run = (struct run_reading){.tree = tree, .survey = survey, .selection = survey->selection};
    gpu_time_init(&run->gpu);
    run->gpu.is_busy_in_flight = true; /* work counts in the frame that issued it */
    tree->whole = zone_with_role(run, ROLE_WHOLE, "whole", "");
    tree->all_queues = zone_with_role(run, ROLE_ALL_QUEUES, "queues", "all queues");
    return run;
}

void run_reading_end(struct run_reading *run, int64_t start_ns, int64_t end_ns)
{
    start_ns = most_of(start_ns, run->selection->from_ns);
    const int64_t ns = most_of(least_of(end_ns, run->selection->to_ns) - start_ns, 0);
    gpu_time_select(&run->gpu, run->selection, start_ns, start_ns + ns);
    finish(run);
    const int64_t captured_ns =
        ns - paused_ns(&run->tree->frames.pauses, NULL, start_ns, start_ns + ns);
    costs_add(&run->tree->whole->costs, &run->tree->frames,
              (struct zone_call){start_ns, captured_ns, captured_ns, ns});
    run_free(run);
}

void zone_tree_free(struct zone_tree *tree)
{
    forget_run(tree);
    shader_pairs_free(&tree->shaders);
    map_clear(&tree->texts);
    map_clear(&tree->zones);
    map_clear(&tree->kinds);
}

const struct matched_zone *zone_tree_find_shader(const struct zone_tree *tree, const char *id,
                                                 bool is_shared)
{
    const struct map_entry *kind = map_find_named(&tree->kinds, 0, shader_kind(is_shared));
    return kind ? map_find_named(&tree->zones, kind->index, id) : NULL;
}

char *matched_zone_path(const struct matched_zone *zone)
{
    const char *names[MOST_DEPTH + 1];
    size_t count = 0;
    for (; zone; zone = zone->parent)
        names[count++] = zone->new_name ? zone->new_name : zone->name;
    char *path = NULL;
    while (count)
        text_append(&path, " > ", "%s", names[--count]);
    return path;
}
