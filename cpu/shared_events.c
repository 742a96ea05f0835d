/* The shared stream. Its events are rare, so one lock puts them in order. */
#include "cpu/shared_events.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/session.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "format/fields.h"

#include <stdio.h>

#define LAST_PRESENTER 64u

static struct {
    os_mutex lock;
    uint64_t marks;
    uint64_t presents;
    uint64_t presenters; /* a bit for each that is taken */
    _Atomic uint64_t frames_ended;
} shared = {.lock = OS_MUTEX_INIT};

static void write_locked(enum record_type type, const uint8_t *fields, const uint8_t *end)
{
    struct stream *stream = stream_of_shared_events();
    if (stream_prepare(stream) != STREAM_OFF)
        stream_write(stream, type, clock_ticks(), fields, (size_t)(end - fields));
}

/* Within the thread's stream. `count` is NULL for a series that does not decide which frame the
 * process is in. */
static void frame_write(enum record_type type, uint32_t series_name, uint32_t queue,
                        uint64_t *count)
{
    uint8_t fields[3 * VARINT_MAX];
    const uint8_t *end = put_uint(put_uint(put_uint(fields, series_name), thread_own_id()), queue);
    session_note_outside_allocator();
    thread_read_cpu_clock();
    os_lock(&shared.lock);
    write_locked(type, fields, end);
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

void frame_presented(struct presenter *presenter, uint32_t queue)
{
    if (!thread_enter_stream())
        return;
    os_lock(&shared.lock);
    if (!presenter->number) {
        unsigned number = 1;
        while (number < LAST_PRESENTER && shared.presenters >> (number - 1) & 1)
            number++;
        shared.presenters |= (uint64_t)1 << (number - 1);
        char name[32] = "present";
        if (number > 1)
            snprintf(name, sizeof name, "present %u", number);
        *presenter = (struct presenter){number, name_id(name)};
    }
    os_unlock(&shared.lock);
    frame_write(RECORD_FRAME, presenter->name, queue,
                presenter->number == 1 ? &shared.presents : NULL);
    thread_leave();
}

void presenter_release(struct presenter *presenter)
{
    os_lock(&shared.lock);
    if (presenter->number)
        shared.presenters &= ~((uint64_t)1 << (presenter->number - 1));
    os_unlock(&shared.lock);
}

uint64_t frame_current(void)
{
    return atomic_load_explicit(&shared.frames_ended, memory_order_relaxed) + 1;
}

void counter_add(uint32_t name, uint32_t unit, int64_t *total, int64_t change)
{
    bool recording = session_is_recording();
    uint8_t fields[3 * VARINT_MAX];
    os_lock(&shared.lock);
    *total += change;
    if (recording)
        write_locked(RECORD_COUNTER, fields,
                     put_int(put_uint(put_uint(fields, name), unit), *total));
    os_unlock(&shared.lock);
}

void shared_events_open(void)
{
    os_lock(&shared.lock);
    shared.marks = shared.presents = 0;
    shared.frames_ended = 0;
    os_unlock(&shared.lock);
}

void shared_events_reset_in_child(void)
{
    os_mutex_init(&shared.lock);
}
