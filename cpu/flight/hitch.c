/* A frame's CPU time is that between its marks. Its GPU time is how long any one queue was busy
 * with the work submitted in it; where there are no frames, each submit stands for one. */
#include "cpu/flight/hitch.h"

#include "cpu/clock.h"
#include "cpu/settings.h"
#include "format/codec.h"
#include "format/marks.h"
#include "os/files.h"
#include "os/locks.h"

#define TIME_AFTER_NS NS_PER_S

/* Results may trail this many frames, and this many queues are told apart. */
#define RECENT_FRAMES 4096u
#define QUEUE_SLOTS 64u
#define MAX_UNPLACED 8192u

struct gpu_work {
    uint32_t stream;
    uint64_t submit_ticks;
    uint64_t done_ticks;
    int64_t busy_ns;
    bool continues; /* it is more of the work before it */
    bool joins;     /* and surely of the same frame */
};

/* A queue's busy time in one frame. */
struct frame_work {
    uint32_t stream;
    uint64_t frame;
    int64_t busy_ns;
};

static os_mutex lock = OS_MUTEX_INIT;

static struct {
    uint64_t series_names[2]; /* "frame" and "present"; other series may be slow by design */
    uint64_t last_marks[2];
    uint64_t counted_series; /* the first of the two to be seen */
    uint64_t marks[RECENT_FRAMES];
    bool follows_pause[RECENT_FRAMES]; /* so that mark ends no frame */
    uint64_t frame_count;
    struct gpu_work unplaced[MAX_UNPLACED]; /* work whose frame's end may be unwritten */
    size_t unplaced_count;
    struct frame_work queues[QUEUE_SLOTS];

    int64_t found_ns; /* 0: no hitch awaits its snapshot */
    uint64_t bytes_after;
} * hitch; /* mapped only for a program that looks for hitches */

int hitch_open(void)
{
    os_lock(&lock);
    void *zeroes = hitch;
    const int error = os_map_private(sizeof *hitch, &zeroes);
    hitch = zeroes;
    os_unlock(&lock);
    return error;
}

void hitch_note_name(struct fields fields)
{
    static const char *const names[] = {"frame", "present"};
    struct name_record name;
    name_record_get(&fields, &name);
    os_lock(&lock);
    for (size_t i = 0; i < 2; i++) {
        if (fields_left(&name.text) == strlen(names[i]) &&
            memcmp(name.text.next, names[i], strlen(names[i])) == 0)
            hitch->series_names[i] = name.id;
    }
    os_unlock(&lock);
}

void hitch_reset_in_child(void)
{
    os_mutex_init(&lock);
}

static void duration_check(int64_t duration_ns)
{
    if (duration_ns <= settings.hitch_ns || hitch->found_ns)
        return;
    hitch->found_ns = os_monotonic_ns();
    hitch->bytes_after = 0;
}

void hitch_note_frame_mark(uint64_t series_name, uint64_t ticks, bool follows_pause)
{
    os_lock(&lock);
    for (size_t i = 0; i < 2; i++) {
        if (!series_name || hitch->series_names[i] != series_name)
            continue;
        /* The first frame holds the program's start-up. */
        if (hitch->last_marks[i] && !follows_pause)
            duration_check(clock_ns_between(hitch->last_marks[i], ticks));
        hitch->last_marks[i] = ticks;
        if (!hitch->counted_series)
            hitch->counted_series = series_name;
        if (hitch->counted_series != series_name)
            continue;
        hitch->follows_pause[hitch->frame_count % RECENT_FRAMES] = follows_pause;
        hitch->marks[hitch->frame_count++ % RECENT_FRAMES] = ticks;
    }
    os_unlock(&lock);
}

void hitch_note_frame(uint64_t start_ticks, uint64_t end_ticks)
{
    os_lock(&lock);
    duration_check(clock_ns_between(start_ticks, end_ticks));
    os_unlock(&lock);
}

static void hitch_note_gpu_work(struct gpu_work work)
{
    os_lock(&lock);
    struct gpu_work *last =
        hitch->unplaced_count ? &hitch->unplaced[hitch->unplaced_count - 1] : NULL;
    if (work.joins && last && last->stream == work.stream)
        last->busy_ns += work.busy_ns;
    else if (hitch->unplaced_count < MAX_UNPLACED)
        hitch->unplaced[hitch->unplaced_count++] = work;
    else
        duration_check(work.busy_ns);
    os_unlock(&lock);
}

void hitch_note_bytes(size_t size)
{
    os_lock(&lock);
    hitch->bytes_after += size;
    os_unlock(&lock);
}

/* How many frames had ended by `ticks`. */
static uint64_t frames_before(uint64_t ticks)
{
    uint64_t low = hitch->frame_count > RECENT_FRAMES ? hitch->frame_count - RECENT_FRAMES : 0;
    uint64_t high = hitch->frame_count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (hitch->marks[middle % RECENT_FRAMES] <= ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void work_place(const struct gpu_work *work)
{
    struct frame_work *sum = &hitch->queues[work->stream % QUEUE_SLOTS];
    uint64_t frame = frames_before(work->submit_ticks);
    bool is_too_old = frame + RECENT_FRAMES == hitch->frame_count;
    if (sum->stream != work->stream || sum->frame != frame || (frame == 0 && !work->continues) ||
        is_too_old)
        *sum = (struct frame_work){work->stream, frame, 0};
    sum->busy_ns += work->busy_ns;
    /* A frame that outlasts its work is judged by its length, and one that never ends is none. */
    if (hitch->frame_count == 0 ||
        (frame > 0 && frame < hitch->frame_count && !hitch->follows_pause[frame % RECENT_FRAMES]))
        duration_check(sum->busy_ns);
}

/* Whether enough was recorded after the hitch: a small share of what the flight recorder keeps, so
 * that the hitch itself is not rotated away meanwhile. */
static bool has_enough_after(void)
{
    uint64_t limit = settings_size_limit();
    int64_t wait_ns = settings.keep.ns && settings.keep.ns / 4 < TIME_AFTER_NS
                          ? settings.keep.ns / 4
                          : TIME_AFTER_NS;
    return os_monotonic_ns() - hitch->found_ns >= wait_ns ||
           (limit && hitch->bytes_after >= limit / 8);
}

void hitch_place_work(uint64_t written_ticks)
{
    os_lock(&lock);
    size_t kept = 0;
    for (size_t i = 0; i < hitch->unplaced_count; i++) {
        if (hitch->unplaced[i].done_ticks < written_ticks)
            work_place(&hitch->unplaced[i]);
        else
            hitch->unplaced[kept++] = hitch->unplaced[i];
    }
    hitch->unplaced_count = kept;
    os_unlock(&lock);
}

bool hitch_is_ready(bool now)
{
    os_lock(&lock);
    bool ready = hitch->found_ns && (now || has_enough_after());
    os_unlock(&lock);
    return ready;
}

void hitch_forget(void)
{
    os_lock(&lock);
    hitch->found_ns = 0;
    os_unlock(&lock);
}

/* The rest works out from a queue's records how long it was busy. The reader fits clocks to a whole
 * trace; here the last sample of each has to do. */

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

static void describe(struct flight_gpu_time *queue, struct fields fields)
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

static bool single_submit_note(struct flight_gpu_time *queue, uint64_t ticks, struct fields fields)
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

bool gpu_time_note(struct flight_gpu_time *queue, uint64_t type, uint64_t ticks,
                   struct fields fields)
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
static int64_t stamp_place(struct flight_gpu_time *queue, uint64_t stamp, struct time_window bounds,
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

static void single_stamp_note(struct flight_gpu_time *queue, uint64_t submit, uint64_t submit_ticks,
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
static void span_note(struct flight_gpu_time *queue, uint64_t submit_ticks, uint64_t done_ticks,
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

void gpu_time_note_results(struct flight_gpu_time *queue, uint64_t submit_ticks, uint64_t ticks,
                           struct fields fields)
{
    struct queue_results_record results;
    queue_results_record_get(&fields, &results);
    if (queue->submits_each_stamp)
        single_stamp_note(queue, results.submit, submit_ticks, ticks, fields);
    else
        span_note(queue, submit_ticks, ticks, fields);
}
