/* The steps of a recording's start and end, with the command's writer and with the program's own.
 */
#include "cpu/session.h"

#include "cpu/capture.h"
#include "cpu/categories.h"
#include "cpu/definitions.h"
#include "cpu/hooks.h"
#include "cpu/mailbox.h"
#include "cpu/notice.h"
#include "cpu/pause.h"
#include "cpu/pool.h"
#include "cpu/remote.h"
#include "cpu/sandbox.h"
#include "cpu/settings.h"
#include "cpu/stream.h"
#include "cpu/target.h"
#include "cpu/thread_guard.h"
#include "cpu/thread_life.h"
#include "cpu/writer/trace_file.h"
#include "cpu/writer/writer.h"
#include "os/process.h"
#include "os/threads.h"

static struct {
    struct guarded_mutex lock;
    bool is_open;
    bool is_for_record;
    uint32_t pid;
    struct target target;
    atomic_bool writer_is_postponed;
} session = {.lock.mutex = OS_MUTEX_INIT};

void session_lock(void)
{
    guarded_lock(&session.lock);
}

void session_unlock(void)
{
    guarded_unlock(&session.lock);
}

bool session_is_open(void)
{
    return session.is_open;
}

bool session_is_for_record(void)
{
    return session.is_for_record;
}

bool session_belongs_to_process(void)
{
    return session.pid == os_process_id() || session_start_deferred;
}

/* The writer as a thread of the program, where no `gpuzone record` drains the pool. */
static struct {
    bool running;
    os_thread thread;
    atomic_bool stopping;
} writer;

static void *writer_run(void *argument)
{
    thread_guard_set(true);
    os_thread_stop_preempting();
    int64_t exit_check_due_ns = 0;
    while (!writer.stopping) {
        const int64_t due_ns = writer_turn();
        if (trace_file_has_ended())
            categories_switch_off();
        hooks_exit_if_program_ended(&exit_check_due_ns);
        streams_await_backlog(due_ns - os_monotonic_ns());
    }
    return argument;
}

/* If the thread cannot start, recording threads write their own chunks. */
static void writer_thread_start(void)
{
    writer.stopping = false;
    int error = (session.target.sink ? os_thread_start : os_hidden_thread_start)(
        &writer.thread, OS_THREAD_PREFIX "writer", writer_run, NULL);
    writer.running = !error;
    __atomic_store_n(&pool_header()->lacks_writer, !writer.running, __ATOMIC_RELAXED);
    if (error)
        notice("no writer thread, so the program's threads write the trace: %s",
               os_error_text(error));
}

static void writer_thread_stop(void)
{
    writer.stopping = true;
    streams_wake_writer();
    if (writer.running)
        os_thread_join(&writer.thread);
    writer.running = false;
}

static void flag_clear(void)
{
    session_flag_set(false);
}

static const uint64_t *tree_request(void)
{
    return session.is_for_record ? mailbox_capture_request() : NULL;
}

/* Creates the trace and the pool, for the program's own writer. Returns 0 or an error number, which
 * it has explained. */
static int own_files_open(struct destination *destination)
{
    sandbox_disregard();
    destination->owner = identity_as_owner();
    int error = trace_file_create(destination);
    if (error)
        return error;
    error = streams_reserve_buffer();
    if (!error)
        error = pool_open(destination->sink ? NULL : destination->file.path, trace_file_source());
    if (!error) {
        /* Without a pool's file, nobody could resume it. */
        capture_state_begin(pool_header(), tree_request(), !destination->sink);
        error = writer_open((struct writer_input){pool_header(), tree_request(), streams_drain,
                                                  definitions_write, streams_divert_all, flag_clear,
                                                  NULL});
    }
    if (error) {
        pool_close(false);
        trace_file_discard(error);
    }
    return error;
}

/* Under `gpuzone record` the command writes the trace if it can be reached, and is told if nothing
 * can be recorded. */
static bool writer_find(void)
{
    const bool is_for_record = session.is_for_record;
    if (is_for_record && remote_is_open())
        return true;
    if (is_for_record && session_start_deferred && !sandbox_allows_opening_files()) {
        mailbox_call((struct mailbox_call){.kind = CALL_FILTERED});
        return false;
    }
    const uint64_t instance = identity_read();
    if (is_for_record && pool_open_remote(instance) == 0)
        return true;
    const int error = own_files_open(&session.target.destination);
    if (error && is_for_record)
        mailbox_call((struct mailbox_call){.kind = CALL_NO_ACCESS, .error = (uint32_t)error});
    return !error;
}

/* A new trace gets all that the program has defined so far, and then its process. */
static void definitions_open(void)
{
    definitions_lock();
    stream_prepare(stream_of_definitions());
    definitions_write_all();
    recordings_begun++;
    categories_follow(true);
    definitions_unlock();
    /* Samples with some work between them give a rate even if the program dies at once. */
    clock_sample_put(clock_sample_host(), definitions_write);
    uint8_t fields[process_record_max_size];
    const size_t size = identity_put(fields, session.target.session_name);
    definitions_write(RECORD_PROCESS, clock_ticks(), fields, size);
    FIELDS_ENCODE(pause, pause_record, .start_ticks = 0);
    if (session_is_paused())
        definitions_write(RECORD_PAUSE, clock_ticks(), pause.bytes, pause.size);
    clock_sample_put(clock_sample_host(), definitions_write);
}

static void definitions_close(void)
{
    definitions_lock();
    categories_follow(false);
    streams_close_definitions();
    definitions_unlock();
}

/* False if nothing is being recorded. If the trace ended at once, it is still open. */
static bool session_open(void)
{
    session.pid = os_process_id();
    session.is_open = writer_find();
    if (!session.is_open)
        return false;
    if (remote_is_open())
        capture_state_begin(pool_header(), tree_request(), true);
    streams_open();
    definitions_open();
    if (remote_is_open())
        remote_start();
    clock_sample_put(clock_sample_host(), definitions_write);
    session_flag_set(true);
    if (remote_is_open())
        return true;
    /* The file then names its process, and a full disk shows before the start reports success. */
    streams_drain(true);
    /* A child starts at its first event, which may come from inside the program's allocator. */
    session.writer_is_postponed = session_start_deferred && os_allocator_is_replaced();
    if (session.writer_is_postponed)
        __atomic_store_n(&pool_header()->lacks_writer, true, __ATOMIC_RELAXED);
    else
        writer_thread_start();
    return gpuzone_recording_();
}

/* False if the trace is not whole. */
static bool session_close(void)
{
    if (capture_is_open())
        capture_stop();
    session.is_open = false;
    session.writer_is_postponed = false;
    thread_refresh_name();
    session_flag_set(false);
    writer_thread_stop();
    streams_close();
    if (remote_is_open()) {
        const bool is_whole = !remote_has_ended();
        definitions_close();
        remote_stop();
        pool_close(false);
        remote_close();
        return is_whole;
    }
    snapshots_serve_request();
    snapshots_serve_hitches(UINT64_MAX, true);
    definitions_close();
    const struct clock_sample stop = clock_sample_host();
    const bool is_whole = trace_file_close(&stop);
    /* After a failed write the pool is kept, and the reader finds the rest there. */
    const struct destination *destination = &session.target.destination;
    pool_close(!is_whole && !destination->sink && os_exists(destination->file.path));
    return is_whole;
}

gpuzone_status session_start(const gpuzone_options *options, const char *pattern,
                             bool is_for_record)
{
    session.is_for_record = is_for_record;
    if (session.is_open || session_start_deferred)
        return GPUZONE_ERROR_STATE;
    settings_warn_of_unknown();
    if (target_choose(&session.target, options, pattern) && session_open())
        return GPUZONE_OK;
    if (session.is_open)
        session_close();
    return GPUZONE_ERROR_OUTPUT;
}

/* For a forked child that gets no recording after all. */
static void child_switch_off(void)
{
    session_flag_set(false);
    categories_switch_off();
}

gpuzone_status session_stop(void)
{
    if (session_start_deferred) {
        child_switch_off();
        session_start_deferred = false;
        return GPUZONE_OK;
    }
    if (!session.is_open)
        return GPUZONE_ERROR_STATE;
    return session_close() ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

bool session_flush(void)
{
    struct pool_header *header = pool_header();
    if (!remote_is_open())
        writer_flush();
    else if (!remote_request(&header->flush_requested, &header->flush_served) || remote_has_ended())
        session_flag_set(false);
    return gpuzone_recording_();
}

gpuzone_status session_snapshot(void)
{
    static char path[OS_PATH_SIZE];
    if (!session.is_open || session.target.sink)
        return GPUZONE_ERROR_STATE;
    struct pool_header *header = pool_header();
    const bool is_saved =
        remote_is_open() ? remote_request(&header->snapshot_requested, &header->snapshot_served) &&
                               !header->snapshot_error
                         : snapshot_save(path) == 0;
    return is_saved ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

void session_start_in_child(void)
{
    session_lock();
    if (session_start_deferred) {
        /* Opening the pool replaces the memory that has counted the losses since the fork. */
        static uint64_t losses[LOSS_CAUSE_LIMIT];
        for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            losses[cause] = remote_is_open() ? 0 : loss_total(cause);
        if (!session_open())
            child_switch_off();
        for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            loss_count(cause, losses[cause]);
        session_start_deferred = false;
    }
    session_unlock();
}

void session_start_postponed_writer(void)
{
    if (!atomic_load_explicit(&session.writer_is_postponed, memory_order_relaxed))
        return;
    session_lock();
    if (atomic_exchange(&session.writer_is_postponed, false))
        writer_thread_start();
    session_unlock();
}

/* The chunks are shared with the parent, and the threads that held the locks are gone. */
void session_reset_in_child(void)
{
    os_mutex_init(&session.lock.mutex);
    if (session.is_open)
        capture_state_inherit(pool_header());
    definitions_reset_in_child();
    thread_reset_in_child();
    streams_reset_in_child();
    pool_reset_in_child();
    remote_close();
    mailbox_reset_in_child();
    trace_file_reset_in_child();
    writer.running = false;
    capture_reset_in_child();
    session.is_open = false;
    session.writer_is_postponed = false;
    if (session.target.sink) /* which is the parent's */
        child_switch_off();
    session_start_deferred = gpuzone_recording_();
    /* The child may lose the right to open files before its first event, so it takes a pool now. */
    if (session_start_deferred && sandbox_may_confine_children() && sandbox_allows_opening_files())
        pool_open_remote(identity_read());
}
