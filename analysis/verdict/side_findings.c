/* Each rule asks first whether its subject took enough of the time that is to be explained. */
#include "analysis/verdict/side_findings.h"

#include <math.h>

static const double LEAST_THROTTLED_SHARE = 0.25, MOST_THROTTLED_CLOCK = 0.9;
static const double FULL_MEMORY = 0.98, LEAST_EVICTED = 0.02, LEAST_OTHERS_SHARE = 0.2;
enum { MOST_SHADERS = 3 };

struct side_search {
    const struct finding *finding;
    struct model *model;
    struct circumstances *circumstances;
    struct breakdown growth;
    int64_t least_ns;    /* that matters: a tenth of what is to be explained */
    size_t window_count; /* of the finding's windows, those that are judged */
    side_findings found;
};

static const struct shader_facts *shader_with_id(struct side_search *search, const char *id)
{
    return id ? shader_catalog_get(&search->circumstances->shaders,
                                   search->finding->row.window.process, id)
              : NULL;
}

static bool is_held_by_gpu(const struct side_search *search)
{
    const enum cause cause = search->finding->row.cause;
    return cause == CAUSE_GPU || cause == CAUSE_STALL;
}

/* A pass that several shaders share proves no time to be any one's. */
static void find_in_gpu_work(struct side_search *search)
{
    gpu_parts parts = gpu_profile_parts(&search->finding->gpu, NULL);
    size_t shader_count = 0;
    for (size_t i = 0; i < parts.count && parts.items[i]->growth_ns >= search->least_ns; i++) {
        const struct gpu_node *part = parts.items[i];
        struct side_finding found = {FOUND_BARRIERS, .ns = part->actual.ns, part->actual.count};
        if (!part->shaders)
            ARRAY_APPEND(search->found, found);
        if (!part->shaders || part->shaders->count != 1 || shader_count == MOST_SHADERS)
            continue;
        found.shader = shader_with_id(search, part->shaders->id);
        const bool spills = shader_spills(&found.shader->figures);
        const bool has_low_occupancy = shader_has_low_occupancy(&found.shader->figures);
        found.kind = FOUND_SPILLS;
        if (spills)
            ARRAY_APPEND(search->found, found);
        found.kind = FOUND_LOW_OCCUPANCY;
        if (has_low_occupancy)
            ARRAY_APPEND(search->found, found);
        shader_count += spills || has_low_occupancy;
    }
    free(parts.items);
}

/* Compiling before the first frame's end, or without frames before any shader ran, is start-up. */
static int64_t start_up_end_ns(const struct side_search *search)
{
    const struct frame_row *row = &search->finding->row;
    if (search->finding->is_frame)
        return row->is_start_up ? INT64_MAX : INT64_MIN;
    int64_t ns = INT64_MAX;
    for (ARRAY_EACH(facts, search->model->gpu.queues))
        if (facts->queue && facts->queue->process == row->window.process)
            ns = least_of(ns, facts->first_shader_ns);
    return ns;
}

struct cache_misses {
    int64_t ns[MOST_COMPARED], counts[MOST_COMPARED]; /* by window */
    int64_t longest_ns;
    const char *shader; /* of the longest */
};

/* A thread in a window, and when its last sleep for a compiler there ended. */
struct compile_waiter {
    thread_key thread;
    int64_t woken_ns, end_ns;
};

static struct compile_waiter waiter_in(struct model *model, thread_key thread,
                                       const struct thread_window *window)
{
    struct compile_waiter waiter = {thread, window->end_ns, window->end_ns};
    struct sleep_row sleep;
    for (EACH_ROW(sleep, rows_across(&model->sleeps, thread, window->start_ns, window->end_ns)))
        if (sleep.awaits == AWAITS_COMPILER)
            waiter.woken_ns = least_of(sleep.at.end_ns, window->end_ns);
    return waiter;
}

static bool compiles_during(struct model *model, struct row_key at)
{
    enum { MOST_CALLS = 16 };
    struct row_cursor calls = rows_during(&model->cpu.calls, at);
    struct call_row call;
    for (int i = 0; i < MOST_CALLS && row_next(&calls, &call); i++)
        if (call.activity == ACTIVITY_COMPILE)
            return true;
    return false;
}

/* For how much of a compile the thread was held up: by doing it, or by sleeping for it. */
static int64_t held_by_compile_ns(struct model *model, struct compile_waiter waiter,
                                  struct row_key compile)
{
    if (compile.group == waiter.thread)
        return compile.end_ns - compile.ns;
    int64_t ns = 0;
    struct sleep_row sleep;
    for (EACH_ROW(sleep, rows_across(&model->sleeps, waiter.thread, compile.ns, compile.end_ns)))
        if (sleep.awaits == AWAITS_COMPILER ||
            (sleep.awaits == AWAITS_THREAD && sleep.awaited == compile.group))
            ns += row_overlap_ns(sleep.at, compile.ns, compile.end_ns);
    /* A thread that goes on compiling once the waiter is awake may not be the one that it awaited.
     */
    const struct row_key awake = {compile.group, waiter.woken_ns, waiter.end_ns};
    return ns && !compiles_during(model, awake) ? ns : 0;
}

static void add_misses(struct side_search *search, struct cache_misses *misses, size_t index)
{
    const struct thread_window *window = &search->finding->windows.items[index];
    const int64_t from_ns = most_of(window->start_ns, start_up_end_ns(search));
    const struct compile_waiter judged =
        waiter_in(search->model, search->finding->row.window.thread, window);
    const struct compile_waiter followed = waiter_in(search->model, window->thread, window);
    /* Long enough to see a thread that has lately had no core. */
    enum { LEAST_BEFORE_NS = 50000000 };
    const int64_t before_ns = most_of(window->end_ns - window->start_ns, LEAST_BEFORE_NS);
    struct time_set held = {0};
    int64_t sum_ns = 0;
    struct cache_miss_row miss;
    for (EACH_ROW(miss,
                  rows_between(&search->model->cpu.cache_misses, window->process->index,
                               saturating_sum(from_ns, 1), saturating_sum(window->end_ns, 1)))) {
        const struct row_key before = {
            miss.call.group, saturating_sum(window->start_ns, -before_ns), window->start_ns};
        /* Nothing proves that one frame awaited a thread that was compiling before it too. */
        if (search->window_count == 1 && before.group != judged.thread &&
            compiles_during(search->model, before))
            continue;
        miss.call.ns = most_of(miss.call.ns, from_ns);
        const int64_t ns = most_of(held_by_compile_ns(search->model, judged, miss.call),
                                   held_by_compile_ns(search->model, followed, miss.call));
        if (!ns)
            continue;
        time_set_add(&held, miss.call.ns, miss.call.end_ns);
        sum_ns = saturating_sum(sum_ns, ns);
        misses->counts[index]++;
        if (ns > misses->longest_ns) {
            misses->longest_ns = ns;
            misses->shader = miss.shader;
        }
    }
    /* Threads may compile side by side. */
    misses->ns[index] = least_of(sum_ns, time_set_total(&held));
    free(held.items);
}

static void find_cache_misses(struct side_search *search)
{
    if (search->growth.ns[USE_COMPILE] < search->least_ns)
        return;
    struct cache_misses misses = {0};
    for (size_t i = 0; i < search->window_count; i++)
        add_misses(search, &misses, i);
    const struct side_finding found = {FOUND_CACHE_MISS, shader_with_id(search, misses.shader),
                                       lower_median(misses.ns, search->window_count),
                                       .count = lower_median(misses.counts, search->window_count)};
    if (found.ns >= search->least_ns)
        ARRAY_APPEND(search->found, found);
}

static bool is_throttled(const struct gpu_state_summary *state)
{
    if (!(state->throttled_share >= LEAST_THROTTLED_SHARE) || !state->throttle_reason)
        return false;
    /* A GPU at full load is often at its power limit by design, and at nearly its best clock. */
    const double clock = state->clock_mhz / state->max_clock_mhz;
    return isfinite(clock) ? clock <= MOST_THROTTLED_CLOCK
                           : strcmp(state->throttle_reason, "power") != 0;
}

static bool is_out_of_memory(const struct gpu_state_summary *state)
{
    /* amdgpu leaves a few buffers outside of its memory even when it has room. */
    const double budget = state->memory_budget_bytes;
    return budget > 0 && (state->memory_bytes >= FULL_MEMORY * budget ||
                          state->evicted_bytes >= LEAST_EVICTED * budget);
}

static bool is_shared(const struct gpu_state_summary *state)
{
    return state->others_share >= LEAST_OTHERS_SHARE;
}

/* A state is found if it held in most of the judged windows. The first of those is its evidence. */
static void find_gpu_state(struct side_search *search)
{
    static const struct {
        enum side_finding_kind kind;
        bool (*holds)(const struct gpu_state_summary *state);
        bool needs_samples;
    } rules[] = {{FOUND_THROTTLED, is_throttled, true},
                 {FOUND_OUT_OF_MEMORY, is_out_of_memory, false},
                 {FOUND_OTHER_PROCESS, is_shared, true}};
    const struct finding *finding = search->finding;
    const uint32_t queue = finding->row.times.holding_queue;
    struct side_finding found[COUNT_OF(rules)] = {0};
    for (size_t i = 0; queue != NO_QUEUE && i < search->window_count; i++) {
        const struct thread_window *window = &finding->windows.items[i];
        const struct gpu_state_summary state = gpu_states_between(
            &search->circumstances->states, search->model->gpu.queues.items[queue].queue,
            window->start_ns, window->end_ns);
        const bool is_sampled = state.sampled_ns >= (window->end_ns - window->start_ns) / 2;
        for (size_t r = 0; r < COUNT_OF(rules); r++)
            if ((is_sampled || !rules[r].needs_samples) && rules[r].holds(&state) &&
                !found[r].count++)
                found[r].state = state;
    }
    for (size_t r = 0; r < COUNT_OF(rules); r++) {
        found[r].kind = rules[r].kind;
        if (2 * (size_t)found[r].count > search->window_count)
            ARRAY_APPEND(search->found, found[r]);
    }
}

/* A frame is late if it missed more than most do. The run counts every frame that missed any, but
 * for those that a frame cap is meant to skip. */
static void find_missed_refreshes(struct side_search *search)
{
    const struct finding *finding = search->finding;
    const struct refresh_summary *refreshes = &search->circumstances->refreshes;
    const unsigned usual = refresh_summary_usual(refreshes);
    struct side_finding found = {.kind = FOUND_MISSED_REFRESH};
    if (finding->sample_count)
        found.late_count =
            refresh_summary_count_above(refreshes, finding->row.cause == CAUSE_SLEEP ? usual : 0);
    else if (finding->is_frame)
        found.late_count = finding->row.display.missed_refreshes > usual;
    if (found.late_count)
        ARRAY_APPEND(search->found, found);
}

side_findings side_findings_of(const struct finding *finding, struct model *model,
                               struct circumstances *circumstances)
{
    struct side_search search = {finding, model, circumstances, finding_growth(finding),
                                 .window_count =
                                     finding->sample_count ? finding->windows.count : 1};
    const int64_t *ns = search.growth.ns;
    search.least_ns = most_of(1, ns[USE_WHOLE] / 10);
    if (is_held_by_gpu(&search))
        find_in_gpu_work(&search);
    find_cache_misses(&search);
    /* A queue that waits its turn on the GPU, or for its memory, looks idle. */
    const bool waits_unexplained = finding->row.cause == CAUSE_UNCLEAR &&
                                   ns[USE_WAIT_BUSY] + ns[USE_WAIT_IDLE] >= ns[USE_WHOLE] / 2;
    if (is_held_by_gpu(&search) || waits_unexplained)
        find_gpu_state(&search);
    find_missed_refreshes(&search);
    return search.found;
}
