/* When a recording starts and stops: at the program's calls, at load, at exit, and after fork(). */
#include "cpu/api/struct_size.h"
#include "cpu/capture.h"
#include "cpu/categories.h"
#include "cpu/clock.h"
#include "cpu/hooks.h"
#include "cpu/mailbox.h"
#include "cpu/sandbox.h"
#include "cpu/session.h"
#include "cpu/settings.h"
#include "cpu/shared_events.h"
#include "cpu/thread_guard.h"
#include "os/process.h"

/* Whether GPUZONE_OUTPUT was set by `gpuzone record`, to the folder for its recorders' parts. */
static bool names_parts_folder(const char *pattern)
{
    return pattern && strstr(pattern, "/" PARTS_FOLDER_PREFIX);
}

/* With a lock of ours held, the caller is a signal handler or a sink, and would wait for itself. */
static gpuzone_status call_check(void)
{
    if (settings.disabled)
        return GPUZONE_ERROR_DISABLED;
    return os_locks_held ? GPUZONE_ERROR_STATE : GPUZONE_OK;
}

static gpuzone_status start_locked(const gpuzone_options *options)
{
    /* The program's own trace must not lie among the parts, which `record` joins and removes. */
    const char *pattern = os_variable("GPUZONE_OUTPUT");
    if (names_parts_folder(pattern))
        pattern = NULL;
    if (session_is_for_record() && session_is_open()) {
        if (capture_is_open())
            return GPUZONE_ERROR_STATE;
        if (session_flush())
            return capture_start(options, pattern);
        session_stop();
    }
    return session_start(options, pattern, false);
}

gpuzone_status gpuzone_start(const gpuzone_options *options)
{
    gpuzone_options own = {.struct_size = sizeof own};
    if (call_check())
        return call_check();
    if (options &&
        (!struct_read(&own, sizeof own, options, SIZE_THROUGH(gpuzone_options, output_path)) ||
         (own.sink && own.output_path)))
        return GPUZONE_ERROR_ARGUMENT;
    /* GPU work that has finished by now belongs to `record`'s trace alone. */
    if (session_is_for_record() && session_is_recording())
        hooks_before_stop();
    session_lock();
    const gpuzone_status status = start_locked(&own);
    session_unlock();
    return status;
}

bool gpuzone_is_recording(void)
{
    return gpuzone_recording_();
}

static gpuzone_status flush_locked(void)
{
    /* A forked child that has recorded nothing yet has nothing to write. */
    if (!session_is_open())
        return session_start_deferred ? GPUZONE_OK : GPUZONE_ERROR_STATE;
    if (session_flush())
        return capture_is_open() ? capture_flush() : GPUZONE_OK;
    categories_switch_off();
    return GPUZONE_ERROR_OUTPUT;
}

gpuzone_status gpuzone_flush(void)
{
    if (call_check())
        return call_check();
    session_start_postponed_writer();
    session_lock();
    const gpuzone_status status = flush_locked();
    session_unlock();
    return status;
}

gpuzone_status gpuzone_snapshot(void)
{
    if (call_check())
        return call_check();
    if (!session_is_recording())
        return GPUZONE_ERROR_STATE;
    hooks_before_stop();
    session_lock();
    const gpuzone_status status = session_snapshot();
    session_unlock();
    return status;
}

/* The recording of `gpuzone record` goes on. A program may take it for one that GPUZONE=1 started,
 * so its first stop succeeds. */
static gpuzone_status stop_locked(void)
{
    static bool has_stopped;
    const bool had_stopped = has_stopped;
    has_stopped = true;
    if (!session_is_for_record() || (!session_is_open() && !session_start_deferred))
        return session_stop();
    if (capture_is_open())
        return capture_stop();
    if (had_stopped)
        return GPUZONE_ERROR_STATE;
    return !session_is_open() || session_flush() ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

gpuzone_status gpuzone_stop(void)
{
    if (call_check())
        return call_check();
    hooks_await_work();
    hooks_before_stop();
    session_lock();
    const gpuzone_status status = stop_locked();
    session_unlock();
    return status;
}

static void after_fork_in_child(void)
{
    shared_events_reset_in_child();
    session_reset_in_child();
    thread_after_fork();
}

static void start_at_load(void)
{
    const char *pattern = os_variable("GPUZONE_OUTPUT");
    const bool is_for_record = names_parts_folder(pattern);
    session_lock();
    if (is_for_record && mailbox_open())
        sandbox_assess();
    session_start(&(gpuzone_options){0}, pattern, is_for_record);
    session_unlock();
}

/* The priority puts these around the program's own constructors and destructors, even when the
 * library is linked statically. */
__attribute__((constructor(101))) static void library_load(void)
{
    settings_load();
    if (settings.disabled)
        return;
    clock_choose(os_counter_is_trusted(), 0);
    hooks_watch_exit();
    os_on_fork(thread_before_fork, thread_after_fork, after_fork_in_child);
    if (settings.start_at_load)
        start_at_load();
}

__attribute__((destructor(101))) static void library_unload(void)
{
    /* A child made without fork()'s handlers must leave its parent's trace alone. An exit that has
     * interrupted us leaves the events in the pool, as a crash does. */
    if (os_locks_held || !session_belongs_to_process())
        return;
    session_lock();
    session_stop();
    session_unlock();
}
