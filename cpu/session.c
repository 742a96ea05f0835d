/* Starting and stopping a recording: by call, at load, at exit, and after fork(). */
#include "cpu/session.h"

#include "cpu/api/struct_size.h"
#include "cpu/capture.h"
#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/hooks.h"
#include "cpu/losses.h"
#include "cpu/mailbox.h"
#include "cpu/recording.h"
#include "cpu/remote.h"
#include "cpu/sandbox.h"
#include "cpu/settings.h"
#include "cpu/thread.h"
#include "cpu/writer_thread.h"

#include <stdlib.h>

int gpuzone_recording_v1;
atomic_bool session_start_deferred;
static atomic_bool is_writer_put_off;

static struct {
    os_mutex lock;
    bool open;          /* stays set when a failed write has cleared gpuzone_recording_v1 */
    bool is_for_record; /* the recording is that of `gpuzone record`, and not the program's to stop
                         */
    bool has_stopped;   /* the program has called gpuzone_stop() */
    uint32_t pid;
    struct target target;
    bool was_guarded;
} session = {.lock = OS_MUTEX_INIT};

/* What the recorder calls meanwhile, such as malloc() or the sink, may itself be traced. */
static void session_lock(void)
{
    bool was_guarded = thread_guard_set(true);
    os_lock(&session.lock);
    session.was_guarded = was_guarded;
}

static void session_unlock(void)
{
    bool was_guarded = session.was_guarded;
    os_unlock(&session.lock);
    thread_guard_set(was_guarded);
}

static gpuzone_status status_of(bool is_written)
{
    return is_written ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

static bool names_parts_folder(const char *pattern)
{
    return pattern && strstr(pattern, "/" PARTS_FOLDER_PREFIX);
}

static bool session_open(void)
{
    session.open = recording_open(&session.target, session.is_for_record);
    session.pid = os_process_id();
    if (!session.open || remote_is_open())
        return session.open;
    /* A child starts at its first event, and making a thread calls the allocator that it may have
     * come from. */
    is_writer_put_off = session_start_deferred && os_allocator_is_replaced();
    if (!is_writer_put_off)
        writer_thread_start(session.target.sink != NULL);
    return gpuzone_recording_();
}

static bool session_close(void)
{
    if (capture_is_open())
        capture_stop();
    session.open = false;
    is_writer_put_off = false;
    return recording_close();
}

static gpuzone_status session_start(const gpuzone_options *options, const char *pattern)
{
    if (session.open || session_start_deferred)
        return GPUZONE_ERROR_STATE;
    settings_name_mistyped();
    const bool is_started = target_choose(&session.target, options, pattern) && session_open();
    if (!is_started && session.open)
        session_close();
    return status_of(is_started);
}

/* The program's own trace must not lie among the parts, which `record` joins and removes. */
static gpuzone_status program_start(const gpuzone_options *options)
{
    const char *pattern = os_variable("GPUZONE_OUTPUT");
    if (names_parts_folder(pattern))
        pattern = NULL;
    if (session.is_for_record && session.open) {
        if (capture_is_open())
            return GPUZONE_ERROR_STATE;
        if (recording_flush())
            return capture_start(options, pattern);
        session_close();
    }
    session.is_for_record = false;
    return session_start(options, pattern);
}

static bool options_read(const gpuzone_options *given, gpuzone_options *options)
{
    return struct_read(options, sizeof *options, given,
                       SIZE_THROUGH(gpuzone_options, output_path)) &&
           !(options->sink && options->output_path);
}

/* With a lock of ours held, the caller is a signal handler or a sink, and would wait for itself. */
static gpuzone_status refusal(void)
{
    if (settings.disabled)
        return GPUZONE_ERROR_DISABLED;
    return os_locks_held ? GPUZONE_ERROR_STATE : GPUZONE_OK;
}

gpuzone_status gpuzone_start(const gpuzone_options *options)
{
    gpuzone_options own = {.struct_size = sizeof own};
    if (refusal())
        return refusal();
    if (options && !options_read(options, &own))
        return GPUZONE_ERROR_ARGUMENT;
    /* What is over by now belongs to `record`'s trace alone. */
    if (session.is_for_record && session_is_recording())
        hooks_hand_in();
    session_lock();
    gpuzone_status status = program_start(&own);
    session_unlock();
    return status;
}

gpuzone_status gpuzone_flush(void)
{
    if (refusal())
        return refusal();
    session_note_outside_allocator();
    session_lock();
    /* A forked child that has recorded nothing yet has nothing to write. */
    gpuzone_status status = session_start_deferred ? GPUZONE_OK : GPUZONE_ERROR_STATE;
    if (session.open) {
        status = status_of(recording_flush());
        if (status != GPUZONE_OK)
            definitions_note_early_end();
        else if (capture_is_open())
            status = capture_flush();
    }
    session_unlock();
    return status;
}

gpuzone_status gpuzone_snapshot(void)
{
    if (refusal())
        return refusal();
    if (!session_is_recording())
        return GPUZONE_ERROR_STATE;
    hooks_hand_in();
    session_lock();
    gpuzone_status status = GPUZONE_ERROR_STATE;
    if (session.open && !session.target.sink)
        status = status_of(recording_snapshot());
    session_unlock();
    return status;
}

/* For a forked child that gets no recording after all. */
static void recording_forgo(void)
{
    __atomic_store_n(&gpuzone_recording_v1, 0, __ATOMIC_RELAXED);
    definitions_note_early_end();
}

static gpuzone_status session_stop(void)
{
    if (session_start_deferred) {
        recording_forgo();
        session_start_deferred = false;
        return GPUZONE_OK;
    }
    return session.open ? status_of(session_close()) : GPUZONE_ERROR_STATE;
}

/* A program may take the recording that began before main() for its own, and so stop it once. */
static gpuzone_status program_stop(void)
{
    const bool had_stopped = session.has_stopped;
    session.has_stopped = true;
    if (!session.is_for_record || (!session.open && !session_start_deferred))
        return session_stop();
    if (capture_is_open())
        return capture_stop();
    return had_stopped ? GPUZONE_ERROR_STATE : status_of(!session.open || recording_flush());
}

gpuzone_status gpuzone_stop(void)
{
    if (refusal())
        return refusal();
    hooks_await_work();
    hooks_hand_in();
    session_lock();
    const gpuzone_status status = program_stop();
    session_unlock();
    return status;
}

void session_start_in_child(void)
{
    session_lock();
    if (session_start_deferred) {
        /* Opening the pool replaces the memory that has counted them since the fork. */
        static uint64_t losses[LOSS_CAUSE_LIMIT];
        for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            losses[cause] = remote_is_open() ? 0 : loss_total(cause);
        if (!session_open())
            recording_forgo();
        for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            loss_count(cause, losses[cause]);
        session_start_deferred = false;
    }
    session_unlock();
}

void session_note_outside_allocator(void)
{
    if (!atomic_load_explicit(&is_writer_put_off, memory_order_relaxed))
        return;
    session_lock();
    if (atomic_exchange(&is_writer_put_off, false))
        writer_thread_start(session.target.sink != NULL);
    session_unlock();
}

void session_exit_if_deserted(int64_t *due_ns)
{
    static atomic_bool is_exiting;
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns < *due_ns)
        return;
    *due_ns = now_ns + NS_PER_S / 2;
    if (sandbox_allows_any_call() && os_only_our_threads_remain() &&
        !atomic_exchange(&is_exiting, true)) {
        thread_guard_set(false);
        exit(0);
    }
}

static void fork_in_child(void)
{
    os_mutex_init(&session.lock);
    recording_reset_in_child();
    capture_reset_in_child();
    session.open = false;
    is_writer_put_off = false;
    /* A sink is the parent's. */
    if (session.target.sink)
        recording_forgo();
    session_start_deferred = gpuzone_recording_();
    if (session_start_deferred && sandbox_may_confine_children())
        recording_take_pool();
    thread_after_fork();
}

static void start_at_load(void)
{
    const char *pattern = os_variable("GPUZONE_OUTPUT");
    session_lock();
    session.is_for_record = names_parts_folder(pattern);
    if (session.is_for_record && mailbox_open())
        sandbox_assess();
    session_start(&(gpuzone_options){0}, pattern);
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
    os_on_fork(thread_before_fork, thread_after_fork, fork_in_child);
    if (settings.start_at_load)
        start_at_load();
}

__attribute__((destructor(101))) static void library_unload(void)
{
    /* A child made without fork()'s handlers must leave its parent's trace alone. An exit that has
     * interrupted us leaves the events in the pool, as a crash does. */
    if (os_locks_held || (session.pid != os_process_id() && !session_start_deferred))
        return;
    session_lock();
    session_stop();
    session_unlock();
}
