/* A thread's way into the recorder and out again, its name and fiber, and its end. */
#include "cpu/thread.h"

#include "cpu/api/record.h"
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "cpu/sandbox.h"
#include "cpu/session.h"
#include "cpu/settings.h"
#include "cpu/thread_own.h"

#include <gpuzone/events.h>

static const intptr_t no_offset;
const intptr_t *gpuzone_thread_offset_v1 = &no_offset;

static struct stream *own_stream(void)
{
    const struct own *self = own();
    return self ? self->stream : NULL;
}

static inline void guard(void)
{
    os_notice_fork();
    os_local.is_guarded = true;
    atomic_signal_fence(memory_order_seq_cst);
    os_local.chunk = &os_no_chunk;
}

/* The guard goes last: until then no signal handler can change the chunk. */
static inline void unguard(const struct stream *stream)
{
    gpuzone_chunk *chunk = stream ? stream_chunk(stream) : NULL;
    os_local.chunk = chunk ? chunk : &os_no_chunk;
    atomic_signal_fence(memory_order_seq_cst);
    os_local.is_guarded = false;
}

bool thread_guard_set(bool guarded)
{
    const bool was_guarded = os_local.is_guarded;
    if (guarded)
        guard();
    else
        unguard(os_local.has_ended ? NULL : own_stream());
    return was_guarded;
}

static inline bool enter(void)
{
    if (os_is_in_recorder()) {
        loss_count(LOSS_REENTERED, 1);
        return false;
    }
    guard();
    return true;
}

bool thread_enter(void)
{
    return !settings.disabled && enter();
}

/* After the exit nothing else would give the stream and the areas back. */
static __attribute__((noinline)) void leave_after_end(void)
{
    const struct own *self = own();
    if (self && !self->late_zones) {
        stream_destroy(self->stream);
        thread_areas_give_back();
    }
    unguard(NULL);
}

void thread_leave_stream(const struct stream *stream)
{
    if (os_local.has_ended)
        leave_after_end();
    else
        unguard(stream);
}

void thread_leave(void)
{
    thread_leave_stream(own_stream());
}

void thread_refresh_name(void)
{
    const struct own *self = own();
    /* One that has ended was named then, and has forgotten the name that it was given. */
    if (!self || (!self->given_name && (!self->stream || os_local.has_ended)))
        return;
    uint32_t name = self->given_name;
    if (!name) {
        char text[64];
        sandbox_thread_name(text, sizeof text);
        name = name_id(text);
    }
    uint8_t fields[2 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(fields, thread_own_id()), name);
    definitions_write(RECORD_THREAD_NAME, clock_ticks(), fields, (size_t)(end - fields));
}

static void thread_exit(void *unused)
{
    (void)unused;
    struct own *self = own();
    if (!self)
        return;
    /* Wait one round, so that the program's own exit handlers can end their zones. */
    if (!self->exit_put_off) {
        self->exit_put_off = true;
        os_on_thread_exit(thread_exit);
        return;
    }
    thread_guard_set(true);
    thread_refresh_name();
    os_local.has_ended = true;
    self->late_zones = 0;
    thread_leave();
}

/* While guarded. A thread that has ended keeps it only until it leaves. */
static struct own *own_make(void)
{
    if (!os_local.storage && thread_areas_take() && !os_local.has_ended)
        os_on_thread_exit(thread_exit);
    return own();
}

/* An engine holds on to its area, so an exit handler that uses one puts the thread's end off. */
void thread_areas_attach(void)
{
    const bool was_guarded = thread_guard_set(true);
    if (thread_areas_take()) {
        own()->exit_put_off = os_local.has_ended;
        os_local.has_ended = false;
        os_on_thread_exit(thread_exit);
    }
    thread_guard_set(was_guarded);
}

uint32_t thread_own_id(void)
{
    struct own *self = os_local.has_ended ? own() : thread_area(THREAD_AREA_RECORDER);
    if (!self)
        return os_thread_id();
    if (!self->tid)
        self->tid = os_thread_id();
    return self->tid;
}

__attribute__((constructor(102))) static void threads_prepare(void)
{
    gpuzone_thread_offset_v1 = &os_process->thread_offset;
    /* Takes the C library's key early: setting one past its first few would call malloc(). */
    if (!settings.disabled)
        os_on_thread_exit(thread_exit);
}

static void fiber_write(const struct own *self)
{
    uint8_t fields[3 * VARINT_MAX];
    uint8_t *end =
        put_uint(put_uint(put_uint(fields, self->fiber), self->fiber_name), self->fiber_group);
    stream_write(self->stream, RECORD_FIBER, ordered_ticks(), fields, (size_t)(end - fields));
}

static __attribute__((noinline)) struct own *own_with_stream(void)
{
    struct own *self = own_make();
    if (self && (self->stream = stream_create(STREAM_THREAD, thread_own_id())))
        return self;
    loss_count(LOSS_OUT_OF_MEMORY, 1);
    return NULL;
}

/* While guarded. NULL if nothing can be recorded. */
static inline struct stream *own_stream_prepare(void)
{
    if (!session_is_recording())
        return NULL;
    struct own *self = own();
    if ((!self || !self->stream) && !(self = own_with_stream()))
        return NULL;
    enum stream_state state = stream_prepare(self->stream);
    if (state == STREAM_FRESH) {
        thread_refresh_name();
        if (self->fiber)
            fiber_write(self);
        thread_cpu_clock_write(self);
    }
    return state != STREAM_OFF ? self->stream : NULL;
}

struct stream *thread_enter_stream(void)
{
    if (!gpuzone_recording_() || !enter())
        return NULL;
    struct stream *stream = own_stream_prepare();
    if (!stream)
        thread_leave();
    return stream;
}

void thread_write(enum record_type type, const void *fields, size_t size)
{
    struct stream *stream = thread_enter_stream();
    if (!stream)
        return;
    stream_write(stream, type, clock_ticks(), fields, size);
    thread_leave();
}

void thread_zone_add_argument(const char *key, uint64_t value)
{
    uint8_t fields[3 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(put_uint(fields, name_id(key)), VALUE_UINT), value);
    thread_write(RECORD_ZONE_ARGUMENT, fields, (size_t)(end - fields));
}

uint32_t thread_id(void)
{
    const struct own *self = own();
    const uint32_t recording = definitions_recording();
    if (self && self->tid && self->introduced_in == recording)
        return self->tid;
    if (thread_enter_stream()) {
        own()->introduced_in = recording;
        thread_leave();
    }
    return thread_own_id();
}

/* Enters the thread, whether recording or not. NULL, with no need to leave, if that fails. */
static struct own *own_enter(void)
{
    if (!thread_enter())
        return NULL;
    struct own *self = own_make();
    if (!self) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        thread_leave();
    }
    return self;
}

void gpuzone_thread_name(const char *name)
{
    struct own *self = own_enter();
    if (!self)
        return;
    uint32_t before = self->given_name;
    self->given_name = name_id(name);
    if (own_stream_prepare() && self->given_name != before)
        thread_refresh_name();
    thread_leave();
}

uint64_t thread_fiber(void)
{
    const struct own *self = own();
    return self ? self->fiber : 0;
}

/* Noted while recording is off too, since one may start in the middle of a fiber. */
static void fiber_switch(uint64_t id, const char *name, const char *group)
{
    struct own *self = own_enter();
    if (!self)
        return;
    bool recording = own_stream_prepare() != NULL;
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
    if (thread_fiber())
        fiber_switch(0, NULL, NULL);
    else
        loss_count(LOSS_UNMATCHED_END, 1);
}

void thread_before_fork(void)
{
    os_local.was_guarded_at_fork = thread_guard_set(true);
}

void thread_after_fork(void)
{
    thread_guard_set(os_local.was_guarded_at_fork);
}

static void own_reset_in_child(void *area)
{
    struct own *each = area;
    if (each->stream || each->tid) {
        each->stream = NULL;
        each->tid = each->introduced_in = 0;
    }
}

/* In a raw child the caller need not be the thread that forked. */
void thread_reset_in_child(void)
{
    os_local.chunk = &os_no_chunk;
    thread_areas_each(THREAD_AREA_RECORDER, own_reset_in_child);
}
