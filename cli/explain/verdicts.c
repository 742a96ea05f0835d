/* The tables of a verdict. */
#include "cli/explain/verdicts.h"

#include "analysis/gpu_time.h"
#include "cli/explain/wording.h"

#include <math.h>
#include <string.h>

enum { MOST_SUSPECTS_OF_A_KIND = 4, LEAST_SUSPECT_PERCENT = 3 };

static const struct {
    const char *key, *name;
} uses[PARTS_OF_WHOLE] = {
    [PART_ZONES] = {"zones", "in CPU zones"},
    [PART_UNTRACED] = {"untraced", "outside any zone"},
    [PART_COMPILE] = {"compile", "compiling"},
    [PART_SLEEP] = {"sleep", "asleep"},
    [PART_WAIT_BUSY] = {"wait_busy", "waiting for a busy GPU"},
    [PART_WAIT_IDLE] = {"wait_idle", "waiting for an idle GPU"},
    [PART_IN_FLIGHT] = {"wait_in_flight", "waiting for work in flight"},
    [PART_PRESENT_BUSY] = {"present_busy", "presenting with the GPU busy"},
    [PART_PRESENT_IDLE] = {"present_idle", "presenting with the GPU idle"},
    [PART_LOCK] = {"lock", "waiting for locks"},
};

const char *time_use_name(enum part part)
{
    return uses[part].name;
}

const char *cause_title(enum cause cause)
{
    static const char *const titles[CAUSE_COUNT] = {
        [CAUSE_GPU] = "GPU-bound",
        [CAUSE_CPU] = "CPU-bound",
        [CAUSE_SLEEP] = "asleep",
        [CAUSE_PRESENT] = "waiting on present",
        [CAUSE_STALL] = "stalled on a fence or read-back",
        [CAUSE_LOCK] = "blocked on a lock",
        [CAUSE_COMPILE] = "compiling a pipeline or shader",
        [CAUSE_IN_FLIGHT] = "GPU work was in flight",
        [CAUSE_UNCLEAR] = "unclear"};
    return titles[cause];
}

void verdict_set_cause(struct verdict *verdict, enum cause cause)
{
    verdict->cause = cause;
    verdict->cause_key = cause_key(cause);
    verdict->title = cause_title(cause);
}

thread_key finding_thread(const struct finding *finding)
{
    const struct frame_row *row = &finding->row;
    return row->cause == CAUSE_GPU || row->cause == CAUSE_PRESENT ? row->window.thread
                                                                  : row_thread(row);
}

const char *thread_key_words(const struct wording *wording, thread_key key)
{
    const struct thread_facts *facts = model_thread(wording->model, key);
    if (facts)
        return thread_words(wording->texts, facts->thread);
    return (uint32_t)key ? WORDS(wording->texts, "thread %" PRIu32, (uint32_t)key) : NULL;
}

static void list_uses(const struct wording *wording, struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    const int64_t *ns = finding->row.actual.ns;
    const bool is_blind = ns[PART_BLIND] > 0;
    for (enum part part = 0; part < PARTS_OF_WHOLE; part++) {
        struct time_use use = {uses[part].key, uses[part].name, ns[part],
                               finding->has_typical ? finding->row.typical.ns[part] : NO_TIME};
        if (is_blind && (part == PART_WAIT_IDLE || part == PART_PRESENT_IDLE))
            use.name = part == PART_WAIT_IDLE ? "waiting for the driver" : "presenting";
        if (use.duration_ns > 0 || use.typical_ns > 0)
            ARRAY_APPEND(verdict->uses, use);
    }
}

static void list_cpu_suspects(const struct wording *wording, int64_t least_ns,
                              struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    size_t listed[ACTIVITY_COUNT] = {[ACTIVITY_MODULE] = MOST_SUSPECTS_OF_A_KIND};
    for (size_t i = 0; i < finding->leads.count; i++) {
        const struct lead *lead = &finding->leads.items[i];
        const struct subject *subject = lead->subject;
        const bool is_minor =
            lead->growth_ns < least_ns || listed[subject->activity]++ >= MOST_SUSPECTS_OF_A_KIND;
        if (is_minor && lead != finding->culprit)
            continue;
        const char *detail =
            subject->activity == ACTIVITY_LOCK ? holder_words(wording->texts, &lead->share->holder)
            : subject->activity == ACTIVITY_SAMPLE ? lead->share->within
                                                   : site_words(wording->texts, subject->site);
        const bool is_counted = subject->activity != ACTIVITY_SAMPLE;
        ARRAY_APPEND(verdict->suspects,
                     ((struct suspect){
                         dictionary_keep(wording->texts, subject->entry.name), subject->kind,
                         thread_words(wording->texts, lead->share->thread), lead->ns,
                         lead->typical_ns, is_counted ? (double)lead->count : NAN,
                         is_counted && finding->has_typical ? (double)lead->typical_count : NAN,
                         detail, lead->growth_ns}));
    }
}

static struct suspect gpu_suspect(const struct wording *wording, const struct gpu_node *node)
{
    const struct finding *finding = wording->finding;
    const char *detail = site_words(wording->texts, node->name->site);
    if (!detail && node->parent)
        detail = WORDS(wording->texts, "in '%s'", node->parent->name->entry.name);
    return (struct suspect){dictionary_keep(wording->texts, node->name->entry.name),
                            dictionary_keep(wording->texts, node->name->kind),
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
    const struct gpu_evidence *gpu = &wording->finding->gpu;
    const struct gpu_node *listed[MOST_SUSPECTS_OF_A_KIND + 1] = {0};
    if (gpu->culprit && (wording->finding->row.cause == CAUSE_GPU ||
                         gpu_node_growth_ns(gpu, gpu->culprit) >= least_ns))
        ARRAY_APPEND(verdict->suspects, gpu_suspect(wording, gpu->culprit));
    for (DICTIONARY_EACH(gpu_node, node, &gpu->nodes)) {
        const int64_t ns = gpu_node_growth_ns(gpu, node);
        if (node == gpu->culprit || node->name->rank <= RANK_COMMAND_BUFFER || ns < least_ns)
            continue;
        size_t place = MOST_SUSPECTS_OF_A_KIND;
        for (; place > 0 && gpu_node_growth_ns(gpu, listed[place - 1]) < ns; place--)
            listed[place] = listed[place - 1];
        listed[place] = node;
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

/* Of the culprit's longest instance; or of all, if it is their number that grew. */
static void follow_chain(const struct wording *wording, struct verdict *verdict)
{
    const struct finding *finding = wording->finding;
    const struct gpu_node *node = finding->gpu.culprit;
    if (!node || !node->longest.name ||
        (finding->row.cause != CAUSE_GPU && finding->row.cause != CAUSE_STALL))
        return;
    const struct gpu_zone_row *work = &node->longest;
    const struct trace_process *process = finding->row.window.process;
    const char *name = dictionary_keep(wording->texts, node->name->entry.name);
    struct step steps[4] = {
        {"record", name, thread_key_words(wording, thread_key_of(process, work->record_tid)),
         work->record_ns, 0, NO_TIME},
        {"submit", name, thread_key_words(wording, thread_key_of(process, work->submit_tid)),
         work->submit_ns, 0, NO_TIME},
        {"execute", name, node->name->queue->name, work->at.ns, 0, work->at.end_ns - work->at.ns},
    };
    if (node == finding->gpu.swarm) {
        steps[0].start_ns = node->first.record_ns;
        steps[1].start_ns = node->first.submit_ns;
        steps[2].start_ns = node->first.at.ns;
        steps[2].duration_ns = node->last_end_ns - node->first.at.ns;
    }
    const struct call_row *wait = &finding->wait;
    if (finding->has_wait)
        steps[3] = (struct step){"wait",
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

static const char *culprit_of(const struct wording *wording)
{
    const struct finding *finding = wording->finding;
    if (finding->row.cause == CAUSE_IN_FLIGHT) {
        const struct queue_facts *stuck =
            window_unfinished_queue(wording->model, &finding->row.window);
        return stuck->names_unfinished ? stuck->unfinished->entry.name : NULL;
    }
    if (finding->row.cause == CAUSE_GPU)
        return finding->gpu.culprit ? finding->gpu.culprit->name->entry.name : NULL;
    return finding->culprit ? finding->culprit->subject->entry.name : NULL;
}

struct verdict verdict_of(const struct wording *wording)
{
    const struct finding *finding = wording->finding;
    const struct frame_row *row = &finding->row;
    const struct window *window = &row->window;
    const bool has_gpu_work = process_busy_ns(wording->model, window->process, 0, 0) != NO_TIME;
    struct verdict verdict = {
        .frame = row->frame,
        .start_ns = window->start_ns,
        .end_ns = window->end_ns,
        .duration_ns = row->actual.ns[PART_WHOLE],
        .typical_ns = finding->sample_count ? NO_TIME : row->typical_ns,
        .gpu_busy_ns = has_gpu_work ? row->actual.ns[PART_GPU_BUSY] : NO_TIME,
        .culprit = dictionary_keep(wording->texts, culprit_of(wording)),
        .thread = thread_key_words(wording, finding_thread(finding)),
        .reason = finding_reason(wording),
    };
    verdict_set_cause(&verdict, row->cause);
    list_uses(wording, &verdict);
    const int64_t least_ns =
        most_of(1, finding_growth(finding).ns[PART_WHOLE] / 100 * LEAST_SUSPECT_PERCENT);
    list_cpu_suspects(wording, least_ns, &verdict);
    list_gpu_suspects(wording, least_ns, &verdict);
    if (verdict.suspects.count)
        qsort(verdict.suspects.items, verdict.suspects.count, sizeof(struct suspect),
              compare_suspects);
    follow_chain(wording, &verdict);
    return verdict;
}
