/* A frame's CPU time is that between its marks. Its GPU time is how long any one queue was busy
 * with the work submitted in it; where there are no frames, each submit stands for one. */
#include "cpu/flight/hitch.h"

#include "cpu/clock.h"
#include "cpu/settings.h"
#include "format/codec.h"
#include "os/files.h"
#include "os/locks.h"

#define TIME_AFTER_NS NS_PER_S

/* Results may trail this many frames, and this many queues are told apart. */
#define RECENT_FRAMES 4096u
#define QUEUE_SLOTS 64u
#define MAX_UNPLACED 8192u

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

void hitch_note_frame_mark(uint64_t series_name, uint64_t ticks)
{
    os_lock(&lock);
    for (size_t i = 0; i < 2; i++) {
        if (!series_name || hitch->series_names[i] != series_name)
            continue;
        /* The first frame holds the program's start-up. */
        if (hitch->last_marks[i])
            duration_check(clock_ns_between(hitch->last_marks[i], ticks));
        hitch->last_marks[i] = ticks;
        if (!hitch->counted_series)
            hitch->counted_series = series_name;
        if (hitch->counted_series == series_name)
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

void hitch_note_gpu_work(struct gpu_work work)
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
    if (hitch->frame_count == 0 || (frame > 0 && frame < hitch->frame_count))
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
