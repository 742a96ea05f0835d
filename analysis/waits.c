/* Follows a wait along its arrows, and along those from queue to queue. */
#include "analysis/waits.h"

#include "analysis/thread_time.h"

#include <string.h>

/* Bounds the cost of a call that lasts for very many submits. */
enum { MOST_ROWS_SEARCHED = 4096 };

static void add_holder(struct awaited *awaited, uint32_t queue, int64_t until_ns)
{
    size_t index = 0;
    while (index < awaited->count && awaited->holders[index].queue != queue)
        index++;
    if (index < awaited->count)
        awaited->holders[index].until_ns = most_of(awaited->holders[index].until_ns, until_ns);
    else if (index < MOST_HOLDERS && queue != NO_QUEUE)
        awaited->holders[awaited->count++] = (struct holder){queue, until_ns};
}

static bool serves(const struct model *model, uint32_t queue, const struct call_row *call)
{
    return call->api ? has_api(model, queue, call->api) : queue != NO_QUEUE;
}

/* An OpenGL call waits for the current context, and a blocking transfer for its own queue: the one
 * that the thread last submitted to. */
static uint32_t likely_queue(struct model *model, const struct call_row *call, uint32_t own_queue)
{
    const bool is_of_last_queue = call->api && strcmp(call->api, "vulkan") != 0;
    if (serves(model, own_queue, call) && (!is_of_last_queue || call->activity == ACTIVITY_PRESENT))
        return own_queue;
    struct work_row work;
    struct cursor works =
        ledger_between(&model->works, call->at.group >> 32, call->call_end_ns, INT64_MAX);
    for (int i = 0; i < MOST_ROWS_SEARCHED && cursor_previous(&works, &work); i++)
        if (work.submit_tid == (uint32_t)call->at.group && serves(model, work.queue, call))
            return work.queue;
    return own_queue;
}

/* Whether the queue stood idle, with this work submitted, for a good part of the wait. */
static bool started_late(struct model *model, const struct arrow_row *work,
                         const struct call_row *call)
{
    enum { LEAST_DELAY_NS = 1000000 };
    const int64_t from_ns = most_of(work->submit_ns, call->call_start_ns);
    const int64_t idle_ns =
        work->at.ns - from_ns - queue_busy_ns(model, work->queue, from_ns, work->at.ns);
    return idle_ns >= most_of(LEAST_DELAY_NS, (call->call_end_ns - call->call_start_ns) / 10);
}

struct awaited awaited_by(struct model *model, const struct call_row *call, uint32_t own_queue)
{
    struct awaited awaited = {0};
    struct arrow_end_row end;
    struct arrow_row work;
    for (struct cursor ends = ledger_between(&model->awaited, call->at.group, call->call_start_ns,
                                             call->call_start_ns + 1);
         cursor_next(&ends, &end);) {
        if (end.at.end_ns != call->call_end_ns || !arrow_start(model, end.arrow, &work))
            continue;
        add_holder(&awaited, work.queue, work.at.end_ns);
        awaited.is_behind_display |= work.is_after_acquire && started_late(model, &work, call);
    }
    if (!awaited.count)
        add_holder(&awaited, likely_queue(model, call, own_queue), call->call_end_ns);

    for (size_t i = 0; i < awaited.count; i++) {
        const struct holder holder = awaited.holders[i];
        struct cursor ends = ledger_between(&model->dependencies, holder.queue, call->call_start_ns,
                                            holder.until_ns + 1);
        for (int row = 0; row < MOST_ROWS_SEARCHED && cursor_next(&ends, &end); row++) {
            if (!arrow_start(model, end.arrow, &work) || work.at.end_ns <= call->call_start_ns)
                continue;
            add_holder(&awaited, work.queue, work.at.end_ns);
            awaited.is_behind_display = false;
        }
    }
    return awaited;
}
