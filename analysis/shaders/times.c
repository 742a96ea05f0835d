/* Sweeps along each queue's zones, to find the passes that hold timed draws. */
#include "analysis/shaders/times.h"

#include "analysis/model/activity.h"

/* Only so many zones around a run are looked at, since labels that never end pile up. */
enum { MOST_OPEN = 64 };

/* By queue and start. */
struct shader_zone_row {
    struct row_key at;
    const struct shader_facts *shader;
    const struct trace_queue *queue;
    const char *name;
    int64_t submit_ns, record_ns;
    uint64_t calls;
    enum gpu_rank rank;
    bool is_draw, is_shared, is_chosen, matches;
};

/* Of zones with the same edges, the outer first. */
static int compare_rows(const void *left, const void *right)
{
    const struct shader_zone_row *a = left, *b = right;
    int order = row_key_compare(a, b);
    order = order ? order : COMPARE(a->rank, b->rank);
    order = order ? order : COMPARE(a->record_ns, b->record_ns);
    return order ? order : strcmp(a->name, b->name);
}

bool zone_has_one_shader(const struct trace_gpu_zone *event)
{
    return gpu_rank_of(event->kind) == RANK_LEAF || zone_number(&event->zone, "shader_count") == 1;
}

void shader_times_add(struct shader_times *times, const struct trace_gpu_zone *event,
                      const struct shader_facts *shader, bool is_chosen)
{
    const struct trace_zone *zone = &event->zone;
    const enum gpu_rank rank = gpu_rank_of(event->kind);
    const bool is_draw = strcmp(event->kind, "draw") == 0;
    const bool matches = times->pattern && pattern_matches(times->pattern, zone->name);
    if (rank == RANK_LEAF ? !shader && !is_draw : rank < RANK_LABEL && !matches)
        return;
    const uint64_t calls = zone_number(zone, rank == RANK_PASS ? "draws" : "dispatches");
    times->zones.compare = compare_rows;
    row_store_add(&times->zones, &(struct shader_zone_row){
                                     .at = {event->queue->index, zone->start_ns, zone->end_ns},
                                     .shader = rank >= RANK_PASS ? shader : NULL,
                                     .queue = event->queue,
                                     .name = zone->site->name,
                                     .submit_ns = event->submit_ns,
                                     .record_ns = event->record_ns,
                                     .calls = calls ? calls : 1,
                                     .rank = rank,
                                     .is_draw = is_draw,
                                     .is_shared = !zone_has_one_shader(event),
                                     .is_chosen = is_chosen,
                                     .matches = matches});
}

struct shaded_zone {
    struct shader_zone_row row;
    struct shader_run run;         /* of a pass */
    int64_t drawn_ns, drawn_to_ns; /* what its timed draws cover, and where those end */
};

struct shader_sweep {
    struct gpu_time *gpu;
    void (*take)(void *context, const struct shader_run *run);
    void *context;
    struct shaded_zone open[MOST_OPEN];
    size_t open_count;
};

static void close_pass(const struct shader_sweep *sweep, const struct shaded_zone *pass)
{
    struct shader_run rest = pass->run;
    rest.ns -= pass->drawn_ns;
    if (rest.calls || (rest.ns > 0 && rest.ns >= pass->drawn_ns))
        sweep->take(sweep->context, &rest);
}

/* Closes the zones that `next` cannot lie in, and the oldest if there is no room. */
static void close_before(struct shader_sweep *sweep, struct row_key next)
{
    size_t kept = 0;
    for (size_t i = 0; i < sweep->open_count; i++) {
        const struct shaded_zone *zone = &sweep->open[i];
        if (zone->row.at.group == next.group && zone->row.at.end_ns >= next.ns &&
            (i > 0 || sweep->open_count < MOST_OPEN))
            sweep->open[kept++] = *zone;
        else if (zone->run.shader)
            close_pass(sweep, zone);
    }
    sweep->open_count = kept;
}

/* Neighbours can overlap on the GPU, and even end together, but a pass holds no other pass and no
 * dispatch. */
static bool lies_in(const struct shader_zone_row *inner, const struct shader_zone_row *outer)
{
    return inner->at.end_ns <= outer->at.end_ns &&
           (outer->rank != RANK_PASS || inner->is_draw ||
            (inner->rank == RANK_LEAF && inner->shader == outer->shader));
}

static int64_t duration_from(const struct shader_sweep *sweep, const struct shader_zone_row *row,
                             int64_t from_ns)
{
    const int64_t end_ns = row->at.end_ns, ns = row_overlap_ns(row->at, from_ns, end_ns);
    return sweep->gpu
               ? gpu_zone_duration_ns(&sweep->gpu->pauses, row->queue, end_ns - ns, end_ns, false)
               : ns;
}

static void visit(struct shader_sweep *sweep, const struct shader_zone_row *row)
{
    const struct row_key at = row->at;
    const bool is_pass = row->rank == RANK_PASS;
    const bool may_idle = is_pass && row->shader && sweep->gpu && queue_is_opengl(row->queue);
    struct shader_run run = {
        .shader = row->shader,
        .queue = row->queue,
        .start_ns = at.ns,
        .end_ns = at.end_ns,
        .submit_ns = row->submit_ns,
        .ns = may_idle ? queue_busy_ns(sweep->gpu, row->queue->index, at.ns, at.end_ns)
                       : duration_from(sweep, row, at.ns),
        .calls = row->calls,
        .is_shared = row->is_shared,
        .is_chosen = row->is_chosen,
        .matches = row->matches,
        .pass = is_pass ? row->name : NULL};
    for (struct shaded_zone *outer = sweep->open; outer < sweep->open + sweep->open_count;
         outer++) {
        if (!lies_in(row, &outer->row))
            continue;
        run.matches |= outer->row.matches;
        if (outer->row.rank == RANK_LABEL)
            run.label = outer->row.name;
        if (outer->row.rank == RANK_PASS) {
            run.pass = outer->row.name;
            outer->run.calls = 0;
            outer->drawn_ns += duration_from(sweep, row, outer->drawn_to_ns);
            outer->drawn_to_ns = most_of(outer->drawn_to_ns, at.end_ns);
        }
    }
    if (row->rank != RANK_LEAF)
        sweep->open[sweep->open_count++] = (struct shaded_zone){*row, run, 0, at.ns};
    else if (run.shader)
        sweep->take(sweep->context, &run);
}

void shader_times_each(struct shader_times *times, struct gpu_time *gpu,
                       void (*take)(void *context, const struct shader_run *run), void *context)
{
    struct shader_sweep sweep = {.gpu = gpu, .take = take, .context = context};
    if (!times->is_sorted)
        row_store_sort(&times->zones);
    times->is_sorted = true;
    struct shader_zone_row row;
    for (EACH_ROW(row, rows_all(&times->zones))) {
        close_before(&sweep, row.at);
        visit(&sweep, &row);
    }
    close_before(&sweep, (struct row_key){.group = ANY_GROUP});
}

void shader_times_free(struct shader_times *times)
{
    row_store_free(&times->zones);
}
