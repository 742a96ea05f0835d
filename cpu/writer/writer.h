/* The writer moves chunks into the trace, samples the host's clock and serves requests. */
#ifndef GPUZONE_CPU_WRITER_WRITER_H
#define GPUZONE_CPU_WRITER_WRITER_H

#include "cpu/writer/input.h"
#include "os/os.h"

/* Call after trace_file_create(). Returns 0 or an error number. */
int writer_open(struct feed input);

/* Any thread. Writes everything that is recorded so far, and the losses that have grown. */
void writer_flush(void);

/* One turn of the writer's loop: does what is due, and returns the latest time for the next turn.
 * One thread at a time. */
int64_t writer_turn(void);

/* Does what the pool header's `excerpt` asks for. A begin may be given the program's own file. Any
 * thread, but one at a time. */
void writer_serve_excerpt(const struct os_file *own_file);

#endif
