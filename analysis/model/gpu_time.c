/* Gathers the GPU's zones, and sweeps along each queue's in the order of their starts. */
#include "analysis/model/gpu_time.h"

#include "analysis/containers/sweep.h"
#include "analysis/model/activity.h"
#include "os/command/text.h"

/* Of zones with the same edges, the outer first. Names settle what nothing else does. */
static int compare_zones(const void *left, const void *right)
{
    const struct gpu_zone_row *a = left, *b = right;
    int order = row_key_compare(a, b);
    order = order ? order : COMPARE(a->name->rank, b->name->rank);
    order = order ? order : COMPARE(a->record_ns, b->record_ns);
    return order ? order : strcmp(a->name->site->name, b->name->site->name);
}

void gpu_time_init(struct gpu_time *gpu)
{
    *gpu = (struct gpu_time){
        {0, INT64_MAX}, .zones.compare = compare_zones, .unfinished.compare = compare_zones};
}

void gpu_time_select(struct gpu_time *gpu, const struct selection *selection, int64_t start_ns,
                     int64_t end_ns)
{
    if (selection->from_ns != INT64_MIN || selection->to_ns != INT64_MAX)
        gpu->selected = (struct time_range){start_ns, end_ns};
}

struct row_key gpu_time_counted(const struct gpu_time *gpu, struct row_key zone, bool is_label)
{
    enum { MOST_SELECTIONS = 8, MOST_NS = 1000000 };
    const int64_t from_ns = gpu->selected.from_ns, to_ns = gpu->selected.to_ns;
    const int64_t ns = zone.end_ns - zone.ns;
    if (!is_label || ns <= MOST_NS || (ns - 1) / MOST_SELECTIONS < to_ns - from_ns)
        return zone;
    const int64_t start_ns = most_of(zone.ns, from_ns);
    return (struct row_key){zone.group, start_ns, start_ns + row_overlap_ns(zone, from_ns, to_ns)};
}

/* From when a zone that ends in a pause counts as work in flight; else its end. A program may also
 * hold a label open far into a pause, except in Vulkan, where it ends with the work before. */
static int64_t in_flight_from_ns(const struct pauses *pauses, const struct trace_queue *queue,
                                 int64_t end_ns, bool is_label)
{
    enum { MOST_LABEL_NS = 100000000 };
    const int64_t pause_ns = pause_start_at(pauses, queue->process, end_ns);
    const bool is_held_open =
        is_label && end_ns - pause_ns > MOST_LABEL_NS && strcmp(queue->api, "vulkan") != 0;
    return is_held_open ? end_ns : pause_ns;
}

int64_t gpu_zone_duration_ns(const struct pauses *pauses, const struct trace_queue *queue,
                             int64_t start_ns, int64_t end_ns, bool is_label)
{
    return end_ns - start_ns -
           paused_ns(pauses, queue->process, start_ns,
                     in_flight_from_ns(pauses, queue, end_ns, is_label));
}

static struct queue_facts *facts_of(struct gpu_time *gpu, const struct trace_queue *queue)
{
    struct queue_facts *facts = ARRAY_AT(gpu->queues, queue->index);
    facts->queue = queue;
    return facts;
}

static struct gpu_name *name_of(struct gpu_time *gpu, const struct trace_gpu_zone *event)
{
    const struct trace_queue *queue = event->queue;
    const struct map_entry *kind = map_named(&gpu->kinds, 0, event->kind, sizeof *kind);
    struct gpu_name *name = map_named(&gpu->names, (uint64_t)queue->index << 32 | kind->index,
                                      event->zone.site->name, sizeof *name);
    if (!name->queue)
        *name = (struct gpu_name){name->entry,
                                  queue,
                                  event->zone.site,
                                  event->kind,
                                  gpu_rank_of(event->kind),
                                  .is_barrier = strcmp(event->kind, "barrier") == 0};
    return name;
}

static const struct zone_shaders *shaders_of(struct gpu_time *gpu, struct gpu_name *name,
                                             const struct trace_zone *zone)
{
    const char *id = name->rank >= RANK_PASS ? zone_text(zone, "shader") : NULL;
    if (!id)
        return NULL;
    const uint64_t given = name->rank == RANK_PASS ? zone_number(zone, "shader_count") : 1;
    const uint32_t count = given < UINT32_MAX ? (uint32_t)given : UINT32_MAX;
    const struct zone_shaders *last = name->last_shaders;
    if (last && last->count == count && strcmp(last->id, id) == 0)
        return last;
    struct zone_shaders *shaders = map_named(
        &gpu->shaders, (uint64_t)name->queue->process->index << 32 | count, id, sizeof *shaders);
    shaders->id = shaders->entry.name;
    shaders->count = count;
    return name->last_shaders = shaders;
}

static struct gpu_zone_row row_of(struct gpu_time *gpu, const struct trace_gpu_zone *event)
{
    const struct row_key at = {event->queue->index, event->zone.start_ns, event->zone.end_ns};
    struct gpu_name *name = name_of(gpu, event);
    return (struct gpu_zone_row){at,
                                 name,
                                 shaders_of(gpu, name, &event->zone),
                                 NULL,
                                 event->submit,
                                 event->record_ns,
                                 event->submit_ns,
                                 event->error_ns,
                                 event->record_tid,
                                 event->submit_tid};
}

void gpu_time_add_zone(struct gpu_time *gpu, const struct trace_gpu_zone *event, int64_t *self_ns)
{
    const struct trace_zone *zone = &event->zone;
    const uint32_t queue = event->queue->index;
    struct gpu_zone_row row = row_of(gpu, event);
    row.self_ns = self_ns;
    row_store_add(&gpu->zones, &row);
    struct queue_facts *facts = facts_of(gpu, event->queue);
    facts->has_whole_work |= gpu_zone_is_submit(event) || strcmp(event->kind, "kernel") == 0;
    facts->has_passes |= row.name->rank >= RANK_PASS;
    facts->last_end_ns = most_of(facts->last_end_ns, zone->end_ns);
    facts->last_submit = row.submit > facts->last_submit ? row.submit : facts->last_submit;
    for (size_t i = 0; i < zone->flows.outgoing_count; i++) {
        const struct row_key at = {zone->flows.outgoing[i], zone->start_ns, zone->end_ns};
        const bool is_after_acquire = zone_number(zone, "after_acquire");
        row_store_add(&gpu->arrows,
                      &(struct arrow_row){at, row.submit_ns, queue, is_after_acquire});
    }
    const struct row_key end = {queue, zone->end_ns, zone->end_ns};
    for (size_t i = 0; i < zone->flows.incoming_count; i++)
        row_store_add(&gpu->dependencies, &(struct dependency_row){end, zone->flows.incoming[i]});
}

void gpu_time_add_unfinished(struct gpu_time *gpu, const struct trace_gpu_zone *event)
{
    facts_of(gpu, event->queue);
    struct gpu_zone_row row = row_of(gpu, event);
    row.at.ns = row.at.end_ns = event->submit_ns;
    row_store_add(&gpu->unfinished, &row);
}

/* Each of OpenCL's enqueues is a submit, and has no zone of that kind around it. */
bool gpu_zone_is_submit(const struct trace_gpu_zone *gpu)
{
    return strcmp(gpu->kind, "submit") == 0 ||
           (strcmp(gpu->queue->api, "opencl") == 0 && gpu_rank_of(gpu->kind) != RANK_LABEL);
}

static void add_busy_time(struct gpu_time *gpu, const struct trace_queue *queue,
                          struct time_range busy)
{
    row_store_add(&gpu->queue_busy, &(struct row_key){queue->index, busy.from_ns, busy.to_ns});
    row_store_add(&gpu->process_busy,
                  &(struct row_key){queue->process->index, busy.from_ns, busy.to_ns});
}

static void add_work_part(struct gpu_time *gpu, const struct trace_gpu_busy *work,
                          struct time_range part, bool is_busy)
{
    const struct row_key by_submit = {work->queue->process->index, work->submit_ns, part.to_ns};
    row_store_add(&gpu->works, &(struct work_row){by_submit, part.from_ns, part.to_ns,
                                                  work->queue->index, work->submit_tid});
    if (is_busy)
        add_busy_time(gpu, work->queue, part);
}

static void add_work(struct gpu_time *gpu, const struct trace_gpu_busy *work, bool is_label)
{
    const struct trace_process *process = work->queue->process;
    const int64_t start_ns = most_of(work->start_ns, process->start_ns);
    const int64_t end_ns = least_of(work->end_ns, process->end_ns);
    if (start_ns > end_ns)
        return;
    const struct time_range whole = {start_ns, end_ns};
    if (start_ns == end_ns)
        add_work_part(gpu, work, whole, true);
    for (EACH_CAPTURED(part, &gpu->pauses, process, whole))
        add_work_part(gpu, work, part, true);
    const int64_t flight_ns =
        most_of(start_ns, in_flight_from_ns(&gpu->pauses, work->queue, end_ns, is_label));
    if (flight_ns < end_ns)
        add_work_part(gpu, work, (struct time_range){flight_ns, end_ns}, gpu->is_busy_in_flight);
}

void gpu_time_add_busy(struct gpu_time *gpu, const struct trace_gpu_busy *busy)
{
    facts_of(gpu, busy->queue)->has_busy_events = true;
    add_work(gpu, busy, false);
}

/* Whether a zone of that rank shows the queue to be busy. A label stays open over an idle queue,
 * and so does an OpenGL frame: they count only on a queue that has nothing better. */
static bool proves_work(const struct queue_facts *facts, enum gpu_rank rank)
{
    if (facts->has_busy_events)
        return false;
    if (queue_is_opengl(facts->queue) && facts->has_passes)
        return rank >= RANK_PASS;
    return rank != RANK_LABEL || !facts->has_whole_work;
}

struct self_time_row {
    struct row_key at, counted;
    int64_t *self_ns;
    int64_t flight_ns;
};
typedef ARRAY(struct self_time_row) open_gpu_zones;

static void add_self_times(const struct gpu_time *gpu, const struct trace_queue *queue,
                           open_gpu_zones *open, int64_t to_ns)
{
    for (struct self_time_row piece; sweep_next(open, to_ns, &piece);) {
        const int64_t start_ns = most_of(piece.at.ns, piece.counted.ns);
        const int64_t end_ns = least_of(piece.at.end_ns, piece.counted.end_ns);
        if (piece.self_ns && start_ns < end_ns)
            *piece.self_ns =
                saturating_sum(*piece.self_ns, end_ns - start_ns -
                                                   paused_ns(&gpu->pauses, queue->process, start_ns,
                                                             least_of(end_ns, piece.flight_ns)));
    }
}

static void sweep_queue(struct gpu_time *gpu, struct queue_facts *facts)
{
    open_gpu_zones open = {0};
    struct gpu_zone_row zone, last_work = {.at.end_ns = -1};
    facts->first_shader_ns = INT64_MAX;
    for (EACH_ROW(zone, rows_of(&gpu->zones, facts->queue->index))) {
        add_self_times(gpu, facts->queue, &open, zone.at.ns);
        const bool is_label = zone.name->rank == RANK_LABEL;
        const struct row_key counted = gpu_time_counted(gpu, zone.at, is_label);
        const int64_t flight_ns =
            in_flight_from_ns(&gpu->pauses, facts->queue, zone.at.end_ns, is_label);
        sweep_open(&open, ((struct self_time_row){zone.at, counted, zone.self_ns, flight_ns}));
        if (zone.shaders)
            facts->first_shader_ns = least_of(facts->first_shader_ns, zone.at.ns);
        if (facts->hides_waits)
            row_store_add(&gpu->queue_open, &zone.at);
        if (zone.name->is_barrier)
            row_store_add(&gpu->queue_barriers, &zone.at);
        const bool adds_nothing =
            zone.submit_ns == last_work.submit_ns && zone.at.end_ns <= last_work.at.end_ns;
        if (adds_nothing || !proves_work(facts, zone.name->rank))
            continue;
        add_work(gpu,
                 &(struct trace_gpu_busy){facts->queue, zone.at.ns, zone.at.end_ns, zone.submit_ns,
                                          zone.submit_tid},
                 is_label);
        last_work = zone;
    }
    add_self_times(gpu, facts->queue, &open, INT64_MAX);
    free(open.items);
}

/* Finds the queue's first unfinished work. A label or an OpenGL zone that began in a finished
 * submit is not where the trouble began. The work is named by its submit's innermost zone, as far
 * as there is only one of each rank to choose from. Passes and dispatches lie side by side, so any
 * two of them leave only what holds both. */
static void find_unfinished(struct gpu_time *gpu, struct queue_facts *facts)
{
    struct gpu_zone_row zone, first = {0};
    const struct gpu_name *outer = NULL, *first_shaded = NULL, *holder = NULL;
    for (EACH_ROW(zone, rows_of(&gpu->unfinished, facts->queue->index))) {
        const bool may_span_submits =
            zone.name->rank == RANK_LABEL || queue_is_opengl(facts->queue);
        if (!first.name && may_span_submits && facts->last_submit &&
            zone.submit <= facts->last_submit)
            continue;
        if (!first.name)
            first = zone;
        if (zone.submit != first.submit)
            break;
        if (zone.name->is_barrier && facts->unfinished)
            continue;
        if (zone.shaders && strcmp(zone.name->kind, "draw") != 0) {
            if (first_shaded && zone.name != first_shaded) {
                facts->unfinished = holder ? holder : first_shaded;
                break;
            }
            first_shaded = zone.name;
        }
        if (zone.name->rank <= RANK_COMMAND_BUFFER)
            holder = zone.name;
        if (facts->unfinished && zone.name != facts->unfinished &&
            zone.name->rank == facts->unfinished->rank) {
            facts->unfinished = outer ? outer : facts->unfinished;
            break;
        }
        if (zone.name != facts->unfinished)
            outer = facts->unfinished;
        facts->unfinished = zone.name;
    }
    facts->unfinished_tid = first.submit_tid;
    facts->unfinished_submit = first.submit;
    facts->unfinished_ns = most_of(first.at.ns, facts->last_end_ns);
}

/* Mesa's software renderers draw at a flush, and take their timestamps outside of that. */
static bool misses_drawing(const struct trace_queue *queue)
{
    return queue_is_opengl(queue) && (strncmp(queue->device, "llvmpipe", 8) == 0 ||
                                      strncmp(queue->device, "softpipe", 8) == 0);
}

void gpu_time_finish(struct gpu_time *gpu)
{
    row_store_sort(&gpu->zones);
    row_store_sort(&gpu->unfinished);
    row_store_sort(&gpu->arrows);
    row_store_sort(&gpu->dependencies);
    for (ARRAY_EACH(facts, gpu->queues)) {
        if (!facts->queue)
            continue;
        facts->misses_drawing = misses_drawing(facts->queue);
        facts->hides_waits = queue_is_opengl(facts->queue) && !facts->has_whole_work;
        facts->runs_on_cpu = os_pattern_matches("*@(llvmpipe|softpipe|SwiftShader|pthread-|cpu-)*",
                                                facts->queue->device, OS_PATTERN_GROUPS);
        sweep_queue(gpu, facts);
        find_unfinished(gpu, facts);
    }
    row_store_sort(&gpu->works);
    row_store_unite(&gpu->queue_busy);
    row_store_unite(&gpu->process_busy);
    row_store_unite(&gpu->queue_open);
    row_store_unite(&gpu->queue_barriers);
}

void gpu_time_free(struct gpu_time *gpu)
{
    struct row_store *stores[] = {&gpu->zones,        &gpu->unfinished,   &gpu->works,
                                  &gpu->arrows,       &gpu->dependencies, &gpu->queue_busy,
                                  &gpu->process_busy, &gpu->queue_open,   &gpu->queue_barriers};
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        row_store_free(stores[i]);
    map_clear(&gpu->names);
    map_clear(&gpu->kinds);
    map_clear(&gpu->shaders);
    pauses_free(&gpu->pauses);
    free(gpu->queues.items);
}

uint32_t queue_named(const struct gpu_time *gpu, const struct trace_process *process,
                     const char *name)
{
    for (uint32_t i = 0; name[0] && i < gpu->queues.count; i++) {
        const struct trace_queue *queue = gpu->queues.items[i].queue;
        if (queue && queue->process == process && strcmp(queue->name, name) == 0)
            return i;
    }
    return NO_QUEUE;
}

bool arrow_start(struct gpu_time *gpu, uint64_t arrow, struct arrow_row *work)
{
    struct row_cursor rows = rows_of(&gpu->arrows, arrow);
    return arrow != ANY_GROUP && row_next(&rows, work);
}

bool process_uses_gpu(struct gpu_time *gpu, const struct trace_process *process)
{
    return rows_exist(rows_of(&gpu->process_busy, process->index)) ||
           process_unfinished_queue(gpu, process);
}

int64_t queue_busy_ns(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns)
{
    return rows_time_within(&gpu->queue_busy, queue, from_ns, to_ns);
}

/* A queue works in order, so it is known again once work from after the resume has started. */
int64_t queue_unknown_ns(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns)
{
    enum { MOST_UNKNOWN_NS = 1000000000 };
    if (queue == NO_QUEUE)
        return 0;
    const struct trace_process *process = gpu->queues.items[queue].queue->process;
    const int64_t resume_ns = capture_around(&gpu->pauses, process, from_ns).from_ns;
    int64_t known_ns = saturating_sum(resume_ns, MOST_UNKNOWN_NS);
    if (known_ns <= from_ns)
        return 0;
    struct work_row work;
    for (EACH_ROW(work, rows_between(&gpu->works, process->index, resume_ns, known_ns))) {
        if (work.at.ns >= known_ns)
            break;
        if (work.queue == queue)
            known_ns = least_of(known_ns, work.start_ns);
    }
    return most_of(0, least_of(to_ns, known_ns) - from_ns);
}

int64_t process_busy_ns(struct gpu_time *gpu, const struct trace_process *process, int64_t from_ns,
                        int64_t to_ns)
{
    return rows_time_within(&gpu->process_busy, process->index, from_ns, to_ns);
}

static void add_moments(struct row_store *moments, struct row_key within, struct time_set *set)
{
    struct row_key at;
    for (EACH_ROW(at, rows_during(moments, within)))
        time_set_add(set, most_of(at.ns, within.ns), least_of(at.end_ns, within.end_ns));
}

void queue_add_busy_time(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns,
                         struct time_set *busy)
{
    add_moments(&gpu->queue_busy, (struct row_key){queue, from_ns, to_ns}, busy);
}

void queue_add_barrier_time(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns,
                            struct time_set *barriers)
{
    add_moments(&gpu->queue_barriers, (struct row_key){queue, from_ns, to_ns}, barriers);
}

int64_t queue_chosen_busy_ns(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns)
{
    int64_t ns = 0;
    struct gpu_zone_row zone;
    for (EACH_ROW(zone, rows_between(&gpu->zones, queue, INT64_MIN, to_ns))) {
        if (!zone.self_ns || zone.at.end_ns <= from_ns)
            continue;
        ns += queue_busy_ns(gpu, queue, most_of(zone.at.ns, from_ns),
                            least_of(zone.at.end_ns, to_ns));
        from_ns = zone.at.end_ns;
    }
    return ns;
}

void queue_add_first_delays(struct gpu_time *gpu, uint32_t queue, struct distribution *delays)
{
    struct gpu_zone_row zone, last = {0};
    for (EACH_ROW(zone, rows_of(&gpu->zones, queue))) {
        if (!zone.self_ns || (last.name && zone.submit == last.submit))
            continue;
        distribution_add(delays, most_of(0, zone.at.ns - zone.submit_ns));
        last = zone;
    }
}

void queue_add_submitted_time(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns,
                              struct time_set *busy)
{
    if (queue == NO_QUEUE)
        return;
    struct work_row work;
    for (EACH_ROW(work, rows_between(&gpu->works, gpu->queues.items[queue].queue->process->index,
                                     from_ns, to_ns)))
        if (work.queue == queue)
            time_set_add(busy, work.start_ns, work.end_ns);
}

const struct queue_facts *process_unfinished_queue(const struct gpu_time *gpu,
                                                   const struct trace_process *process)
{
    const struct queue_facts *first = NULL;
    for (size_t i = 0; gpu->unfinished.count && i < gpu->queues.count; i++) {
        const struct queue_facts *facts = &gpu->queues.items[i];
        if (facts->unfinished && facts->queue->process == process &&
            (!first || facts->unfinished_ns < first->unfinished_ns))
            first = facts;
    }
    return first;
}
