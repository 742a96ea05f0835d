/* The writer as a thread of the program, where no `gpuzone record` drains the pool. With the
 * recording's lock. */
#ifndef GPUZONE_CPU_WRITER_THREAD_H
#define GPUZONE_CPU_WRITER_THREAD_H

#include <stdbool.h>

/* If the thread cannot start, stderr says so, and recording threads write their own chunks. */
void writer_thread_start(bool has_sink);
void writer_thread_stop(void);
void writer_thread_reset_in_child(void);

#endif
