/* Turns clock readings and context switches into one kind of row. */
#include "analysis/model/cpu_clocks.h"

/* A reading counts how often the thread left its core for each reason, and not for how long. Where
 * it had both reasons, the time is shared by the counts; but a thread that hardly ran was hardly
 * preempted, and none is for long at a time. */
int64_t cpu_clocks_add_reading(struct cpu_clocks *clocks, const struct trace_thread_time *time)
{
    enum { MOST_RIVALS = 8, MOST_PREEMPTED_NS = 10000000 };
    struct clock_row row = {.at = {thread_key_of(time->thread->process, time->thread->tid),
                                   time->start_ns, time->end_ns},
                            .preempted_ns =
                                most_of(0, time->end_ns - time->start_ns - time->cpu_ns),
                            .others_cpu_ns = time->others_cpu_ns};
    if (time->sleeps) {
        const double share =
            (double)time->preemptions / ((double)time->preemptions + (double)time->sleeps);
        row.sleep_ns = row.preempted_ns;
        row.preempted_ns = (int64_t)(share * (double)row.sleep_ns);
        if (row.preempted_ns / MOST_RIVALS > time->cpu_ns)
            row.preempted_ns = MOST_RIVALS * time->cpu_ns;
        if ((uint64_t)row.preempted_ns / MOST_PREEMPTED_NS >= time->preemptions)
            row.preempted_ns = MOST_PREEMPTED_NS * (int64_t)time->preemptions;
        row.sleep_ns -= row.preempted_ns;
    }
    row_store_add(&clocks->rows, &row);
    return row.sleep_ns;
}

void cpu_clocks_add_switch(struct cpu_clocks *clocks, const struct trace_thread *thread, int64_t ns,
                           enum core_change change)
{
    const thread_key key = thread_key_of(thread->process, thread->tid);
    row_store_add(&clocks->switches, &(struct switch_row){{key, ns, change}, change});
}

/* Context switches are exact, so they replace the readings of the time that they cover. */
void cpu_clocks_finish(struct cpu_clocks *clocks)
{
    row_store_sort(&clocks->rows);
    row_store_sort(&clocks->switches);
    if (!clocks->switches.count)
        return;
    struct row_store rows = {0};
    struct switch_row last = {.at.group = NO_THREAD}, next;
    for (EACH_ROW(next, rows_all(&clocks->switches)) last = next) {
        const int64_t ns = next.at.ns - last.at.ns;
        const bool lacks_switch_between = last.change == WENT_UNOBSERVED ||
                                          (next.change != WENT_UNOBSERVED &&
                                           (next.change == GOT_CORE) == (last.change == GOT_CORE));
        if (next.at.group == last.at.group && ns != 0 && !lacks_switch_between)
            row_store_add(&rows, &(struct clock_row){{next.at.group, last.at.ns, next.at.ns},
                                                     last.change == FELL_ASLEEP ? ns : 0,
                                                     last.change == WAS_PREEMPTED ? ns : 0,
                                                     -1});
    }
    row_store_sort(&rows);
    /* A sorted store takes no more rows. */
    struct row_store joined = {0};
    struct clock_row row;
    for (EACH_ROW(row, rows_all(&rows)))
        row_store_add(&joined, &row);
    for (EACH_ROW(row, rows_all(&clocks->rows)))
        if (!rows_time_within(&rows, row.at.group, row.at.ns, row.at.end_ns))
            row_store_add(&joined, &row);
    row_store_sort(&joined);
    row_store_free(&rows);
    row_store_free(&clocks->rows);
    clocks->rows = joined;
}

void cpu_clocks_free(struct cpu_clocks *clocks)
{
    row_store_free(&clocks->rows);
    row_store_free(&clocks->switches);
}

int64_t cpu_clocks_work_ns(struct cpu_clocks *clocks, thread_key thread, int64_t from_ns,
                           int64_t to_ns)
{
    int64_t ns = -1;
    struct clock_row row;
    for (EACH_ROW(row, rows_across(&clocks->rows, thread, from_ns, to_ns))) {
        const int64_t whole_ns = row.at.end_ns - row.at.ns;
        ns = most_of(ns, 0) + portion_of(whole_ns - row.sleep_ns - row.preempted_ns,
                                         row_overlap_ns(row.at, from_ns, to_ns), whole_ns);
    }
    return ns;
}
