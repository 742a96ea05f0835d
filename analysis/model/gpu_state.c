/* Keeps samples by process and GPU, and tells which GPU is a queue's. */
#include "analysis/model/gpu_state.h"

#include "base/text.h"
#include "os/command/text.h"

#define UNKNOWN ((double)NAN)
#define BUDGET_ENDING " budget"
/* Beside a card's memory, a heap up to this size is the CPU's window into it. Allocators fill that
 * by design, and go on in another heap. */
#define WINDOW_HEAP_BYTES (256 * 0x1p20)

struct sampled_gpu {
    struct map_entry entry; /* by the process's index, and the PCI address */
    const char *name, *pci;
    size_t vendor;
};

struct sample_row {
    struct row_key at;
    struct trace_gpu_state state;
};

struct vulkan_heap {
    struct map_entry entry; /* by the process's index, and the name of the counter of its use */
    double used_bytes, budget_bytes, most_budget_bytes;
};

/* It holds until the heap's next row. */
struct heap_row {
    struct row_key at;
    double used_bytes, budget_bytes;
};

/* 0 if the name does not tell. */
static size_t vendor_of(const char *name)
{
    static const char *const vendors[] = {"@(*nvidia*|*geforce*|*quadro*|tesla*|nv[0-9]*)",
                                          "@(*amd*|*radeon*|gfx[0-9]*)", "@(*intel*|i915|xe)"};
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (os_pattern_matches(vendors[i], name, OS_PATTERN_ANY_CASE | OS_PATTERN_GROUPS))
            return i + 1;
    return 0;
}

void gpu_states_add(struct gpu_states *states, const struct trace_gpu_state *state)
{
    struct sampled_gpu *gpu =
        map_named(&states->gpus, state->process->index, state->pci, sizeof *gpu);
    if (gpu->name != state->name)
        gpu->vendor = vendor_of(state->name);
    gpu->name = state->name;
    gpu->pci = state->pci;
    const struct sample_row row = {{gpu->entry.index, state->start_ns, state->end_ns}, *state};
    row_store_add(&states->samples, &row);
}

/* The Vulkan engine's counters are "DEVICE heap N" and "DEVICE heap N budget". */
void gpu_states_add_counter(struct gpu_states *states, const struct trace_counter *counter)
{
    if (strcmp(counter->unit, "bytes") != 0 || !strstr(counter->name, " heap "))
        return;
    const bool is_budget = ends_with(counter->name, BUDGET_ENDING);
    const size_t size = strlen(counter->name) - (is_budget ? strlen(BUDGET_ENDING) : 0);
    char name[512];
    snprintf(name, sizeof name, "%.*s", (int)size, counter->name);
    struct vulkan_heap *heap =
        map_named(&states->heaps, counter->process->index, name, sizeof *heap);
    *(is_budget ? &heap->budget_bytes : &heap->used_bytes) = counter->double_value;
    heap->most_budget_bytes = fmax(heap->most_budget_bytes, heap->budget_bytes);
    const struct heap_row row = {{heap->entry.index, counter->time_ns, counter->time_ns},
                                 heap->used_bytes,
                                 heap->budget_bytes};
    if (heap->budget_bytes > 0)
        row_store_add(&states->heap_levels, &row);
}

void gpu_states_finish(struct gpu_states *states)
{
    row_store_sort(&states->samples);
    row_store_sort(&states->heap_levels);
}

void gpu_states_free(struct gpu_states *states)
{
    map_clear(&states->gpus);
    map_clear(&states->heaps);
    row_store_free(&states->samples);
    row_store_free(&states->heap_levels);
}

static bool runs_on_cpu(const struct trace_queue *queue)
{
    return os_pattern_matches("@(*llvmpipe*|*softpipe*|*swiftshader*|cpu-*|pthread-*|*cpu*@*|"
                              "*processor*)",
                              queue->device, OS_PATTERN_ANY_CASE | OS_PATTERN_GROUPS);
}

/* By its address; else by its name; else the only GPU of its vendor that the process used. */
static const struct sampled_gpu *gpu_of(const struct gpu_states *states,
                                        const struct trace_queue *queue)
{
    if (queue->pci)
        return map_find_named(&states->gpus, queue->process->index, queue->pci);
    const struct sampled_gpu *any = NULL, *named = NULL;
    size_t count = 0, named_count = 0;
    const size_t vendor = vendor_of(queue->device);
    for (MAP_EACH(sampled_gpu, gpu, &states->gpus)) {
        if (gpu->entry.number != queue->process->index ||
            (vendor && gpu->vendor && vendor != gpu->vendor))
            continue;
        const bool has_name = strchr(gpu->name, ' ') && strstr(queue->device, gpu->name);
        any = gpu;
        named = has_name ? gpu : named;
        count++;
        named_count += has_name;
    }
    return named_count == 1 ? named : count == 1 && !runs_on_cpu(queue) ? any : NULL;
}

struct weighted_mean {
    double sum, weight;
};

static void mean_add(struct weighted_mean *mean, double value, double weight)
{
    if (isnan(value))
        return;
    mean->sum += value * weight;
    mean->weight += weight;
}

static double mean_of(struct weighted_mean mean)
{
    return mean.weight > 0 ? mean.sum / mean.weight : UNKNOWN;
}

static void note_memory(struct gpu_state_summary *summary, double bytes, double budget_bytes)
{
    const double fullest = summary->memory_bytes / summary->memory_budget_bytes;
    if (budget_bytes > 0 && bytes >= 0 && (isnan(fullest) || bytes / budget_bytes > fullest)) {
        summary->memory_bytes = bytes;
        summary->memory_budget_bytes = budget_bytes;
    }
}

struct rival_process {
    struct map_entry entry; /* by name */
    double busy_ns;
};

struct sample_sums {
    struct weighted_mean clock, power, throttled, busy, own, others;
    double reason_ns[TRACE_THROTTLE_REASON_COUNT], longest_reason_ns;
    struct map rivals;
    double busiest_rival_ns;
};

static void add_causes(struct gpu_state_summary *summary, struct sample_sums *sums,
                       const struct trace_gpu_state *state, double ns)
{
    static const char *const reasons[] = {TRACE_THROTTLE_REASONS};
    if (state->throttling[0])
        mean_add(&sums->throttled, trace_gpu_is_throttled(state), ns);
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        sums->reason_ns[i] += strstr(state->throttling, reasons[i]) ? ns : 0;
        if (sums->reason_ns[i] > sums->longest_reason_ns) {
            sums->longest_reason_ns = sums->reason_ns[i];
            summary->throttle_reason = reasons[i];
        }
    }
    if (!state->other_process[0] || isnan(state->others_share))
        return;
    struct rival_process *rival = map_named(&sums->rivals, 0, state->other_process, sizeof *rival);
    rival->busy_ns += state->others_share * ns;
    if (rival->busy_ns > sums->busiest_rival_ns) {
        sums->busiest_rival_ns = rival->busy_ns;
        summary->other_process = state->other_process;
    }
}

static void add_samples(struct gpu_state_summary *summary, struct row_cursor rows, int64_t from_ns,
                        int64_t to_ns)
{
    /* An idle GPU's clock is low, and says nothing of how fast the work ran. */
    const double least_weight = 0.01;
    struct sample_sums sums = {0};
    struct sample_row row;
    for (EACH_ROW(row, rows)) {
        const struct trace_gpu_state *state = &row.state;
        const int64_t overlap_ns = row_overlap_ns(row.at, from_ns, to_ns);
        const double ns = (double)overlap_ns;
        if (!overlap_ns)
            continue;
        summary->sampled_ns = saturating_sum(summary->sampled_ns, overlap_ns);
        mean_add(&sums.clock, state->clock_mhz,
                 isnan(state->busy_share) ? ns : ns * fmax(state->busy_share, least_weight));
        mean_add(&sums.power, state->power_watts, ns);
        mean_add(&sums.busy, state->busy_share, ns);
        mean_add(&sums.own, state->own_share, ns);
        mean_add(&sums.others, state->others_share, ns);
        summary->max_clock_mhz = fmax(summary->max_clock_mhz, state->max_clock_mhz);
        summary->power_limit_watts = fmax(summary->power_limit_watts, state->power_limit_watts);
        summary->temperature_celsius =
            fmax(summary->temperature_celsius, state->temperature_celsius);
        summary->evicted_bytes = fmax(summary->evicted_bytes, state->evicted_bytes);
        note_memory(summary, state->memory_bytes, state->total_memory_bytes);
        add_causes(summary, &sums, state, ns);
    }
    summary->clock_mhz = mean_of(sums.clock);
    summary->power_watts = mean_of(sums.power);
    summary->throttled_share = mean_of(sums.throttled);
    summary->busy_share = mean_of(sums.busy);
    summary->own_share = mean_of(sums.own);
    summary->others_share = mean_of(sums.others);
    map_clear(&sums.rivals);
}

/* Further devices of one name have "DEVICE (2) heap N". Queues do not tell which is theirs. */
static bool is_heap_of(const struct vulkan_heap *heap, const struct trace_queue *queue)
{
    const size_t size = strlen(queue->device);
    return heap->entry.number == queue->process->index &&
           strncmp(heap->entry.name, queue->device, size) == 0 &&
           os_pattern_matches("?( [(]+([0-9])[)]) heap *", heap->entry.name + size,
                              OS_PATTERN_GROUPS);
}

static void add_heap(struct gpu_state_summary *summary, struct row_cursor rows)
{
    struct row_cursor before = rows;
    struct heap_row row;
    if (row_previous(&before, &row) && row.at.group == rows.group)
        note_memory(summary, row.used_bytes, row.budget_bytes);
    for (EACH_ROW(row, rows))
        note_memory(summary, row.used_bytes, row.budget_bytes);
}

struct gpu_state_summary gpu_states_between(struct gpu_states *states,
                                            const struct trace_queue *queue, int64_t from_ns,
                                            int64_t to_ns)
{
    struct gpu_state_summary summary = {NULL,    NULL,    0,       UNKNOWN, UNKNOWN, UNKNOWN,
                                        UNKNOWN, UNKNOWN, UNKNOWN, NULL,    UNKNOWN, UNKNOWN,
                                        UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, NULL};
    const struct sampled_gpu *gpu = gpu_of(states, queue);
    if (gpu) {
        summary.device = queue->device[0] ? queue->device : gpu->name;
        summary.pci = gpu->pci;
        add_samples(&summary, rows_across(&states->samples, gpu->entry.index, from_ns, to_ns),
                    from_ns, to_ns);
    }
    double least_budget_bytes = 0;
    for (MAP_EACH(vulkan_heap, heap, &states->heaps))
        if (heap->most_budget_bytes > WINDOW_HEAP_BYTES && is_heap_of(heap, queue))
            least_budget_bytes = WINDOW_HEAP_BYTES;
    for (MAP_EACH(vulkan_heap, heap, &states->heaps))
        if (heap->most_budget_bytes > least_budget_bytes && is_heap_of(heap, queue))
            add_heap(&summary,
                     rows_between(&states->heap_levels, heap->entry.index, from_ns, to_ns));
    return summary;
}
