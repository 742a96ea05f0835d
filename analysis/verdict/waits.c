/* Follows a wait along its arrows to GPU work, and along that work's arrows to other queues. */
#include "analysis/verdict/waits.h"

/* Bounds the cost of a call that lasts for very many submits. */
enum { MOST_ROWS_SEARCHED = 4096 };

static void add_queue(struct awaited_queues *awaited, uint32_t queue, int64_t until_ns)
{
    size_t index = 0;
    while (index < awaited->count && awaited->queues[index].queue != queue)
        index++;
    if (index < awaited->count)
        awaited->queues[index].until_ns = most_of(awaited->queues[index].until_ns, until_ns);
    else if (index < MOST_AWAITED_QUEUES && queue != NO_QUEUE)
        awaited->queues[awaited->count++] = (struct awaited_queue){queue, until_ns};
}

static bool serves(const struct gpu_time *gpu, uint32_t queue, const struct call_row *call)
{
    return call->api ? queue_has_api(gpu, queue, call->api) : queue != NO_QUEUE;
}

/* An OpenGL call waits for the current context, and a blocking transfer for its own queue: the one
 * that the thread last submitted to. */
static uint32_t likely_queue(struct gpu_time *gpu, const struct call_row *call, uint32_t own_queue)
{
    const bool is_of_last_queue = call->api && strcmp(call->api, "vulkan") != 0;
    if (serves(gpu, own_queue, call) && (!is_of_last_queue || call->activity == ACTIVITY_PRESENT))
        return own_queue;
    struct work_row work;
    struct row_cursor works =
        rows_between(&gpu->works, thread_key_process(call->at.group), call->call_end_ns, INT64_MAX);
    for (int i = 0; i < MOST_ROWS_SEARCHED && row_previous(&works, &work); i++)
        if (work.submit_tid == (uint32_t)call->at.group && serves(gpu, work.queue, call))
            return work.queue;
    return own_queue;
}

/* Whether the queue stood idle, with this work submitted, for a good part of the wait. */
static bool started_late(struct gpu_time *gpu, const struct arrow_row *work,
                         const struct call_row *call)
{
    enum { LEAST_DELAY_NS = 1000000 };
    const int64_t from_ns = most_of(work->submit_ns, call->call_start_ns);
    const int64_t idle_ns =
        work->at.ns - from_ns - queue_busy_ns(gpu, work->queue, from_ns, work->at.ns);
    return idle_ns >= most_of(LEAST_DELAY_NS, (call->call_end_ns - call->call_start_ns) / 10);
}

struct awaited_queues awaited_by(struct model *model, const struct call_row *call,
                                 uint32_t own_queue)
{
    struct awaited_queues awaited = {0};
    struct gpu_time *gpu = &model->gpu;
    const int64_t start_ns = call->call_start_ns;
    struct awaited_row end;
    struct arrow_row work;
    for (EACH_ROW(end, rows_between(&model->cpu.awaited, call->at.group, start_ns, start_ns + 1))) {
        if (end.at.end_ns != call->call_end_ns || !arrow_start(gpu, end.arrow, &work))
            continue;
        add_queue(&awaited, work.queue, work.at.end_ns);
        awaited.is_behind_display |= work.is_after_acquire && started_late(gpu, &work, call);
    }
    if (!awaited.count)
        add_queue(&awaited, likely_queue(gpu, call, own_queue), call->call_end_ns);

    for (size_t i = 0; i < awaited.count; i++) {
        const struct awaited_queue waiter = awaited.queues[i];
        struct row_cursor rows =
            rows_between(&gpu->dependencies, waiter.queue, start_ns, waiter.until_ns + 1);
        struct dependency_row dependency;
        for (int row = 0; row < MOST_ROWS_SEARCHED && row_next(&rows, &dependency); row++) {
            if (!arrow_start(gpu, dependency.arrow, &work) || work.at.end_ns <= start_ns)
                continue;
            add_queue(&awaited, work.queue, work.at.end_ns);
            awaited.is_behind_display = false;
        }
    }
    return awaited;
}
