/* Readings of a thread's CPU clock, from which the reader tells work from waiting. A thread that
 * records only inline takes none by itself, so another asks it to, by diverting its stream. */
#ifndef GPUZONE_CPU_THREAD_TIME_H
#define GPUZONE_CPU_THREAD_TIME_H

#include "cpu/thread_guard.h"
#include "os/clocks.h"

/* As os_thread_usage(), whose system calls a seccomp filter may forbid. */
bool thread_usage_read(struct os_thread_usage *usage);

/* These are for a thread that has entered its stream. The first always writes a reading. */
void thread_time_write(struct recorder_thread *self);

/* Counts a frame or a call of an API, and writes a reading if one is due. */
void thread_time_note_call(void);

void thread_time_answer(struct recorder_thread *self);

/* Just outside an edge of the program's own zone: writes a reading if one is asked for and due. */
static inline void thread_time_write_if_asked(struct recorder_thread *self)
{
    if (stream_is_diverted(self->stream))
        thread_time_answer(self);
}

#endif
