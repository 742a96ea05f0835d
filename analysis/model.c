/* Gathers the model's facts from events. gpu_time.c and thread_time.c make sense of them. */
#include "analysis/model.h"

#include "analysis/gpu_time.h"
#include "analysis/thread_time.h"

#include <stdlib.h>
#include <string.h>

static bool is_chosen(const struct model *model, const struct trace_process *process)
{
    return !model->pid || process->pid == model->pid;
}

static uint64_t argument_of(const struct trace_zone *zone, const char *key)
{
    for (size_t i = 0; i < zone->argument_count; i++) {
        const struct trace_argument *argument = &zone->arguments[i];
        if (argument->type != TRACE_STRING && strcmp(argument->key, key) == 0)
            return argument->type == TRACE_DOUBLE ? argument->double_value > 0
                                                  : argument->unsigned_value;
    }
    return 0;
}

static bool add_thread(void *context, const struct trace_thread *thread)
{
    struct model *model = context;
    if (!thread->fiber && is_chosen(model, thread->process))
        ARRAY_APPEND(model->threads,
                     ((struct thread_facts){.key = thread_key_of(thread->process, thread->tid),
                                            .thread = thread,
                                            .queue = NO_QUEUE}));
    return true;
}

static void add_ending(struct model *model, struct place at, enum activity activity,
                       uint32_t holder_tid)
{
    if (at.end_ns - at.ns >= LONG_ZONE_NS || activity == ACTIVITY_PRESENT)
        ledger_add(&model->endings, &(struct ending_row){{at.group >> 32, at.end_ns, at.ns},
                                                         at.ns,
                                                         (uint32_t)at.group,
                                                         activity,
                                                         holder_tid});
}

void model_add_ending(struct model *model, thread_key thread, int64_t start_ns, int64_t end_ns,
                      enum activity activity)
{
    add_ending(model, (struct place){thread, start_ns, end_ns}, activity, 0);
}

/* A thread that goes straight on has not finished anything. Returns whether it paused. */
static bool end_run(struct model *model, const struct traced_run *run, int64_t next_start_ns)
{
    enum { LEAST_PAUSE_NS = 2000000 };
    if (!run->thread)
        return true;
    const thread_key thread = thread_key_of(run->thread->process, run->thread->tid);
    ledger_add(&model->traced, &(struct place){thread, run->start_ns, run->end_ns});
    const bool pauses = next_start_ns - run->end_ns >= LEAST_PAUSE_NS;
    if (pauses)
        model_add_ending(model, thread, run->since_ns, run->end_ns, ACTIVITY_CALL);
    return pauses;
}

static void add_traced_time(struct model *model, const struct trace_thread *thread,
                            int64_t start_ns, int64_t end_ns)
{
    if (thread->fiber || !is_chosen(model, thread->process))
        return;
    struct traced_run *run = ARRAY_AT(model->runs, thread->index);
    if (run->thread && start_ns >= run->start_ns && start_ns - run->end_ns < LEAST_GAP_NS) {
        run->end_ns = most_of(run->end_ns, end_ns);
        return;
    }
    const int64_t since_ns = end_run(model, run, start_ns) ? start_ns : run->since_ns;
    *run = (struct traced_run){thread, start_ns, end_ns, since_ns};
}

static void add_call(struct model *model, struct call_row call, const struct trace_flows *flows)
{
    call.call_start_ns = call.at.ns;
    call.call_end_ns = call.at.end_ns;
    ledger_add(&model->calls, &call);
    if (call.activity == ACTIVITY_COMPILE)
        ledger_add(&model->compiling,
                   &(struct place){call.at.group >> 32, call.at.ns, call.at.end_ns});
    for (size_t i = 0; flows && i < flows->incoming_count; i++)
        ledger_add(&model->awaited, &(struct arrow_end_row){call.at, flows->incoming[i]});
}

/* Of a call that has been told from a program's zones by its name already. */
static const char *api_of(const char *call)
{
    return call[0] == 'v' ? "vulkan" : call[0] == 'c' ? "opencl" : "opengl";
}

enum activity model_activity_of(struct model *model, const struct trace_zone *zone)
{
    uint8_t *known = ARRAY_AT(model->activities, zone->site->index);
    if (!*known)
        *known = (uint8_t)(activity_of(zone->site->name) + 1);
    const enum activity activity = (enum activity)(*known - 1);
    const bool is_transfer =
        activity_waits_for_device(activity) && strncmp(zone->site->name, "clEnqueue", 9) == 0;
    return is_transfer && !argument_of(zone, "blocking") ? ACTIVITY_SUBMIT : activity;
}

static bool add_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct model *model = context;
    if (model_absorbs(model, cpu))
        return true;
    const struct trace_zone *zone = &cpu->zone;
    enum activity activity = model_activity_of(model, zone);
    if (!is_chosen(model, cpu->thread->process))
        return true;
    if (cpu->depth == 0)
        add_traced_time(model, cpu->thread, zone->start_ns, zone->end_ns);
    if (cpu->suspended_ns)
        return true;
    /* A call that never returned has no arguments, and did block. */
    if (cpu->unfinished)
        activity = activity_of(zone->site->name);
    const thread_key thread = thread_key_of(cpu->thread->process, cpu->tid);
    model_add_ending(model, thread, zone->start_ns, zone->end_ns, activity);
    const bool is_brief = zone->end_ns - zone->start_ns < LEAST_GAP_NS;
    if (activity > ACTIVITY_SUBMIT || (activity == ACTIVITY_SUBMIT && !is_brief))
        add_call(model,
                 (struct call_row){.at = {thread, zone->start_ns, zone->end_ns},
                                   .name = zone->site->name,
                                   .api = api_of(zone->site->name),
                                   .activity = activity,
                                   .has_returned = !cpu->unfinished},
                 &zone->flows);
    return true;
}

static bool add_fiber_run(void *context, const struct trace_fiber_run *run)
{
    add_traced_time(context, run->thread, run->start_ns, run->end_ns);
    return true;
}

/* A row of polls leaves one instant, at its end. */
static bool add_instant(void *context, const struct trace_cpu_zone *instant)
{
    struct model *model = context;
    const int64_t end_ns = instant->zone.start_ns;
    if (!is_chosen(model, instant->thread->process) || strcmp(instant->zone.name, "polled") != 0)
        return true;
    const uint64_t since_ns = argument_of(&instant->zone, "since_ns");
    if (!since_ns || since_ns > (uint64_t)end_ns)
        return true;
    const struct place at = {thread_key_of(instant->thread->process, instant->tid),
                             end_ns - (int64_t)since_ns, end_ns};
    add_call(
        model,
        (struct call_row){at, .name = "polling", .activity = ACTIVITY_FENCE, .has_returned = true},
        &instant->zone.flows);
    model_add_ending(model, at.group, at.ns, end_ns, ACTIVITY_FENCE);
    ledger_add(&model->traced, &at);
    return true;
}

static bool add_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct model *model = context;
    const struct trace_lock_use *use = &wait->use;
    if (!is_chosen(model, use->thread->process) || lock_wait_is_noise(wait))
        return true;
    const struct place at = {thread_key_of(use->thread->process, use->tid), use->start_ns,
                             use->end_ns};
    add_call(model, (struct call_row){at, .name = use->name, .activity = ACTIVITY_LOCK}, NULL);
    add_ending(model, at, ACTIVITY_LOCK, wait->holder_count ? wait->holders->tid : 0);
    ledger_add(&model->traced, &at);
    return true;
}

/* The trace counts how often a thread left its core for each reason, and not for how long. Where it
 * had both, the time is shared by the counts; but a thread that hardly ran was hardly preempted,
 * and none is for long at a time. */
static bool add_thread_time(void *context, const struct trace_thread_time *time)
{
    enum { MOST_RIVALS = 8, MOST_PREEMPTED_NS = 10000000 };
    struct model *model = context;
    if (!is_chosen(model, time->thread->process))
        return true;
    struct rest_row row = {.at = {thread_key_of(time->thread->process, time->thread->tid),
                                  time->start_ns, time->end_ns},
                           .preempted_ns = most_of(0, time->end_ns - time->start_ns - time->cpu_ns),
                           .others_cpu_ns = time->others_cpu_ns,
                           .is_clocked = true};
    if (time->sleeps) {
        const double share =
            (double)time->preemptions / ((double)time->preemptions + (double)time->sleeps);
        row.sleep_ns = row.preempted_ns;
        row.preempted_ns = (int64_t)(share * (double)row.sleep_ns);
        if (row.preempted_ns / MOST_RIVALS > time->cpu_ns)
            row.preempted_ns = MOST_RIVALS * time->cpu_ns;
        if ((uint64_t)row.preempted_ns / MOST_PREEMPTED_NS >= time->preemptions)
            row.preempted_ns = MOST_PREEMPTED_NS * (int64_t)time->preemptions;
        row.sleep_ns -= row.preempted_ns;
    }
    ledger_add(&model->clocks, &row);
    if (row.sleep_ns < time->cpu_ns)
        model_add_ending(model, row.at.group, time->start_ns, time->end_ns, ACTIVITY_CALL);
    return true;
}

static void add_change(struct model *model, const struct trace_thread *thread, int64_t ns,
                       enum core_change change)
{
    if (thread && is_chosen(model, thread->process))
        ledger_add(&model->switches,
                   &(struct switch_row){{thread_key_of(thread->process, thread->tid), ns, change},
                                        change});
}

static bool add_switch(void *context, const struct trace_switch *event)
{
    add_change(context, event->from, event->time_ns,
               strcmp(event->state, "runnable") == 0 ? WAS_PREEMPTED : FELL_ASLEEP);
    add_change(context, event->to, event->time_ns, GOT_CORE);
    return true;
}

static bool add_frame(void *context, const struct trace_frame *frame)
{
    struct model *model = context;
    if (frame->unfinished || !is_chosen(model, frame->process))
        return true;
    struct series_facts *series = ARRAY_AT(model->series, frame->series);
    *series = (struct series_facts){frame->process, frame->name, series->count + 1, NO_THREAD};
    ledger_add(&model->frames,
               &(struct frame_mark_row){{frame->series, frame->start_ns, (int64_t)~frame->number},
                                        frame->end_ns,
                                        frame->number,
                                        frame->queue,
                                        frame->tid,
                                        frame->ends_on_gpu,
                                        frame_is_start_up(frame)});
    return true;
}

static struct queue_facts *facts_of(struct model *model, const struct trace_queue *queue)
{
    struct queue_facts *facts = ARRAY_AT(model->queues, queue->index);
    facts->queue = queue;
    return facts;
}

static const struct gpu_name *name_of(struct model *model, const struct trace_gpu_zone *gpu)
{
    const struct entry *kind = dictionary_get(&model->kinds, 0, gpu->kind, sizeof *kind);
    struct gpu_name *name =
        dictionary_get(&model->gpu_names, (uint64_t)gpu->queue->index << 32 | kind->index,
                       gpu->zone.site->name, sizeof *name);
    if (!name->queue)
        *name = (struct gpu_name){name->entry, gpu->queue, gpu->zone.site, kind->name,
                                  rank_of(gpu->kind)};
    return name;
}

void model_add_gpu_zone(struct model *model, const struct trace_gpu_zone *gpu, int64_t *self_ns)
{
    if (!is_chosen(model, gpu->queue->process))
        return;
    const struct trace_zone *zone = &gpu->zone;
    const struct gpu_name *name = name_of(model, gpu);
    const uint32_t queue = gpu->queue->index;
    struct queue_facts *facts = facts_of(model, gpu->queue);
    facts->has_whole_work |= name->rank == RANK_SUBMIT || strcmp(gpu->kind, "kernel") == 0;
    facts->has_passes |= name->rank >= RANK_PASS;
    facts->last_end_ns = most_of(facts->last_end_ns, zone->end_ns);
    facts->last_submit = gpu->submit > facts->last_submit ? gpu->submit : facts->last_submit;
    ledger_add(&model->gpu_zones, &(struct gpu_zone_row){{queue, zone->start_ns, zone->end_ns},
                                                         name,
                                                         self_ns,
                                                         gpu->submit,
                                                         gpu->record_ns,
                                                         gpu->submit_ns,
                                                         gpu->error_ns,
                                                         gpu->record_tid,
                                                         gpu->submit_tid});
    for (size_t i = 0; i < zone->flows.outgoing_count; i++)
        ledger_add(&model->arrows,
                   &(struct arrow_row){{zone->flows.outgoing[i], zone->start_ns, zone->end_ns},
                                       gpu->submit_ns,
                                       queue,
                                       argument_of(zone, "after_acquire") != 0});
    for (size_t i = 0; i < zone->flows.incoming_count; i++)
        ledger_add(
            &model->dependencies,
            &(struct arrow_end_row){{queue, zone->end_ns, zone->end_ns}, zone->flows.incoming[i]});
}

static bool add_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    model_add_gpu_zone(context, gpu, NULL);
    return true;
}

static bool add_unfinished_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct model *model = context;
    if (!is_chosen(model, gpu->queue->process))
        return true;
    facts_of(model, gpu->queue);
    ledger_add(&model->unfinished,
               &(struct gpu_zone_row){.at = {gpu->queue->index, gpu->submit_ns, gpu->submit_ns},
                                      .name = name_of(model, gpu),
                                      .submit = gpu->submit,
                                      .record_ns = gpu->record_ns,
                                      .submit_tid = gpu->submit_tid});
    return true;
}

static bool add_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    struct model *model = context;
    if (!is_chosen(model, busy->queue->process))
        return true;
    facts_of(model, busy->queue)->has_proven_time = true;
    gpu_time_add_work(model, busy);
    return true;
}

const struct trace_visitor model_visitor = {
    .thread = add_thread,
    .cpu_zone = add_cpu_zone,
    .fiber_run = add_fiber_run,
    .instant = add_instant,
    .lock_wait = add_lock_wait,
    .thread_time = add_thread_time,
    .context_switch = add_switch,
    .frame = add_frame,
    .gpu_zone = add_gpu_zone,
    .unfinished_gpu_zone = add_unfinished_gpu_zone,
    .gpu_busy = add_gpu_busy,
};

/* Of zones with the same edges, the outer first. Names settle what nothing else does. */
static int compare_gpu_zones(const void *left, const void *right)
{
    const struct gpu_zone_row *a = left;
    const struct gpu_zone_row *b = right;
    int order = place_compare(a, b);
    order = order ? order : COMPARE(a->name->rank, b->name->rank);
    order = order ? order : COMPARE(a->record_ns, b->record_ns);
    return order ? order : strcmp(a->name->entry.name, b->name->entry.name);
}

void model_init(struct model *model, uint32_t pid, int64_t from_ns, int64_t to_ns)
{
    const struct ledger gpu_zones = {.row_size = sizeof(struct gpu_zone_row),
                                     .compare = compare_gpu_zones};
    *model = (struct model){.pid = pid,
                            .from_ns = from_ns,
                            .to_ns = to_ns,
                            .frames = LEDGER_OF(struct frame_mark_row),
                            .gpu_zones = gpu_zones,
                            .unfinished = gpu_zones,
                            .works = LEDGER_OF(struct work_row),
                            .arrows = LEDGER_OF(struct arrow_row),
                            .dependencies = LEDGER_OF(struct arrow_end_row),
                            .queue_busy = LEDGER_OF(struct place),
                            .process_busy = LEDGER_OF(struct place),
                            .queue_open = LEDGER_OF(struct place),
                            .calls = LEDGER_OF(struct call_row),
                            .awaited = LEDGER_OF(struct arrow_end_row),
                            .rests = LEDGER_OF(struct rest_row),
                            .endings = LEDGER_OF(struct ending_row),
                            .clocks = LEDGER_OF(struct rest_row),
                            .switches = LEDGER_OF(struct switch_row),
                            .traced = LEDGER_OF(struct place),
                            .compiling = LEDGER_OF(struct place)};
}

static int compare_threads(const void *left, const void *right)
{
    return COMPARE(((const struct thread_facts *)left)->key,
                   ((const struct thread_facts *)right)->key);
}

struct thread_facts *model_thread(const struct model *model, thread_key key)
{
    const struct thread_facts wanted = {.key = key};
    return model->threads.count ? bsearch(&wanted, model->threads.items, model->threads.count,
                                          sizeof wanted, compare_threads)
                                : NULL;
}

static const struct thread_facts *first_thread_from(const struct model *model, thread_key key)
{
    size_t low = 0;
    for (size_t high = model->threads.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (model->threads.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return model->threads.count ? &model->threads.items[low] : NULL;
}

void model_threads_of(const struct model *model, uint32_t process,
                      const struct thread_facts **first, const struct thread_facts **end)
{
    *first = first_thread_from(model, (thread_key)process << 32);
    *end = first_thread_from(model, (thread_key)(process + 1) << 32);
}

uint32_t model_queue_named(const struct model *model, const struct trace_process *process,
                           const char *name)
{
    for (uint32_t i = 0; name[0] && i < model->queues.count; i++) {
        const struct trace_queue *queue = model->queues.items[i].queue;
        if (queue && queue->process == process && strcmp(queue->name, name) == 0)
            return i;
    }
    return NO_QUEUE;
}

static void finish_series(struct model *model)
{
    struct frame_mark_row mark, last = {.at.group = ANY_GROUP};
    const struct trace_process *process = NULL;
    thread_key leader = NO_THREAD;
    for (struct cursor all = ledger_all(&model->frames); cursor_next(&all, &mark); last = mark) {
        struct series_facts *series = &model->series.items[mark.at.group];
        if (series->process != process)
            leader = leading_thread(model, series->process);
        process = series->process;
        series->leading_thread = leader;
        if (mark.at.group == last.at.group && mark.queue == last.queue)
            continue;
        const uint32_t queue = model_queue_named(model, series->process, mark.queue);
        if (queue != NO_QUEUE)
            model->queues.items[queue].is_shown = true;
    }
}

void model_finish(struct model *model, bool needs_threads)
{
    ledger_sort(&model->frames);
    gpu_time_finish(model);
    if (!needs_threads)
        return;
    for (size_t i = 0; i < model->runs.count; i++)
        end_run(model, &model->runs.items[i], INT64_MAX);
    if (model->threads.count)
        qsort(model->threads.items, model->threads.count, sizeof *model->threads.items,
              compare_threads);
    thread_time_finish(model);
    finish_series(model);
}

void model_free(struct model *model)
{
    struct ledger *ledgers[] = {&model->frames,     &model->gpu_zones,    &model->unfinished,
                                &model->works,      &model->arrows,       &model->dependencies,
                                &model->queue_busy, &model->process_busy, &model->calls,
                                &model->awaited,    &model->rests,        &model->endings,
                                &model->clocks,     &model->switches,     &model->traced,
                                &model->compiling,  &model->queue_open};
    for (size_t i = 0; i < COUNT_OF(ledgers); i++)
        ledger_free(ledgers[i]);
    dictionary_free(&model->gpu_names);
    dictionary_free(&model->kinds);
    free(model->queues.items);
    free(model->series.items);
    free(model->threads.items);
    free(model->activities.items);
    free(model->runs.items);
}
