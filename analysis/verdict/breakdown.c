/* Adds up a thread's calls and sleeps in a window. */
#include "analysis/verdict/breakdown.h"

#include "analysis/verdict/waits.h"

/* Finds the thread or queue with the most time. It is exact while there are only a few. */
struct longest_times {
    struct {
        uint64_t key;
        int64_t ns;
    } items[MOST_AWAITED_QUEUES];
};

static void longest_times_add(struct longest_times *times, uint64_t key, int64_t ns)
{
    size_t index = 0;
    for (size_t i = 0; i < MOST_AWAITED_QUEUES; i++) {
        if (times->items[i].ns && times->items[i].key == key) {
            times->items[i].ns = saturating_sum(times->items[i].ns, ns);
            return;
        }
        index = times->items[i].ns < times->items[index].ns ? i : index;
    }
    if (ns > times->items[index].ns) {
        times->items[index].key = key;
        times->items[index].ns = ns;
    }
}

static uint64_t longest_times_first(const struct longest_times *times, uint64_t otherwise)
{
    size_t best = 0;
    for (size_t i = 1; i < MOST_AWAITED_QUEUES; i++)
        best = times->items[i].ns > times->items[best].ns ? i : best;
    return times->items[best].ns ? times->items[best].key : otherwise;
}

struct breakdown_sum {
    struct model *model;
    const struct thread_window *window;
    struct longest_times *queues;
    const struct queue_facts *stuck; /* window_unfinished_queue() */
    int64_t *ns;                     /* by use */
    int64_t queue_busy_in_calls_ns;
    bool awaits_thread;
};

static struct row_key key_of(const struct thread_window *window)
{
    return (struct row_key){window->thread, window->start_ns, window->end_ns};
}

const struct queue_facts *window_unfinished_queue(const struct model *model,
                                                  const struct thread_window *window)
{
    const struct queue_facts *last = NULL;
    if (window->queue != NO_QUEUE && model->gpu.queues.items[window->queue].unfinished)
        return &model->gpu.queues.items[window->queue];
    for (size_t i = 0; model->gpu.unfinished.count && i < model->gpu.queues.count; i++) {
        const struct queue_facts *facts = &model->gpu.queues.items[i];
        if (facts->unfinished &&
            thread_key_of(facts->queue->process, facts->unfinished_tid) == window->thread &&
            (!last || facts->unfinished_ns > last->unfinished_ns))
            last = facts;
    }
    return last ? last : process_unfinished_queue(&model->gpu, window->process);
}

/* A wait that returned has timed out if its queue had long been stuck. Otherwise its work finished,
 * and only the results are missing, as in the last moments of a crash or a snapshot. */
static bool has_long_been_stuck(const struct queue_facts *facts)
{
    enum { LATEST_RESULTS_NS = 200000000 };
    return facts->unfinished &&
           facts->queue->process->end_ns - facts->unfinished_ns > LATEST_RESULTS_NS;
}

/* Whether the process used next to no CPU time during the call. Then a driver that draws on the CPU
 * had nothing to do, whatever its timestamps miss. */
static bool process_was_idle(struct model *model, const struct call_row *call)
{
    int64_t known_ns = 0, cpu_ns = 0;
    struct sleep_row row;
    for (EACH_ROW(row, rows_during(&model->sleeps, call->at))) {
        if (!row.is_clocked || row.others_cpu_ns < 0)
            continue;
        known_ns += row_overlap_ns(row.at, call->at.ns, call->at.end_ns);
        cpu_ns = saturating_sum(cpu_ns, saturating_sum(row.cpu_ns, row.others_cpu_ns));
    }
    return known_ns > (call->at.end_ns - call->at.ns) / 2 && cpu_ns < known_ns / 6;
}

/* From when the trace does not know what the queue did. */
static int64_t results_end_ns(struct model *model, const struct queue_facts *facts,
                              const struct call_row *call)
{
    if (facts->misses_drawing && !process_was_idle(model, call))
        return 0;
    if (facts->unfinished)
        return facts->unfinished_ns;
    return facts->queue->process->is_snapshot ? facts->last_end_ns : INT64_MAX;
}

/* Counts time in which the thread waited, between two moments, for others to compile. */
static void add_awaited_compiling(struct thread_time *cpu, struct row_key wait, int64_t waited_ns,
                                  int64_t *ns)
{
    const uint32_t process = thread_key_process(wait.group);
    const int64_t capture_ns =
        portion_of(waited_ns, rows_time_within(&cpu->capturing, process, wait.ns, wait.end_ns),
                   most_of(1, rows_time_within(&cpu->compiling, process, wait.ns, wait.end_ns)));
    ns[USE_CAPTURE] += capture_ns;
    ns[USE_COMPILE] += waited_ns - capture_ns;
}

static void add_wait(struct breakdown_sum *sum, const struct call_row *call, int64_t from_ns,
                     int64_t to_ns)
{
    struct model *model = sum->model;
    const struct awaited_queues awaited = awaited_by(model, call, sum->window->queue);
    struct time_set busy = {0};
    int64_t busy_ns = 0, stuck_from_ns = to_ns, blind_from_ns = to_ns;
    for (size_t i = awaited.count; i-- > 0;) {
        const struct awaited_queue holder = awaited.queues[i];
        const struct queue_facts *facts = &model->gpu.queues.items[holder.queue];
        queue_add_busy_time(&model->gpu, holder.queue, from_ns, least_of(to_ns, holder.until_ns),
                            &busy);
        const int64_t added_ns = time_set_total(&busy) - busy_ns;
        longest_times_add(sum->queues, holder.queue, added_ns);
        busy_ns += added_ns;
        if (holder.until_ns < call->call_end_ns)
            continue;
        blind_from_ns =
            least_of(blind_from_ns, most_of(from_ns, results_end_ns(model, facts, call)));
        if (call->activity != ACTIVITY_PRESENT && has_long_been_stuck(facts))
            stuck_from_ns = least_of(stuck_from_ns, most_of(from_ns, facts->unfinished_ns));
    }
    free(busy.items);
    if (sum->stuck && !call->has_returned)
        stuck_from_ns = least_of(to_ns, most_of(from_ns, sum->stuck->unfinished_ns));
    const int64_t stuck_ns = least_of(to_ns - stuck_from_ns, to_ns - from_ns - busy_ns);
    int64_t idle_ns = to_ns - from_ns - busy_ns - stuck_ns;

    /* An OpenGL driver may compile on a thread of its own, for which the next call then waits. */
    if (call->api && strcmp(call->api, "opengl") == 0) {
        const int64_t compile_ns =
            least_of(idle_ns, rows_time_within(&model->cpu.compiling,
                                               thread_key_process(call->at.group), from_ns, to_ns));
        add_awaited_compiling(&model->cpu, (struct row_key){call->at.group, from_ns, to_ns},
                              compile_ns, sum->ns);
        idle_ns -= compile_ns;
    }
    const bool presents = call->activity == ACTIVITY_PRESENT || awaited.is_behind_display;
    sum->ns[presents ? USE_PRESENT_BUSY : USE_WAIT_BUSY] += busy_ns;
    sum->ns[presents ? USE_PRESENT_IDLE : USE_WAIT_IDLE] += idle_ns;
    sum->ns[USE_IN_FLIGHT] += stuck_ns;
    sum->ns[USE_BLIND] += least_of(to_ns - blind_from_ns, busy_ns + idle_ns);
    sum->ns[USE_READ_BACK] += call->activity == ACTIVITY_READ_BACK ? to_ns - from_ns : 0;
}

/* Returns the time in which the thread neither waited in a call nor compiled. */
static int64_t add_calls(struct breakdown_sum *sum)
{
    const struct thread_window *window = sum->window;
    int64_t free_ns = window->end_ns - window->start_ns;
    struct call_row call;
    for (EACH_ROW(call, rows_during(&sum->model->cpu.calls, key_of(window)))) {
        const int64_t from_ns = most_of(call.at.ns, window->start_ns);
        const int64_t to_ns = least_of(call.at.end_ns, window->end_ns);
        /* A submit may not return until its work has run, which is no overlap. */
        sum->queue_busy_in_calls_ns +=
            queue_busy_ns(&sum->model->gpu, window->queue, from_ns, to_ns);
        if (call.activity == ACTIVITY_SUBMIT)
            continue;
        free_ns -= to_ns - from_ns;
        if (activity_waits_for_device(call.activity))
            add_wait(sum, &call, from_ns, to_ns);
        else
            sum->ns[call.activity == ACTIVITY_LOCK      ? USE_LOCK
                    : call.activity == ACTIVITY_COMPILE ? USE_COMPILE
                                                        : USE_CAPTURE] += to_ns - from_ns;
        sum->ns[USE_CPU_BUSY] += activity_compiles(call.activity) ? to_ns - from_ns : 0;
    }
    return free_ns;
}

/* Cuts the row to the window. Where between two readings a thread slept is not known; outside its
 * zones is likelier. */
static struct sleep_row sleep_within(struct model *model, const struct thread_window *window,
                                     struct sleep_row whole)
{
    if (whole.at.ns >= window->start_ns && whole.at.end_ns <= window->end_ns)
        return whole;
    struct sleep_row row = whole;
    row.at.ns = most_of(row.at.ns, window->start_ns);
    row.at.end_ns = least_of(row.at.end_ns, window->end_ns);
    row.free_ns = thread_free_ns(&model->cpu, window->thread, row.at.ns, row.at.end_ns);
    row.preempted_ns = portion_of(whole.preempted_ns, row.free_ns, whole.free_ns);
    const int64_t untraced_ns = thread_untraced_ns(&model->cpu, row.at);
    const int64_t untraced_sleep_ns = least_of(whole.sleep_ns, whole.untraced_ns);
    row.sleep_ns =
        portion_of(untraced_sleep_ns, untraced_ns, whole.untraced_ns) +
        portion_of(whole.sleep_ns - untraced_sleep_ns, most_of(0, row.free_ns - untraced_ns),
                   whole.free_ns - whole.untraced_ns);
    return row;
}

/* Returns the free time for which the CPU time is known. */
static int64_t add_sleeps(struct breakdown_sum *sum)
{
    const struct thread_window *window = sum->window;
    int64_t clocked_ns = 0;
    struct sleep_row whole;
    for (EACH_ROW(whole, rows_during(&sum->model->sleeps, key_of(window)))) {
        const struct sleep_row row = sleep_within(sum->model, window, whole);
        sum->awaits_thread |= sleep_awaits_thread(&row);
        clocked_ns += row.is_clocked ? row.free_ns : 0;
        sum->ns[USE_PREEMPTED] += row.preempted_ns;
        if (!row.sleep_ns)
            continue;
        sum->ns[USE_SLEEP] += row.sleep_ns;
        sum->ns[USE_DOUBTFUL] += row.awaits == MAY_AWAIT_THREAD ? row.sleep_ns : 0;
        sum->ns[USE_UNSEEN] += row.awaits == MAY_AWAIT_UNSEEN ? row.sleep_ns : 0;
        const int64_t busy_ns = most_of(
            queue_busy_ns(&sum->model->gpu, window->queue, row.at.ns, row.at.end_ns),
            rows_time_within(&sum->model->gpu.queue_open, window->queue, row.at.ns, row.at.end_ns));
        sum->ns[USE_SLEEP_BUSY] += portion_of(row.sleep_ns, busy_ns, row.at.end_ns - row.at.ns);
    }
    return clocked_ns;
}

/* The time in an unfinished zone after the thread's last edge. Its CPU time would come at the end.
 */
static int64_t silent_ns(struct thread_time *cpu, struct row_key at)
{
    const struct thread_facts *facts = thread_facts_of(cpu, at.group);
    if (!facts || !facts->stuck_ns || facts->stuck_ns >= at.end_ns)
        return 0;
    at.ns = most_of(at.ns, facts->stuck_ns);
    return most_of(0,
                   thread_free_ns(cpu, at.group, at.ns, at.end_ns) - thread_untraced_ns(cpu, at));
}

static void add_own_time(struct breakdown_sum *sum)
{
    struct model *model = sum->model;
    const struct thread_window *window = sum->window;
    int64_t *ns = sum->ns;
    const int64_t from_ns = window->start_ns, to_ns = window->end_ns;
    const int64_t free_ns = add_calls(sum);
    const int64_t clocked_ns = add_sleeps(sum);
    ns[USE_WHOLE] = to_ns - from_ns;
    ns[USE_SLEEP] = least_of(ns[USE_SLEEP], free_ns);
    const int64_t untraced_ns = least_of(free_ns, thread_untraced_ns(&model->cpu, key_of(window)));
    ns[USE_UNTRACED] = most_of(0, untraced_ns - ns[USE_SLEEP]);
    ns[USE_ZONES] = free_ns - ns[USE_SLEEP] - ns[USE_UNTRACED];
    ns[USE_UNCLOCKED] = least_of(ns[USE_UNTRACED] + silent_ns(&model->cpu, key_of(window)),
                                 most_of(0, free_ns - clocked_ns));
    ns[USE_CPU_BUSY] += ns[USE_ZONES] + ns[USE_UNTRACED];

    ns[USE_GPU_BUSY] = process_busy_ns(&model->gpu, window->process, from_ns, to_ns);
    ns[USE_STAMPED] = queue_busy_ns(&model->gpu, window->queue, from_ns, to_ns);
    if (window->queue != NO_QUEUE && !model->gpu.queues.items[window->queue].misses_drawing) {
        ns[USE_QUEUE_BUSY] = ns[USE_STAMPED];
        ns[USE_OVERLAP] =
            most_of(0, ns[USE_QUEUE_BUSY] - sum->queue_busy_in_calls_ns - ns[USE_SLEEP_BUSY]);
    }
    ns[USE_RESUMING] = queue_unknown_ns(&model->gpu, window->queue, from_ns, to_ns);
    const struct queue_facts *stuck = sum->stuck;
    /* While frames went on ending, the work held nothing up. */
    if (stuck && to_ns == window->process->end_ns &&
        (ns[USE_IN_FLIGHT] || (has_long_been_stuck(stuck) && !window->process->stopped_cleanly)))
        ns[USE_UNFINISHED] = most_of(0, to_ns - most_of(from_ns, stuck->unfinished_ns));
}

static struct window_times times_at_depth(struct model *model, const struct thread_window *window,
                                          struct longest_times *queues, int depth);

/* Puts what the awaited thread did in the place of the time that was spent waiting for it. Returns
 * the thread at the end of that chain. */
static thread_key follow_wait(struct model *model, const struct thread_window *window,
                              const struct sleep_row *row, struct longest_times *queues, int depth,
                              int64_t *ns)
{
    const enum time_use source = row->is_clocked ? USE_SLEEP : USE_UNTRACED;
    const int64_t waited_ns = least_of(row->is_clocked ? row->sleep_ns : row->free_ns, ns[source]);
    if (row->is_clocked)
        ns[USE_SLEEP_BUSY] -= portion_of(ns[USE_SLEEP_BUSY], waited_ns, most_of(1, ns[USE_SLEEP]));
    const int64_t unclocked_zones_ns = most_of(0, ns[USE_UNCLOCKED] - ns[USE_UNTRACED]);
    ns[source] -= waited_ns;
    ns[USE_UNCLOCKED] = least_of(ns[USE_UNCLOCKED], ns[USE_UNTRACED] + unclocked_zones_ns);
    ns[USE_OTHER_THREAD] += waited_ns;
    const int64_t to_ns = least_of(row->at.end_ns, row->awaited_to_ns);
    const uint32_t queue = thread_roles_queue(&model->roles, row->awaited, window->queue);
    const int64_t from_ns = most_of(row->at.ns, to_ns - waited_ns);
    const struct thread_window wait = {window->process, from_ns, to_ns, row->awaited, queue, false};
    if (row->awaits == AWAITS_COMPILER || from_ns >= to_ns) {
        if (row->awaits == AWAITS_COMPILER)
            add_awaited_compiling(&model->cpu, row->at, waited_ns, ns);
        else
            ns[source] += waited_ns;
        return row->awaited;
    }
    const struct window_times other = times_at_depth(model, &wait, queues, depth + 1);
    const int64_t *others = other.followed.ns;
    ns[source] += waited_ns;
    for (int use = 0; use <= USE_OVERLAP; use++) {
        if (use == USE_WHOLE || use == USE_CPU_BUSY || use == USE_OTHER_THREAD)
            continue;
        const int64_t scaled_ns = portion_of(waited_ns, others[use], others[USE_WHOLE]);
        ns[use] += scaled_ns;
        ns[source] -= use < USES_OF_WHOLE ? scaled_ns : 0;
    }
    return others[USE_OTHER_THREAD] > others[USE_WHOLE] / 2 ? other.awaited : row->awaited;
}

static struct window_times times_at_depth(struct model *model, const struct thread_window *window,
                                          struct longest_times *queues, int depth)
{
    enum { MOST_DEPTH = 3 };
    struct longest_times threads = {0};
    struct window_times times = {.awaited = NO_THREAD};
    struct breakdown_sum sum = {model, window, queues, window_unfinished_queue(model, window),
                                .ns = times.own.ns};
    add_own_time(&sum);
    times.followed = times.own;
    if (!sum.awaits_thread || depth == MOST_DEPTH)
        return times;
    int64_t *ns = times.followed.ns;
    struct sleep_row whole;
    for (EACH_ROW(whole, rows_during(&model->sleeps, key_of(window)))) {
        if (!sleep_awaits_thread(&whole))
            continue;
        const struct sleep_row row = sleep_within(model, window, whole);
        const int64_t waited_before_ns = ns[USE_OTHER_THREAD];
        const thread_key awaited = follow_wait(model, window, &row, queues, depth, ns);
        longest_times_add(&threads, awaited, ns[USE_OTHER_THREAD] - waited_before_ns);
    }
    times.awaited = longest_times_first(&threads, NO_THREAD);
    return times;
}

struct window_times window_times_of(struct model *model, const struct thread_window *window)
{
    struct longest_times queues = {0};
    struct window_times times = times_at_depth(model, window, &queues, 0);
    times.holding_queue = (uint32_t)longest_times_first(&queues, window->queue);
    /* An OpenGL driver may run on a queue of Vulkan's, whose names mean nothing to the program. */
    if (queue_has_api(&model->gpu, window->queue, "opengl") &&
        queue_has_api(&model->gpu, times.holding_queue, "vulkan") &&
        times.own.ns[USE_QUEUE_BUSY] >= times.own.ns[USE_GPU_BUSY] / 2)
        times.holding_queue = window->queue;
    return times;
}

int64_t lower_median(int64_t *values, size_t count)
{
    /* For so few values, an insertion sort is far faster than qsort(). */
    for (size_t i = 1; i < count; i++) {
        const int64_t value = values[i];
        size_t position = i;
        for (; position > 0 && values[position - 1] > value; position--)
            values[position] = values[position - 1];
        values[position] = value;
    }
    return count ? values[(count - 1) / 2] : 0;
}

struct breakdown breakdown_median(const struct breakdown *const *breakdowns, size_t count)
{
    struct breakdown median;
    int64_t values[MOST_COMPARED];
    for (int use = 0; use < USE_COUNT; use++) {
        for (size_t i = 0; i < count; i++)
            values[i] = breakdowns[i]->ns[use];
        median.ns[use] = lower_median(values, count);
    }
    return median;
}

struct breakdown breakdown_growth(const struct breakdown *actual, const struct breakdown *base)
{
    struct breakdown growth;
    for (int use = 0; use < USE_COUNT; use++)
        growth.ns[use] = most_of(0, actual->ns[use] - base->ns[use]);
    growth.ns[USE_WHOLE] = 0;
    for (int use = 0; use < USES_OF_WHOLE; use++)
        growth.ns[USE_WHOLE] = saturating_sum(growth.ns[USE_WHOLE], growth.ns[use]);
    return growth;
}
