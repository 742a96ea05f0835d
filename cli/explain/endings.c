/* Says what a crash, a hang or a lost device left open and in flight. */
#include "cli/explain/endings.h"

#include "cli/explain/wording.h"

#include <string.h>

enum { MOST_LEFTOVERS = 10000, MOST_IN_FLIGHT_PER_QUEUE = 1000, MOST_BEFORE_THREADS = 24 };

static struct process_outline *outline_of(struct outline *outline,
                                          const struct trace_process *process)
{
    return ARRAY_AT(outline->processes, process->index);
}

static bool note_process(void *context, const struct trace_process *process)
{
    outline_of(context, process)->process = process;
    return true;
}

/* NULL if there is no room, or the process is not chosen. */
static struct leftover *leave_over(struct outline *outline, const struct trace_thread *thread,
                                   struct leftover leftover)
{
    if (outline->model.pid && thread->process->pid != outline->model.pid)
        return NULL;
    if (outline->leftovers.count == MOST_LEFTOVERS) {
        outline->leftovers_left_out++;
        return NULL;
    }
    leftover.name = dictionary_keep(outline->texts, leftover.name);
    leftover.track = thread_words(outline->texts, thread);
    leftover.pid = thread->process->pid;
    leftover.count = 1;
    leftover.before_end_ns = most_of(0, thread->process->end_ns - leftover.start_ns);
    ARRAY_APPEND(outline->leftovers, leftover);
    return &outline->leftovers.items[outline->leftovers.count - 1];
}

static bool note_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct outline *outline = context;
    outline_of(outline, cpu->thread->process)->zone_count++;
    const struct leftover open = {"open", cpu->zone.name, "cpu_zone",
                                  .start_ns = cpu->zone.start_ns, .depth = cpu->depth};
    struct leftover *kept = cpu->unfinished ? leave_over(outline, cpu->thread, open) : NULL;
    if (kept)
        kept->detail = site_words(outline->texts, cpu->zone.site);
    return model_visitor.cpu_zone(context, cpu);
}

static bool note_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct outline *outline = context;
    const struct leftover waiting = {"waiting", wait->use.name, "lock_wait",
                                     .start_ns = wait->use.start_ns, .depth = UINT32_MAX};
    struct leftover *kept =
        wait->use.unfinished ? leave_over(outline, wait->use.thread, waiting) : NULL;
    if (kept && wait->holder_count)
        kept->detail = holder_words(outline->texts, wait->holders);
    return model_visitor.lock_wait(context, wait);
}

static bool note_lock_hold(void *context, const struct trace_lock_use *hold)
{
    if (hold->unfinished)
        leave_over(context, hold->thread,
                   (struct leftover){"holding", hold->name, "lock_hold", .start_ns = hold->start_ns,
                                     .depth = UINT32_MAX - 1});
    return true;
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    if (!loss->process)
        return true;
    struct process_outline *process = outline_of(context, loss->process);
    process->lost_device = process->lost_device || strcmp(loss->cause, "device_lost") == 0;
    if (__builtin_add_overflow(process->lost_count, loss->count, &process->lost_count))
        process->lost_count = UINT64_MAX;
    return true;
}

bool outline_read(struct input *input, struct dictionary *texts, struct outline *outline)
{
    *outline = (struct outline){.texts = texts};
    const struct selection *selection = input_selection(input);
    model_init(&outline->model, selection->pid, selection->from_ns, selection->to_ns);
    /* How a process ended matters whichever part of it is chosen. */
    struct trace_visitor kept = model_visitor;
    kept.cpu_zone = note_cpu_zone;
    kept.lock_wait = note_lock_wait;
    kept.lock_hold = note_lock_hold;
    struct trace_visitor dropped = kept;
    dropped.frame = NULL;
    kept.process = note_process;
    kept.loss = note_loss;
    if (!input_read_both(input, &kept, &dropped, outline))
        return false;
    model_finish(&outline->model, true);
    return true;
}

void outline_free(struct outline *outline)
{
    model_free(&outline->model);
    free(outline->processes.items);
    free(outline->leftovers.items);
}

#define ENDING(explanation, ...) \
    ARRAY_APPEND((explanation)->endings, (struct note){WORDS((explanation)->texts, __VA_ARGS__)})

static struct cursor unfinished_of(struct outline *outline, const struct queue_facts *facts)
{
    return ledger_between(&outline->model.unfinished, facts->queue->index, INT64_MIN, INT64_MAX);
}

static bool has_unfinished_work(struct outline *outline, const struct trace_process *process)
{
    struct gpu_zone_row zone;
    for (struct cursor all = ledger_all(&outline->model.unfinished); cursor_next(&all, &zone);)
        if (zone.name->queue->process == process)
            return true;
    return false;
}

static const char *how_it_ended(struct outline *outline, const struct process_outline *ended)
{
    if (ended->lost_device)
        return "lost its GPU device";
    if (!ended->process->stopped_cleanly && !ended->process->is_observed)
        return "did not stop cleanly: it crashed, was killed, or is still running";
    if (!has_unfinished_work(outline, ended->process))
        return NULL;
    return ended->process->is_snapshot ? "had GPU work that had not finished when this was saved"
                                       : "ended with GPU work that never finished";
}

static struct leftover gpu_leftover(struct dictionary *texts, const struct gpu_zone_row *zone,
                                    const char *state, int64_t ns)
{
    const struct trace_queue *queue = zone->name->queue;
    return (struct leftover){.state = state,
                             .name = dictionary_keep(texts, zone->name->entry.name),
                             .kind = dictionary_keep(texts, zone->name->kind),
                             .track = queue->name,
                             .pid = queue->process->pid,
                             .submit = zone->submit,
                             .count = 1,
                             .start_ns = ns,
                             .before_end_ns = most_of(0, queue->process->end_ns - ns)};
}

static void explain_queue(struct outline *outline, const struct queue_facts *facts,
                          struct explanation *explanation)
{
    struct dictionary *texts = explanation->texts;
    const char *finished = "no submit finished";
    struct gpu_zone_row zone;
    struct cursor zones =
        ledger_between(&outline->model.gpu_zones, facts->queue->index, INT64_MIN, INT64_MAX);
    while (cursor_next(&zones, &zone)) {
        if (zone.submit != facts->last_submit)
            continue;
        ARRAY_APPEND(explanation->leftovers,
                     gpu_leftover(texts, &zone, "last_finished", zone.at.end_ns));
        finished = WORDS(texts, "the last submit that finished is number %" PRIu64, zone.submit);
        break;
    }
    ENDING(explanation, "On '%s', %s; %s.", facts->queue->name, finished,
           facts->unfinished
               ? WORDS(texts, "number %" PRIu64 " is the first that was not seen to finish",
                       facts->unfinished_submit)
               : "no later one was in flight");
}

struct leftovers {
    struct leftover *items;
    size_t count, capacity;
};

struct leftover_group {
    struct entry entry;
    struct leftovers *list; /* NULL if it is left out */
    size_t index;
};

/* A row per name, apart for the first submit that did not finish. Only that one's rows go before
 * the threads', so that a deep queue does not push those out of sight. */
static void list_in_flight(struct outline *outline, const struct queue_facts *facts,
                           struct leftovers *first, struct leftovers *later)
{
    struct dictionary groups = {0};
    struct gpu_zone_row zone;
    for (struct cursor zones = unfinished_of(outline, facts); cursor_next(&zones, &zone);) {
        const bool is_first = !facts->unfinished || zone.submit <= facts->unfinished_submit;
        const size_t known_count = groups.values.count;
        struct leftover_group *group = dictionary_get(
            &groups, (uint64_t)zone.name->entry.index << 1 | is_first, "", sizeof *group);
        if (group->list) {
            group->list->items[group->index].count++;
        } else if (known_count >= MOST_IN_FLIGHT_PER_QUEUE) {
            outline->leftovers_left_out++;
        } else {
            struct leftover row = gpu_leftover(outline->texts, &zone, "in_flight", zone.at.ns);
            row.detail = site_words(outline->texts, zone.name->site);
            group->list = is_first && known_count < MOST_BEFORE_THREADS ? first : later;
            group->index = group->list->count;
            ARRAY_APPEND(*group->list, row);
        }
    }
    dictionary_free(&groups);
}

/* Each thread's zones and locks from the outside in. */
static int compare_leftovers(const void *left, const void *right)
{
    const struct leftover *a = left;
    const struct leftover *b = right;
    int order = strcmp(a->track, b->track);
    order = order ? order : COMPARE(a->start_ns, b->start_ns);
    order = order ? order : COMPARE(a->depth, b->depth);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_queues(const void *left, const void *right)
{
    return strverscmp((*(const struct queue_facts *const *)left)->queue->name,
                      (*(const struct queue_facts *const *)right)->queue->name);
}

static void explain_process(struct outline *outline, const struct trace_process *process,
                            struct explanation *explanation)
{
    ARRAY(const struct queue_facts *) queues = {0};
    for (size_t i = 0; i < outline->model.queues.count; i++) {
        const struct queue_facts *facts = &outline->model.queues.items[i];
        if (facts->queue && facts->queue->process == process)
            ARRAY_APPEND(queues, facts);
    }
    if (queues.count)
        qsort(queues.items, queues.count, sizeof *queues.items, compare_queues);
    struct leftovers first = {0}, later = {0};
    for (size_t i = 0; i < queues.count; i++) {
        explain_queue(outline, queues.items[i], explanation);
        list_in_flight(outline, queues.items[i], &first, &later);
    }
    for (size_t i = 0; i < first.count; i++)
        ARRAY_APPEND(explanation->leftovers, first.items[i]);
    for (size_t i = 0; i < outline->leftovers.count; i++)
        if (outline->leftovers.items[i].pid == process->pid)
            ARRAY_APPEND(explanation->leftovers, outline->leftovers.items[i]);
    for (size_t i = 0; i < later.count; i++)
        ARRAY_APPEND(explanation->leftovers, later.items[i]);
    free(first.items);
    free(later.items);
    free(queues.items);
}

static int compare_processes(const void *left, const void *right)
{
    const struct trace_process *a = (*(const struct process_outline *const *)left)->process;
    const struct trace_process *b = (*(const struct process_outline *const *)right)->process;
    return COMPARE(a->pid, b->pid);
}

void outline_explain_endings(struct outline *outline, struct explanation *explanation)
{
    ARRAY(const struct process_outline *) processes = {0};
    for (size_t i = 0; i < outline->processes.count; i++)
        if (outline->processes.items[i].process)
            ARRAY_APPEND(processes, &outline->processes.items[i]);
    if (processes.count)
        qsort(processes.items, processes.count, sizeof *processes.items, compare_processes);
    if (outline->leftovers.count)
        qsort(outline->leftovers.items, outline->leftovers.count, sizeof(struct leftover),
              compare_leftovers);
    for (size_t i = 0; i < processes.count; i++) {
        const struct trace_process *process = processes.items[i]->process;
        const char *how = how_it_ended(outline, processes.items[i]);
        if (!how)
            continue;
        ENDING(explanation, "'%s' (pid %" PRIu32 ") %s.", process->name, process->pid, how);
        explain_process(outline, process, explanation);
    }
    free(processes.items);
    if (explanation->endings.count && outline->leftovers_left_out)
        ENDING(explanation, "%s more unfinished zones are not listed.",
               count_text(outline->leftovers_left_out).text);
}
