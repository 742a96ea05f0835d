/* Giving a thread its storage, naming it, and taking the storage back when it exits. */
#include "cpu/thread_life.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/pause.h"
#include "cpu/sandbox.h"
#include "cpu/settings.h"
#include "cpu/stream.h"
#include "os/process.h"
#include "os/threads.h"

static const intptr_t no_offset;
const intptr_t *gpuzone_thread_offset_v1 = &no_offset;

void thread_refresh_name(void)
{
    const struct recorder_thread *self = recorder_thread();
    /* A thread that has ended was named then, and has forgotten the name that it was given. */
    if (!self || (!self->stream && session_is_paused()) ||
        (!self->given_name && (!self->stream || os_local.has_ended)))
        return;
    uint32_t name = self->given_name;
    if (!name) {
        char text[64];
        sandbox_thread_name(text, sizeof text);
        name = name_id(text);
    }
    FIELDS_ENCODE(fields, thread_name_record, .tid = thread_own_id(), .name = name);
    definitions_write(RECORD_THREAD_NAME, clock_ticks(), fields.bytes, fields.size);
}

static void thread_exit(void *unused)
{
    (void)unused;
    struct recorder_thread *self = recorder_thread();
    if (!self)
        return;
    /* Wait for the next round of exit handlers, so that the program's own can end their zones. */
    if (!self->exit_is_postponed) {
        self->exit_is_postponed = true;
        os_on_thread_exit(thread_exit);
        return;
    }
    thread_guard_set(true);
    thread_refresh_name();
    os_local.has_ended = true;
    self->late_zones = 0;
    thread_leave();
}

struct recorder_thread *recorder_thread_make(void)
{
    if (!os_local.storage && thread_storage_take() && !os_local.has_ended)
        os_on_thread_exit(thread_exit);
    return recorder_thread();
}

/* An engine holds on to its area, so using one in an exit handler postpones the thread's end. */
void thread_storage_attach(void)
{
    const bool was_guarded = thread_guard_set(true);
    if (thread_storage_take()) {
        recorder_thread()->exit_is_postponed = os_local.has_ended;
        os_local.has_ended = false;
        os_on_thread_exit(thread_exit);
    }
    thread_guard_set(was_guarded);
}

uint32_t thread_own_id(void)
{
    struct recorder_thread *self =
        os_local.has_ended ? recorder_thread() : thread_area(THREAD_AREA_RECORDER);
    if (!self)
        return os_thread_id();
    if (!self->tid)
        self->tid = os_thread_id();
    return self->tid;
}

__attribute__((constructor(102))) static void threads_prepare(void)
{
    gpuzone_thread_offset_v1 = &os_process->thread_offset;
    /* Takes a pthread key early: setting one past the C library's first few would call malloc(). */
    if (!settings.disabled)
        os_on_thread_exit(thread_exit);
}
