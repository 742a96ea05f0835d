/* Turns nested calls into rows that do not overlap, and finds each thread's role. */
#include "analysis/thread_time.h"

#include "analysis/rests.h"

#include <stdlib.h>
#include <string.h>

static bool is_chosen_time(const struct model *model, int64_t ns)
{
    return ns >= model->from_ns && ns < model->to_ns;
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

int64_t untraced_ns(struct model *model, struct place at)
{
    return at.end_ns - at.ns - ledger_time_within(&model->traced, at.group, at.ns, at.end_ns);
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

bool arrow_start(struct model *model, uint64_t arrow, struct arrow_row *work)
{
    struct cursor rows = ledger_between(&model->arrows, arrow, INT64_MIN, INT64_MAX);
    return arrow != ANY_GROUP && cursor_next(&rows, work);
}

/* A wait, or a submit, by thread and queue. `at.end_ns` is the time of a submit. */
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
            ledger_add(ties,
                       &(struct tie_row){
                           {work.at.group << 32 | work.submit_tid, work.queue, work.at.ns}, false});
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
            for (; has_more && tie.at.ns == queue; has_more = cursor_next(&own, &tie)) {
                if (!tie.is_wait) {
                    facts->first_submit_ns = facts->submits + submits
                                                 ? least_of(facts->first_submit_ns, tie.at.end_ns)
                                                 : tie.at.end_ns;
                    facts->last_submit_ns = most_of(facts->last_submit_ns, tie.at.end_ns);
                }
                ++*(tie.is_wait ? &waits : &submits);
            }
            facts->submits += submits;
            /* Beneath OpenGL there may be a queue of Vulkan's, which the program does not know. */
            if (has_api(model, queue, "opengl") &&
                (facts->swaps || model->queues.items[queue].runs_on_vulkan))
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
    ledger_unite(&model->traced);
    ledger_unite(&model->compiling);
    clock_by_switches(model);
    ledger_sort(&model->endings);
    flatten_calls(model);
    find_own_queues(model);
    struct place traced;
    for (struct cursor all = ledger_all(&model->traced); cursor_next(&all, &traced);) {
        struct thread_facts *facts = model_thread(model, traced.group);
        if (facts)
            facts->traced_ns += overlap_of(traced, model->from_ns, model->to_ns);
    }
    find_rests(model);
}

/* When it first submitted, if it went on doing so for a good part of the run, or until its queue
 * hung; else never. */
static int64_t regular_since_ns(const struct model *model, const struct thread_facts *facts,
                                int64_t longest_ns)
{
    const struct queue_facts *queue =
        facts->queue == NO_QUEUE ? NULL : &model->queues.items[facts->queue];
    const bool has_hung = queue && queue->unfinished && queue->unfinished_ns < model->to_ns &&
                          queue->unfinished_tid == (uint32_t)facts->key;
    return facts->submits &&
                   (has_hung || facts->last_submit_ns - facts->first_submit_ns >= longest_ns / 3)
               ? facts->first_submit_ns
               : INT64_MAX;
}

thread_key leading_thread(const struct model *model, const struct trace_process *process)
{
    const struct thread_facts *first = NULL, *end = NULL, *best = NULL;
    model_threads_of(model, process->index, &first, &end);
    int64_t longest_ns = 0;
    for (const struct thread_facts *facts = first; facts != end; facts++)
        longest_ns = most_of(longest_ns, facts->last_submit_ns - facts->first_submit_ns);
    for (const struct thread_facts *facts = first; facts != end; facts++) {
        int order = best ? COMPARE(facts->swaps, best->swaps) : 1;
        order = order ? order : COMPARE(facts->presents, best->presents);
        order = order ? order
                      : COMPARE(regular_since_ns(model, best, longest_ns),
                                regular_since_ns(model, facts, longest_ns));
        order = order ? order : COMPARE(facts->traced_ns, best->traced_ns);
        best = order > 0 ? facts : best;
    }
    return best ? best->key : NO_THREAD;
}
