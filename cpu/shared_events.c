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
    const void *presenter; /* the latest; NULL: a new window may take the series */
    uint32_t name;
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

/* With the thread's stream entered. `count` is NULL for a series that has no say in
 * frame_current(). */
static void frame_write(enum record_type type, uint32_t series_name, uint32_t queue,
                        uint64_t *count)
{
    const uint32_t tid = thread_own_id();
    session_start_postponed_writer();
    thread_time_note_call();
    shared_lock();
    struct record_stream *stream = stream_of_shared_events();
    if (stream_prepare(stream) != STREAM_OFF)
        STREAM_WRITE(stream, type, clock_ticks(), frame_record, .name = series_name, .tid = tid,
                     .queue = queue);
    if (count && ++*count > shared.frames_ended)
        shared.frames_ended = *count;
    os_unlock(&shared.lock);
}

static void frame_called(enum record_type type, const char *name)
{
    if (!thread_enter_stream())
        return;
    frame_write(type, name_id(name ? name : "frame"), 0,
                !name && type != RECORD_FRAME_BEGIN ? &shared.marks : NULL);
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
    all_series[shared.series_count].name = name_id(name);
    return &all_series[shared.series_count++];
}

void frame_presented(uint64_t window, const void *presenter, uint32_t queue)
{
    if (!thread_enter_stream())
        return;
    shared_lock();
    struct window_series *series = series_of(window);
    const uint32_t name = series ? series->name : 0;
    if (series)
        *series = (struct window_series){window, presenter, name};
    os_unlock(&shared.lock);
    if (series)
        frame_write(RECORD_FRAME, name, queue, series == all_series ? &shared.presents : NULL);
    else
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    thread_leave();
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
            all_series[i] = (struct window_series){.name = all_series[i].name};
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
