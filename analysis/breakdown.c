/* Adds up a thread's calls and rests in a window. */
#include "analysis/breakdown.h"

#include "analysis/thread_time.h"
#include "analysis/waits.h"

#include <stdlib.h>
#include <string.h>

/* Whatever had the most time, by a count that is exact for a few. */
struct leaders {
    struct {
        uint64_t key;
        int64_t ns;
    } items[MOST_HOLDERS];
};

static void leaders_add(struct leaders *leaders, uint64_t key, int64_t ns)
{
    size_t index = 0;
    for (size_t i = 0; i < MOST_HOLDERS; i++) {
        if (leaders->items[i].ns && leaders->items[i].key == key) {
            leaders->items[i].ns = saturating_sum(leaders->items[i].ns, ns);
            return;
        }
        index = leaders->items[i].ns < leaders->items[index].ns ? i : index;
    }
    if (ns > leaders->items[index].ns) {
        leaders->items[index].key = key;
        leaders->items[index].ns = ns;
    }
}

static uint64_t leaders_first(const struct leaders *leaders, uint64_t otherwise)
{
    size_t best = 0;
    for (size_t i = 1; i < MOST_HOLDERS; i++)
        best = leaders->items[i].ns > leaders->items[best].ns ? i : best;
    return leaders->items[best].ns ? leaders->items[best].key : otherwise;
}

struct adding {
    struct model *model;
    const struct window *window;
    struct leaders *queues;
    int64_t *ns;
    int64_t queue_busy_in_calls_ns;
};

const struct queue_facts *window_unfinished_queue(const struct model *model,
                                                  const struct window *window)
{
    const struct queue_facts *last = NULL;
    if (window->queue != NO_QUEUE && model->queues.items[window->queue].unfinished)
        return &model->queues.items[window->queue];
    for (size_t i = 0; model->unfinished.count && i < model->queues.count; i++) {
        const struct queue_facts *facts = &model->queues.items[i];
        if (facts->unfinished &&
            thread_key_of(facts->queue->process, facts->unfinished_tid) == window->thread &&
            (!last || facts->unfinished_ns > last->unfinished_ns))
            last = facts;
    }
    return last ? last : process_unfinished_queue(model, window->process);
}

/* A wait that returned has timed out if its queue had long been stuck. Otherwise its work finished,
 * and only the results are missing, as in the last moments of a crash or a snapshot. */
static bool has_long_been_stuck(const struct queue_facts *facts)
{
    enum { LATEST_RESULTS_NS = 200000000 };
    return facts->unfinished &&
           facts->queue->process->end_ns - facts->unfinished_ns > LATEST_RESULTS_NS;
}

/* Then a driver that draws on the CPU had nothing to do, whatever its timestamps miss. */
static bool process_was_idle(struct model *model, const struct call_row *call)
{
    int64_t known_ns = 0, cpu_ns = 0;
    struct rest_row rest;
    for (struct cursor rests =
             ledger_across(&model->rests, call->at.group, call->at.ns, call->at.end_ns);
         cursor_next(&rests, &rest);) {
        if (!rest.is_clocked || rest.others_cpu_ns < 0)
            continue;
        known_ns += overlap_of(rest.at, call->at.ns, call->at.end_ns);
        cpu_ns = saturating_sum(cpu_ns, saturating_sum(rest.cpu_ns, rest.others_cpu_ns));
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

static void add_wait(struct adding *sum, const struct call_row *call, int64_t from_ns,
                     int64_t to_ns)
{
    struct model *model = sum->model;
    const struct awaited awaited = awaited_by(model, call, sum->window->queue);
    struct spans busy = {0};
    int64_t busy_ns = 0, stuck_from_ns = to_ns, blind_from_ns = to_ns;
    for (size_t i = awaited.count; i-- > 0;) {
        const struct holder holder = awaited.holders[i];
        const struct queue_facts *facts = &model->queues.items[holder.queue];
        queue_busy_spans(model, holder.queue, from_ns, least_of(to_ns, holder.until_ns), &busy);
        const int64_t added_ns = spans_total(&busy) - busy_ns;
        leaders_add(sum->queues, holder.queue, added_ns);
        busy_ns += added_ns;
        if (holder.until_ns < call->call_end_ns)
            continue;
        blind_from_ns =
            least_of(blind_from_ns, most_of(from_ns, results_end_ns(model, facts, call)));
        if (call->activity != ACTIVITY_PRESENT && has_long_been_stuck(facts))
            stuck_from_ns = least_of(stuck_from_ns, most_of(from_ns, facts->unfinished_ns));
    }
    free(busy.items);
    const struct queue_facts *stuck = window_unfinished_queue(model, sum->window);
    if (stuck && !call->has_returned)
        stuck_from_ns = least_of(to_ns, most_of(from_ns, stuck->unfinished_ns));
    const int64_t stuck_ns = least_of(to_ns - stuck_from_ns, to_ns - from_ns - busy_ns);
    int64_t idle_ns = to_ns - from_ns - busy_ns - stuck_ns;

    /* An OpenGL driver may compile on a thread of its own, for which the next call then waits. */
    if (call->api && strcmp(call->api, "opengl") == 0) {
        const int64_t compile_ns = least_of(
            idle_ns, ledger_time_within(&model->compiling, call->at.group >> 32, from_ns, to_ns));
        sum->ns[PART_COMPILE] += compile_ns;
        idle_ns -= compile_ns;
    }
    const bool presents = call->activity == ACTIVITY_PRESENT || awaited.is_behind_display;
    sum->ns[presents ? PART_PRESENT_BUSY : PART_WAIT_BUSY] += busy_ns;
    sum->ns[presents ? PART_PRESENT_IDLE : PART_WAIT_IDLE] += idle_ns;
    sum->ns[PART_IN_FLIGHT] += stuck_ns;
    sum->ns[PART_BLIND] += least_of(to_ns - blind_from_ns, busy_ns + idle_ns);
    sum->ns[PART_READ_BACK] += call->activity == ACTIVITY_READ_BACK ? to_ns - from_ns : 0;
}

/* Returns the time that they leave free. */
static int64_t add_calls(struct adding *sum)
{
    const struct window *window = sum->window;
    int64_t free_ns = window->end_ns - window->start_ns, own_compile_ns = 0;
    struct call_row call;
    for (struct cursor calls =
             ledger_across(&sum->model->calls, window->thread, window->start_ns, window->end_ns);
         cursor_next(&calls, &call);) {
        const int64_t from_ns = most_of(call.at.ns, window->start_ns);
        const int64_t to_ns = least_of(call.at.end_ns, window->end_ns);
        /* A submit may not return until its work has run, which is no overlap. */
        sum->queue_busy_in_calls_ns += queue_busy_ns(sum->model, window->queue, from_ns, to_ns);
        if (call.activity == ACTIVITY_SUBMIT)
            continue;
        free_ns -= to_ns - from_ns;
        if (call.activity == ACTIVITY_LOCK)
            sum->ns[PART_LOCK] += to_ns - from_ns;
        else if (call.activity == ACTIVITY_COMPILE)
            own_compile_ns += to_ns - from_ns;
        else
            add_wait(sum, &call, from_ns, to_ns);
    }
    sum->ns[PART_COMPILE] += own_compile_ns;
    sum->ns[PART_CPU_BUSY] = own_compile_ns;
    return free_ns;
}

/* The part of a rest that lies in the window. Where between two readings a thread slept is not
 * known; outside its zones is likelier. */
static struct rest_row rest_within(struct model *model, const struct window *window,
                                   struct rest_row whole)
{
    if (whole.at.ns >= window->start_ns && whole.at.end_ns <= window->end_ns)
        return whole;
    struct rest_row rest = whole;
    rest.at.ns = most_of(rest.at.ns, window->start_ns);
    rest.at.end_ns = least_of(rest.at.end_ns, window->end_ns);
    rest.free_ns = thread_free_ns(model, window->thread, rest.at.ns, rest.at.end_ns);
    rest.preempted_ns = portion_of(whole.preempted_ns, rest.free_ns, whole.free_ns);
    const int64_t all_bare_ns = whole.untraced_ns, bare_ns = untraced_ns(model, rest.at);
    const int64_t bare_sleep_ns = least_of(whole.sleep_ns, all_bare_ns);
    rest.sleep_ns = portion_of(bare_sleep_ns, bare_ns, all_bare_ns) +
                    portion_of(whole.sleep_ns - bare_sleep_ns, most_of(0, rest.free_ns - bare_ns),
                               whole.free_ns - all_bare_ns);
    return rest;
}

/* Returns the free time for which the CPU time is known. */
static int64_t add_rests(struct adding *sum)
{
    const struct window *window = sum->window;
    int64_t clocked_ns = 0;
    struct rest_row whole;
    for (struct cursor rests =
             ledger_across(&sum->model->rests, window->thread, window->start_ns, window->end_ns);
         cursor_next(&rests, &whole);) {
        const struct rest_row rest = rest_within(sum->model, window, whole);
        clocked_ns += rest.is_clocked ? rest.free_ns : 0;
        sum->ns[PART_PREEMPTED] += rest.preempted_ns;
        if (!rest.sleep_ns)
            continue;
        sum->ns[PART_SLEEP] += rest.sleep_ns;
        sum->ns[PART_DOUBTFUL] += rest.awaits == MAY_AWAIT_THREAD ? rest.sleep_ns : 0;
        sum->ns[PART_UNSEEN] += rest.awaits == MAY_AWAIT_UNSEEN ? rest.sleep_ns : 0;
        const int64_t busy_ns = most_of(
            queue_busy_ns(sum->model, window->queue, rest.at.ns, rest.at.end_ns),
            ledger_time_within(&sum->model->queue_open, window->queue, rest.at.ns, rest.at.end_ns));
        sum->ns[PART_SLEEP_BUSY] += portion_of(rest.sleep_ns, busy_ns, rest.at.end_ns - rest.at.ns);
    }
    return clocked_ns;
}

static struct breakdown own_breakdown(struct model *model, const struct window *window,
                                      struct leaders *queues)
{
    struct breakdown result = {{0}};
    int64_t *ns = result.ns;
    struct adding sum = {model, window, queues, .ns = ns};
    const int64_t from_ns = window->start_ns, to_ns = window->end_ns;
    const int64_t free_ns = add_calls(&sum);
    const int64_t clocked_ns = add_rests(&sum);
    ns[PART_WHOLE] = to_ns - from_ns;
    ns[PART_SLEEP] = least_of(ns[PART_SLEEP], free_ns);
    const int64_t bare_ns =
        least_of(free_ns, untraced_ns(model, (struct place){window->thread, from_ns, to_ns}));
    ns[PART_UNTRACED] = most_of(0, bare_ns - ns[PART_SLEEP]);
    ns[PART_ZONES] = free_ns - ns[PART_SLEEP] - ns[PART_UNTRACED];
    ns[PART_UNCLOCKED] = least_of(ns[PART_UNTRACED], most_of(0, free_ns - clocked_ns));
    ns[PART_CPU_BUSY] += ns[PART_ZONES] + ns[PART_UNTRACED];

    ns[PART_GPU_BUSY] = most_of(0, process_busy_ns(model, window->process, from_ns, to_ns));
    ns[PART_STAMPED] = queue_busy_ns(model, window->queue, from_ns, to_ns);
    if (window->queue != NO_QUEUE && !model->queues.items[window->queue].misses_drawing) {
        ns[PART_QUEUE_BUSY] = ns[PART_STAMPED];
        ns[PART_OVERLAP] =
            most_of(0, ns[PART_QUEUE_BUSY] - sum.queue_busy_in_calls_ns - ns[PART_SLEEP_BUSY]);
    }
    const struct queue_facts *stuck = window_unfinished_queue(model, window);
    /* While frames went on ending, the work held nothing up. */
    if (stuck && to_ns == window->process->end_ns &&
        (ns[PART_IN_FLIGHT] || (has_long_been_stuck(stuck) && !window->process->stopped_cleanly)))
        ns[PART_UNFINISHED] = most_of(0, to_ns - most_of(from_ns, stuck->unfinished_ns));
    return result;
}

static struct account follow_all(struct model *model, const struct window *window,
                                 struct leaders *queues, int depth);

/* Puts what the awaited thread did in the place of the time that was spent waiting for it. Returns
 * the thread at the end of that chain. */
static thread_key follow(struct model *model, const struct window *window,
                         const struct rest_row *rest, struct leaders *queues, int depth,
                         int64_t *ns)
{
    const enum part source = rest->is_clocked ? PART_SLEEP : PART_UNTRACED;
    const int64_t lent_ns = least_of(rest->is_clocked ? rest->sleep_ns : rest->free_ns, ns[source]);
    if (rest->is_clocked)
        ns[PART_SLEEP_BUSY] -= portion_of(ns[PART_SLEEP_BUSY], lent_ns, most_of(1, ns[PART_SLEEP]));
    ns[source] -= lent_ns;
    ns[PART_UNCLOCKED] = least_of(ns[PART_UNCLOCKED], ns[PART_UNTRACED]);
    ns[PART_LENT] += lent_ns;
    const int64_t to_ns = least_of(rest->at.end_ns, rest->awaited_to_ns);
    const struct thread_facts *facts = model_thread(model, rest->awaited);
    const struct window stretch = {window->process,
                                   most_of(rest->at.ns, to_ns - lent_ns),
                                   to_ns,
                                   rest->awaited,
                                   facts && facts->queue != NO_QUEUE ? facts->queue : window->queue,
                                   false};
    if (rest->awaits == AWAITS_COMPILER || stretch.start_ns >= to_ns) {
        ns[rest->awaits == AWAITS_COMPILER ? PART_COMPILE : source] += lent_ns;
        return rest->awaited;
    }
    const struct account other = follow_all(model, &stretch, queues, depth + 1);
    const int64_t *others = other.followed.ns;
    ns[source] += lent_ns;
    for (int part = 0; part <= PART_OVERLAP; part++) {
        if (part == PART_WHOLE || part == PART_CPU_BUSY || part == PART_LENT)
            continue;
        const int64_t scaled_ns = portion_of(lent_ns, others[part], others[PART_WHOLE]);
        ns[part] += scaled_ns;
        ns[source] -= part < PARTS_OF_WHOLE ? scaled_ns : 0;
    }
    return others[PART_LENT] > others[PART_WHOLE] / 2 ? other.awaited : rest->awaited;
}

static struct account follow_all(struct model *model, const struct window *window,
                                 struct leaders *queues, int depth)
{
    enum { MOST_DEPTH = 3 };
    struct leaders threads = {0};
    struct account account = {.own = own_breakdown(model, window, queues)};
    account.followed = account.own;
    int64_t *ns = account.followed.ns;
    struct rest_row whole;
    for (struct cursor rests =
             ledger_across(&model->rests, window->thread, window->start_ns, window->end_ns);
         depth < MOST_DEPTH && cursor_next(&rests, &whole);) {
        if (!rest_is_lent(&whole))
            continue;
        const struct rest_row rest = rest_within(model, window, whole);
        const int64_t lent_before_ns = ns[PART_LENT];
        const thread_key awaited = follow(model, window, &rest, queues, depth, ns);
        leaders_add(&threads, awaited, ns[PART_LENT] - lent_before_ns);
    }
    account.awaited = leaders_first(&threads, NO_THREAD);
    return account;
}

struct account account_of(struct model *model, const struct window *window)
{
    struct leaders queues = {0};
    struct account account = follow_all(model, window, &queues, 0);
    account.holding_queue = (uint32_t)leaders_first(&queues, window->queue);
    /* An OpenGL driver may run on a queue of Vulkan's, whose names mean nothing to the program. */
    if (has_api(model, window->queue, "opengl") &&
        has_api(model, account.holding_queue, "vulkan") &&
        account.own.ns[PART_QUEUE_BUSY] >= account.own.ns[PART_GPU_BUSY] / 2)
        account.holding_queue = window->queue;
    return account;
}

int64_t lower_median(int64_t *values, size_t count)
{
    /* They are few, and this is faster than qsort() by far. */
    for (size_t i = 1; i < count; i++) {
        const int64_t value = values[i];
        size_t place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    return count ? values[(count - 1) / 2] : 0;
}

struct breakdown breakdown_median(const struct breakdown *const *breakdowns, size_t count)
{
    struct breakdown median;
    int64_t values[MOST_COMPARED];
    for (int part = 0; part < PART_COUNT; part++) {
        for (size_t i = 0; i < count; i++)
            values[i] = breakdowns[i]->ns[part];
        median.ns[part] = lower_median(values, count);
    }
    return median;
}

struct breakdown breakdown_growth(const struct breakdown *actual, const struct breakdown *base)
{
    struct breakdown growth;
    for (int part = 0; part < PART_COUNT; part++)
        growth.ns[part] = most_of(0, actual->ns[part] - base->ns[part]);
    growth.ns[PART_WHOLE] = 0;
    for (int part = 0; part < PARTS_OF_WHOLE; part++)
        growth.ns[PART_WHOLE] = saturating_sum(growth.ns[PART_WHOLE], growth.ns[part]);
    return growth;
}
