/* The writer as a thread of the program, where no `gpuzone record` drains the pool. For the
 * session.
 */
#ifndef GPUZONE_CPU_WRITER_THREAD_H
#define GPUZONE_CPU_WRITER_THREAD_H

#include <stdbool.h>

/* Without the thread, which is then named on stderr, recording threads write their own chunks. */
void writer_thread_start(bool has_sink);
void writer_thread_stop(void);
void writer_thread_wake(void);
void writer_thread_reset_in_child(void);

#endif
