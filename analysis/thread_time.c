/* Turns nested calls, readings of CPU clocks and context switches into rows that do not overlap. */
#include "analysis/thread_time.h"

#include <stdlib.h>
#include <string.h>

static bool is_chosen_time(const struct model *model, int64_t ns)
{
    return ns >= model->from_ns && ns < model->to_ns;
}

/* Context switches are exact, so they replace the readings of any thread that has them. */
static void clock_by_switches(struct model *model)
{
    struct ledger clocks = LEDGER_OF(struct rest_row);
    struct switch_row last = {.at.group = NO_THREAD}, next;
    ledger_sort(&model->switches);
    for (struct cursor all = ledger_all(&model->switches); cursor_next(&all, &next); last = next) {
        const int64_t ns = next.at.ns - last.at.ns;
        /* Two alike in a row have a lost one between them. */
        if (next.at.group != last.at.group || ns == 0 ||
            (next.change == GOT_CORE) == (last.change == GOT_CORE))
            continue;
        ledger_add(&clocks,
                   &(struct rest_row){.at = {next.at.group, last.at.ns, next.at.ns},
                                      .sleep_ns = last.change == FELL_ASLEEP ? ns : 0,
                                      .preempted_ns = last.change == WAS_PREEMPTED ? ns : 0,
                                      .is_clocked = true});
    }
    ledger_sort(&model->clocks);
    struct rest_row row;
    for (struct cursor all = ledger_all(&model->clocks); cursor_next(&all, &row);) {
        struct cursor own = ledger_between(&model->switches, row.at.group, INT64_MIN, INT64_MAX);
        if (!cursor_next(&own, &next))
            ledger_add(&clocks, &row);
    }
    ledger_sort(&clocks);
    ledger_free(&model->switches);
    ledger_free(&model->clocks);
    model->clocks = clocks;
}

/* A submit or a first draw is a wait only if the thread mostly slept in it. */
static enum activity activity_in(struct model *model, const struct call_row *call)
{
    if (call->activity != ACTIVITY_SUBMIT && call->activity != ACTIVITY_FIRST_DRAW)
        return call->activity;
    const int64_t ns = call->at.end_ns - call->at.ns;
    int64_t slept_ns = 0;
    struct rest_row clock;
    for (struct cursor clocks =
             ledger_across(&model->clocks, call->at.group, call->at.ns, call->at.end_ns);
         ns >= LONG_ZONE_NS && cursor_next(&clocks, &clock);) {
        const int64_t outside_ns =
            clock.at.end_ns - clock.at.ns - overlap_of(clock.at, call->at.ns, call->at.end_ns);
        slept_ns += most_of(0, clock.sleep_ns - outside_ns);
    }
    if (slept_ns <= ns / 2)
        return ACTIVITY_SUBMIT;
    return call->activity == ACTIVITY_SUBMIT ? ACTIVITY_FENCE : ACTIVITY_PRESENT;
}

struct flattening {
    struct ledger flat;
    ARRAY(struct call_row) open;
    int64_t written_to_ns;
};

static void write_up_to(struct flattening *state, int64_t ns)
{
    for (; state->open.count; state->open.count--) {
        struct call_row piece = state->open.items[state->open.count - 1];
        const bool goes_on = piece.at.end_ns > ns;
        piece.at.ns = state->written_to_ns;
        piece.at.end_ns = least_of(piece.at.end_ns, ns);
        if (piece.at.ns < piece.at.end_ns) {
            ledger_add(&state->flat, &piece);
            state->written_to_ns = piece.at.end_ns;
        }
        if (goes_on)
            break;
    }
    state->written_to_ns = ns;
}

/* Calls nest where one API is built on another. The program's own, outer call says what it waited
 * for; an inner one counts only if it compiles or locks, or if the outer one does not wait. */
static void flatten_calls(struct model *model)
{
    struct flattening state = {.flat = LEDGER_OF(struct call_row)};
    thread_key thread = NO_THREAD;
    struct call_row call;
    ledger_sort(&model->calls);
    for (struct cursor all = ledger_all(&model->calls); cursor_next(&all, &call);) {
        if (call.at.group != thread)
            write_up_to(&state, INT64_MAX);
        thread = call.at.group;
        struct thread_facts *facts = model_thread(model, thread);
        if (facts && call.activity == ACTIVITY_PRESENT && is_chosen_time(model, call.at.ns))
            ++*(strcmp(call.api, "opengl") == 0 ? &facts->swaps : &facts->presents);
        call.activity = activity_in(model, &call);
        const struct call_row *outer = NULL;
        for (size_t i = state.open.count; !outer && i-- > 0;)
            outer = state.open.items[i].at.end_ns >= call.at.end_ns ? &state.open.items[i] : NULL;
        if (outer && outer->activity != ACTIVITY_SUBMIT && call.activity != ACTIVITY_LOCK &&
            (call.activity != ACTIVITY_COMPILE || outer->activity == ACTIVITY_COMPILE))
            continue;
        write_up_to(&state, call.at.ns);
        ARRAY_APPEND(state.open, call);
    }
    write_up_to(&state, INT64_MAX);
    free(state.open.items);
    ledger_sort(&state.flat);
    ledger_free(&model->calls);
    model->calls = state.flat;
}

int64_t thread_free_ns(struct model *model, thread_key thread, int64_t from_ns, int64_t to_ns)
{
    int64_t ns = to_ns - from_ns;
    struct call_row call;
    for (struct cursor calls = ledger_across(&model->calls, thread, from_ns, to_ns);
         cursor_next(&calls, &call);)
        ns -= call.activity == ACTIVITY_SUBMIT ? 0 : overlap_of(call.at, from_ns, to_ns);
    return ns;
}

/* The trace does not say why a thread woke. It is taken to have waited for another if that did one
 * thing for most of the sleep, and finished it just as the sleep ended. */
static void find_awaited(struct model *model, struct rest_row *rest, int64_t sleep_ns)
{
    enum { WAKING_NS = 1000000, MOST_ENDINGS = 4096 };
    const uint64_t process = rest->at.group >> 32;
    const int64_t from_ns = rest->at.ns, to_ns = rest->at.end_ns;
    /* The thread's own work may lie on either side of its sleep. */
    const int64_t woken_ns = most_of(from_ns, from_ns + sleep_ns - sleep_ns / 10 - WAKING_NS);
    const bool has_compiled = ledger_time_within(&model->compiling, process, from_ns, to_ns) -
                                  (to_ns - from_ns) + rest->free_ns >=
                              sleep_ns / 10 * 6;
    const bool still_compiles = ledger_time_within(&model->compiling, process, to_ns, to_ns + 1);

    int64_t longest_ns = 0;
    struct ending_row ending;
    struct cursor endings = ledger_between(&model->endings, process, to_ns + 1, INT64_MAX);
    for (int i = 0; i < MOST_ENDINGS && cursor_previous(&endings, &ending); i++) {
        const bool is_compile = has_compiled && ending.activity == ACTIVITY_COMPILE;
        if (ending.at.ns <= (has_compiled && !still_compiles ? from_ns : woken_ns))
            break;
        if (ending.tid == (uint32_t)rest->at.group || (!is_compile && ending.at.ns <= woken_ns))
            continue;
        const int64_t ns = ending.at.ns - most_of(ending.start_ns, from_ns);
        if (is_compile || (ns >= sleep_ns / 2 && ns > longest_ns)) {
            rest->awaits = is_compile ? AWAITS_COMPILER : AWAITS_THREAD;
            rest->awaited = process << 32 | ending.tid;
            rest->awaited_to_ns = ending.at.ns;
            longest_ns = ns;
        } else if (rest->awaits == AWAITS_NOTHING && ending.activity == ACTIVITY_WORK &&
                   ledger_time_within(&model->traced, process << 32 | ending.tid, from_ns, to_ns) >=
                       sleep_ns / 10 * 8) {
            rest->awaits = MAY_AWAIT_THREAD;
        }
        if (is_compile)
            break;
    }
}

static void add_rest(struct model *model, struct rest_row rest)
{
    rest.free_ns = thread_free_ns(model, rest.at.group, rest.at.ns, rest.at.end_ns);
    /* A call that waits may have had all of the sleep, so only what is left over is proven. */
    const int64_t called_ns = rest.at.end_ns - rest.at.ns - rest.free_ns;
    const int64_t off_core_ns = most_of(0, rest.sleep_ns + rest.preempted_ns - called_ns);
    rest.sleep_ns = most_of(0, rest.sleep_ns - called_ns);
    rest.preempted_ns = off_core_ns - rest.sleep_ns;
    const int64_t sleep_ns = rest.is_clocked ? rest.sleep_ns : rest.free_ns;
    if (sleep_ns >= LONG_ZONE_NS)
        find_awaited(model, &rest, sleep_ns);
    if (rest.is_clocked || rest.awaits != AWAITS_NOTHING)
        ledger_add(&model->rests, &rest);
}

/* A thread with no CPU times may have slept in any gap between its zones. */
static void find_rests(struct model *model)
{
    struct rest_row clock;
    for (struct cursor all = ledger_all(&model->clocks); cursor_next(&all, &clock);)
        add_rest(model, clock);
    struct place last = {NO_THREAD, 0, 0}, next;
    bool has_clock = false;
    for (struct cursor all = ledger_all(&model->traced); cursor_next(&all, &next); last = next) {
        struct thread_facts *facts = model_thread(model, next.group);
        if (facts)
            facts->traced_ns += overlap_of(next, model->from_ns, model->to_ns);
        if (next.group != last.group) {
            struct cursor own = ledger_between(&model->clocks, next.group, INT64_MIN, INT64_MAX);
            has_clock = cursor_next(&own, &clock);
        } else if (!has_clock && next.ns - last.end_ns >= LONG_ZONE_NS) {
            add_rest(model, (struct rest_row){.at = {next.group, last.end_ns, next.ns}});
        }
    }
    ledger_sort(&model->rests);
    ledger_free(&model->clocks);
}

bool arrow_start(struct model *model, uint64_t arrow, struct arrow_row *work)
{
    struct cursor rows = ledger_between(&model->arrows, arrow, INT64_MIN, INT64_MAX);
    return arrow != ANY_GROUP && cursor_next(&rows, work);
}

/* A wait, or a submit, by thread and queue. */
struct tie_row {
    struct place at;
    bool is_wait;
};

static void tie_threads_to_queues(struct model *model, struct ledger *ties)
{
    struct arrow_end_row wait;
    struct arrow_row awaited;
    for (struct cursor all = ledger_all(&model->awaited); cursor_next(&all, &wait);)
        if (is_chosen_time(model, wait.at.ns) && arrow_start(model, wait.arrow, &awaited) &&
            awaited.at.end_ns > model->from_ns)
            ledger_add(ties, &(struct tie_row){{wait.at.group, awaited.queue, 0}, true});
    struct work_row work;
    for (struct cursor all = ledger_all(&model->works); cursor_next(&all, &work);)
        if (is_chosen_time(model, work.at.ns))
            ledger_add(ties, &(struct tie_row){
                                 {work.at.group << 32 | work.submit_tid, work.queue, 0}, false});
    ledger_sort(ties);
}

/* One or two waits are a program's start and its end, and say nothing of its frames. */
static void find_own_queues(struct model *model)
{
    const uint64_t least_waits = model->from_ns == INT64_MIN || model->to_ns == INT64_MAX ? 3 : 1;
    struct ledger ties = LEDGER_OF(struct tie_row);
    tie_threads_to_queues(model, &ties);
    for (size_t i = 0; i < model->threads.count; i++) {
        struct thread_facts *facts = &model->threads.items[i];
        uint64_t most_waits = 0, most_submits = 0;
        struct cursor own = ledger_between(&ties, facts->key, INT64_MIN, INT64_MAX);
        struct tie_row tie;
        for (bool has_more = cursor_next(&own, &tie); has_more;) {
            const uint32_t queue = (uint32_t)tie.at.ns;
            uint64_t waits = 0, submits = 0;
            for (; has_more && tie.at.ns == queue; has_more = cursor_next(&own, &tie))
                ++*(tie.is_wait ? &waits : &submits);
            facts->submits += submits;
            /* Beneath OpenGL there may be a queue of Vulkan's, which the program does not know. */
            if (facts->swaps && has_api(model, queue, "opengl"))
                waits = UINT64_MAX;
            waits = waits < least_waits ? 0 : waits;
            int order = facts->queue == NO_QUEUE ? 1 : COMPARE(waits, most_waits);
            order = order ? order : COMPARE(submits, most_submits);
            order = order ? order
                          : strcmp(model->queues.items[facts->queue].queue->name,
                                   model->queues.items[queue].queue->name);
            if (order > 0) {
                facts->queue = queue;
                most_waits = waits;
                most_submits = submits;
            }
        }
    }
    ledger_free(&ties);
}

void thread_time_finish(struct model *model)
{
    ledger_sort(&model->arrows);
    ledger_sort(&model->dependencies);
    ledger_sort(&model->awaited);
    ledger_sort(&model->endings);
    ledger_unite(&model->traced);
    ledger_unite(&model->compiling);
    clock_by_switches(model);
    flatten_calls(model);
    find_rests(model);
    find_own_queues(model);
}

thread_key leading_thread(const struct model *model, const struct trace_process *process)
{
    const struct thread_facts *best = NULL;
    for (size_t i = 0; i < model->threads.count; i++) {
        const struct thread_facts *facts = &model->threads.items[i];
        if (facts->thread->process != process)
            continue;
        int order = best ? COMPARE(facts->swaps, best->swaps) : 1;
        order = order ? order : COMPARE(facts->presents, best->presents);
        order = order ? order : COMPARE(facts->submits, best->submits);
        order = order ? order : COMPARE(facts->traced_ns, best->traced_ns);
        best = order > 0 ? facts : best;
    }
    return best ? best->key : NO_THREAD;
}
