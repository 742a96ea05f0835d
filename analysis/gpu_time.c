/* Sweeps along each queue's zones, in the order of their starts. */
#include "analysis/gpu_time.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Each enqueue is a submit, and has no zone of that kind around it. */
bool gpu_zone_is_submit(const struct trace_gpu_zone *gpu)
{
    return strcmp(gpu->kind, "submit") == 0 ||
           (strcmp(gpu->queue->api, "opencl") == 0 && rank_of(gpu->kind) != RANK_LABEL);
}

void gpu_time_add_work(struct model *model, const struct trace_gpu_busy *work)
{
    const struct trace_process *process = work->queue->process;
    const uint32_t queue = work->queue->index;
    const int64_t start_ns = most_of(work->start_ns, process->start_ns);
    const int64_t end_ns = least_of(work->end_ns, process->end_ns);
    if (start_ns > end_ns)
        return;
    ledger_add(
        &model->works,
        &(struct work_row){
            {process->index, work->submit_ns, end_ns}, start_ns, end_ns, queue, work->submit_tid});
    ledger_add(&model->queue_busy, &(struct place){queue, start_ns, end_ns});
    ledger_add(&model->process_busy, &(struct place){process->index, start_ns, end_ns});
}

/* A label stays open over an idle queue, and so does an OpenGL frame. They count only on a queue
 * that has nothing better. */
static bool proves_work(const struct queue_facts *facts, enum rank rank)
{
    if (facts->has_proven_time)
        return false;
    if (strcmp(facts->queue->api, "opengl") == 0 && facts->has_passes)
        return rank >= RANK_PASS;
    return rank != RANK_LABEL || !facts->has_whole_work;
}

struct open_zone {
    int64_t end_ns;
    int64_t *self_ns;
};

/* Each moment goes to the zone that began last of those open. */
struct self_times {
    ARRAY(struct open_zone) open;
    int64_t credited_to_ns;
};

static void credit_up_to(struct self_times *times, int64_t ns)
{
    for (; times->open.count; times->open.count--) {
        const struct open_zone *last = &times->open.items[times->open.count - 1];
        const int64_t until_ns = most_of(times->credited_to_ns, least_of(last->end_ns, ns));
        if (last->self_ns)
            *last->self_ns = saturating_sum(*last->self_ns, until_ns - times->credited_to_ns);
        times->credited_to_ns = until_ns;
        if (last->end_ns > ns)
            break;
    }
    times->credited_to_ns = ns;
}

static void open_zone(struct self_times *times, const struct gpu_zone_row *zone)
{
    credit_up_to(times, zone->at.ns);
    /* Those that end below it get no more, and an endless row of overlapping ones would pile up. */
    while (times->open.count && times->open.items[times->open.count - 1].end_ns <= zone->at.end_ns)
        times->open.count--;
    ARRAY_APPEND(times->open, ((struct open_zone){zone->at.end_ns, zone->self_ns}));
}

static void sweep_queue(struct model *model, const struct queue_facts *facts)
{
    struct self_times times = {0};
    struct gpu_zone_row zone, last_work = {.at.end_ns = -1};
    for (struct cursor zones =
             ledger_between(&model->gpu_zones, facts->queue->index, INT64_MIN, INT64_MAX);
         cursor_next(&zones, &zone);) {
        open_zone(&times, &zone);
        if (facts->hides_waits)
            ledger_add(&model->queue_open, &zone.at);
        const bool adds_nothing =
            zone.submit_ns == last_work.submit_ns && zone.at.end_ns <= last_work.at.end_ns;
        if (adds_nothing || !proves_work(facts, zone.name->rank))
            continue;
        gpu_time_add_work(model, &(struct trace_gpu_busy){facts->queue, zone.at.ns, zone.at.end_ns,
                                                          zone.submit_ns, zone.submit_tid});
        last_work = zone;
    }
    credit_up_to(&times, INT64_MAX);
    free(times.open.items);
}

/* A label that began in a submit that finished is not where the trouble began. The work is named
 * by its submit's innermost zone, as far as there is only one of each rank to choose from. */
static void find_unfinished(struct model *model, struct queue_facts *facts)
{
    struct gpu_zone_row zone, first = {0};
    const struct gpu_name *outer = NULL;
    for (struct cursor zones =
             ledger_between(&model->unfinished, facts->queue->index, INT64_MIN, INT64_MAX);
         cursor_next(&zones, &zone);) {
        const bool may_span_submits = zone.name->rank == RANK_LABEL || !facts->names_unfinished;
        if (!first.name && may_span_submits && facts->last_submit &&
            zone.submit <= facts->last_submit)
            continue;
        if (!first.name)
            first = zone;
        if (zone.submit != first.submit)
            break;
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
    return strcmp(queue->api, "opengl") == 0 && (strncmp(queue->device, "llvmpipe", 8) == 0 ||
                                                 strncmp(queue->device, "softpipe", 8) == 0);
}

void gpu_time_finish(struct model *model)
{
    ledger_sort(&model->gpu_zones);
    ledger_sort(&model->unfinished);
    for (size_t i = 0; i < model->queues.count; i++) {
        struct queue_facts *facts = &model->queues.items[i];
        if (!facts->queue)
            continue;
        facts->misses_drawing = misses_drawing(facts->queue);
        facts->hides_waits =
            has_api(model, facts->queue->index, "opengl") && !facts->has_whole_work;
        facts->runs_on_cpu = fnmatch("*@(llvmpipe|softpipe|SwiftShader|pthread-|cpu-)*",
                                     facts->queue->device, FNM_EXTMATCH) == 0;
        facts->runs_on_vulkan = strncmp(facts->queue->device, "zink", 4) == 0;
        facts->names_unfinished = !has_api(model, facts->queue->index, "opengl");
        sweep_queue(model, facts);
        find_unfinished(model, facts);
    }
    ledger_sort(&model->works);
    ledger_unite(&model->queue_busy);
    ledger_unite(&model->process_busy);
    ledger_unite(&model->queue_open);
}

int64_t queue_busy_ns(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns)
{
    return ledger_time_within(&model->queue_busy, queue, from_ns, to_ns);
}

int64_t process_busy_ns(struct model *model, const struct trace_process *process, int64_t from_ns,
                        int64_t to_ns)
{
    struct place any;
    struct cursor all = ledger_between(&model->process_busy, process->index, INT64_MIN, INT64_MAX);
    if (!cursor_next(&all, &any) && !process_unfinished_queue(model, process))
        return NO_TIME;
    return ledger_time_within(&model->process_busy, process->index, from_ns, to_ns);
}

void queue_busy_spans(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns,
                      struct spans *busy)
{
    struct place at;
    for (struct cursor rows = ledger_across(&model->queue_busy, queue, from_ns, to_ns);
         cursor_next(&rows, &at);)
        spans_add(busy, most_of(at.ns, from_ns), least_of(at.end_ns, to_ns));
}

int64_t queue_chosen_busy_ns(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns)
{
    int64_t ns = 0;
    struct gpu_zone_row zone;
    for (struct cursor zones = ledger_between(&model->gpu_zones, queue, INT64_MIN, to_ns);
         cursor_next(&zones, &zone);) {
        if (!zone.self_ns || zone.at.end_ns <= from_ns)
            continue;
        ns += queue_busy_ns(model, queue, most_of(zone.at.ns, from_ns),
                            least_of(zone.at.end_ns, to_ns));
        from_ns = zone.at.end_ns;
    }
    return ns;
}

void queue_add_first_delays(struct model *model, uint32_t queue, struct distribution *delays)
{
    struct gpu_zone_row zone, last = {0};
    for (struct cursor zones = ledger_between(&model->gpu_zones, queue, INT64_MIN, INT64_MAX);
         cursor_next(&zones, &zone);) {
        if (!zone.self_ns || (last.name && zone.submit == last.submit))
            continue;
        distribution_add(delays, most_of(0, zone.at.ns - zone.submit_ns));
        last = zone;
    }
}

void queue_submitted_spans(struct model *model, uint32_t queue, int64_t from_ns, int64_t to_ns,
                           struct spans *busy)
{
    if (queue == NO_QUEUE)
        return;
    struct work_row work;
    for (struct cursor works = ledger_between(
             &model->works, model->queues.items[queue].queue->process->index, from_ns, to_ns);
         cursor_next(&works, &work);)
        if (work.queue == queue)
            spans_add(busy, work.start_ns, work.end_ns);
}

const struct queue_facts *process_unfinished_queue(const struct model *model,
                                                   const struct trace_process *process)
{
    const struct queue_facts *first = NULL;
    for (size_t i = 0; model->unfinished.count && i < model->queues.count; i++) {
        const struct queue_facts *facts = &model->queues.items[i];
        if (facts->unfinished && facts->queue->process == process &&
            (!first || facts->unfinished_ns < first->unfinished_ns))
            first = facts;
    }
    return first;
}
