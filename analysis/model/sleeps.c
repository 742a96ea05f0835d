/* A trace does not say why a thread woke. This looks for what another thread completed just as the
 * sleep ended. */
#include "analysis/model/sleeps.h"

struct sleep_search {
    struct thread_time *time;
    struct gpu_time *gpu;
    struct frame_store *frames;
    const struct thread_roles *roles;
    int64_t from_ns, to_ns; /* the selected time, and all of each frame that reaches into it */
    struct row_store sleeps;

    thread_key thread;               /* of the row at hand */
    uint32_t queue;                  /* that thread's, or else its leader's */
    struct row_key compiler_awaited; /* that thread's last unbroken run of sleeps for a compiler */
};

/* The CPU time of a process's other threads, with zones and without. */
struct others_time {
    int64_t seen_ns, unseen_ns;
    bool is_whole; /* context switches account for every one of them */
};

static struct others_time others_time_in(const struct sleep_search *search, struct row_key at)
{
    enum { MOST_THREADS = 256 };
    const uint32_t process = thread_key_process(at.group);
    const size_t first = thread_first_of_process(search->time, process);
    const size_t count = thread_first_of_process(search->time, process + 1) - first;
    struct others_time time = {0};
    for (size_t i = 0; i < count && i < MOST_THREADS; i++) {
        const struct thread_facts *facts = &search->time->threads.items[first + i];
        if (facts->key == at.group)
            time.is_whole = facts->has_switches && count <= MOST_THREADS;
        else
            *(facts->traced_ns ? &time.seen_ns : &time.unseen_ns) +=
                most_of(0, cpu_clocks_work_ns(&search->time->clocks, facts->key, at.ns, at.end_ns));
    }
    return time;
}

/* The CPU time that neither a thread with zones nor a software GPU accounts for. The latter shares
 * the cores, and so may have had less than its busy time. */
static int64_t unseen_work_ns(const struct sleep_search *search, const struct sleep_row *row,
                              struct others_time others)
{
    const uint32_t process = thread_key_process(row->at.group);
    int64_t ns = row->others_cpu_ns < 0 ? others.unseen_ns : row->others_cpu_ns - others.seen_ns;
    for (uint32_t i = 0; ns > 0 && i < search->gpu->queues.count; i++) {
        const struct queue_facts *queue = &search->gpu->queues.items[i];
        if (queue->runs_on_cpu && queue->queue->process->index == process)
            ns -= rows_time_within(&search->gpu->queue_busy, i, row->at.ns, row->at.end_ns) / 4 * 3;
    }
    return ns;
}

/* Notes whether unseen threads worked during a sleep. With `needs_total`, it also sums up the CPU
 * time of all others, which a context switch does not carry. */
static void weigh_others(const struct sleep_search *search, struct sleep_row *row, bool needs_total)
{
    const int64_t enough_ns = (row->at.end_ns - row->at.ns) / 10 * 3;
    const bool may_await_unseen = row->sleep_ns >= LONG_ZONE_NS && !sleep_awaits_thread(row) &&
                                  (row->others_cpu_ns < 0 || row->others_cpu_ns >= enough_ns);
    if (!needs_total && !may_await_unseen)
        return;
    const struct others_time others = others_time_in(search, row->at);
    if (needs_total && others.is_whole)
        row->others_cpu_ns = others.seen_ns + others.unseen_ns;
    if (may_await_unseen && unseen_work_ns(search, row, others) >= enough_ns)
        row->awaits = MAY_AWAIT_UNSEEN;
}

static int64_t compiling_ns(const struct sleep_search *search, const struct sleep_row *row,
                            int64_t from_ns, int64_t to_ns)
{
    return rows_time_within(&search->time->compiling, thread_key_process(row->at.group), from_ns,
                            to_ns);
}

/* When the wait for a compiler began: sleeps that follow each other are one wait, unless frames
 * went on meanwhile. */
static int64_t compiler_awaited_since_ns(const struct sleep_search *search,
                                         const struct sleep_row *row)
{
    const struct row_key wait = search->compiler_awaited;
    bool goes_on = row->at.ns - wait.end_ns < LONG_ZONE_NS;
    for (uint32_t i = 0; goes_on && i < search->frames->series.count; i++) {
        const struct trace_process *process = search->frames->series.items[i].process;
        goes_on = !process || process->index != thread_key_process(row->at.group) ||
                  !rows_exist(rows_between(&search->frames->marks, i, wait.ns + 1, row->at.ns + 1));
    }
    return goes_on ? wait.ns : row->at.ns;
}

/* Compiling in the background goes on before the sleep and after it. What the thread waits for is
 * new, or else pauses whenever the thread is awake. */
static bool may_await_compiler(const struct sleep_search *search, const struct sleep_row *row,
                               int64_t sleep_ns, int64_t since_ns)
{
    const int64_t from_ns = row->at.ns, to_ns = row->at.end_ns;
    const int64_t own_ns = to_ns - from_ns - row->free_ns;
    if (compiling_ns(search, row, from_ns, to_ns) - own_ns < sleep_ns / 10 * 6)
        return false;
    const int64_t wait_ns = from_ns - since_ns + sleep_ns;
    /* The background's compiling may have begun less than one wait ago. */
    const int64_t lately_ns = wait_ns / 8;
    return (compiling_ns(search, row, since_ns - wait_ns, since_ns) < wait_ns / 3 &&
            compiling_ns(search, row, since_ns - lately_ns, since_ns) < lately_ns / 3) ||
           compiling_ns(search, row, from_ns - LONG_ZONE_NS, from_ns) +
                   compiling_ns(search, row, to_ns, to_ns + LONG_ZONE_NS) ==
               0;
}

/* A thread that works with another queue does background work, unless it is OpenGL's driver. */
static bool is_in_background(const struct sleep_search *search, thread_key thread)
{
    const uint32_t queue = thread_roles_queue(search->roles, thread, search->queue);
    return search->queue != NO_QUEUE && queue != search->queue &&
           !(queue_has_api(search->gpu, search->queue, "opengl") &&
             queue_has_api(search->gpu, queue, "vulkan"));
}

static bool keeps_working(const struct sleep_search *search, thread_key thread,
                          const struct sleep_row *row, int64_t sleep_ns)
{
    const int64_t cpu_ns =
        cpu_clocks_work_ns(&search->time->clocks, thread, row->at.ns, row->at.end_ns);
    return (cpu_ns < 0 || cpu_ns >= sleep_ns / 3) &&
           rows_time_within(&search->time->traced, thread, row->at.ns, row->at.end_ns) >=
               sleep_ns / 10 * 8;
}

/* The sleeper waited for a thread that did one thing for nearly all of the sleep, and then was
 * done. If that thread held a lock for which a third waited as long, the third is nearer in the
 * chain. */
static void find_awaited(const struct sleep_search *search, struct sleep_row *row, int64_t sleep_ns,
                         bool may_compile)
{
    enum { WAKING_NS = 1000000, MOST_COMPLETIONS = 4096 };
    const uint64_t process = thread_key_process(row->at.group);
    const int64_t from_ns = row->at.ns, to_ns = row->at.end_ns;
    /* The thread's own work may lie on either side of its sleep. */
    const int64_t woken_ns = most_of(from_ns, from_ns + sleep_ns - sleep_ns / 10 - WAKING_NS);
    const bool has_compiled = may_compile && !compiling_ns(search, row, to_ns, to_ns + 1);

    int64_t longest_ns = 0;
    struct completion_row done, lock_wait = {0};
    struct row_cursor completions =
        rows_between(&search->time->completions, process, to_ns + 1, INT64_MAX);
    for (int i = 0;
         i < MOST_COMPLETIONS && row->awaits != AWAITS_COMPILER &&
         row_previous(&completions, &done) && done.at.ns > (has_compiled ? from_ns : woken_ns);
         i++) {
        const thread_key thread = process << 32 | done.tid;
        const bool is_compile = may_compile && activity_compiles(done.activity);
        const int64_t ns = done.at.ns - most_of(done.start_ns, from_ns);
        if (thread == search->thread ||
            (!is_compile && (done.at.ns <= woken_ns || is_in_background(search, thread))))
            continue;
        const bool fills_sleep = ns >= sleep_ns / 4 * 3;
        if (fills_sleep && done.holder_tid && !lock_wait.holder_tid)
            lock_wait = done;
        if (is_compile || (fills_sleep && ns > longest_ns)) {
            row->awaits = is_compile ? AWAITS_COMPILER : AWAITS_THREAD;
            row->awaited = thread;
            row->awaited_to_ns = done.at.ns;
            longest_ns = ns;
        } else if (row->awaits == AWAITS_NOTHING &&
                   (done.activity == ACTIVITY_WORK || activity_compiles(done.activity)) &&
                   keeps_working(search, thread, row, sleep_ns)) {
            row->awaits = MAY_AWAIT_THREAD;
        }
    }
    if (row->awaits == AWAITS_THREAD && (uint32_t)row->awaited == lock_wait.holder_tid) {
        row->awaited = process << 32 | lock_wait.tid;
        row->awaited_to_ns = lock_wait.at.ns;
    }
}

static void start_thread(struct sleep_search *search, thread_key thread)
{
    const struct leader leader = thread_roles_leader(search->roles, thread_key_process(thread));
    search->thread = thread;
    search->queue = thread_facts_of(search->time, thread)
                        ? thread_roles_queue(search->roles, thread, leader.queue)
                        : NO_QUEUE;
    search->compiler_awaited.end_ns = -LONG_ZONE_NS;
}

static void add_row(struct sleep_search *search, struct sleep_row row)
{
    /* What lies beyond the judged time must not matter, since a cut lacks it. */
    const int64_t whole_ns = row.at.end_ns - row.at.ns;
    const int64_t judged_ns = row_overlap_ns(row.at, search->from_ns, search->to_ns);
    if (!judged_ns)
        return;
    row.at.ns = most_of(row.at.ns, search->from_ns);
    row.at.end_ns = row.at.ns + judged_ns;
    row.sleep_ns = portion_of(row.sleep_ns, judged_ns, whole_ns);
    row.preempted_ns = portion_of(row.preempted_ns, judged_ns, whole_ns);
    if (row.others_cpu_ns > 0)
        row.others_cpu_ns = portion_of(row.others_cpu_ns, judged_ns, whole_ns);
    if (row.at.group != search->thread)
        start_thread(search, row.at.group);
    const bool needs_total = row.others_cpu_ns < 0 && row.sleep_ns >= LONG_ZONE_NS;
    row.cpu_ns = row.at.end_ns - row.at.ns - row.sleep_ns - row.preempted_ns;
    row.untraced_ns = thread_untraced_ns(search->time, row.at);
    row.free_ns = thread_free_ns(search->time, row.at.group, row.at.ns, row.at.end_ns);
    /* A call that waits may have had all of the sleep, so only what is left over is proven. */
    const int64_t called_ns = row.at.end_ns - row.at.ns - row.free_ns;
    const int64_t off_core_ns = most_of(0, row.sleep_ns + row.preempted_ns - called_ns);
    row.sleep_ns = most_of(0, row.sleep_ns - called_ns);
    row.preempted_ns = off_core_ns - row.sleep_ns;
    const int64_t sleep_ns = row.is_clocked ? row.sleep_ns : row.free_ns;
    if (sleep_ns >= LONG_ZONE_NS) {
        const int64_t since_ns = compiler_awaited_since_ns(search, &row);
        find_awaited(search, &row, sleep_ns, may_await_compiler(search, &row, sleep_ns, since_ns));
        if (row.awaits == AWAITS_COMPILER)
            search->compiler_awaited = (struct row_key){.ns = since_ns, .end_ns = row.at.end_ns};
    }
    weigh_others(search, &row, needs_total);
    if (row.is_clocked || row.awaits != AWAITS_NOTHING)
        row_store_add(&search->sleeps, &row);
}

struct row_store sleeps_find(struct thread_time *time, struct gpu_time *gpu,
                             struct frame_store *frames, const struct thread_roles *roles)
{
    struct sleep_search search = {
        time, gpu, frames, roles, time->from_ns, time->to_ns, .thread = NO_THREAD};
    struct frame_mark_row mark;
    for (EACH_ROW(mark, rows_all(&frames->marks))) {
        search.from_ns = least_of(search.from_ns, mark.at.ns);
        search.to_ns = most_of(search.to_ns, mark.end_ns);
    }
    struct clock_row clock;
    for (EACH_ROW(clock, rows_all(&time->clocks.rows)))
        add_row(&search,
                (struct sleep_row){clock.at, .sleep_ns = clock.sleep_ns, clock.preempted_ns,
                                   .others_cpu_ns = clock.others_cpu_ns, .is_clocked = true});
    /* A thread with no CPU times may have slept in any gap between its zones. */
    struct row_key last = {NO_THREAD, 0, 0}, next;
    bool has_clock = false;
    for (EACH_ROW(next, rows_all(&time->traced)) last = next) {
        if (next.group != last.group)
            has_clock = rows_exist(rows_of(&time->clocks.rows, next.group));
        else if (!has_clock && next.ns - last.end_ns >= LONG_ZONE_NS &&
                 !paused_ns(&gpu->pauses, NULL, last.end_ns, next.ns))
            add_row(&search, (struct sleep_row){.at = {next.group, last.end_ns, next.ns}});
    }
    row_store_sort(&search.sleeps);
    return search.sleeps;
}
