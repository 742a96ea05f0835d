/* Finds the spans between a queue's timestamps in which it surely had work: see format/busy.h. */
#include "format/busy.h"

#include "format/marks.h"

/* Twice what the OpenGL engine has in flight. A stamp that waits for longer proves nothing. */
#define MAX_STAMPS (1u << 17)

#define SCOPE_BIT(scope) (1u << (scope))
#define COMMAND_SCOPES \
    (SCOPE_BIT(SCOPE_DRAW) | SCOPE_BIT(SCOPE_DISPATCH) | SCOPE_BIT(SCOPE_TRANSFER))

static int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

/* Notes that the driver gave all waiting stamps to the GPU at `ns`. */
static void hand_over(struct busy_log *log, int64_t ns)
{
    for (size_t i = log->count; i-- > log->first && log->stamps[i].flush_ns == BUSY_NO_TIME;)
        log->stamps[i].flush_ns = later(ns, log->stamps[i].issue_ns);
    log->may_have_flushed = true;
}

void busy_log_flush(struct busy_log *log, int64_t ns)
{
    log->records_flushes = log->has_flushed = true;
    hand_over(log, ns);
}

void busy_log_break(struct busy_log *log)
{
    log->first = log->count = 0;
    log->last_submit = log->open_zones = log->open_frames = 0;
}

static void drop_used_stamps(struct busy_log *log)
{
    while (log->count - log->first > MAX_STAMPS ||
           (log->count - log->first > 1 && log->stamps[log->first].is_settled &&
            log->stamps[log->first + 1].is_settled))
        log->first++;
    if (log->first <= log->count / 2)
        return;
    log->count -= log->first;
    memmove(log->stamps, log->stamps + log->first, log->count * sizeof *log->stamps);
    log->first = 0;
}

static void count_edge(uint64_t *open, unsigned op)
{
    if (op == MARK_BEGIN)
        ++*open;
    else if (op == MARK_END && *open)
        --*open;
}

void busy_log_submit(struct busy_log *log, uint64_t submit, uint32_t tid, int64_t ns,
                     struct fields marks)
{
    if (submit && submit <= log->last_submit)
        busy_log_break(log);
    /* Where a cut has left submits out, it has left out their zones' edges too. */
    bool is_next = submit == log->last_submit + 1;
    log->last_submit = submit ? submit : log->last_submit;

    struct busy_stamp *stamp = NULL;
    unsigned begun = 0, ended = 0;
    bool has_bare_stamp = false;
    while (fields_left(&marks) >= MARK_HEADER_SIZE) {
        struct gpu_mark mark;
        mark_get_header(&marks, &mark);
        const unsigned op = mark.op, scope = mark.scope;
        if (mark.stamp == STAMP_OWN && op != MARK_VALUE && submit && log->count < log->capacity) {
            stamp = &log->stamps[log->count++];
            *stamp = (struct busy_stamp){.submit = submit,
                                         .issue_ns = ns,
                                         .flush_ns = BUSY_NO_TIME,
                                         .gpu_ns = BUSY_NO_TIME,
                                         .tid = tid,
                                         .follows_work = is_next && log->open_zones,
                                         .follows_flush = log->may_have_flushed,
                                         .begins_batch = log->has_flushed};
            log->may_have_flushed = log->has_flushed = false;
            is_next = true;
        }
        if (scope >= SCOPE_COUNT)
            continue;
        has_bare_stamp |= op == MARK_STAMP;
        begun |= op == MARK_BEGIN ? SCOPE_BIT(scope) : 0;
        ended |= op == MARK_END ? SCOPE_BIT(scope) : 0;
        if (!is_label_scope(scope))
            count_edge(&log->open_zones, op);
        if (scope == SCOPE_SUBMIT)
            count_edge(&log->open_frames, op);
    }
    if (stamp) {
        stamp->begins_zone = begun != 0;
        stamp->is_command_edge =
            log->open_frames && !has_bare_stamp && !((begun | ended) & ~COMMAND_SCOPES);
    }
    /* The engine ends the pass, or takes a bare stamp, before each call that may flush. It ends a
     * SCOPE_SUBMIT zone before one that nearly always does. */
    log->may_have_flushed |=
        !begun && (has_bare_stamp || ended & (SCOPE_BIT(SCOPE_PASS) | SCOPE_BIT(SCOPE_SUBMIT)));
    if (!log->records_flushes && ended & SCOPE_BIT(SCOPE_SUBMIT))
        hand_over(log, ns);
    drop_used_stamps(log);
}

/* By when the driver had given the stamp to the GPU. Where no sure flush came in time, any call may
 * have flushed, so the last that is known is taken. */
static int64_t handed_over_ns(const struct busy_log *log, size_t index)
{
    const struct busy_stamp *stamp = &log->stamps[index];
    if (stamp->flush_ns != BUSY_NO_TIME && stamp->flush_ns <= stamp->gpu_ns)
        return stamp->flush_ns;
    for (size_t end = log->count; end - index > 1;) {
        const size_t middle = index + (end - index) / 2;
        if (log->stamps[middle].issue_ns <= stamp->gpu_ns)
            index = middle;
        else
            end = middle;
    }
    return later(stamp->issue_ns, log->stamps[index].issue_ns);
}

/* The busy span that ends at the stamp at `index`. False if the stamps prove none. */
static bool span_before(const struct busy_log *log, size_t index, bool holds_back,
                        struct busy_span *span)
{
    if (index <= log->first || index >= log->count)
        return false;
    const struct busy_stamp *to = &log->stamps[index], *from = to - 1;
    if (!to->follows_work || to->begins_batch || from->gpu_ns == BUSY_NO_TIME)
        return false;
    /* A stamp that ran before the next was issued shows a flush that no record does. */
    const bool is_split = holds_back && (to->follows_flush || from->gpu_ns < to->issue_ns);
    const struct busy_stamp *issuer = from->begins_zone || !holds_back ? from : to;
    *span = (struct busy_span){
        .start_ns = is_split ? later(from->gpu_ns, handed_over_ns(log, index)) : from->gpu_ns,
        .end_ns = to->gpu_ns,
        .submit_ns = issuer->issue_ns,
        .tid = issuer->tid,
        .continues = from->follows_work,
        .may_join_next = to->is_command_edge,
    };
    return span->start_ns < span->end_ns;
}

size_t busy_log_settle(struct busy_log *log, uint64_t submit, int64_t gpu_ns, bool holds_back,
                       struct busy_span spans[2])
{
    size_t index = log->first;
    for (size_t end = log->count; index < end;) {
        const size_t middle = index + (end - index) / 2;
        const struct busy_stamp *stamp = &log->stamps[middle];
        if (stamp->submit < submit || (stamp->submit == submit && stamp->is_settled))
            index = middle + 1;
        else
            end = middle;
    }
    if (index == log->count || log->stamps[index].submit != submit)
        return 0;
    log->stamps[index].gpu_ns = gpu_ns;
    log->stamps[index].is_settled = true;
    size_t count = span_before(log, index, holds_back, spans);
    count += span_before(log, index + 1, holds_back, spans + count);
    drop_used_stamps(log);
    return count;
}
