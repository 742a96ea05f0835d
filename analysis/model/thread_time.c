/* Gathers the threads' calls and completions, and turns nested calls into rows that do not overlap.
 */
#include "analysis/model/thread_time.h"

#include "analysis/containers/sweep.h"

void thread_time_add_thread(struct thread_time *time, const struct trace_thread *thread)
{
    const thread_key key = thread_key_of(thread->process, thread->tid);
    if (!thread->fiber)
        ARRAY_APPEND(time->threads, ((struct thread_facts){.key = key, .thread = thread}));
}

/* `at` is the thread, and the start and end of what it did. */
static void add_completion(struct thread_time *time, struct row_key at, enum activity activity,
                           uint32_t holder_tid)
{
    const struct row_key by_end = {thread_key_process(at.group), at.end_ns, at.ns};
    if (at.end_ns - at.ns >= LONG_ZONE_NS || activity == ACTIVITY_PRESENT)
        row_store_add(
            &time->completions,
            &(struct completion_row){by_end, at.ns, (uint32_t)at.group, activity, holder_tid});
}

/* Returns whether the thread paused after the streak. One that goes straight on has completed
 * nothing. */
static bool end_streak(struct thread_time *time, const struct zone_streak *streak, int64_t next_ns)
{
    enum { LEAST_PAUSE_NS = 2000000 };
    if (!streak->thread)
        return true;
    const thread_key thread = thread_key_of(streak->thread->process, streak->thread->tid);
    row_store_add(&time->traced, &(struct row_key){thread, streak->start_ns, streak->end_ns});
    const bool pauses = next_ns - streak->end_ns >= LEAST_PAUSE_NS;
    if (pauses)
        add_completion(time, (struct row_key){thread, streak->since_ns, streak->end_ns},
                       ACTIVITY_CALL, 0);
    return pauses;
}

void thread_time_add_traced(struct thread_time *time, const struct trace_thread *thread,
                            int64_t start_ns, int64_t end_ns)
{
    if (thread->fiber)
        return;
    struct zone_streak *streak = ARRAY_AT(time->streaks, thread->index);
    if (streak->thread && start_ns >= streak->start_ns &&
        start_ns - streak->end_ns < LEAST_GAP_NS) {
        streak->end_ns = most_of(streak->end_ns, end_ns);
        return;
    }
    const int64_t since_ns = end_streak(time, streak, start_ns) ? start_ns : streak->since_ns;
    *streak = (struct zone_streak){
        thread, start_ns, end_ns, since_ns, streak->last_edge_ns, streak->has_unfinished};
}

static bool has_only_work(struct thread_time *time, const struct trace_forest *forest)
{
    for (size_t i = 0; time->work_sites_number != forest->sites_number && i < forest->site_count;
         i++)
        if (!activity_cache_has_work(&time->activities, forest->sites[i]))
            return false;
    time->work_sites_number = forest->sites_number;
    return true;
}

static bool tree_is_work(const struct thread_time *time, const struct trace_forest *forest,
                         const struct trace_forest_zone *root)
{
    for (const struct trace_forest_zone *zone = root; zone < trace_forest_next_tree(root); zone++)
        if (!activity_cache_has_work(&time->activities, forest->sites[zone->site]))
            return false;
    return true;
}

const struct trace_forest_zone *thread_time_absorb_trees(struct thread_time *time,
                                                         const struct trace_forest *forest,
                                                         const struct trace_forest_zone *root)
{
    const struct trace_forest_zone *const end = forest->zones + forest->count;
    const uint32_t thread = forest->thread->index;
    struct zone_streak *streak = NULL;
    thread_time_note_edge(time, forest->thread, forest->end_ns);
    if (forest->depth == 0 && !forest->thread->fiber) {
        if (!time->streaks.items[thread].thread)
            return root;
        streak = &time->streaks.items[thread];
    }
    /* Dense zones pass even if their lengths, and their gaps, are taken together. */
    const bool is_work = has_only_work(time, forest);
    if (is_work && root == forest->zones && forest->roots_ns < LONG_ZONE_NS &&
        (!streak || (forest->start_ns >= streak->end_ns &&
                     forest->end_ns - streak->end_ns - forest->roots_ns < LEAST_GAP_NS))) {
        if (streak)
            streak->end_ns = forest->end_ns;
        return end;
    }
    for (; root < end && root->length_ns < LONG_ZONE_NS &&
           (is_work || tree_is_work(time, forest, root));
         root = trace_forest_next_tree(root)) {
        const int64_t start_ns = forest->origin_ns + root->start_ns;
        if (streak && (uint64_t)(start_ns - streak->end_ns) >= LEAST_GAP_NS)
            break;
        if (streak)
            streak->end_ns = start_ns + root->length_ns;
    }
    return root;
}

static void add_call(struct thread_time *time, struct call_row call,
                     const struct trace_flows *flows)
{
    call.call_start_ns = call.at.ns;
    call.call_end_ns = call.at.end_ns;
    row_store_add(&time->calls, &call);
    const struct row_key in_process = {thread_key_process(call.at.group), call.at.ns,
                                       call.at.end_ns};
    if (activity_compiles(call.activity))
        row_store_add(&time->compiling, &in_process);
    if (call.activity == ACTIVITY_CAPTURE)
        row_store_add(&time->capturing, &in_process);
    for (size_t i = 0; flows && i < flows->incoming_count; i++)
        row_store_add(&time->awaited, &(struct awaited_row){call.at, flows->incoming[i]});
}

void thread_time_add_zone(struct thread_time *time, const struct trace_cpu_zone *cpu)
{
    const struct trace_zone *zone = &cpu->zone;
    const char *name = zone->site->name;
    enum activity activity = activity_of_zone(&time->activities, zone);
    const int64_t edge_ns = cpu->unfinished ? zone->start_ns : zone->end_ns;
    thread_time_note_edge(time, cpu->thread, edge_ns)->has_unfinished |= cpu->unfinished;
    if (cpu->depth == 0)
        thread_time_add_traced(time, cpu->thread, zone->start_ns, zone->end_ns);
    if (cpu->suspended_ns)
        return;
    /* A call that never returned has no arguments, and did block. */
    if (cpu->unfinished)
        activity = activity_of(name);
    const struct row_key at = {thread_key_of(cpu->thread->process, cpu->tid), zone->start_ns,
                               zone->end_ns};
    add_completion(time, at, activity, 0);
    const char *cache = activity == ACTIVITY_COMPILE ? zone_text(zone, "cache") : NULL;
    if (cache && strcmp(cache, "miss") == 0)
        row_store_add(
            &time->cache_misses,
            &(struct cache_miss_row){{thread_key_process(at.group), at.end_ns, at.end_ns},
                                     at,
                                     text_keep(&time->shader_ids, zone_text(zone, "shader"))});
    const bool is_brief = at.end_ns - at.ns < LEAST_GAP_NS;
    if (activity > ACTIVITY_SUBMIT || (activity == ACTIVITY_SUBMIT && !is_brief))
        add_call(time,
                 (struct call_row){at, .name = name, api_of_call(name), activity, !cpu->unfinished},
                 &zone->flows);
}

/* A loop that polls a fence leaves one instant, at its end. The loop counts as a wait. */
void thread_time_add_instant(struct thread_time *time, const struct trace_cpu_zone *instant)
{
    const struct trace_zone *zone = &instant->zone;
    const uint64_t since_ns = strcmp(zone->name, "polled") == 0 ? zone_number(zone, "since_ns") : 0;
    if (!since_ns || since_ns > (uint64_t)zone->start_ns)
        return;
    const struct row_key at = {thread_key_of(instant->thread->process, instant->tid),
                               zone->start_ns - (int64_t)since_ns, zone->start_ns};
    add_call(time, (struct call_row){at, .name = "polling", NULL, ACTIVITY_FENCE, true},
             &zone->flows);
    add_completion(time, at, ACTIVITY_FENCE, 0);
    row_store_add(&time->traced, &at);
}

void thread_time_add_lock_wait(struct thread_time *time, const struct trace_lock_wait *wait)
{
    const struct trace_lock_use *use = &wait->use;
    if (lock_wait_is_noise(wait))
        return;
    const struct row_key at = {thread_key_of(use->thread->process, use->tid), use->start_ns,
                               use->end_ns};
    add_call(time, (struct call_row){at, .name = use->name, .activity = ACTIVITY_LOCK}, NULL);
    add_completion(time, at, ACTIVITY_LOCK, wait->holder_count ? wait->holders->tid : 0);
    row_store_add(&time->traced, &at);
}

void thread_time_add_reading(struct thread_time *time, const struct trace_thread_time *reading)
{
    const struct row_key at = {thread_key_of(reading->thread->process, reading->thread->tid),
                               reading->start_ns, reading->end_ns};
    if (cpu_clocks_add_reading(&time->clocks, reading) < reading->cpu_ns)
        add_completion(time, at, ACTIVITY_CALL, 0);
}

/* A thread that falls asleep has completed what it did since it woke. */
static void note_switches(struct thread_time *time)
{
    struct switch_row last = {.at.group = NO_THREAD}, next;
    int64_t woken_ns = 0;
    for (EACH_ROW(next, rows_all(&time->clocks.switches)) last = next) {
        const thread_key thread = next.at.group;
        struct thread_facts *facts = thread != last.at.group ? thread_facts_of(time, thread) : NULL;
        if (facts)
            facts->has_switches = true;
        facts = next.change == WENT_UNOBSERVED ? thread_facts_of(time, thread) : NULL;
        if (facts)
            facts->unobserved_ns = next.at.ns;
        if (thread != last.at.group || last.change == FELL_ASLEEP || last.change == WENT_UNOBSERVED)
            woken_ns = next.at.ns;
        if (next.change == FELL_ASLEEP)
            add_completion(time, (struct row_key){thread, woken_ns, next.at.ns}, ACTIVITY_CALL, 0);
    }
    row_store_free(&time->clocks.switches);
}

/* A submit or a first draw is a wait only if the thread mostly slept in it. */
static enum activity activity_by_clock(struct thread_time *time, const struct call_row *call)
{
    if (call->activity != ACTIVITY_SUBMIT && call->activity != ACTIVITY_FIRST_DRAW)
        return call->activity;
    const struct row_key at = call->at;
    if (at.end_ns - at.ns < LONG_ZONE_NS)
        return ACTIVITY_SUBMIT;
    int64_t slept_ns = 0;
    struct clock_row clock;
    for (EACH_ROW(clock, rows_during(&time->clocks.rows, at))) {
        const int64_t outside_ns =
            clock.at.end_ns - clock.at.ns - row_overlap_ns(clock.at, at.ns, at.end_ns);
        slept_ns += most_of(0, clock.sleep_ns - outside_ns);
    }
    if (slept_ns <= (at.end_ns - at.ns) / 2)
        return ACTIVITY_SUBMIT;
    return call->activity == ACTIVITY_SUBMIT ? ACTIVITY_FENCE : ACTIVITY_PRESENT;
}

static void count_present(struct thread_time *time, const struct call_row *call)
{
    struct thread_facts *facts = thread_facts_of(time, call->at.group);
    if (facts && thread_time_selects(time, call->at.ns))
        ++*(strcmp(call->api, "opengl") == 0 ? &facts->swaps : &facts->presents);
}

/* Calls nest where one API is built on another. The program's own, outer call says what it waited
 * for; an inner one counts only if it compiles or locks, or if the outer one does not wait. */
static void flatten_calls(struct thread_time *time)
{
    struct row_store flat = {0};
    ARRAY(struct call_row) open = {0};
    struct call_row call, piece;
    for (EACH_ROW(call, rows_all(&time->calls))) {
        while (open.count && open.items->at.group != call.at.group &&
               sweep_next(&open, INT64_MAX, &piece))
            row_store_add(&flat, &piece);
        if (call.activity == ACTIVITY_PRESENT)
            count_present(time, &call);
        call.activity = activity_by_clock(time, &call);
        const struct call_row *outer = NULL;
        for (size_t i = open.count; !outer && i-- > 0;)
            outer = open.items[i].at.end_ns >= call.at.end_ns ? &open.items[i] : NULL;
        if (outer && outer->activity != ACTIVITY_SUBMIT && call.activity != ACTIVITY_LOCK &&
            call.activity != ACTIVITY_CAPTURE &&
            (call.activity != ACTIVITY_COMPILE || outer->activity == ACTIVITY_COMPILE))
            continue;
        while (sweep_next(&open, call.at.ns, &piece))
            row_store_add(&flat, &piece);
        sweep_open(&open, call);
    }
    while (sweep_next(&open, INT64_MAX, &piece))
        row_store_add(&flat, &piece);
    free(open.items);
    row_store_sort(&flat);
    row_store_free(&time->calls);
    time->calls = flat;
}

static int compare_threads(const void *left, const void *right)
{
    return COMPARE(((const struct thread_facts *)left)->key,
                   ((const struct thread_facts *)right)->key);
}

void thread_time_finish(struct thread_time *time)
{
    array_sort(&time->threads, compare_threads);
    for (ARRAY_EACH(streak, time->streaks)) {
        end_streak(time, streak, INT64_MAX);
        const struct trace_thread *thread = streak->thread;
        struct thread_facts *facts =
            thread ? thread_facts_of(time, thread_key_of(thread->process, thread->tid)) : NULL;
        if (facts && streak->has_unfinished)
            facts->stuck_ns = streak->last_edge_ns;
    }
    row_store_sort(&time->awaited);
    row_store_sort(&time->cache_misses);
    row_store_sort(&time->calls);
    row_store_unite(&time->traced);
    row_store_unite(&time->compiling);
    row_store_unite(&time->capturing);
    cpu_clocks_finish(&time->clocks);
    note_switches(time);
    row_store_sort(&time->completions);
    flatten_calls(time);
    struct row_key traced;
    for (EACH_ROW(traced, rows_all(&time->traced))) {
        struct thread_facts *facts = thread_facts_of(time, traced.group);
        if (facts)
            facts->traced_ns += row_overlap_ns(traced, time->from_ns, time->to_ns);
    }
}

void thread_time_free(struct thread_time *time)
{
    struct row_store *stores[] = {&time->calls,       &time->awaited,   &time->completions,
                                  &time->traced,      &time->compiling, &time->capturing,
                                  &time->cache_misses};
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        row_store_free(stores[i]);
    map_clear(&time->shader_ids);
    cpu_clocks_free(&time->clocks);
    free(time->threads.items);
    free(time->activities.by_site.items);
    free(time->streaks.items);
}

struct thread_facts *thread_facts_of(const struct thread_time *time, thread_key key)
{
    const struct thread_facts wanted = {.key = key};
    return time->threads.count ? bsearch(&wanted, time->threads.items, time->threads.count,
                                         sizeof wanted, compare_threads)
                               : NULL;
}

size_t thread_first_of_process(const struct thread_time *time, uint32_t process)
{
    uint64_t first = 0;
    BISECT(first, time->threads.count,
           thread_key_process(time->threads.items[middle].key) < process);
    return (size_t)first;
}

int64_t thread_free_ns(struct thread_time *time, thread_key thread, int64_t from_ns, int64_t to_ns)
{
    int64_t ns = to_ns - from_ns;
    struct call_row call;
    for (EACH_ROW(call, rows_across(&time->calls, thread, from_ns, to_ns)))
        ns -= call.activity == ACTIVITY_SUBMIT ? 0 : row_overlap_ns(call.at, from_ns, to_ns);
    return ns;
}

int64_t thread_untraced_ns(struct thread_time *time, struct row_key at)
{
    return at.end_ns - at.ns - rows_time_within(&time->traced, at.group, at.ns, at.end_ns);
}
