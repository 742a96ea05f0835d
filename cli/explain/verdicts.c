/* Lists a finding's uses of time, its suspects and the path of its GPU work. */
#include "cli/explain/verdicts.h"

#include "cli/explain/reasons.h"

#include <math.h>

enum { MOST_SUSPECTS_OF_A_KIND = 4, LEAST_SUSPECT_PERCENT = 3 };

void verdict_set_cause(struct verdict *verdict, enum cause cause)
{
    verdict->cause = cause;
    verdict->cause_key = cause_key(cause);
    verdict->title = cause_title(cause);
}

static void list_uses(const struct wording *wording, struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    const int64_t *ns = finding->row.actual.ns;
    const bool is_blind = ns[USE_BLIND] > 0;
    for (enum time_use use = 0; use < USES_OF_WHOLE; use++) {
        struct use_row row = {use_words[use].key, use_words[use].name, ns[use],
                              finding->has_typical ? finding->row.typical.ns[use] : NO_TIME};
        if (is_blind && (use == USE_WAIT_IDLE || use == USE_PRESENT_IDLE))
            row.name = use == USE_WAIT_IDLE ? "waiting for the driver" : "presenting";
        if (row.duration_ns > 0 || row.typical_ns > 0)
            ARRAY_APPEND(verdict->uses, row);
    }
}

static void list_cpu_suspects(const struct wording *wording, int64_t least_ns,
                              struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    size_t listed[ACTIVITY_COUNT] = {[ACTIVITY_MODULE] = MOST_SUSPECTS_OF_A_KIND};
    for (size_t i = 0; i < finding->candidates.count; i++) {
        const struct culprit_candidate *candidate = &finding->candidates.items[i];
        const struct time_consumer *consumer = candidate->consumer;
        const bool is_minor = candidate->growth_ns < least_ns ||
                              listed[consumer->activity]++ >= MOST_SUSPECTS_OF_A_KIND;
        if (is_minor && candidate != finding->culprit)
            continue;
        const char *detail = consumer->activity == ACTIVITY_LOCK
                                 ? holder_words(wording->texts, &candidate->example->holder)
                             : consumer->activity == ACTIVITY_SAMPLE
                                 ? candidate->example->within
                                 : site_words(wording->texts, consumer->site);
        const bool is_counted = consumer->activity != ACTIVITY_SAMPLE;
        ARRAY_APPEND(
            verdict->suspects,
            ((struct suspect){
                text_keep(wording->texts, consumer->entry.name), consumer->kind,
                thread_words(wording->texts, candidate->example->thread), candidate->ns,
                candidate->typical_ns, is_counted ? (double)candidate->count : NAN,
                is_counted && finding->has_typical ? (double)candidate->typical_count : NAN, detail,
                candidate->growth_ns}));
    }
}

static struct suspect gpu_suspect(const struct wording *wording, const struct gpu_node *node)
{
    const struct finding *finding = wording->finding;
    const char *detail = site_words(wording->texts, node->name->site);
    if (!detail && node->parent)
        detail = WORDS(wording->texts, "in '%s'", node->parent->name->entry.name);
    return (struct suspect){text_keep(wording->texts, node->name->entry.name),
                            text_keep(wording->texts, node->name->kind),
                            node->name->queue->name,
                            node->actual.ns,
                            finding->has_typical ? node->typical.ns : NO_TIME,
                            (double)node->actual.count,
                            finding->has_typical ? (double)node->typical.count : NAN,
                            detail,
                            gpu_node_growth_ns(&finding->gpu, node)};
}

/* Submits and command buffers only hold other work, and are listed if there is no other. */
static void list_gpu_suspects(const struct wording *wording, int64_t least_ns,
                              struct verdict *verdict)
{
    const struct gpu_profile *gpu = &wording->finding->gpu;
    const struct gpu_node *listed[MOST_SUSPECTS_OF_A_KIND + 1] = {0};
    if (gpu->culprit && (wording->finding->row.cause == CAUSE_GPU ||
                         gpu_node_growth_ns(gpu, gpu->culprit) >= least_ns))
        ARRAY_APPEND(verdict->suspects, gpu_suspect(wording, gpu->culprit));
    for (MAP_EACH(gpu_node, node, &gpu->nodes)) {
        const int64_t ns = gpu_node_growth_ns(gpu, node);
        if (node == gpu->culprit || node->name->rank <= RANK_COMMAND_BUFFER || ns < least_ns)
            continue;
        size_t position = MOST_SUSPECTS_OF_A_KIND;
        for (; position > 0 && gpu_node_growth_ns(gpu, listed[position - 1]) < ns; position--)
            listed[position] = listed[position - 1];
        listed[position] = node;
    }
    for (size_t i = 0; i < MOST_SUSPECTS_OF_A_KIND && listed[i]; i++)
        ARRAY_APPEND(verdict->suspects, gpu_suspect(wording, listed[i]));
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left;
    const struct suspect *b = right;
    int order = COMPARE(b->growth_ns, a->growth_ns);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->track, b->track);
}

/* The chain is of the culprit's longest instance; or of all, if it is their number that grew. */
static void follow_chain(const struct wording *wording, struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    const struct gpu_node *node = finding->gpu.culprit;
    if (!node || !node->longest.name ||
        (finding->row.cause != CAUSE_GPU && finding->row.cause != CAUSE_STALL))
        return;
    const struct gpu_zone_row *work = &node->longest;
    const struct trace_process *process = finding->row.window.process;
    const char *name = text_keep(wording->texts, node->name->entry.name);
    struct chain_row steps[4] = {
        {"record", name, thread_key_words(wording, thread_key_of(process, work->record_tid)),
         work->record_ns, 0, NO_TIME},
        {"submit", name, thread_key_words(wording, thread_key_of(process, work->submit_tid)),
         work->submit_ns, 0, NO_TIME},
        {"execute", name, node->name->queue->name, work->at.ns, 0, work->at.end_ns - work->at.ns},
    };
    if (node == finding->gpu.multiplied) {
        steps[0].start_ns = node->first.record_ns;
        steps[1].start_ns = node->first.submit_ns;
        steps[2].start_ns = node->first.at.ns;
        steps[2].duration_ns = node->last_end_ns - node->first.at.ns;
    }
    const struct call_row *wait = &finding->wait;
    if (finding->has_wait)
        steps[3] = (struct chain_row){"wait",
                                      wait->name,
                                      thread_key_words(wording, wait->at.group),
                                      wait->call_start_ns,
                                      0,
                                      wait->call_end_ns - wait->call_start_ns};
    for (size_t i = 0; i < COUNT_OF(steps) && steps[i].step; i++) {
        steps[i].offset_ns = steps[i].start_ns - verdict->start_ns;
        ARRAY_APPEND(verdict->chain, steps[i]);
    }
}

struct verdict verdict_of(const struct wording *wording)
{
    const struct finding *finding = wording->finding;
    const struct frame_row *row = &finding->row;
    const struct thread_window *window = &row->window;
    const bool has_gpu_work = process_uses_gpu(&wording->model->gpu, window->process);
    struct verdict verdict = {
        .frame = row->frame,
        .start_ns = window->start_ns,
        .end_ns = window->end_ns,
        .duration_ns = row->actual.ns[USE_WHOLE],
        .typical_ns = finding->sample_count ? NO_TIME : row->typical_ns,
        .gpu_busy_ns = has_gpu_work ? row->actual.ns[USE_GPU_BUSY] : NO_TIME,
        .culprit = text_keep(wording->texts, finding_culprit_name(finding, wording->model)),
        .thread = thread_key_words(wording, finding_thread(finding)),
        .reason = finding_reason(wording),
    };
    verdict_set_cause(&verdict, row->cause);
    list_uses(wording, &verdict);
    const int64_t least_ns =
        most_of(1, finding_growth(finding).ns[USE_WHOLE] / 100 * LEAST_SUSPECT_PERCENT);
    list_cpu_suspects(wording, least_ns, &verdict);
    list_gpu_suspects(wording, least_ns, &verdict);
    ARRAY_SORT(verdict.suspects, compare_suspects);
    follow_chain(wording, &verdict);
    return verdict;
}
