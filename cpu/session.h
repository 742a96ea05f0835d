/* The session: starting and stopping the process's one recording, whichever writer serves it. */
#ifndef GPUZONE_CPU_SESSION_H
#define GPUZONE_CPU_SESSION_H

#include "cpu/session_state.h"
#include "os/forks.h"

/* Any thread, with none of the recorder's locks. */

void session_start_in_child(void);

/* Call before preparing a stream. In a forked child, the first call opens the child's trace. */
static inline bool session_is_recording(void)
{
    os_notice_fork();
    if (atomic_load_explicit(&session_start_deferred, memory_order_relaxed))
        session_start_in_child();
    return session_flag_is_set();
}

/* Starts a forked child's writer thread, if that had to wait because starting a thread calls the
 * program's own allocator. Call now and then, where that allocator cannot be the caller. */
void session_start_postponed_writer(void);

/* Call from the fork handler of a child. */
void session_reset_in_child(void);

/* Whether this process opened the recording, or is to open one, and has not merely inherited it. */
bool session_belongs_to_process(void);

/* The rest need this lock. */
void session_lock(void);
void session_unlock(void);

/* A recording stays open until session_stop(), even once a failed write has ended it. */
bool session_is_open(void);

/* Whether the latest recording is that of `gpuzone record`, and so not the program's to stop. */
bool session_is_for_record(void);

/* `pattern` is as for target_choose(). A failure is explained on stderr, or by the command. */
gpuzone_status session_start(const gpuzone_options *options, const char *pattern,
                             bool is_for_record);
gpuzone_status session_stop(void);
gpuzone_status session_snapshot(void);

/* Writes out an open recording. False if the trace cannot be written. */
bool session_flush(void);

#endif
