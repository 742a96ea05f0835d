/* Works out from a queue's records how long it was busy, and tells cpu/flight/hitch.c. The reader
 * fits clocks to a whole trace; here the last sample of each has to do. */
#include "cpu/flight/gpu_time.h"

#include "cpu/clock.h"
#include "cpu/flight/hitch.h"
#include "format/marks.h"

/* How far a true stamp may seem to lie outside the time from its issue to its reading. */
#define CLOCK_SLACK_NS NS_PER_MS

/* Where a clock that need not match the host's is taken to start, with room to either side. */
#define OWN_CLOCK_START_NS ((int64_t)1 << 60)

static struct {
    uint64_t ticks;
    int64_t ns;
} host_sample;

void gpu_time_note_host_clock(uint64_t ticks, struct fields fields)
{
    struct host_clock_record clock;
    host_clock_record_get(&fields, &clock);
    host_sample.ticks = ticks;
    host_sample.ns = (int64_t)clock.earliest_ns;
}

static int64_t ns_at(uint64_t ticks)
{
    return host_sample.ns + clock_ns_between(host_sample.ticks, ticks) -
           clock_ns_between(ticks, host_sample.ticks);
}

static uint64_t ticks_at(int64_t ns)
{
    return ns >= host_sample.ns ? host_sample.ticks + clock_ticks_in(ns - host_sample.ns)
                                : host_sample.ticks - clock_ticks_in(host_sample.ns - ns);
}

static void describe(struct gpu_time *queue, struct fields fields)
{
    struct queue_record record;
    queue_record_get(&fields, &record);
    queue->id = (uint32_t)record.id;
    queue->holds_back = record.api == GPU_API_OPENGL;
    queue->submits_each_stamp = record.api == GPU_API_OPENGL || record.api == GPU_API_CUSTOM;
    queue->period_ns = record.period_ns;
    queue->stamp_mask =
        record.valid_bits < 64 ? ((uint64_t)1 << record.valid_bits) - 1 : UINT64_MAX;
}

/* The OpenGL engine gives a name to just those SCOPE_SUBMIT zones that are frames. */
static bool begins_frame(struct fields marks)
{
    for (struct gpu_mark mark; mark_get(&marks, &mark);) {
        if (mark.scope == SCOPE_SUBMIT && mark.op == MARK_BEGIN)
            return mark.begin.name != 0;
    }
    return false;
}

static bool single_submit_note(struct gpu_time *queue, uint64_t ticks, struct fields fields)
{
    struct queue_submit_record submit;
    queue_submit_record_get(&fields, &submit);
    const struct fields marks = get_bytes(&fields, submit.marks_size);
    struct busy_log *log = &queue->log;
    if (log->count == log->capacity) {
        if (!bytes_extend(&queue->log_memory, sizeof *log->stamps))
            return false;
        log->stamps = (void *)queue->log_memory.data;
        log->capacity++;
    }
    const int64_t ns = ns_at(ticks);
    if (begins_frame(marks) && ++queue->frames_begun == 2)
        queue->started_up_ns = ns;
    busy_log_submit(log, submit.submit, submit.tid, ns, marks);
    return true;
}

bool gpu_time_note(struct gpu_time *queue, uint64_t type, uint64_t ticks, struct fields fields)
{
    if (type == RECORD_QUEUE) {
        describe(queue, fields);
    } else if (type == RECORD_QUEUE_FLUSH) {
        busy_log_flush(&queue->log, ns_at(ticks));
    } else if (type == RECORD_QUEUE_CLOCK && queue->holds_back) {
        struct queue_clock_record clock;
        queue_clock_record_get(&fields, &clock);
        queue->last_stamp = clock.device_ticks;
        queue->last_stamp_ns = (int64_t)clock.earliest_ns;
    }
    return type != RECORD_QUEUE_SUBMIT || !queue->submits_each_stamp ||
           single_submit_note(queue, ticks, fields);
}

static void work_note(struct gpu_work work, double busy_ns)
{
    /* Work that took longer than from its submit to its results has a bad stamp. */
    const double most_ns = 1.01 * (double)clock_ns_between(work.submit_ticks, work.done_ticks);
    if (!(busy_ns >= 0 && busy_ns <= most_ns))
        return;
    work.busy_ns = (int64_t)busy_ns;
    hitch_note_gpu_work(work);
}

/* A stamp's time on the host's clock, by the step from the last stamp or sample. If that is outside
 * the bounds, which are above 0, it is BUSY_NO_TIME, and later stamps step from `restart_ns`. */
static int64_t stamp_place(struct gpu_time *queue, uint64_t stamp, struct time_window bounds,
                           int64_t restart_ns)
{
    const uint64_t forward = (stamp - queue->last_stamp) & queue->stamp_mask;
    const uint64_t back = (queue->last_stamp - stamp) & queue->stamp_mask;
    const double step_ns = (forward <= back ? (double)forward : -(double)back) * queue->period_ns;
    const bool is_first = !queue->last_stamp_ns;
    const bool fits = !is_first && step_ns >= (double)(bounds.earliest_ns - queue->last_stamp_ns) &&
                      step_ns <= (double)(bounds.latest_ns - queue->last_stamp_ns);
    queue->last_stamp = stamp;
    queue->last_stamp_ns = fits ? queue->last_stamp_ns + (int64_t)step_ns : restart_ns;
    return fits || is_first ? queue->last_stamp_ns : BUSY_NO_TIME;
}

static void single_stamp_note(struct gpu_time *queue, uint64_t submit, uint64_t submit_ticks,
                              uint64_t done_ticks, struct fields fields)
{
    int64_t gpu_ns = BUSY_NO_TIME;
    uint64_t stamp;
    if (results_get_ends(&fields, &stamp, &stamp) == 1) {
        const int64_t issue_ns = ns_at(submit_ticks);
        const struct time_window lifetime = {issue_ns - CLOCK_SLACK_NS,
                                             ns_at(done_ticks) + CLOCK_SLACK_NS};
        const struct time_window any = {1, 2 * OWN_CLOCK_START_NS};
        gpu_ns = queue->holds_back ? stamp_place(queue, stamp, lifetime, issue_ns)
                                   : stamp_place(queue, stamp, any, OWN_CLOCK_START_NS);
    }
    struct busy_span spans[2];
    const size_t count = busy_log_settle(&queue->log, submit, gpu_ns, queue->holds_back, spans);
    queue->may_join &= count > 0;
    for (const struct busy_span *span = spans; span < spans + count; span++) {
        /* A context's first frame holds its start-up. */
        if (queue->frames_begun == 1 || span->submit_ns < queue->started_up_ns)
            continue;
        work_note((struct gpu_work){queue->id, ticks_at(span->submit_ns), done_ticks,
                                    .continues = span->continues, .joins = queue->may_join},
                  (double)(span->end_ns - span->start_ns));
        queue->may_join = span->may_join_next;
    }
}

/* A submit is busy from its first stamp, or the end of the one before if later, to its last. */
static void span_note(struct gpu_time *queue, uint64_t submit_ticks, uint64_t done_ticks,
                      struct fields fields)
{
    uint64_t first, last;
    if (results_get_ends(&fields, &first, &last) < 2)
        return;
    uint64_t span = (last - first) & queue->stamp_mask;
    uint64_t since_previous = (last - queue->last_stamp) & queue->stamp_mask;
    queue->last_stamp = last;
    work_note((struct gpu_work){queue->id, submit_ticks, done_ticks, .continues = false},
              (double)(since_previous < span ? since_previous : span) * queue->period_ns);
}

void gpu_time_note_results(struct gpu_time *queue, uint64_t submit_ticks, uint64_t ticks,
                           struct fields fields)
{
    struct queue_results_record results;
    queue_results_record_get(&fields, &results);
    if (queue->submits_each_stamp)
        single_stamp_note(queue, results.submit, submit_ticks, ticks, fields);
    else
        span_note(queue, submit_ticks, ticks, fields);
}
