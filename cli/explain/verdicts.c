/* Lists a finding's uses of time, its suspects and the path of its GPU work. */
#include "cli/explain/verdicts.h"

#include "cli/explain/shader_wording.h"
#include "cli/explain/side_wording.h"

enum { MOST_SUSPECTS_OF_A_KIND = 4, LEAST_SUSPECT_PERCENT = 3 };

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
    size_t listed[ACTIVITY_COUNT] = {
        [ACTIVITY_MODULE] = MOST_SUSPECTS_OF_A_KIND, [ACTIVITY_CALLER] = MOST_SUSPECTS_OF_A_KIND};
    for (ARRAY_EACH(suspect, finding->suspects)) {
        const struct time_consumer *consumer = suspect->consumer;
        const bool is_minor = suspect->growth_ns < least_ns ||
                              listed[consumer->activity]++ >= MOST_SUSPECTS_OF_A_KIND;
        if (is_minor && suspect != finding->culprit && suspect != finding->caller)
            continue;
        const bool is_counted = consumer->activity < ACTIVITY_SAMPLE;
        const char *detail = consumer->activity == ACTIVITY_LOCK
                                 ? holder_words(wording->texts, &suspect->example->holder)
                             : is_counted ? site_words(wording->texts, consumer->site)
                                          : suspect->example->within;
        const struct suspect_row row = {
            consumer->name,
            consumer->kind,
            thread_words(wording->texts, suspect->example->thread),
            suspect->ns,
            suspect->typical_ns,
            is_counted ? (double)suspect->count : NAN,
            is_counted && finding->has_typical ? (double)suspect->typical_count : NAN,
            detail,
            suspect->growth_ns,
            NULL};
        ARRAY_APPEND(verdict->suspects, row);
    }
}

static struct suspect_row gpu_suspect(const struct wording *wording, const struct gpu_node *node)
{
    const struct finding *finding = wording->finding;
    const char *detail = site_words(wording->texts, node->name->site);
    if (!detail && node->parent)
        detail = WORDS(wording->texts, "in '%s'", node->parent->name->site->name);
    const struct gpu_node *part = gpu_profile_main_part(&finding->gpu, node);
    return (struct suspect_row){node->name->site->name,
                                node->name->kind,
                                node->name->queue->name,
                                node->actual.ns,
                                finding->has_typical ? node->typical.ns : NO_TIME,
                                (double)node->actual.count,
                                finding->has_typical ? (double)node->typical.count : NAN,
                                detail,
                                node->growth_ns,
                                part ? text_keep(wording->texts, part->shaders->id) : NULL};
}

/* Submits and command buffers only hold other work, and are listed if there is no other. */
static void list_gpu_suspects(const struct wording *wording, int64_t least_ns,
                              struct verdict *verdict)
{
    const struct gpu_profile *gpu = &wording->finding->gpu;
    const struct gpu_node *listed[MOST_SUSPECTS_OF_A_KIND + 1] = {0};
    if (gpu->culprit &&
        (wording->finding->row.cause == CAUSE_GPU || gpu_node_growth_ns(gpu->culprit) >= least_ns))
        ARRAY_APPEND(verdict->suspects, gpu_suspect(wording, gpu->culprit));
    for (MAP_EACH(gpu_node, node, &gpu->nodes)) {
        const int64_t ns = gpu_node_growth_ns(node);
        if (node == gpu->culprit || node->name->rank <= RANK_COMMAND_BUFFER || ns < least_ns)
            continue;
        size_t position = MOST_SUSPECTS_OF_A_KIND;
        for (; position > 0 && gpu_node_growth_ns(listed[position - 1]) < ns; position--)
            listed[position] = listed[position - 1];
        listed[position] = node;
    }
    for (size_t i = 0; i < MOST_SUSPECTS_OF_A_KIND && listed[i]; i++)
        ARRAY_APPEND(verdict->suspects, gpu_suspect(wording, listed[i]));
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect_row *a = left, *b = right;
    int order = COMPARE(b->growth_ns, a->growth_ns);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->track, b->track);
}

static void add_stage(struct verdict *verdict, const char *stage, const char *name,
                      const char *track, int64_t start_ns, int64_t ns)
{
    const int64_t offset_ns = start_ns - verdict->start_ns;
    ARRAY_APPEND(verdict->chain, ((struct chain_row){stage, name, track, start_ns, offset_ns, ns}));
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
    const char *name = node->name->site->name;
    const bool is_of_all = node == finding->gpu.multiplied;
    const struct gpu_zone_row *first = is_of_all ? &node->first : work;
    const int64_t end_ns = is_of_all ? node->last_end_ns : work->at.end_ns;
    add_stage(verdict, "record", name,
              thread_key_words(wording, thread_key_of(process, work->record_tid)), first->record_ns,
              NO_TIME);
    add_stage(verdict, "submit", name,
              thread_key_words(wording, thread_key_of(process, work->submit_tid)), first->submit_ns,
              NO_TIME);
    add_stage(verdict, "execute", name, node->name->queue->name, first->at.ns,
              gpu_zone_duration_ns(&wording->model->gpu.pauses, node->name->queue, first->at.ns,
                                   end_ns, node->name->rank == RANK_LABEL));
    const struct call_row *wait = &finding->wait;
    if (wait->name)
        add_stage(verdict, "wait", wait->name, thread_key_words(wording, wait->at.group),
                  wait->call_start_ns, wait->call_end_ns - wait->call_start_ns);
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
        .cause = row->cause,
        .cause_key = cause_keys[row->cause],
        .culprit = finding_culprit_name(finding, wording->model),
        .shader_count = NAN,
        .thread = thread_key_words(wording, finding_thread(finding)),
    };
    verdict.reason = finding_reason(wording, verdict_add_shaders(wording, &verdict));
    list_uses(wording, &verdict);
    const int64_t least_ns =
        most_of(1, finding_growth(finding).ns[USE_WHOLE] / 100 * LEAST_SUSPECT_PERCENT);
    list_cpu_suspects(wording, least_ns, &verdict);
    list_gpu_suspects(wording, least_ns, &verdict);
    array_sort(&verdict.suspects, compare_suspects);
    follow_chain(wording, &verdict);
    verdict_add_side_findings(wording, &verdict);
    return verdict;
}
