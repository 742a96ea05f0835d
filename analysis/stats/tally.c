/* Keeps the running sums behind `stats`. */
#include "analysis/stats/tally.h"

#include "analysis/blocked_call.h"
#include "format/hash.h"

#include "base/text.h"
#include "os/command/text.h"

#include <inttypes.h>

void tally_init(struct tally *tally, const struct selection *selection, bool splits_by_size,
                struct stats *stats)
{
    *tally = (struct tally){.splits_by_size = splits_by_size, stats, selection};
    model_init(&tally->model, selection);
    gpu_time_select(&tally->model.gpu, selection, stats->start_ns, stats->end_ns);
}

static struct zone_tally *zone_named(struct map *zones, uint64_t owner, const char *name,
                                     const struct trace_process *process)
{
    struct zone_tally *zone = map_named(zones, owner, name, sizeof *zone);
    zone->row.name = name;
    zone->row.pid = process->pid;
    return zone;
}

static inline void add_to_zone(struct zone_tally *zone, zone_nesting *nesting,
                               const struct trace_cpu_zone *cpu)
{
    zone->row.self_ns = saturating_sum(zone->row.self_ns, nesting_self_time(nesting, cpu));
    zone->row.unfinished_count += cpu->unfinished;
    distribution_add(&zone->time, cpu->zone.end_ns - cpu->zone.start_ns);
}

static struct zone_tally *memorize_site(struct tally *tally, const struct trace_site *site,
                                        const struct trace_process *process)
{
    struct zone_tally *zone = zone_named(&tally->cpu_zones, process->index, site->name, process);
    *ARRAY_AT(tally->sites, site->index) = (struct site_memo){process, zone};
    return zone;
}

static __attribute__((noinline)) bool add_cpu_zone_slowly(struct tally *tally,
                                                          const struct trace_cpu_zone *cpu)
{
    struct zone_tally *zone = memorize_site(tally, cpu->zone.site, cpu->thread->process);
    add_to_zone(zone, nesting_with_room(ARRAY_AT(tally->threads, cpu->thread->index)), cpu);
    return model_visitor.cpu_zone(tally, cpu);
}

/* Most of a large trace passes through here, so all that may allocate is elsewhere. */
static bool add_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct tally *tally = context;
    const uint32_t site = cpu->zone.site->index, thread = cpu->thread->index;
    if (site >= tally->sites.count || thread >= tally->threads.count)
        return add_cpu_zone_slowly(tally, cpu);
    const struct site_memo *memo = &tally->sites.items[site];
    zone_nesting *nesting = &tally->threads.items[thread];
    if (memo->process != cpu->thread->process || nesting->count == nesting->capacity)
        return add_cpu_zone_slowly(tally, cpu);
    add_to_zone(memo->zone, nesting, cpu);
    return thread_time_absorbs(&tally->model.cpu, cpu) || model_visitor.cpu_zone(tally, cpu);
}

/* Takes the forest's time from its parent, as that of one child. */
static bool skip_cpu_forest(void *context, const struct trace_forest *forest)
{
    struct tally *tally = context;
    const struct trace_cpu_zone roots = {
        {.start_ns = forest->start_ns, .end_ns = forest->start_ns + forest->roots_ns},
        .parent = forest->parent,
        .depth = forest->depth};
    nesting_self_time(nesting_with_room(ARRAY_AT(tally->threads, forest->thread->index)), &roots);
    return model_visitor.cpu_forest(tally, forest);
}

static void find_forest_zones(struct tally *tally, const struct trace_forest *forest)
{
    const struct trace_process *process = forest->thread->process;
    for (size_t i = 0; i < forest->site_count; i++) {
        const struct site_memo *memo = ARRAY_AT(tally->sites, forest->sites[i]->index);
        tally->forest_zones[i] =
            memo->process == process ? memo->zone : memorize_site(tally, forest->sites[i], process);
    }
    tally->forest_sites_number = forest->sites_number;
}

static bool add_cpu_forest(void *context, const struct trace_forest *forest)
{
    struct tally *tally = context;
    if (tally->forest_sites_number != forest->sites_number)
        find_forest_zones(tally, forest);
    tally->events[TRACE_EVENT_cpu_zone] += forest->count;
    for (const struct trace_forest_zone *zone = forest->zones, *end = zone + forest->count;
         zone < end; zone++) {
        struct zone_tally *named = tally->forest_zones[zone->site];
        named->row.self_ns = saturating_sum(named->row.self_ns, zone->self_ns);
        distribution_add(&named->time, zone->length_ns);
    }
    return skip_cpu_forest(tally, forest);
}

static bool skip_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct tally *tally = context;
    nesting_self_time(nesting_with_room(ARRAY_AT(tally->threads, cpu->thread->index)), cpu);
    return model_visitor.cpu_zone(context, cpu);
}

static bool add_slice(void *context, const struct trace_cpu_zone *slice)
{
    struct tally *tally = context;
    const struct trace_process *process = slice->thread->process;
    struct zone_tally *zone =
        zone_named(&tally->slices, process->index, slice->zone.site->name, process);
    add_to_zone(zone, nesting_with_room(ARRAY_AT(tally->tracks, slice->track->index)), slice);
    return true;
}

static bool skip_slice(void *context, const struct trace_cpu_zone *slice)
{
    struct tally *tally = context;
    nesting_self_time(nesting_with_room(ARRAY_AT(tally->tracks, slice->track->index)), slice);
    return true;
}

/* A dispatch's work groups, or in OpenCL its work items, as in "64x32x1". NULL for other zones. */
static const char *size_of(struct tally *tally, const struct trace_zone *zone)
{
    char text[3 * sizeof "x18446744073709551615"] = "";
    size_t used = 0;
    for (size_t i = 0, count = 0; i < zone->argument_count && count < 3; i++) {
        const struct trace_argument *argument = &zone->arguments[i];
        if ((argument->type == TRACE_UINT || argument->type == TRACE_INT) &&
            os_pattern_matches(
                "@(groupCount[XYZ]|num_groups_[xyz]|global_[xyz]|width|height|depth)",
                argument->key, OS_PATTERN_GROUPS))
            used += (size_t)snprintf(text + used, sizeof text - used, "%s%" PRIu64,
                                     count++ ? "x" : "", argument->unsigned_value);
    }
    return used ? text_keep(&tally->stats->texts, text) : NULL;
}

static bool add_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct tally *tally = context;
    const enum gpu_rank rank = gpu_rank_of(gpu->kind);
    const char *size =
        tally->splits_by_size && rank == RANK_LEAF ? size_of(tally, &gpu->zone) : NULL;
    const struct map_entry *kind =
        map_named(&tally->kinds, (uintptr_t)size, gpu->kind, sizeof *kind);
    struct zone_tally *zone =
        zone_named(&tally->gpu_zones, (uint64_t)gpu->queue->index << 32 | kind->index,
                   gpu->zone.site->name, gpu->queue->process);
    zone->row.kind = gpu->kind;
    zone->row.queue = gpu->queue->name;
    zone->row.size = size;
    gpu_time_add_zone(&tally->model.gpu, gpu, &zone->row.self_ns);
    distribution_add(&zone->time,
                     gpu_zone_duration_ns(&tally->model.gpu.pauses, gpu->queue, gpu->zone.start_ns,
                                          gpu->zone.end_ns, rank == RANK_LABEL));

    struct queue_tally *queue = ARRAY_AT(tally->queues, gpu->queue->index);
    queue->queue = gpu->queue;
    if (gpu_zone_is_submit(gpu))
        distribution_add(&queue->delay, most_of(0, gpu->zone.start_ns - gpu->submit_ns));
    return true;
}

static const char *counter_name(struct tally *tally, const struct trace_counter *counter)
{
    if (counter->kind == TRACE_COUNTER)
        return counter->name;
    char *text = counter->kind == TRACE_POWER     ? text_format("power of %s", counter->name)
                 : counter->core == TRACE_NO_CORE ? text_format("load")
                                                  : text_format("load of core %d", counter->core);
    const char *name = text_keep(&tally->stats->texts, text);
    free(text);
    return name;
}

static void add_value(struct tally *tally, struct counter_tally *series,
                      const struct trace_counter *counter)
{
    struct counter_stats *row = &series->row;
    double value = counter->double_value;
    if (!row->name)
        *row = (struct counter_stats){.name = counter_name(tally, counter),
                                      .pid = counter->process->pid,
                                      .min = value,
                                      .max = value};
    row->unit = counter->kind == TRACE_POWER ? "W" : counter->unit;
    row->count++;
    row->min = value < row->min ? value : row->min;
    row->max = value > row->max ? value : row->max;
    series->sum += value;
    if (counter->time_ns >= series->last_ns) {
        series->last_ns = counter->time_ns;
        row->last = value;
    }
}

static bool add_counter(void *context, const struct trace_counter *counter)
{
    struct tally *tally = context;
    add_value(tally, ARRAY_AT(tally->counters, counter->series), counter);
    return true;
}

/* Each quantity of a GPU's state is listed as a counter. */
static void add_quantity(struct tally *tally, const struct trace_gpu_state *state, double value,
                         const char *label, const char *unit)
{
    char name[128];
    snprintf(name, sizeof name, "GPU %s %s", state->pci, label);
    if (isnan(value) || !selection_has_name(tally->selection, name))
        return;
    const struct map_entry *series =
        map_named(&tally->gpu_series, state->process->index, name, sizeof *series);
    const struct trace_counter counter = {
        state->process, .name = text_keep(&tally->stats->texts, name), .unit = unit,
        .time_ns = state->end_ns, .double_value = value};
    add_value(tally, ARRAY_AT(tally->gpu_quantities, series->index), &counter);
}

static bool add_gpu_state(void *tally, const struct trace_gpu_state *state)
{
#define ADD_QUANTITY(member, label, unit) add_quantity(tally, state, state->member, label, unit);
    TRACE_GPU_QUANTITIES(ADD_QUANTITY, ADD_QUANTITY)
    if (state->throttling[0])
        add_quantity(tally, state, trace_gpu_is_throttled(state), "throttled", "");
    return true;
}

static struct lock_tally *lock_of(struct tally *tally, const struct trace_lock_use *use)
{
    struct lock_tally *lock = ARRAY_AT(tally->locks, use->series);
    lock->row.name = use->name;
    lock->row.pid = use->thread->process->pid;
    return lock;
}

static bool add_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct tally *tally = context;
    struct lock_tally *lock = lock_of(tally, &wait->use);
    distribution_add(&lock->wait, wait->use.end_ns - wait->use.start_ns);
    lock->row.contended_count += wait->holder_count > 0;
    return model_visitor.lock_wait(context, wait);
}

static bool add_lock_hold(void *context, const struct trace_lock_use *hold)
{
    struct tally *tally = context;
    distribution_add(&lock_of(tally, hold)->hold, hold->end_ns - hold->start_ns);
    return true;
}

static bool add_memory(void *context, const struct trace_memory *memory)
{
    struct tally *tally = context;
    struct pool_stats *pool = ARRAY_AT(tally->pools, memory->series);
    pool->name = memory->pool;
    pool->pid = memory->thread->process->pid;
    uint64_t most_bytes = memory->bytes_in_use;
    if (memory->action == TRACE_ALLOC) {
        pool->allocation_count++;
        if (__builtin_add_overflow(pool->allocated_bytes, memory->size, &pool->allocated_bytes))
            pool->allocated_bytes = UINT64_MAX;
    } else if (memory->action == TRACE_FREE) {
        pool->free_count++;
        most_bytes += memory->size; /* a selection's peak may be what it began with */
    } else if (pool->free_count > 0) {
        pool->free_count--;
    }
    pool->peak_bytes = most_bytes > pool->peak_bytes ? most_bytes : pool->peak_bytes;
    pool->unfreed_bytes = memory->bytes_in_use;
    pool->unfreed_count = memory->live_count;
    pool->process = memory->thread->process;
    pool->last_ns = memory->time_ns;
    return true;
}

/* What a pool holds at the start of the chosen time stays in use. */
static bool skip_memory(void *context, const struct trace_memory *memory)
{
    struct tally *tally = context;
    const struct selection *selection = tally->selection;
    const uint32_t pid = memory->thread->process->pid;
    if (memory->time_ns >= selection->from_ns ||
        !model_selects(&tally->model, memory->thread->process) ||
        !selection_has_name(selection, memory->pool) ||
        paused_ns(&tally->model.gpu.pauses, memory->thread->process, memory->time_ns,
                  selection->from_ns))
        return true;
    struct pool_stats *pool = ARRAY_AT(tally->pools, memory->series);
    if (!pool->allocation_count && !pool->free_count)
        *pool = (struct pool_stats){.name = memory->live_count ? memory->pool : NULL,
                                    .pid = pid,
                                    .peak_bytes = memory->bytes_in_use,
                                    .unfreed_bytes = memory->bytes_in_use,
                                    .unfreed_count = memory->live_count,
                                    .process = memory->thread->process,
                                    .last_ns = memory->time_ns};
    return true;
}

static struct function_tally *function_of(struct tally *tally, const struct trace_sample *sample,
                                          uint32_t function_index)
{
    uint64_t key = (uint64_t)sample->thread->process->index << 32 | function_index;
    return map_named(&tally->functions, key, sample->kind, sizeof(struct function_tally));
}

static bool add_blocked_sample(struct tally *tally, const struct trace_sample *sample)
{
    const struct trace_thread *thread = sample->thread;
    const struct blocked_call call = blocked_call_of(&sample->stack);
    const char *const texts[] = {thread->name, call.module, call.callee ? call.callee : ""};
    uint64_t key = thread->process->index;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_bytes(key, texts[i], strlen(texts[i]));
    struct blocked_tally *place = map_named(&tally->blocked, key, call.function, sizeof *place);
    struct blocked_stats *row = &place->row;
    if (!row->count)
        *row = (struct blocked_stats){call.function, call.module, call.callee, thread->name,
                                      .pid = thread->process->pid};
    struct last_wait *wait = ARRAY_AT(tally->last_waits, thread->index);
    if (wait->place != place || wait->end_ns != sample->time_ns) {
        *wait = (struct last_wait){place, .start_ns = sample->time_ns};
        row->count++;
    }
    wait->end_ns = trace_sample_end_ns(sample);
    row->total_ns = saturating_sum(row->total_ns, wait->end_ns - sample->time_ns);
    row->max_ns = most_of(row->max_ns, wait->end_ns - wait->start_ns);
    return true;
}

static bool add_sample(void *context, const struct trace_sample *sample)
{
    struct tally *tally = context;
    if (trace_sample_is_blocked(sample))
        return add_blocked_sample(tally, sample);
    uint64_t number = tally->events[TRACE_EVENT_sample];
    double weight = (double)sample->weight;
    struct function_tally *all = function_of(tally, sample, UINT32_MAX);
    all->total_weight += weight;
    for (size_t i = 0; i < sample->stack.count; i++) {
        const struct trace_stack_frame *frame = sample->stack.frames[i];
        struct function_tally *function = function_of(tally, sample, frame->function_index);
        if (function->last_sample == number) /* recursion */
            continue;
        function->last_sample = number;
        function->all = all;
        function->row.name = frame->function;
        function->row.module = frame->module;
        function->row.kind = sample->kind;
        function->row.pid = sample->thread->process->pid;
        function->row.total_count++;
        function->total_weight += weight;
        function->row.self_count += i == 0;
        function->self_weight += i == 0 ? weight : 0;
    }
    return true;
}

static bool add_loss(void *context, const struct trace_loss *loss)
{
    struct tally *tally = context;
    struct loss_stats row = {loss->cause, loss->meaning, loss->process ? loss->process->pid : 0,
                             loss->count};
    ARRAY_APPEND(tally->stats->losses, row);
    return true;
}

/* The kinds with sums of their own. The others go straight to the model. */
static const struct trace_visitor sums = {
    .cpu_zone = add_cpu_zone,
    .gpu_zone = add_gpu_zone,
    .counter = add_counter,
    .gpu_state = add_gpu_state,
    .loss = add_loss,
    .slice = add_slice,
    .lock_wait = add_lock_wait,
    .lock_hold = add_lock_hold,
    .memory = add_memory,
    .sample = add_sample,
};

#define DEFINE_COUNTER(kind, type, ...)                                                      \
    static bool count_##kind(void *context, const struct type *event)                        \
    {                                                                                        \
        ((struct tally *)context)->events[trace_event_variant(TRACE_EVENT_##kind, event)]++; \
        return sums.kind ? sums.kind(context, event)                                         \
                         : !model_visitor.kind || model_visitor.kind(context, event);        \
    }
TRACE_EVENT_KINDS(DEFINE_COUNTER, TRACE_SKIP)

#define LIST_COUNTER(kind, ...) count_##kind,
const struct trace_visitor tally_visitor = {TRACE_EVENT_KINDS(LIST_COUNTER, TRACE_SKIP)
                                                add_cpu_forest};

struct trace_visitor tally_dropped_visitor(void)
{
    struct trace_visitor visitor = model_dropped_visitor;
    visitor.cpu_zone = skip_cpu_zone;
    visitor.cpu_forest = skip_cpu_forest;
    visitor.slice = skip_slice;
    visitor.memory = skip_memory;
    return visitor;
}
