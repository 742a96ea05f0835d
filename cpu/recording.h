/* Starting and stopping the process's one recording, whichever writer serves it. */
#ifndef GPUZONE_CPU_RECORDING_H
#define GPUZONE_CPU_RECORDING_H

#include "cpu/recording_state.h"
#include "os/forks.h"

/* Any thread, with none of the recorder's locks. */

void recording_start_in_child(void);

/* Call before preparing a stream. In a forked child, the first call opens the child's trace. */
static inline bool session_is_recording(void)
{
    os_notice_fork();
    if (atomic_load_explicit(&session_start_deferred, memory_order_relaxed))
        recording_start_in_child();
    return recording_flag_is_set();
}

/* Starts a forked child's writer thread, if that had to wait because starting a thread calls the
 * program's own allocator. Call now and then, where that allocator cannot be the caller. */
void session_note_outside_allocator(void);

/* In a child, from the fork handler. */
void recording_reset_in_child(void);

/* Whether this process opened the recording, or is to open one, and has not merely inherited it. */
bool recording_belongs_to_process(void);

/* The rest need this lock. */
void recording_lock(void);
void recording_unlock(void);

/* It stays open when a failed write has cleared the flag, until recording_stop(). */
bool recording_is_open(void);

/* Whether the latest recording is that of `gpuzone record`, and so not the program's to stop. */
bool recording_is_for_record(void);

/* `pattern` is as for target_choose(). A failure is explained on stderr, or by the command. */
gpuzone_status recording_start(const gpuzone_options *options, const char *pattern,
                               bool is_for_record);
gpuzone_status recording_stop(void);
gpuzone_status recording_snapshot(void);

/* Of an open recording. False if the trace cannot be written. */
bool recording_flush(void);

#endif
