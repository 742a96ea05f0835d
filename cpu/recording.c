/* The steps of a recording's start and end, with a remote writer and with the program's own. */
#include "cpu/recording.h"

#include "cpu/definitions.h"
#include "cpu/flight/snapshot.h"
#include "cpu/identity.h"
#include "cpu/mailbox.h"
#include "cpu/pool.h"
#include "cpu/remote.h"
#include "cpu/sandbox.h"
#include "cpu/session.h"
#include "cpu/shared_events.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "cpu/writer/trace_file.h"
#include "cpu/writer/writer.h"
#include "cpu/writer_thread.h"

static const struct outlet *own_outlet;

static void recording_switch_off(void)
{
    __atomic_store_n(&gpuzone_recording_v1, 0, __ATOMIC_RELAXED);
}

/* Returns 0 or an error number, which it has explained. */
static int own_files_open(struct outlet *outlet)
{
    sandbox_disregard();
    own_outlet = outlet;
    outlet->owner = identity_as_owner();
    int error = trace_file_create(outlet);
    if (error)
        return error;
    error = streams_reserve_buffer();
    if (!error)
        error = pool_open(outlet->sink ? NULL : outlet->file.path, trace_file_source());
    if (!error)
        error = writer_open(
            (struct feed){pool_header(), streams_drain, definitions_write, recording_switch_off});
    if (error) {
        pool_close(false);
        trace_file_discard(error);
    }
    return error;
}

void recording_take_pool(void)
{
    if (!sandbox_allows_opening_files())
        return;
    identity_read();
    remote_open();
}

static bool writer_find(struct outlet *outlet, bool is_for_record)
{
    if (is_for_record && remote_is_open())
        return true;
    if (is_for_record && session_start_deferred && !sandbox_allows_opening_files()) {
        mailbox_call((struct call){.kind = CALL_FILTERED});
        return false;
    }
    identity_read();
    if (is_for_record && remote_open() == 0)
        return true;
    const int error = own_files_open(outlet);
    if (error && is_for_record)
        mailbox_call((struct call){.kind = CALL_NO_ACCESS, .error = (uint32_t)error});
    return !error;
}

bool recording_open(struct target *target, bool is_for_record)
{
    if (!writer_find(&target->outlet, is_for_record))
        return false;
    shared_events_open();
    streams_open();
    definitions_open();
    /* Samples with some work between them give a rate even if the program dies at once. */
    clock_sample_put(clock_sample_host(), definitions_write);
    uint8_t fields[PROCESS_FIELDS_SIZE];
    const size_t size = identity_put(fields, target->session_name);
    definitions_write(RECORD_PROCESS, clock_ticks(), fields, size);
    clock_sample_put(clock_sample_host(), definitions_write);
    if (remote_is_open())
        remote_start();
    clock_sample_put(clock_sample_host(), definitions_write);
    /* Pairs with the acquire in session_is_recording(). */
    __atomic_store_n(&gpuzone_recording_v1, 1, __ATOMIC_RELEASE);
    /* Now the file says whose it is, and a full disk shows before the caller is told all is well.
     */
    if (!remote_is_open())
        streams_drain(true);
    return true;
}

bool recording_flush(void)
{
    if (remote_is_open()) {
        struct pool_header *header = pool_header();
        if (!remote_request(&header->flush_requested, &header->flush_served) || remote_has_ended())
            recording_switch_off();
    } else {
        writer_flush();
    }
    return gpuzone_recording_();
}

bool recording_snapshot(void)
{
    static char path[OS_PATH_SIZE];
    struct pool_header *header = pool_header();
    if (!remote_is_open())
        return snapshot_save(path) == 0;
    return remote_request(&header->snapshot_requested, &header->snapshot_served) &&
           !header->snapshot_error;
}

bool recording_close(void)
{
    thread_refresh_name();
    recording_switch_off();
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
    /* After a failed write, the reader finds the rest in the pool. */
    pool_close(!is_whole && !own_outlet->sink && os_exists(own_outlet->file.path));
    return is_whole;
}

/* The chunks are shared with the parent, and the threads that held the other locks are gone. */
void recording_reset_in_child(void)
{
    definitions_reset_in_child();
    thread_reset_in_child();
    shared_events_reset_in_child();
    streams_reset_in_child();
    pool_reset_in_child();
    remote_close();
    mailbox_reset_in_child();
    trace_file_reset_in_child();
    writer_thread_reset_in_child();
}
