/* Preparing a thread's stream, and writing its zones, fibers and name. */
#include "cpu/thread.h"

#include "cpu/clock.h"
#include "cpu/session.h"
#include "cpu/stream.h"
#include "cpu/thread_time.h"

#include <gpuzone/events.h>

static void fiber_write(const struct recorder_thread *self)
{
    STREAM_WRITE(self->stream, RECORD_FIBER, clock_ticks_ordered(), fiber_record,
                 .fiber = self->fiber, .name = self->fiber_name, .group = self->fiber_group);
}

static struct recorder_thread *state_with_stream(void)
{
    struct recorder_thread *self = recorder_thread_make();
    if (self && (self->stream = stream_create(STREAM_THREAD, thread_own_id())))
        return self;
    loss_count(LOSS_OUT_OF_MEMORY, 1);
    return NULL;
}

/* While guarded: has the stream join the recording. NULL if nothing can be recorded. */
static struct record_stream *own_stream_prepare(void)
{
    if (!session_is_recording())
        return NULL;
    const uint32_t capture = capture_state();
    if (capture_state_is_paused(capture))
        return NULL;
    struct recorder_thread *self = recorder_thread();
    if ((!self || !self->stream) && !(self = state_with_stream()))
        return NULL;
    enum stream_state state = stream_prepare(self->stream);
    /* After a pause, the reader ignores a thread that was in a fiber until it says where it is. */
    const bool is_resumed = state == STREAM_READY && self->capture_state != capture;
    if (state == STREAM_FRESH || (is_resumed && self->given_name))
        thread_refresh_name();
    if (is_resumed ? self->uses_fibers : state == STREAM_FRESH && self->fiber)
        fiber_write(self);
    if (state == STREAM_FRESH || is_resumed)
        thread_time_write(self);
    self->capture_state = capture;
    return state != STREAM_OFF ? self->stream : NULL;
}

struct record_stream *thread_join_or_leave(void)
{
    struct record_stream *stream = own_stream_prepare();
    if (!stream)
        thread_leave();
    return stream;
}

void thread_write(enum record_type type, const void *fields, size_t size)
{
    struct record_stream *stream = thread_enter_stream();
    if (!stream)
        return;
    stream_write(stream, type, clock_ticks(), fields, size);
    thread_leave_stream(stream);
}

void thread_zone_add_argument(const char *key, uint64_t value)
{
    FIELDS_ENCODE(fields, argument_record, .key = name_id(key),
                  .value = {.type = VALUE_UINT, .natural = value});
    thread_write(RECORD_ZONE_ARGUMENT, fields.bytes, fields.size);
}

uint32_t thread_introduce(void)
{
    const uint32_t recording = session_recording_number();
    if (thread_enter_stream()) {
        recorder_thread()->introduced_in = recording;
        thread_leave();
    }
    return thread_own_id();
}

/* Enters the thread, whether recording or not. NULL, with no need to leave, if that fails. */
static struct recorder_thread *state_enter(void)
{
    if (!thread_enter())
        return NULL;
    struct recorder_thread *self = recorder_thread_make();
    if (!self) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        thread_leave();
    }
    return self;
}

void gpuzone_thread_name(const char *name)
{
    struct recorder_thread *self = state_enter();
    if (!self)
        return;
    uint32_t before = self->given_name;
    self->given_name = name_id(name);
    if (own_stream_prepare() && self->given_name != before)
        thread_refresh_name();
    thread_leave();
}

/* The fiber is noted while recording is off too, since a recording may start inside one. */
static void fiber_switch(uint64_t id, const char *name, const char *group)
{
    struct recorder_thread *self = state_enter();
    if (!self)
        return;
    bool recording = own_stream_prepare() != NULL;
    self->uses_fibers = true;
    self->fiber = id;
    self->fiber_name = name_id(name);
    self->fiber_group = name_id(group);
    if (recording)
        fiber_write(self);
    thread_leave();
}

void gpuzone_fiber_enter(uint64_t id, const char *name, const char *group)
{
    if (!id)
        loss_count(LOSS_BAD_ARGUMENT, 1);
    fiber_switch(id, name, group);
}

void gpuzone_fiber_leave(void)
{
    const struct recorder_thread *self = recorder_thread();
    if (self && self->fiber)
        fiber_switch(0, NULL, NULL);
    else
        loss_count(LOSS_UNMATCHED_END, 1);
}

static __attribute__((noinline)) void zone_begin(gpuzone_site *site, bool end_first)
{
    if (!thread_enter_stream())
        return;
    struct recorder_thread *self = recorder_thread();
    uint32_t id = site_id(site);
    thread_time_write_if_asked(self);
    /* The time is taken last, so that our own set-up is not part of the zone. */
    uint64_t ticks = clock_ticks();
    if (end_first)
        thread_write_edge(self, 0, ticks);
    thread_write_edge(self, id, ticks);
    thread_leave();
}

/* The CPU clock is read outside the zone, at both ends, so that a short call stays short. */
uint64_t thread_zone_begin(gpuzone_site *site)
{
    if (!thread_enter_stream())
        return 0;
    struct recorder_thread *self = recorder_thread();
    const uint32_t id = site_id(site);
    self->call_count++;
    uint64_t ticks = clock_ticks();
    if (ticks >= self->reading_due_ticks) {
        thread_time_write(self);
        ticks = clock_ticks();
    }
    thread_write_edge(self, id, ticks);
    thread_leave_stream(self->stream);
    return ticks;
}

void thread_zone_end(uint64_t start_ticks)
{
    if (!start_ticks)
        return;
    const uint64_t ticks = clock_ticks();
    if (!thread_enter_stream())
        return;
    struct recorder_thread *self = recorder_thread();
    thread_write_edge(self, 0, ticks);
    if (ticks >= self->reading_due_ticks)
        thread_time_write(self);
    thread_leave_stream(self->stream);
}

static __attribute__((noinline)) void zone_end(void)
{
    uint64_t ticks = clock_ticks();
    if (!thread_enter_stream())
        return;
    struct recorder_thread *self = recorder_thread();
    thread_write_edge(self, 0, ticks);
    thread_time_write_if_asked(self);
    thread_leave();
}

/* Nothing outside the program can clear the inline path's flag, so every edge comes to these three
 * while the recording is paused. */

void gpuzone_begin_v1(gpuzone_site *site)
{
    if (!thread_is_paused())
        zone_begin(site, false);
}

void gpuzone_next_v1(gpuzone_site *site)
{
    if (!thread_is_paused())
        zone_begin(site, true);
}

void gpuzone_end_v1(void)
{
    if (!thread_is_paused())
        zone_end();
}
