/* The shared stream. Its events are rare, so one lock puts them in order. */
#include "cpu/shared_events.h"

#include "cpu/clock.h"
#include "cpu/permanent.h"
#include "cpu/session.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "cpu/thread_time.h"

#include <stdio.h>

#define MAX_WINDOWS 1024u
#define SERIES_BUCKETS 1024u

/* Counts a series' frames as the reader does, but during pauses too. */
struct frame_counter {
    struct frame_counter *next; /* in its bucket */
    uint32_t name;
    uint32_t recording;     /* the number of the one that the rest is about */
    uint32_t capture_state; /* at its last call */
    bool is_open;
    uint64_t ended;
};

/* The frames of one window. */
struct window_series {
    uint64_t window;
    const void *presenter;    /* the latest; NULL: a new window may take the series */
    struct frame_place frame; /* the one in progress */
    uint32_t capture_state;   /* at its start */
};

/* The last value that a counter took during a pause. It is written soon after the resume. */
struct missed_counter {
    struct missed_counter *next;
    struct counter_record record;
    bool is_due;
};

static struct {
    os_mutex lock;
    atomic_uint recording; /* the number of the one that the rest is about */
    uint64_t marks;
    uint64_t presents;
    _Atomic uint64_t frames_ended;
    size_t series_count;
    struct frame_counter **buckets;
    struct missed_counter *missed;
} shared = {.lock = OS_MUTEX_INIT};

static struct window_series *all_series; /* under the same lock; made on first use */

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

/* Enters the thread, also while paused. False if there is no recording. */
static bool frame_enter(void)
{
    const bool has_stream = thread_enter_stream();
    if (!has_stream && (!gpuzone_recording_() || os_is_in_recorder() || !thread_enter()))
        return false;
    session_start_postponed_writer();
    if (has_stream)
        thread_time_note_call();
    return true;
}

/* With the lock. NULL if memory is out. */
static struct frame_counter *count_of(uint32_t name)
{
    if (!shared.buckets &&
        !(shared.buckets = permanent_alloc(SERIES_BUCKETS * sizeof(struct frame_counter *))))
        return NULL;
    struct frame_counter **link = &shared.buckets[name % SERIES_BUCKETS];
    while (*link && (*link)->name != name)
        link = &(*link)->next;
    if (!*link)
        *link = permanent_alloc(sizeof **link);
    if (*link && (*link)->recording != shared.recording)
        **link = (struct frame_counter){(*link)->next,   name,  shared.recording,
                                        CAPTURE_RUNNING, false, 0};
    return *link;
}

/* With the lock. Counts a call, and returns the number that its record must state: 0, unless it is
 * the series' first after a pause. */
static uint64_t frame_count(enum record_type type, uint32_t name, uint32_t state)
{
    struct frame_counter *series = count_of(name);
    if (!series)
        return 0;
    const bool follows_pause = capture_edges_of(series->capture_state) != capture_edges_of(state);
    series->capture_state = state;
    series->ended += series->is_open || type == RECORD_FRAME;
    series->is_open = type == RECORD_FRAME_BEGIN;
    return follows_pause ? series->ended + series->is_open : 0;
}

/* With the lock, and not while paused. NULL if nothing is being recorded. */
static struct record_stream *stream_catch_up(void)
{
    struct record_stream *stream = stream_of_shared_events();
    if (stream_prepare(stream) == STREAM_OFF)
        return NULL;
    for (struct missed_counter *each = shared.missed; each; each = each->next) {
        if (each->is_due)
            STREAM_WRITE(stream, RECORD_COUNTER, clock_ticks(), counter_record,
                         .name = each->record.name, .unit = each->record.unit,
                         .value = each->record.value);
        each->is_due = false;
    }
    return stream;
}

/* With the lock. `count` is NULL for a series that has no say in frame_current(). Returns the
 * record's time, or 0 while paused. */
static uint64_t frame_write(enum record_type type, struct frame_record frame, uint32_t state,
                            uint64_t *count)
{
    const uint64_t number = frame_count(type, (uint32_t)frame.name, state);
    if (count && ++*count > shared.frames_ended)
        shared.frames_ended = *count;
    if (capture_state_is_paused(state))
        return 0;
    struct record_stream *stream = stream_catch_up();
    const uint64_t ticks = clock_ticks();
    if (stream)
        STREAM_WRITE(stream, type, ticks, frame_record, .name = frame.name, .tid = frame.tid,
                     .queue = frame.queue, .number = number);
    return ticks;
}

static void frame_called(enum record_type type, const char *name)
{
    if (!frame_enter())
        return;
    const struct frame_record frame = {.name = name_id(name ? name : "frame"),
                                       .tid = thread_own_id()};
    shared_lock();
    frame_write(type, frame, capture_state(),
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
    if (!all_series && !(all_series = permanent_alloc(MAX_WINDOWS * sizeof *all_series)))
        return NULL;
    struct window_series *free_series = NULL;
    for (size_t i = shared.series_count; i-- > 0;) {
        struct window_series *each = &all_series[i];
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
    all_series[shared.series_count].capture_state = CAPTURE_RUNNING;
    return &all_series[shared.series_count++];
}

/* Whether all of the frame in progress was recorded. */
static bool is_whole_in(const struct window_series *series, uint32_t state)
{
    return capture_edges_of(series->capture_state) == capture_edges_of(state) &&
           !capture_state_is_paused(state);
}

struct frame_place frame_presented(uint64_t window, const void *presenter, uint32_t queue)
{
    struct frame_place ended = {0};
    if (!frame_enter())
        return ended;
    const uint32_t tid = thread_own_id();
    shared_lock();
    const uint32_t state = capture_state();
    struct window_series *series = series_of(window);
    if (series) {
        ended = series->frame;
        const bool is_whole = is_whole_in(series, state);
        *series = (struct window_series){window, presenter, ended, state};
        series->frame.number++;
        series->frame.start_ns = os_monotonic_ns();
        series->frame.start_ticks = frame_write(
            RECORD_FRAME, (struct frame_record){.name = ended.series, .tid = tid, .queue = queue},
            state, series == all_series ? &shared.presents : NULL);
        ended.series = is_whole ? ended.series : 0;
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
        if (all_series[i].window == window && is_whole_in(&all_series[i], capture_state()))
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
            all_series[i] = (struct window_series){.frame = all_series[i].frame,
                                                   .capture_state = all_series[i].capture_state};
    }
    os_unlock(&shared.lock);
}

uint64_t frame_current(void)
{
    return shared.recording == session_recording_number() ? shared.frames_ended + 1 : 1;
}

/* With the lock. Only the engines have such counters, and few. */
static void counter_miss(struct counter_record record)
{
    struct missed_counter **link = &shared.missed;
    while (*link && (*link)->record.name != record.name)
        link = &(*link)->next;
    if (*link || (*link = permanent_alloc(sizeof **link)))
        **link = (struct missed_counter){(*link)->next, record, true};
}

void counter_add(uint32_t name, uint32_t unit, int64_t *total, int64_t change)
{
    bool recording = session_is_recording();
    os_lock(&shared.lock);
    *total += change;
    const bool is_paused = session_is_paused();
    if (is_paused)
        counter_miss((struct counter_record){name, unit, *total});
    struct record_stream *stream = recording && !is_paused ? stream_catch_up() : NULL;
    if (stream)
        STREAM_WRITE(stream, RECORD_COUNTER, clock_ticks(), counter_record, .name = name,
                     .unit = unit, .value = *total);
    os_unlock(&shared.lock);
}

void counters_catch_up(void)
{
    os_lock(&shared.lock);
    if (shared.missed && !session_is_paused())
        stream_catch_up();
    os_unlock(&shared.lock);
}

void shared_events_reset_in_child(void)
{
    os_mutex_init(&shared.lock);
}
