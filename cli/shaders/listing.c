/* Reads a trace's shaders and their runs, and makes a row of each one that is chosen. */
#include "cli/shaders/listing.h"

#include "analysis/shaders/times.h"
#include "cli/common/messages.h"

#include <inttypes.h>
#include <math.h>

struct shader_use_totals {
    struct map_entry entry; /* by the addresses of the label's name and the pass's */
    struct shader_use_row row;
};

struct shader_tally {
    struct map uses;
    bool is_wanted; /* by its own name or id */
};

struct known_thread {
    struct map_entry entry;
    const struct trace_thread *thread;
};

struct shader_reading {
    struct shader_listing *listing;
    struct shader_catalog catalog;
    const struct selection *selection;
    struct gpu_time gpu;
    struct shader_times times;
    struct map threads; /* by process and tid */
    bool has_frames;
    ARRAY(struct shader_tally) tallies; /* by the shaders' indices */
    int64_t all_ns;
};

DEFINE_SHADER_CATALOG_CALLBACKS(struct shader_reading, catalog)

static bool take_thread(void *context, const struct trace_thread *thread)
{
    struct map *threads = &((struct shader_reading *)context)->threads;
    struct known_thread *known =
        thread->fiber ? NULL
                      : allocated(map_get(threads, thread->process, thread->tid, sizeof *known));
    if (known)
        known->thread = thread;
    return true;
}

static bool take_frame(void *context, const struct trace_frame *frame)
{
    (void)frame;
    ((struct shader_reading *)context)->has_frames = true;
    return true;
}

static bool take_queue(void *context, const struct trace_queue *queue)
{
    shader_catalog_add_queue(&((struct shader_reading *)context)->catalog, queue);
    return true;
}

static bool take_gpu_zone(void *context, const struct trace_gpu_zone *event)
{
    struct shader_reading *reading = context;
    const struct trace_process *process = event->queue->process;
    const struct trace_zone *zone = &event->zone;
    if (!selection_has_process(reading->selection, process))
        return true;
    shader_times_add(&reading->times, event, shader_of_zone(&reading->catalog, process, zone),
                     selection_has_time(reading->selection, process, zone->start_ns, zone->end_ns));
    if (queue_is_opengl(event->queue))
        gpu_time_add_zone(&reading->gpu, event, NULL);
    return true;
}

static bool take_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    gpu_time_add_busy(&((struct shader_reading *)context)->gpu, busy);
    return true;
}

static bool take_pause(void *context, const struct trace_pause *pause)
{
    pauses_add(&((struct shader_reading *)context)->gpu.pauses, pause);
    return true;
}

static void count_run(void *context, const struct shader_run *run)
{
    struct shader_reading *reading = context;
    struct shader_listing *listing = reading->listing;
    struct shader_tally *tally = &reading->tallies.items[run->shader->entry.index];
    if (!run->is_chosen)
        return;
    reading->all_ns = saturating_sum(reading->all_ns, run->ns);
    if (!tally->is_wanted && !run->matches)
        return;
    const char *label = text_keep(&listing->texts, run->label);
    const char *pass = text_keep(&listing->texts, run->pass);
    struct shader_use_totals *use =
        allocated(map_get(&tally->uses, label, (uintptr_t)pass, sizeof *use));
    use->row.label = label;
    use->row.pass = pass;
    int64_t *ns = run->is_shared ? &use->row.shared_ns : &use->row.gpu_ns;
    *ns = saturating_sum(*ns, run->ns);
    if (run->is_shared)
        use->row.shared_passes++;
    else
        use->row.calls += run->calls;
    listing->has_unsplit_passes |= run->is_shared && run->calls;
    listing->has_short_draws |= !run->calls;
    listing->misses_drawing |=
        queue_is_opengl(run->queue) && reading->gpu.queues.items[run->queue->index].misses_drawing;
}

static const char *if_any(const char *text)
{
    return text[0] ? text : NULL;
}

/* For a table. NULL if it is empty. */
static const char *shortened(struct map *texts, const char *text)
{
    enum { MOST_SIZE = 30 };
    if (strlen(text) <= MOST_SIZE)
        return if_any(text);
    int size = MOST_SIZE - 3;
    while (size && ((uint8_t)text[size] & 0xc0) == 0x80)
        size--;
    return text_keep_made(texts, text_format("%.*s...", size, text));
}

static void add_creation(const struct shader_reading *reading, struct shader_row *row,
                         int64_t trace_start_ns)
{
    const struct trace_shader *shader = &row->facts->shader;
    row->created_ns = row->created_after_ns = row->creation_ns = row->total_creation_ns = NO_TIME;
    if (!shader->creation_count)
        return;
    row->created_ns = shader->created_ns;
    row->created_after_ns = shader->created_ns - trace_start_ns;
    row->created_tid = shader->created_tid;
    row->created_frame =
        reading->has_frames || shader->created_frame > 1 ? shader->created_frame : 0;
    row->creation_ns = shader->creation_ns;
    row->cache = shader->cache == TRACE_CACHE_UNKNOWN
                     ? NULL
                     : (const char *[]){TRACE_CACHE_NAMES}[shader->cache];
    row->creation_count = shader->creation_count;
    row->cache_miss_count = shader->cache_miss_count;
    row->total_creation_ns = shader->total_creation_ns;
    const struct known_thread *known =
        map_find(&reading->threads, shader->process, shader->created_tid);
    row->created_thread = known ? if_any(known->thread->name) : NULL;
}

static struct shader_row row_of(const struct shader_reading *reading,
                                const struct shader_facts *facts)
{
    static const char *const findings[] = {NULL, "spills", "low occupancy",
                                           "spills, low occupancy"};
    const struct trace_shader *shader = &facts->shader;
    const struct shader_figures *figures = &facts->figures;
    struct shader_row row = {
        .facts = facts,
        .name = shader->name,
        .id = shader->id,
        .short_id = text_keep_made(&reading->listing->texts,
                                   text_format("%.*s", SHORT_ID_SIZE, shader->id)),
        .api = if_any(shader->api),
        .kind = if_any(shader->kind),
        .pid = shader->process->pid,
        .stages = if_any(shader->stages),
        .entry_points = if_any(shader->entry_points),
        .specialization = if_any(shader->specialization),
        .short_specialization = shortened(&reading->listing->texts, shader->specialization),
        .workgroup_size = if_any(shader->workgroup_size),
        .registers = figures->of[FIGURE_REGISTERS].value,
        .spills = figures->of[FIGURE_SPILLS].value,
        .waves = figures->of[FIGURE_WAVES].value,
        .occupancy = figures->occupancy,
        .instructions = figures->of[FIGURE_INSTRUCTIONS].value,
        .finding = findings[shader_spills(figures) + 2 * shader_has_low_occupancy(figures)]};
    for (MAP_EACH(shader_use_totals, use, &reading->tallies.items[facts->entry.index].uses)) {
        row.gpu_ns = saturating_sum(row.gpu_ns, use->row.gpu_ns);
        row.shared_ns = saturating_sum(row.shared_ns, use->row.shared_ns);
        row.calls += use->row.calls;
        row.shared_passes += use->row.shared_passes;
    }
    const bool has_time = row.calls || row.gpu_ns;
    row.gpu_share = has_time ? (double)row.gpu_ns / (double)reading->all_ns : NAN;
    row.shown_calls = row.calls ? (double)row.calls : NAN;
    row.call_ns = row.calls ? (int64_t)((uint64_t)row.gpu_ns / row.calls) : NO_TIME;
    row.gpu_ns = has_time ? row.gpu_ns : NO_TIME;
    row.shared_ns = row.shared_passes ? row.shared_ns : NO_TIME;
    return row;
}

static int64_t weight_of(int64_t gpu_ns, int64_t shared_ns)
{
    return gpu_ns == NO_TIME && shared_ns == NO_TIME
               ? -1
               : saturating_sum(most_of(gpu_ns, 0), most_of(shared_ns, 0));
}

static int compare_shaders(const void *left, const void *right)
{
    const struct shader_row *a = left, *b = right;
    int order = COMPARE(weight_of(b->gpu_ns, b->shared_ns), weight_of(a->gpu_ns, a->shared_ns));
    order = order ? order : COMPARE(b->total_creation_ns, a->total_creation_ns);
    order = order ? order : strcmp(a->id, b->id);
    return order ? order : COMPARE(a->pid, b->pid);
}

static int compare_uses(const void *left, const void *right)
{
    const struct shader_use_row *a = &((const struct shader_use_totals *)left)->row;
    const struct shader_use_row *b = &((const struct shader_use_totals *)right)->row;
    return COMPARE(weight_of(b->gpu_ns, b->shared_ns), weight_of(a->gpu_ns, a->shared_ns));
}

static void list_details(struct shader_listing *listing, struct shader_row *row, struct map *uses)
{
    const struct shader_facts *facts = row->facts;
    row->statistics = (struct listed_range){listing->statistics.count, facts->statistics.count};
    row->codes = (struct listed_range){listing->codes.count, facts->codes.count};
    row->uses = (struct listed_range){listing->uses.count, map_count(uses)};
    for (ARRAY_EACH(each, facts->statistics)) {
        const char *digits =
            each->is_whole && each->whole_value > UINT64_C(1) << 53
                ? text_keep_made(&listing->texts, text_format("%" PRIu64, each->whole_value))
                : NULL;
        ARRAY_APPEND(listing->statistics,
                     ((struct shader_statistic_row){row->pid, row->id, each->part, each->name,
                                                    each->value, digits}));
    }
    for (ARRAY_EACH(each, facts->codes))
        ARRAY_APPEND(listing->codes,
                     ((struct shader_code_row){row->pid, row->id, each->part, each->format,
                                               each->size, .bytes = each->bytes}));
    map_sort(uses, compare_uses);
    for (MAP_EACH(shader_use_totals, each, uses)) {
        struct shader_use_row use = each->row;
        use.pid = row->pid;
        use.id = row->id;
        use.gpu_ns = use.calls || use.gpu_ns ? use.gpu_ns : NO_TIME;
        use.shared_ns = use.shared_passes ? use.shared_ns : NO_TIME;
        ARRAY_APPEND(listing->uses, use);
    }
}

/* With a filter of time, only those that ran or were first created in it. */
static bool is_listed(const struct shader_reading *reading, const struct shader_facts *facts)
{
    const struct shader_tally *tally = &reading->tallies.items[facts->entry.index];
    const struct trace_shader *shader = &facts->shader;
    return map_count(&tally->uses) ||
           (tally->is_wanted &&
            (!selection_has_bounds(reading->selection) ||
             (shader->creation_count &&
              selection_has_time(reading->selection, shader->process, shader->created_ns,
                                 saturating_sum(shader->created_ns, shader->creation_ns)))));
}

static void make_rows(struct shader_reading *reading, int64_t trace_start_ns)
{
    struct shader_listing *listing = reading->listing;
    shader_catalog_finish(&reading->catalog);
    gpu_time_finish(&reading->gpu);
    for (MAP_EACH(shader_facts, facts, &reading->catalog.shaders))
        ARRAY_AT(reading->tallies, facts->entry.index)->is_wanted =
            !listing->pattern || shader_matches(&facts->shader, listing->pattern);
    shader_times_each(&reading->times, &reading->gpu, count_run, reading);
    for (MAP_EACH(shader_facts, facts, &reading->catalog.shaders)) {
        if (!is_listed(reading, facts))
            continue;
        struct shader_row row = row_of(reading, facts);
        add_creation(reading, &row, trace_start_ns);
        ARRAY_APPEND(listing->shaders, row);
    }
    array_sort(&listing->shaders, compare_shaders);
    for (ARRAY_EACH(row, listing->shaders))
        list_details(listing, row, &reading->tallies.items[row->facts->entry.index].uses);
}

bool shader_listing_read(struct input *input, const char *pattern, struct shader_listing *listing)
{
    static const struct trace_visitor kept = {SHADER_CATALOG_CALLBACKS,  .thread = take_thread,
                                              .queue = take_queue,       .gpu_zone = take_gpu_zone,
                                              .gpu_busy = take_gpu_busy, .frame = take_frame,
                                              .pause = take_pause};
    static const struct trace_visitor dropped = {.gpu_zone = take_gpu_zone,
                                                 .gpu_busy = take_gpu_busy,
                                                 .frame = take_frame,
                                                 .pause = take_pause};
    const struct selection *selection = input_selection(input);
    *listing = (struct shader_listing){.pattern = pattern ? pattern : selection->name};
    struct shader_reading reading = {listing, .selection = selection,
                                     .times.pattern = listing->pattern};
    gpu_time_init(&reading.gpu);
    reading.gpu.is_busy_in_flight = true;
    const bool whole = input_read_both(input, &kept, &dropped, &reading);
    if (whole)
        make_rows(&reading, input_start_ns(input));
    listing->catalog = reading.catalog;
    for (ARRAY_EACH(tally, reading.tallies))
        map_clear(&tally->uses);
    free(reading.tallies.items);
    map_clear(&reading.threads);
    shader_times_free(&reading.times);
    gpu_time_free(&reading.gpu);
    return whole;
}

void shader_listing_free(struct shader_listing *listing)
{
    free(listing->shaders.items);
    free(listing->statistics.items);
    free(listing->codes.items);
    free(listing->uses.items);
    shader_catalog_free(&listing->catalog);
    map_clear(&listing->texts);
}
