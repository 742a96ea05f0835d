/* Starting and stopping a recording: by call, at load, at exit, and after fork(). */
#include "cpu/session.h"

#include "cpu/api/struct_size.h"
#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/flight/hitch.h"
#include "cpu/flight/snapshot.h"
#include "cpu/hooks.h"
#include "cpu/losses.h"
#include "cpu/notice.h"
#include "cpu/output.h"
#include "cpu/paths.h"
#include "cpu/settings.h"
#include "cpu/shared_events.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "cpu/writer.h"
#include "format/fields.h"

int gpuzone_recording_v1;
atomic_bool session_start_deferred;
static atomic_bool is_writer_put_off;

static struct {
    os_mutex lock;
    bool open; /* stays set when a failed write has cleared gpuzone_recording_v1 */
    uint32_t pid;
    uint32_t name;
    struct destination destination;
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

static void process_describe(void)
{
    char text[256];
    uint8_t fields[8 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(fields, session.pid), name_id(os_program_name()));
    os_host_name(text, sizeof text);
    end = put_uint(end, name_id(text));
    os_boot_id(text, sizeof text);
    end = put_uint(end, name_id(text));
    end = put_uint(put_int(end, os_realtime_ns() - os_monotonic_ns()), session.name);
    end = put_uint(put_int(end, os_boottime_ns() - os_monotonic_ns()), os_process_instance());
    definitions_write(RECORD_PROCESS, clock_ticks(), fields, (size_t)(end - fields));
}

static gpuzone_status recording_start(void)
{
    if (!output_open(&session.destination))
        return GPUZONE_ERROR_OUTPUT;
    session.open = true;
    session.pid = os_process_id();
    losses_open();
    shared_events_open();
    snapshots_open();
    streams_open(writer_wake);
    definitions_open();
    /* Samples with some work between them give a rate even if the program dies at once. */
    writer_sample_clock();
    process_describe();
    writer_sample_clock();
    /* A child starts at its first event, and making a thread calls the allocator that it may have
     * come from. */
    is_writer_put_off = session_start_deferred && os_allocator_is_replaced();
    if (!is_writer_put_off)
        writer_start();
    writer_sample_clock();
    /* Pairs with the acquire in session_is_recording(). */
    __atomic_store_n(&gpuzone_recording_v1, 1, __ATOMIC_RELEASE);
    /* Now the file says whose it is, and a full disk shows before the caller is told all is well.
     */
    streams_drain(true);
    return gpuzone_recording_() ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

static gpuzone_status recording_stop(void)
{
    thread_refresh_name();
    __atomic_store_n(&gpuzone_recording_v1, 0, __ATOMIC_RELAXED);
    is_writer_put_off = false;
    writer_stop();
    streams_close();
    snapshots_serve(UINT64_MAX, true);
    definitions_close();
    session.open = false;
    return output_close() ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

static gpuzone_status session_start(const gpuzone_options *options)
{
    if (session.open || session_start_deferred)
        return GPUZONE_ERROR_STATE;
    settings_name_mistyped();
    const char *name = options->name ? options->name : os_variable("GPUZONE_NAME");
    session.name = name && *name ? name_id(name) : 0;
    session.destination.sink = options->sink;
    session.destination.sink_context = options->sink_context;

    const char *pattern =
        options->output_path ? options->output_path : os_variable("GPUZONE_OUTPUT");
    int error =
        options->sink ? 0 : pattern_anchor(pattern ? pattern : "", session.destination.pattern);
    if (error) {
        notice("not recording: cannot place %s: %s", pattern ? pattern : "the trace",
               os_error_text(error));
        return GPUZONE_ERROR_OUTPUT;
    }
    gpuzone_status status = recording_start();
    if (status != GPUZONE_OK && session.open)
        recording_stop();
    return status;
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
    session_lock();
    gpuzone_status status = session_start(&own);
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
        losses_write();
        streams_drain(true);
        status = gpuzone_recording_() ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
        if (status != GPUZONE_OK)
            definitions_note_early_end();
    }
    session_unlock();
    return status;
}

gpuzone_status gpuzone_snapshot(void)
{
    static char path[OS_PATH_SIZE];
    if (refusal())
        return refusal();
    if (!session_is_recording())
        return GPUZONE_ERROR_STATE;
    hooks_hand_in();
    session_lock();
    gpuzone_status status = GPUZONE_ERROR_STATE;
    if (session.open && !session.destination.sink)
        status = snapshot_save(path) == 0 ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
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
    gpuzone_status status = GPUZONE_ERROR_STATE;
    session_lock();
    if (session_start_deferred) {
        recording_forgo();
        session_start_deferred = false;
        status = GPUZONE_OK;
    } else if (session.open) {
        status = recording_stop();
    }
    session_unlock();
    return status;
}

gpuzone_status gpuzone_stop(void)
{
    if (refusal())
        return refusal();
    hooks_await_work();
    hooks_hand_in();
    return session_stop();
}

void session_start_in_child(void)
{
    session_lock();
    if (session_start_deferred) {
        /* Opening the pool replaces the memory that has counted them since the fork. */
        static uint64_t losses[LOSS_CAUSE_LIMIT];
        for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
            losses[cause] = loss_total(cause);
        if (recording_start() != GPUZONE_OK)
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
        writer_start();
    session_unlock();
}

/* The chunks are shared with the parent, and the threads that held the other locks are gone. */
static void fork_in_child(void)
{
    os_mutex_init(&session.lock);
    definitions_reset_in_child();
    thread_reset_in_child();
    shared_events_reset_in_child();
    streams_reset_in_child();
    output_reset_in_child();
    hitch_reset_in_child();
    writer_reset_in_child();
    session.open = false;
    is_writer_put_off = false;
    /* A sink is the parent's. */
    if (session.destination.sink)
        recording_forgo();
    session_start_deferred = gpuzone_recording_();
    thread_after_fork();
}

/* The priority puts these around the program's own constructors and destructors, even when the
 * library is linked statically. */
__attribute__((constructor(101))) static void library_load(void)
{
    settings_load();
    if (settings.disabled)
        return;
    clock_choose();
    hooks_watch_exit();
    os_on_fork(thread_before_fork, thread_after_fork, fork_in_child);
    if (settings.start_at_load)
        gpuzone_start(NULL);
}

__attribute__((destructor(101))) static void library_unload(void)
{
    /* A child made without fork()'s handlers must leave its parent's trace alone. An exit that has
     * interrupted us leaves the events in the pool, as a crash does. */
    if (!os_locks_held && (session.pid == os_process_id() || session_start_deferred))
        session_stop();
}
