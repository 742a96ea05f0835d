/* A trace does not say why a thread woke. This looks for what ended just as the sleep did. */
#include "analysis/rests.h"

#include "analysis/thread_time.h"

/* Context switches are exact, so they replace the readings of any thread that has them. */
void clock_by_switches(struct model *model)
{
    struct ledger clocks = LEDGER_OF(struct rest_row);
    struct switch_row last = {.at.group = NO_THREAD}, next;
    int64_t woken_ns = 0;
    ledger_sort(&model->switches);
    for (struct cursor all = ledger_all(&model->switches); cursor_next(&all, &next); last = next) {
        const int64_t ns = next.at.ns - last.at.ns;
        struct thread_facts *facts =
            next.at.group != last.at.group ? model_thread(model, next.at.group) : NULL;
        if (facts)
            facts->has_switches = true;
        if (next.at.group != last.at.group || last.change == FELL_ASLEEP)
            woken_ns = next.at.ns;
        if (next.change == FELL_ASLEEP)
            model_add_ending(model, next.at.group, woken_ns, next.at.ns, ACTIVITY_CALL);
        /* Two alike in a row have a lost one between them. */
        if (next.at.group != last.at.group || ns == 0 ||
            (next.change == GOT_CORE) == (last.change == GOT_CORE))
            continue;
        ledger_add(&clocks,
                   &(struct rest_row){.at = {next.at.group, last.at.ns, next.at.ns},
                                      .sleep_ns = last.change == FELL_ASLEEP ? ns : 0,
                                      .preempted_ns = last.change == WAS_PREEMPTED ? ns : 0,
                                      .others_cpu_ns = -1,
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

/* By its clock, as if its work were spread evenly between readings. -1 if it has none there. */
static int64_t cpu_time_of(struct model *model, thread_key thread, struct place at)
{
    int64_t ns = -1;
    struct rest_row clock;
    for (struct cursor clocks = ledger_across(&model->clocks, thread, at.ns, at.end_ns);
         cursor_next(&clocks, &clock);) {
        const int64_t whole_ns = clock.at.end_ns - clock.at.ns;
        ns = most_of(ns, 0) + portion_of(whole_ns - clock.sleep_ns - clock.preempted_ns,
                                         overlap_of(clock.at, at.ns, at.end_ns), whole_ns);
    }
    return ns;
}

/* Of the process's other threads, with zones and without. */
struct others_time {
    int64_t seen_ns, unseen_ns;
    bool is_whole; /* context switches account for every one of them */
};

static struct others_time others_time_in(struct model *model, struct place at)
{
    enum { MOST_THREADS = 256 };
    const struct thread_facts *facts = NULL, *end = NULL;
    model_threads_of(model, (uint32_t)(at.group >> 32), &facts, &end);
    struct others_time time = {0};
    for (int i = 0; facts != end && i < MOST_THREADS; facts++, i++) {
        if (facts->key == at.group)
            time.is_whole = facts->has_switches;
        else
            *(facts->traced_ns ? &time.seen_ns : &time.unseen_ns) +=
                most_of(0, cpu_time_of(model, facts->key, at));
    }
    time.is_whole &= facts == end;
    return time;
}

/* The CPU time that neither a thread with zones nor a software GPU accounts for. The latter shares
 * the cores, and so may have had less than its busy time. */
static int64_t unseen_work_ns(struct model *model, const struct rest_row *rest,
                              struct others_time others)
{
    const uint32_t process = (uint32_t)(rest->at.group >> 32);
    int64_t ns = rest->others_cpu_ns < 0 ? others.unseen_ns : rest->others_cpu_ns - others.seen_ns;
    for (uint32_t i = 0; ns > 0 && i < model->queues.count; i++) {
        const struct queue_facts *queue = &model->queues.items[i];
        if (queue->runs_on_cpu && queue->queue->process->index == process)
            ns -= ledger_time_within(&model->queue_busy, i, rest->at.ns, rest->at.end_ns) / 4 * 3;
    }
    return ns;
}

/* Notes whether unseen threads worked during a sleep. With `needs_total`, it also sums up the CPU
 * time of all others, which a context switch does not carry. */
static void weigh_others(struct model *model, struct rest_row *rest, bool needs_total)
{
    const int64_t enough_ns = (rest->at.end_ns - rest->at.ns) / 10 * 3;
    const bool may_await_unseen = rest->sleep_ns >= LONG_ZONE_NS && !rest_is_lent(rest) &&
                                  (rest->others_cpu_ns < 0 || rest->others_cpu_ns >= enough_ns);
    if (!needs_total && !may_await_unseen)
        return;
    const struct others_time others = others_time_in(model, rest->at);
    if (needs_total && others.is_whole)
        rest->others_cpu_ns = others.seen_ns + others.unseen_ns;
    if (may_await_unseen && unseen_work_ns(model, rest, others) >= enough_ns)
        rest->awaits = MAY_AWAIT_UNSEEN;
}

static int64_t compiling_ns(struct model *model, const struct rest_row *rest, int64_t from_ns,
                            int64_t to_ns)
{
    return ledger_time_within(&model->compiling, rest->at.group >> 32, from_ns, to_ns);
}

struct search {
    struct model *model;
    int64_t from_ns, to_ns; /* the chosen time, with the whole of each frame that reaches into it */
    thread_key thread;
    uint32_t queue; /* the thread's, or else that of its process's leading one */
    const struct thread_facts *leader;
    struct place compiler_awaited; /* its last unbroken row of sleeps for a compiler */
};

/* A row of sleeps is one wait, unless frames went on meanwhile. */
static int64_t compiler_awaited_since_ns(const struct search *search, const struct rest_row *rest)
{
    struct model *model = search->model;
    const struct place row = search->compiler_awaited;
    bool goes_on = rest->at.ns - row.end_ns < LONG_ZONE_NS;
    for (uint32_t i = 0; goes_on && i < model->series.count; i++) {
        const struct trace_process *process = model->series.items[i].process;
        struct cursor begun = ledger_between(&model->frames, i, row.ns + 1, rest->at.ns + 1);
        goes_on = !process || process->index != rest->at.group >> 32 ||
                  !cursor_next(&begun, &(struct frame_mark_row){0});
    }
    return goes_on ? row.ns : rest->at.ns;
}

/* Compiling in the background goes on before the sleep and after it. What the thread waits for is
 * new, or else pauses whenever the thread is awake. */
static bool may_await_compiler(struct model *model, const struct rest_row *rest, int64_t sleep_ns,
                               int64_t since_ns)
{
    const int64_t from_ns = rest->at.ns, to_ns = rest->at.end_ns;
    const int64_t own_ns = to_ns - from_ns - rest->free_ns;
    if (compiling_ns(model, rest, from_ns, to_ns) - own_ns < sleep_ns / 10 * 6)
        return false;
    const int64_t row_ns = from_ns - since_ns + sleep_ns;
    return compiling_ns(model, rest, since_ns - row_ns, since_ns) < row_ns / 3 ||
           compiling_ns(model, rest, from_ns - LONG_ZONE_NS, from_ns) +
                   compiling_ns(model, rest, to_ns, to_ns + LONG_ZONE_NS) ==
               0;
}

/* A thread that lives on another queue does background work, unless it is OpenGL's driver. */
static bool is_in_background(const struct search *search, thread_key thread)
{
    const struct thread_facts *facts = model_thread(search->model, thread);
    return facts && facts->queue != NO_QUEUE && search->queue != NO_QUEUE &&
           facts->queue != search->queue &&
           !(has_api(search->model, search->queue, "opengl") &&
             has_api(search->model, facts->queue, "vulkan"));
}

static bool keeps_working(struct model *model, thread_key thread, const struct rest_row *rest,
                          int64_t sleep_ns)
{
    const int64_t cpu_ns = cpu_time_of(model, thread, rest->at);
    return (cpu_ns < 0 || cpu_ns >= sleep_ns / 3) &&
           ledger_time_within(&model->traced, thread, rest->at.ns, rest->at.end_ns) >=
               sleep_ns / 10 * 8;
}

/* It waited for a thread that did one thing for nearly all of the sleep, and then was done. If
 * that one held a lock for which another waited as long, the other is nearer in the chain. */
static void find_awaited(const struct search *search, struct rest_row *rest, int64_t sleep_ns,
                         bool may_compile)
{
    enum { WAKING_NS = 1000000, MOST_ENDINGS = 4096 };
    struct model *model = search->model;
    const uint64_t process = rest->at.group >> 32;
    const int64_t from_ns = rest->at.ns, to_ns = rest->at.end_ns;
    /* The thread's own work may lie on either side of its sleep. */
    const int64_t woken_ns = most_of(from_ns, from_ns + sleep_ns - sleep_ns / 10 - WAKING_NS);
    const bool has_compiled = may_compile && !compiling_ns(model, rest, to_ns, to_ns + 1);

    int64_t longest_ns = 0;
    struct ending_row ending, lock_wait = {0};
    struct cursor endings = ledger_between(&model->endings, process, to_ns + 1, INT64_MAX);
    for (int i = 0;
         i < MOST_ENDINGS && rest->awaits != AWAITS_COMPILER &&
         cursor_previous(&endings, &ending) && ending.at.ns > (has_compiled ? from_ns : woken_ns);
         i++) {
        const thread_key thread = process << 32 | ending.tid;
        const bool is_compile = may_compile && ending.activity == ACTIVITY_COMPILE;
        const int64_t ns = ending.at.ns - most_of(ending.start_ns, from_ns);
        if (thread == search->thread ||
            (!is_compile && (ending.at.ns <= woken_ns || is_in_background(search, thread))))
            continue;
        const bool fills_sleep = ns >= sleep_ns / 4 * 3;
        if (fills_sleep && ending.holder_tid && !lock_wait.holder_tid)
            lock_wait = ending;
        if (is_compile || (fills_sleep && ns > longest_ns)) {
            rest->awaits = is_compile ? AWAITS_COMPILER : AWAITS_THREAD;
            rest->awaited = thread;
            rest->awaited_to_ns = ending.at.ns;
            longest_ns = ns;
        } else if (rest->awaits == AWAITS_NOTHING &&
                   (ending.activity == ACTIVITY_WORK || ending.activity == ACTIVITY_COMPILE) &&
                   keeps_working(model, thread, rest, sleep_ns)) {
            rest->awaits = MAY_AWAIT_THREAD;
        }
    }
    if (rest->awaits == AWAITS_THREAD && (uint32_t)rest->awaited == lock_wait.holder_tid) {
        rest->awaited = process << 32 | lock_wait.tid;
        rest->awaited_to_ns = lock_wait.at.ns;
    }
}

static void search_start(struct search *search, thread_key thread)
{
    const struct thread_facts *facts = model_thread(search->model, thread);
    if (facts && (!search->leader || search->leader->thread->process != facts->thread->process))
        search->leader =
            model_thread(search->model, leading_thread(search->model, facts->thread->process));
    search->thread = thread;
    search->queue = !facts                     ? NO_QUEUE
                    : facts->queue != NO_QUEUE ? facts->queue
                                               : search->leader->queue;
    search->compiler_awaited.end_ns = -LONG_ZONE_NS;
}

static void add_rest(struct search *search, struct rest_row rest)
{
    struct model *model = search->model;
    /* What lies beyond the judged time must not matter, since a cut lacks it. */
    const int64_t whole_ns = rest.at.end_ns - rest.at.ns;
    const int64_t judged_ns = overlap_of(rest.at, search->from_ns, search->to_ns);
    if (!judged_ns)
        return;
    rest.at.ns = most_of(rest.at.ns, search->from_ns);
    rest.at.end_ns = rest.at.ns + judged_ns;
    rest.sleep_ns = portion_of(rest.sleep_ns, judged_ns, whole_ns);
    rest.preempted_ns = portion_of(rest.preempted_ns, judged_ns, whole_ns);
    if (rest.others_cpu_ns > 0)
        rest.others_cpu_ns = portion_of(rest.others_cpu_ns, judged_ns, whole_ns);
    if (rest.at.group != search->thread)
        search_start(search, rest.at.group);
    const bool needs_total = rest.others_cpu_ns < 0 && rest.sleep_ns >= LONG_ZONE_NS;
    rest.cpu_ns = rest.at.end_ns - rest.at.ns - rest.sleep_ns - rest.preempted_ns;
    rest.untraced_ns = untraced_ns(model, rest.at);
    rest.free_ns = thread_free_ns(model, rest.at.group, rest.at.ns, rest.at.end_ns);
    /* A call that waits may have had all of the sleep, so only what is left over is proven. */
    const int64_t called_ns = rest.at.end_ns - rest.at.ns - rest.free_ns;
    const int64_t off_core_ns = most_of(0, rest.sleep_ns + rest.preempted_ns - called_ns);
    rest.sleep_ns = most_of(0, rest.sleep_ns - called_ns);
    rest.preempted_ns = off_core_ns - rest.sleep_ns;
    const int64_t sleep_ns = rest.is_clocked ? rest.sleep_ns : rest.free_ns;
    if (sleep_ns >= LONG_ZONE_NS) {
        const int64_t since_ns = compiler_awaited_since_ns(search, &rest);
        find_awaited(search, &rest, sleep_ns, may_await_compiler(model, &rest, sleep_ns, since_ns));
        if (rest.awaits == AWAITS_COMPILER)
            search->compiler_awaited = (struct place){.ns = since_ns, .end_ns = rest.at.end_ns};
    }
    weigh_others(model, &rest, needs_total);
    if (rest.is_clocked || rest.awaits != AWAITS_NOTHING)
        ledger_add(&model->rests, &rest);
}

/* A thread with no CPU times may have slept in any gap between its zones. */
void find_rests(struct model *model)
{
    struct search search = {model, model->from_ns, model->to_ns, NO_THREAD, .queue = NO_QUEUE};
    struct frame_mark_row mark;
    for (struct cursor all = ledger_all(&model->frames); cursor_next(&all, &mark);) {
        search.from_ns = least_of(search.from_ns, mark.at.ns);
        search.to_ns = most_of(search.to_ns, mark.end_ns);
    }
    struct rest_row clock;
    for (struct cursor all = ledger_all(&model->clocks); cursor_next(&all, &clock);)
        add_rest(&search, clock);
    struct place last = {NO_THREAD, 0, 0}, next;
    bool has_clock = false;
    for (struct cursor all = ledger_all(&model->traced); cursor_next(&all, &next); last = next) {
        if (next.group != last.group) {
            struct cursor own = ledger_between(&model->clocks, next.group, INT64_MIN, INT64_MAX);
            has_clock = cursor_next(&own, &clock);
        } else if (!has_clock && next.ns - last.end_ns >= LONG_ZONE_NS) {
            add_rest(&search, (struct rest_row){.at = {next.group, last.end_ns, next.ns}});
        }
    }
    ledger_sort(&model->rests);
    ledger_free(&model->clocks);
}
