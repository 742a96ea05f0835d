/* Collects unfinished zones and locks while the model is read, and lists them with the GPU's
 * unfinished work. */
#include "cli/explain/endings.h"

#include "cli/explain/wording.h"
#include "os/command/text.h"

enum { MOST_LEFTOVERS = 10000, MOST_IN_FLIGHT_PER_QUEUE = 1000, MOST_BEFORE_THREADS = 24 };

static struct process_ending *ending_of(struct explain_reading *reading,
                                        const struct trace_process *process)
{
    return ARRAY_AT(reading->processes, process->index);
}

static bool note_process(void *context, const struct trace_process *process)
{
    ending_of(context, process)->process = process;
    return true;
}

static void add_leftover(struct explain_reading *reading, const struct trace_thread *thread,
                         int64_t end_ns, struct leftover leftover)
{
    /* What a pause has cut short was not left open by the process's end. */
    if (!model_selects(&reading->model, thread->process) ||
        is_paused_at(&reading->model.gpu.pauses, thread->process, end_ns))
        return;
    if (reading->leftovers.count == MOST_LEFTOVERS) {
        reading->leftovers_left_out++;
        return;
    }
    leftover.name = text_keep(reading->texts, leftover.name);
    leftover.track = thread_words(reading->texts, thread);
    leftover.pid = thread->process->pid;
    leftover.count = 1;
    leftover.before_end_ns = most_of(0, thread->process->end_ns - leftover.start_ns);
    ARRAY_APPEND(reading->leftovers, leftover);
}

static bool note_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct explain_reading *reading = context;
    ending_of(reading, cpu->thread->process)->zone_count++;
    if (cpu->unfinished)
        add_leftover(
            reading, cpu->thread, cpu->zone.end_ns,
            (struct leftover){"open", cpu->zone.name, "cpu_zone", .start_ns = cpu->zone.start_ns,
                              .detail = site_words(reading->texts, cpu->zone.site), cpu->depth});
    return model_visitor.cpu_zone(context, cpu);
}

static bool note_cpu_forest(void *context, const struct trace_forest *forest)
{
    ending_of(context, forest->thread->process)->zone_count += forest->count;
    return model_visitor.cpu_forest(context, forest);
}

static bool note_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct explain_reading *reading = context;
    const struct trace_lock_holder *holder = wait->holder_count ? wait->holders : NULL;
    if (wait->use.unfinished)
        add_leftover(reading, wait->use.thread, wait->use.end_ns,
                     (struct leftover){"waiting", wait->use.name, "lock_wait",
                                       .start_ns = wait->use.start_ns,
                                       .detail = holder_words(reading->texts, holder), UINT32_MAX});
    return model_visitor.lock_wait(context, wait);
}

static bool note_lock_hold(void *context, const struct trace_lock_use *hold)
{
    if (hold->unfinished)
        add_leftover(context, hold->thread, hold->end_ns,
                     (struct leftover){"holding", hold->name, "lock_hold",
                                       .start_ns = hold->start_ns, .depth = UINT32_MAX - 1});
    return true;
}

static bool note_sample(void *context, const struct trace_sample *sample)
{
    if (!trace_sample_is_blocked(sample))
        return true;
    struct final_wait *wait =
        ARRAY_AT(((struct explain_reading *)context)->waits, sample->thread->index);
    const struct blocked_call call = blocked_call_of(&sample->stack);
    const bool goes_on = wait->thread && wait->end_ns == sample->time_ns;
    if (call.is_known)
        *wait =
            (struct final_wait){sample->thread, call, goes_on ? wait->start_ns : sample->time_ns,
                                trace_sample_end_ns(sample)};
    return true;
}

/* Dying wakes a thread, so the trace cannot show that a wait would have gone on. */
static void add_last_waits(struct explain_reading *reading)
{
    enum { LEAST_NS = 100000000 };
    for (ARRAY_EACH(wait, reading->waits)) {
        if (!wait->thread)
            continue;
        const int64_t early_ns = wait->thread->process->end_ns - wait->end_ns;
        if (early_ns > LEAST_NS || wait->end_ns - wait->start_ns < LEAST_NS)
            continue;
        const char *detail = early_ns > 0 ? WORDS(reading->texts, "until %s before the end",
                                                  time_text(early_ns).text)
                                          : "until the end";
        if (wait->call.callee)
            detail = WORDS(reading->texts, "in '%s' %s", wait->call.callee, detail);
        add_leftover(reading, wait->thread, wait->thread->process->end_ns - 1,
                     (struct leftover){"last_wait", wait->call.function, "blocked",
                                       .start_ns = wait->start_ns, .detail = detail, UINT32_MAX});
    }
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    if (!loss->process)
        return true;
    struct process_ending *process = ending_of(context, loss->process);
    process->lost_device = process->lost_device || strcmp(loss->cause, "device_lost") == 0;
    if (__builtin_add_overflow(process->lost_count, loss->count, &process->lost_count))
        process->lost_count = UINT64_MAX;
    return true;
}

DEFINE_SHADER_CATALOG_CALLBACKS(struct explain_reading, circumstances.shaders)

static bool note_queue(void *context, const struct trace_queue *queue)
{
    struct explain_reading *reading = context;
    ARRAY_APPEND(reading->queues, queue);
    shader_catalog_add_queue(&reading->circumstances.shaders, queue);
    return true;
}

static bool note_gpu_state(void *context, const struct trace_gpu_state *state)
{
    gpu_states_add(&((struct explain_reading *)context)->circumstances.states, state);
    return true;
}

static bool note_counter(void *context, const struct trace_counter *counter)
{
    gpu_states_add_counter(&((struct explain_reading *)context)->circumstances.states, counter);
    return true;
}

bool explain_reading_make(struct input *input, struct map *texts, struct explain_reading *reading)
{
    *reading = (struct explain_reading){.texts = texts};
    model_init(&reading->model, input_selection(input));
    /* How a process ended matters whichever of its time is selected. */
    struct trace_visitor kept = model_visitor, dropped = model_dropped_visitor;
    kept.cpu_zone = dropped.cpu_zone = note_cpu_zone;
    kept.cpu_forest = dropped.cpu_forest = note_cpu_forest;
    kept.lock_wait = dropped.lock_wait = note_lock_wait;
    kept.lock_hold = dropped.lock_hold = note_lock_hold;
    kept.sample = dropped.sample = note_sample;
    kept.gpu_state = dropped.gpu_state = note_gpu_state;
    kept.counter = dropped.counter = note_counter;
    kept.shader = take_shader;
    kept.shader_statistic = take_shader_statistic;
    kept.shader_code = take_shader_code;
    kept.queue = note_queue;
    kept.process = note_process;
    kept.loss = note_loss;
    if (!input_read_both(input, &kept, &dropped, reading))
        return false;
    add_last_waits(reading);
    model_finish(&reading->model);
    shader_catalog_finish(&reading->circumstances.shaders);
    gpu_states_finish(&reading->circumstances.states);
    return true;
}

void explain_reading_free(struct explain_reading *reading)
{
    model_free(&reading->model);
    shader_catalog_free(&reading->circumstances.shaders);
    gpu_states_free(&reading->circumstances.states);
    free(reading->processes.items);
    free(reading->queues.items);
    free(reading->leftovers.items);
    free(reading->waits.items);
}

#define ENDING(explanation, ...) \
    ARRAY_APPEND((explanation)->endings, WORDS(&(explanation)->texts, __VA_ARGS__))

static bool has_unfinished_work(struct explain_reading *reading,
                                const struct trace_process *process)
{
    struct gpu_zone_row zone;
    for (EACH_ROW(zone, rows_all(&reading->model.gpu.unfinished)))
        if (zone.name->queue->process == process)
            return true;
    return false;
}

static const char *how_it_ended(struct explain_reading *reading, const struct process_ending *ended)
{
    if (ended->lost_device)
        return "lost its GPU device";
    if (!ended->process->stopped_cleanly && !ended->process->is_observed)
        return "did not stop cleanly: it crashed, was killed, or is still running";
    if (!has_unfinished_work(reading, ended->process))
        return NULL;
    return ended->process->is_snapshot ? "had GPU work that had not finished when this was saved"
                                       : "ended with GPU work that never finished";
}

static struct leftover gpu_leftover(const struct gpu_zone_row *zone, const char *state, int64_t ns)
{
    const struct trace_queue *queue = zone->name->queue;
    return (struct leftover){.state = state,
                             .name = zone->name->site->name,
                             .kind = zone->name->kind,
                             .track = queue->name,
                             .pid = queue->process->pid,
                             .submit = zone->submit,
                             .count = 1,
                             .start_ns = ns,
                             .before_end_ns = most_of(0, queue->process->end_ns - ns)};
}

static void explain_queue(struct explain_reading *reading, const struct queue_facts *facts,
                          struct explanation *explanation)
{
    struct map *texts = &explanation->texts;
    const char *finished = "no submit finished";
    struct gpu_zone_row zone;
    for (EACH_ROW(zone, rows_of(&reading->model.gpu.zones, facts->queue->index))) {
        if (zone.submit != facts->last_submit)
            continue;
        ARRAY_APPEND(explanation->leftovers, gpu_leftover(&zone, "last_finished", zone.at.end_ns));
        finished = WORDS(texts, "the last submit that finished is number %" PRIu64, zone.submit);
        break;
    }
    ENDING(explanation, "On '%s', %s; %s.", facts->queue->name, finished,
           facts->unfinished
               ? WORDS(texts, "number %" PRIu64 " is the first that was not seen to finish",
                       facts->unfinished_submit)
               : "no later one was in flight");
}

typedef ARRAY(struct leftover) leftover_list;

struct leftover_group {
    struct map_entry entry;
    leftover_list *list; /* NULL if it is left out */
    size_t index;
};

/* A row per name, apart for the first submit that did not finish. Only that one's rows go before
 * the threads', so that a deep queue does not push those out of sight. */
static void list_in_flight(struct explain_reading *reading, const struct queue_facts *facts,
                           leftover_list *first, leftover_list *later)
{
    struct map groups = {0};
    struct gpu_zone_row zone;
    for (EACH_ROW(zone, rows_of(&reading->model.gpu.unfinished, facts->queue->index))) {
        const bool is_first = !facts->unfinished || zone.submit <= facts->unfinished_submit;
        const size_t known_count = map_count(&groups);
        struct leftover_group *group =
            allocated(map_get(&groups, zone.name, is_first, sizeof *group));
        if (group->list) {
            group->list->items[group->index].count++;
        } else if (known_count >= MOST_IN_FLIGHT_PER_QUEUE) {
            reading->leftovers_left_out++;
        } else {
            struct leftover row = gpu_leftover(&zone, "in_flight", zone.at.ns);
            row.detail = site_words(reading->texts, zone.name->site);
            group->list = is_first && known_count < MOST_BEFORE_THREADS ? first : later;
            group->index = group->list->count;
            ARRAY_APPEND(*group->list, row);
        }
    }
    map_clear(&groups);
}

/* Each thread's zones and locks from the outside in. */
static int compare_leftovers(const void *left, const void *right)
{
    const struct leftover *a = left, *b = right;
    int order = strcmp(a->track, b->track);
    order = order ? order : COMPARE(a->start_ns, b->start_ns);
    order = order ? order : COMPARE(a->depth, b->depth);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_queues(const void *left, const void *right)
{
    return os_natural_compare((*(const struct queue_facts *const *)left)->queue->name,
                              (*(const struct queue_facts *const *)right)->queue->name);
}

static void explain_process(struct explain_reading *reading, const struct trace_process *process,
                            struct explanation *explanation)
{
    ARRAY(const struct queue_facts *) queues = {0};
    for (ARRAY_EACH(facts, reading->model.gpu.queues))
        if (facts->queue && facts->queue->process == process)
            ARRAY_APPEND(queues, facts);
    array_sort(&queues, compare_queues);
    leftover_list first = {0}, later = {0};
    for (size_t i = 0; i < queues.count; i++) {
        explain_queue(reading, queues.items[i], explanation);
        list_in_flight(reading, queues.items[i], &first, &later);
    }
    for (size_t i = 0; i < first.count; i++)
        ARRAY_APPEND(explanation->leftovers, first.items[i]);
    for (size_t i = 0; i < reading->leftovers.count; i++)
        if (reading->leftovers.items[i].pid == process->pid)
            ARRAY_APPEND(explanation->leftovers, reading->leftovers.items[i]);
    for (size_t i = 0; i < later.count; i++)
        ARRAY_APPEND(explanation->leftovers, later.items[i]);
    free(first.items);
    free(later.items);
    free(queues.items);
}

static int compare_processes(const void *left, const void *right)
{
    const struct trace_process *a = ((const struct process_ending *)left)->process;
    const struct trace_process *b = ((const struct process_ending *)right)->process;
    return COMPARE(a ? a->pid : 0, b ? b->pid : 0);
}

void explain_reading_add_endings(struct explain_reading *reading, struct explanation *explanation)
{
    array_sort(&reading->processes, compare_processes);
    array_sort(&reading->leftovers, compare_leftovers);
    for (size_t i = 0; i < reading->processes.count; i++) {
        const struct trace_process *process = reading->processes.items[i].process;
        const char *how = process ? how_it_ended(reading, &reading->processes.items[i]) : NULL;
        if (!how)
            continue;
        ENDING(explanation, "'%s' (pid %" PRIu32 ") %s.", process->name, process->pid, how);
        if (is_paused_at(&reading->model.gpu.pauses, process, process->end_ns - 1))
            ENDING(explanation,
                   "Its recording was paused then, so what it was doing is not known.");
        explain_process(reading, process, explanation);
    }
    if (explanation->endings.count && reading->leftovers_left_out)
        ENDING(explanation, "%s more unfinished zones are not listed.",
               count_text(reading->leftovers_left_out).text);
}
