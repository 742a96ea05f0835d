/* Switching a thread's inline path off and on. */
#include "cpu/thread_guard.h"

#include "cpu/settings.h"

static struct record_stream *own_stream(void)
{
    const struct recorder_thread *self = recorder_thread();
    return self ? self->stream : NULL;
}

bool thread_guard_set(bool guarded)
{
    const bool was_guarded = os_local.is_guarded;
    if (guarded)
        thread_guard();
    else
        thread_unguard(os_local.has_ended ? NULL : own_stream());
    return was_guarded;
}

bool thread_enter(void)
{
    return !settings.disabled && thread_try_guard();
}

/* For a thread that records after its exit handler has run: nothing else would free its stream and
 * storage. */
void thread_leave_after_end(void)
{
    const struct recorder_thread *self = recorder_thread();
    if (self && !self->late_zones) {
        stream_destroy(self->stream);
        thread_storage_give_back();
    }
    thread_unguard(NULL);
}

void thread_leave(void)
{
    thread_leave_stream(own_stream());
}

void guarded_lock(struct guarded_mutex *lock)
{
    const bool was_guarded = thread_guard_set(true);
    os_lock(&lock->mutex);
    lock->holder_was_guarded = was_guarded;
}

void guarded_unlock(struct guarded_mutex *lock)
{
    const bool was_guarded = lock->holder_was_guarded;
    os_unlock(&lock->mutex);
    thread_guard_set(was_guarded);
}

void thread_before_fork(void)
{
    os_local.was_guarded_at_fork = thread_guard_set(true);
}

void thread_after_fork(void)
{
    thread_guard_set(os_local.was_guarded_at_fork);
}

static void state_reset_in_child(void *area)
{
    struct recorder_thread *each = area;
    if (each->stream || each->tid) {
        each->stream = NULL;
        each->tid = each->introduced_in = 0;
    }
}

/* In a raw child the caller need not be the thread that forked. */
void thread_reset_in_child(void)
{
    os_local.chunk = &os_no_chunk;
    thread_areas_each(THREAD_AREA_RECORDER, state_reset_in_child);
}
