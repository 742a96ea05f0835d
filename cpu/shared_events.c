/* The shared stream. Its events are rare, so one lock puts them in order. */
#include "cpu/shared_events.h"

#include "cpu/clock.h"
#include "cpu/session.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "cpu/thread_time.h"

#include <stdio.h>

#define MAX_WINDOWS 1024u

/* The frames of one window. */
struct window_series {
    uint64_t window;
    const void *presenter;    /* the latest; NULL: a new window may take the series */
    struct frame_place frame; /* the one in progress */
};

static struct {
    os_mutex lock;
    atomic_uint recording; /* the number of the one that the rest is about */
    uint64_t marks;
    uint64_t presents;
    _Atomic uint64_t frames_ended;
    size_t series_count;
} shared = {.lock = OS_MUTEX_INIT};

static struct window_series all_series[MAX_WINDOWS]; /* under the same lock */

/* Takes the lock. Each recording counts its frames, and names its series, afresh. */
static void shared_lock(void)
{
    os_lock(&shared.lock);
    if (shared.recording == session_recording_number())
        return;
    shared.marks = shared.presents = 0;
    shared.frames_ended = 0;
    shared.series_count = 0;
    shared.recording = session_recording_number();
}

/* With the thread's stream entered. Takes the lock, and returns the thread's id. */
static uint32_t frame_lock(void)
{
    const uint32_t tid = thread_own_id();
    session_start_postponed_writer();
    thread_time_note_call();
    shared_lock();
    return tid;
}

/* With the lock. `count` is NULL for a series that has no say in frame_current(). Returns the
 * record's time. */
static uint64_t frame_write(enum record_type type, struct frame_record frame, uint64_t *count)
{
    struct record_stream *stream = stream_of_shared_events();
    const bool is_on = stream_prepare(stream) != STREAM_OFF;
    const uint64_t ticks = clock_ticks();
    if (is_on)
        STREAM_WRITE(stream, type, ticks, frame_record, .name = frame.name, .tid = frame.tid,
                     .queue = frame.queue);
    if (count && ++*count > shared.frames_ended)
        shared.frames_ended = *count;
    return ticks;
}

static void frame_called(enum record_type type, const char *name)
{
    if (!thread_enter_stream())
        return;
    const uint32_t series = name_id(name ? name : "frame");
    const uint32_t tid = frame_lock();
    frame_write(type, (struct frame_record){.name = series, .tid = tid},
                !name && type != RECORD_FRAME_BEGIN ? &shared.marks : NULL);
    os_unlock(&shared.lock);
    thread_leave();
}

void gpuzone_frame_mark(void)
{
    frame_called(RECORD_FRAME, NULL);
}

void gpuzone_frame_mark_named(const char *name)
{
    frame_called(RECORD_FRAME, name);
}

void gpuzone_frame_begin(const char *name)
{
    frame_called(RECORD_FRAME_BEGIN, name);
}

void gpuzone_frame_end(const char *name)
{
    frame_called(RECORD_FRAME_END, name);
}

/* With the lock. The window's own series, else the first that is free. NULL if none is. */
static struct window_series *series_of(uint64_t window)
{
    struct window_series *free_series = NULL;
    for (struct window_series *each = all_series + shared.series_count; each-- > all_series;) {
        if (each->window == window)
            return each;
        free_series = each->presenter ? free_series : each;
    }
    if (free_series || shared.series_count == MAX_WINDOWS)
        return free_series;
    char name[32] = "present";
    if (shared.series_count)
        snprintf(name, sizeof name, "present %zu", shared.series_count + 1);
    all_series[shared.series_count].frame =
        (struct frame_place){shared.recording, name_id(name), .number = 1, .start_ns = 1};
    return &all_series[shared.series_count++];
}

struct frame_place frame_presented(uint64_t window, const void *presenter, uint32_t queue)
{
    struct frame_place ended = {0};
    if (!thread_enter_stream())
        return ended;
    const uint32_t tid = frame_lock();
    struct window_series *series = series_of(window);
    if (series) {
        ended = series->frame;
        *series = (struct window_series){window, presenter, ended};
        series->frame.number++;
        series->frame.start_ns = os_monotonic_ns();
        series->frame.start_ticks = frame_write(
            RECORD_FRAME, (struct frame_record){.name = ended.series, .tid = tid, .queue = queue},
            series == all_series ? &shared.presents : NULL);
    }
    os_unlock(&shared.lock);
    if (!series)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    thread_leave();
    return ended;
}

struct frame_place frame_in_progress(uint64_t window)
{
    struct frame_place frame = {0};
    shared_lock();
    for (size_t i = 0; i < shared.series_count; i++) {
        if (all_series[i].window == window)
            frame = all_series[i].frame;
    }
    os_unlock(&shared.lock);
    return frame;
}

void frame_display_write(const struct frame_place *frame, struct display_record record)
{
    if (!frame->series || !session_is_recording())
        return;
    record.series = frame->series;
    record.frame = frame->number;
    record.start_ticks = frame->start_ticks;
    record.start_ns = (uint64_t)frame->start_ns;
    uint8_t fields[display_record_max_size];
    const size_t size = (size_t)(display_record_put(fields, &record) - fields);
    shared_lock();
    struct record_stream *stream = stream_of_shared_events();
    if (frame->recording == shared.recording && stream_prepare(stream) != STREAM_OFF)
        stream_write(stream, RECORD_DISPLAY, clock_ticks(), fields, size);
    os_unlock(&shared.lock);
}

void presenter_destroyed(const void *presenter)
{
    os_lock(&shared.lock);
    for (size_t i = 0; i < shared.series_count; i++) {
        if (all_series[i].presenter == presenter)
            all_series[i].presenter = NULL;
    }
    os_unlock(&shared.lock);
}

void window_destroyed(uint64_t window)
{
    os_lock(&shared.lock);
    for (size_t i = 0; i < shared.series_count; i++) {
        if (all_series[i].window == window)
            all_series[i] = (struct window_series){.frame = all_series[i].frame};
    }
    os_unlock(&shared.lock);
}

uint64_t frame_current(void)
{
    return shared.recording == session_recording_number() ? shared.frames_ended + 1 : 1;
}

void counter_add(uint32_t name, uint32_t unit, int64_t *total, int64_t change)
{
    bool recording = session_is_recording();
    os_lock(&shared.lock);
    *total += change;
    struct record_stream *stream = stream_of_shared_events();
    if (recording && stream_prepare(stream) != STREAM_OFF)
        STREAM_WRITE(stream, RECORD_COUNTER, clock_ticks(), counter_record, .name = name,
                     .unit = unit, .value = *total);
    os_unlock(&shared.lock);
}

void shared_events_reset_in_child(void)
{
    os_mutex_init(&shared.lock);
}
