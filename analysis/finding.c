/* Weighs the evidence for a cause that is known already, and picks the culprit. */
#include "analysis/finding.h"

#include "analysis/gpu_time.h"

#include <stdlib.h>
#include <string.h>

static bool follows_thread(const struct frame_row *row)
{
    return row->actual.ns[PART_LENT] > 0;
}

thread_key row_thread(const struct frame_row *row)
{
    const int64_t *ns = row->actual.ns;
    const int64_t *base = (row->has_grown ? &row->typical : &(struct breakdown){0})->ns;
    const bool was_lent = ns[PART_LENT] - base[PART_LENT] > (ns[PART_WHOLE] - base[PART_WHOLE]) / 2;
    return was_lent && row->account.awaited != NO_THREAD ? row->account.awaited
                                                         : row->window.thread;
}

static void watch(struct finding *finding, struct cpu_evidence *evidence, struct window window,
                  thread_key thread)
{
    window.thread = thread;
    ARRAY_APPEND(finding->windows, window);
    ARRAY_APPEND(evidence->windows, ((struct watched){window.start_ns, window.end_ns, thread}));
}

static void watch_neighbours(struct finding *finding, struct cpu_evidence *evidence)
{
    struct frame_row *row = &finding->row;
    struct account accounts[2 * NEIGHBOURS];
    const struct breakdown *breakdowns[2 * NEIGHBOURS];
    size_t count = 0;
    struct window window;
    for (uint64_t place = row->first_typical; place < row->first_typical + row->typical_count;
         place++) {
        if (place == row->place || !frame_window(evidence->model, finding->series, place, &window))
            continue;
        accounts[count] = account_of(evidence->model, &window);
        breakdowns[count] = follows_thread(row) ? &accounts[count].followed : &accounts[count].own;
        count++;
        watch(finding, evidence, window, row_thread(row));
    }
    finding->has_typical = count > 0;
    if (!row->has_grown)
        row->typical = breakdown_median(breakdowns, count);
}

void finding_prepare(struct finding *finding, struct cpu_evidence *evidence)
{
    struct frame_row *row = &finding->row;
    watch(finding, evidence, row->window, row_thread(row));
    if (!finding->sample_count) {
        watch_neighbours(finding, evidence);
        return;
    }
    const struct breakdown *breakdowns[MOST_COMPARED];
    for (size_t i = 0; i < finding->sample_count; i++) {
        const struct frame_row *sample = &finding->samples[i];
        breakdowns[i] = &sample->actual;
        if (sample->place != row->place)
            watch(finding, evidence, sample->window, row_thread(sample));
    }
    row->actual = breakdown_median(breakdowns, finding->sample_count);
}

static int compare_watched(const void *left, const void *right)
{
    const struct watched *a = left;
    const struct watched *b = right;
    int order = COMPARE(a->start_ns, b->start_ns);
    order = order ? order : COMPARE(a->end_ns, b->end_ns);
    return order ? order : COMPARE(a->thread, b->thread);
}

void evidence_sort(struct cpu_evidence *evidence)
{
    struct watched *windows = evidence->windows.items;
    const size_t count = evidence->windows.count - evidence->last_spans_all;
    size_t kept = 0;
    qsort(windows, count, sizeof *windows, compare_watched);
    for (size_t i = 0; i < evidence->windows.count; i++)
        if (!kept || i == count || compare_watched(&windows[i], &windows[kept - 1]) != 0)
            windows[kept++] = windows[i];
    evidence->windows.count = kept;
}

static uint32_t index_of(const struct cpu_evidence *evidence, const struct window *window)
{
    uint32_t index = 0;
    const struct watched wanted = {window->start_ns, window->end_ns, window->thread};
    while (compare_watched(&evidence->windows.items[index], &wanted) != 0)
        index++;
    return index;
}

struct breakdown finding_growth(const struct finding *finding)
{
    const struct frame_row *row = &finding->row;
    return breakdown_growth(&row->actual, row->has_grown ? &row->typical : &(struct breakdown){0});
}

/* A subject's figures in each of a finding's windows. */
struct columns {
    int64_t ns[BOTH_SIDES + 1][MOST_COMPARED], counts[BOTH_SIDES][MOST_COMPARED];
    const struct share *examples[BOTH_SIDES];
};

static struct lead lead_of(const struct finding *finding, const struct subject *subject,
                           struct columns columns, enum side side)
{
    const size_t count = finding->windows.count;
    struct lead lead = {subject, columns.examples[side],          side, columns.ns[side][0],
                        NO_TIME, .count = columns.counts[side][0]};
    if (finding->sample_count) {
        lead.ns = lower_median(columns.ns[side], count);
        lead.count = lower_median(columns.counts[side], count);
    } else if (finding->has_typical) {
        /* A job that any of a pool's threads may run has grown no more on one than on all. */
        const int64_t elsewhere_ns = columns.ns[BOTH_SIDES][0] - lead.ns;
        const int64_t all_ns = lower_median(columns.ns[BOTH_SIDES] + 1, count - 1);
        lead.typical_ns = most_of(lower_median(columns.ns[side] + 1, count - 1),
                                  least_of(lead.ns, all_ns - elsewhere_ns));
        lead.typical_count = lower_median(columns.counts[side] + 1, count - 1);
    }
    lead.growth_ns = lead.ns - (finding->row.has_grown ? lead.typical_ns : 0);
    return lead;
}

static int compare_leads(const void *left, const void *right)
{
    const struct lead *a = left;
    const struct lead *b = right;
    int order = COMPARE(b->growth_ns, a->growth_ns);
    order = order ? order : strcmp(a->subject->entry.name, b->subject->entry.name);
    order = order ? order : COMPARE(a->subject->activity, b->subject->activity);
    return order ? order : COMPARE(a->side, b->side);
}

static void find_leads(struct finding *finding, const struct cpu_evidence *evidence)
{
    uint32_t indices[MOST_COMPARED] = {0};
    for (size_t i = 0; i < finding->windows.count; i++)
        indices[i] = index_of(evidence, &finding->windows.items[i]);
    for (DICTIONARY_EACH(subject, subject, &evidence->subjects)) {
        if (finding->sample_count ? 2 * subject->windows.count <= finding->sample_count
                                  : !subject_in(subject, indices[0]))
            continue;
        struct columns columns = {0};
        for (size_t i = 0; i < finding->windows.count; i++) {
            const struct window_shares *shares = subject_in(subject, indices[i]);
            for (enum side side = 0; shares && side < BOTH_SIDES; side++) {
                columns.ns[side][i] = most_of(0, shares->on[side].ns);
                columns.ns[BOTH_SIDES][i] =
                    saturating_sum(columns.ns[BOTH_SIDES][i], columns.ns[side][i]);
                columns.counts[side][i] =
                    most_of((int64_t)shares->on[side].count, shares->on[side].ns > 0);
                if (!columns.examples[side] && shares->on[side].thread)
                    columns.examples[side] = &shares->on[side];
            }
        }
        for (enum side side = 0; side < BOTH_SIDES; side++) {
            const struct lead lead = lead_of(finding, subject, columns, side);
            if (lead.growth_ns > 0 && lead.share)
                ARRAY_APPEND(finding->leads, lead);
        }
    }
    if (finding->leads.count)
        qsort(finding->leads.items, finding->leads.count, sizeof(struct lead), compare_leads);
}

#define ONLY(activity) (1u << (activity))
#define CPU_WORK \
    (ONLY(ACTIVITY_WORK) | ONLY(ACTIVITY_CALL) | ONLY(ACTIVITY_SUBMIT) | ONLY(ACTIVITY_FIRST_DRAW))

/* The first after `after` that is of the window's own threads, and grew by at least that much. */
static const struct lead *next_lead(const struct finding *finding, const struct lead *after,
                                    unsigned activities, int64_t least_ns)
{
    const struct lead *end = finding->leads.items + finding->leads.count;
    for (const struct lead *lead = after ? after + 1 : finding->leads.items;
         lead != end && lead->growth_ns >= least_ns; lead++) {
        const bool counts =
            lead->side == SIDE_OWN ||
            (lead->subject->activity == ACTIVITY_COMPILE && activities == ONLY(ACTIVITY_COMPILE));
        if (counts && activities & ONLY(lead->subject->activity))
            return lead;
    }
    return NULL;
}

/* The trace says how long a thread slept between two calls, and not in which of its zones. So a
 * zone is blamed for work only if it would be the dearest even with all of the sleep taken out. */
static const struct lead *working_culprit(struct finding *finding, const int64_t *ns)
{
    const int64_t work_ns = ns[PART_ZONES] + ns[PART_UNTRACED];
    if (ns[PART_PREEMPTED] > work_ns / 10 * 9)
        return NULL;
    const struct lead *zone = next_lead(finding, NULL, CPU_WORK, 1);
    if (zone && zone->growth_ns >= ns[PART_UNTRACED]) {
        const struct lead *rival = next_lead(finding, zone, CPU_WORK, 1);
        const bool may_be_sleep = ns[PART_SLEEP] > zone->growth_ns / 2 &&
                                  zone->growth_ns - ns[PART_SLEEP] < (rival ? rival->growth_ns : 0);
        const int64_t *actual = finding->row.actual.ns;
        const bool is_mostly_sleep = zone->ns / 2 > actual[PART_ZONES] + actual[PART_UNTRACED];
        return may_be_sleep || is_mostly_sleep ? NULL : zone;
    }
    const int64_t half_ns = (work_ns - ns[PART_PREEMPTED]) / 2;
    finding->module = next_lead(finding, NULL, ONLY(ACTIVITY_MODULE), half_ns);
    return next_lead(finding, NULL, ONLY(ACTIVITY_SAMPLE), half_ns);
}

/* Likewise for sleep, only if it is too long to have been all work. */
static const struct lead *sleeping_culprit(const struct finding *finding, const int64_t *ns)
{
    const int64_t work_ns = ns[PART_ZONES] + ns[PART_UNTRACED];
    return next_lead(finding, NULL, CPU_WORK, work_ns + ns[PART_SLEEP] / 4);
}

static const struct lead *find_culprit(struct finding *finding)
{
    const struct breakdown growth = finding_growth(finding);
    const unsigned fences = ONLY(ACTIVITY_FENCE) | ONLY(ACTIVITY_READ_BACK);
    const int64_t some_ns = most_of(1, growth.ns[PART_WHOLE] / 10);
    switch (finding->row.cause) {
    case CAUSE_CPU:
        return working_culprit(finding, growth.ns);
    case CAUSE_SLEEP:
        return sleeping_culprit(finding, growth.ns);
    case CAUSE_PRESENT:
        return next_lead(finding, NULL, ONLY(ACTIVITY_PRESENT) | ONLY(ACTIVITY_FIRST_DRAW) | fences,
                         some_ns);
    case CAUSE_STALL:
        return next_lead(finding, NULL, fences | ONLY(ACTIVITY_SUBMIT), 1);
    case CAUSE_LOCK:
        return next_lead(finding, NULL, ONLY(ACTIVITY_LOCK), 1);
    case CAUSE_COMPILE:
        return next_lead(finding, NULL, ONLY(ACTIVITY_COMPILE), 1);
    default:
        return NULL;
    }
}

/* With frames in flight, what held a frame up was submitted in an earlier one. */
static struct window source_of_work(struct model *model, const struct finding *finding,
                                    uint32_t queue)
{
    enum { MOST_IN_FLIGHT = 16 };
    const struct frame_row *row = &finding->row;
    struct window source = row->window, earlier;
    int64_t most_ns = 0;
    for (uint64_t back = 0; row->has_grown && !source.ends_on_gpu && back <= MOST_IN_FLIGHT &&
                            frame_window(model, finding->series, row->place - back, &earlier);
         back++) {
        const int64_t ns =
            frame_work_ns(model, queue, &earlier, row->window.start_ns, row->window.end_ns);
        if (ns > most_ns) {
            most_ns = ns;
            source = earlier;
        }
    }
    return source;
}

static void find_wait(struct finding *finding, struct model *model)
{
    const struct gpu_zone_row *work = &finding->gpu.culprit->longest;
    int64_t most_ns = 0;
    struct call_row call;
    for (struct cursor calls = ledger_across(&model->calls, row_thread(&finding->row), work->at.ns,
                                             finding->gpu.culprit->last_end_ns);
         work->name && cursor_next(&calls, &call);) {
        const int64_t ns = overlap_of(call.at, work->at.ns, finding->gpu.culprit->last_end_ns);
        if (activity_waits_for_device(call.activity) && ns > most_ns) {
            most_ns = ns;
            finding->wait = call;
            finding->has_wait = true;
        }
    }
}

static void find_gpu_work(struct finding *finding, struct model *model)
{
    const uint32_t queue = finding->row.account.holding_queue;
    if (queue == NO_QUEUE || model->queues.items[queue].misses_drawing)
        return;
    const struct window source = source_of_work(model, finding, queue);
    for (size_t i = 0; i < finding->windows.count; i++)
        gpu_evidence_add(&finding->gpu, model, queue, i ? &finding->windows.items[i] : &source,
                         finding->is_frame);
    gpu_evidence_finish(&finding->gpu, finding->sample_count    ? GPU_MEDIANS
                                       : finding->row.has_grown ? GPU_FIRST_GROWTH
                                                                : GPU_FIRST_WHOLE);
    if (finding->gpu.culprit)
        find_wait(finding, model);
}

void finding_complete(struct finding *finding, const struct cpu_evidence *evidence)
{
    find_leads(finding, evidence);
    finding->culprit = find_culprit(finding);
    find_gpu_work(finding, evidence->model);
}

void finding_free(struct finding *finding)
{
    gpu_evidence_free(&finding->gpu);
    free(finding->windows.items);
    free(finding->leads.items);
}
