/* The writer moves chunks into the trace, samples the host's clock and serves requests. */
#ifndef GPUZONE_CPU_WRITER_WRITER_H
#define GPUZONE_CPU_WRITER_WRITER_H

#include "cpu/writer/trace_file.h"

/* Call after trace_file_create(). Returns 0 or an error number. */
int writer_open(struct writer_input input);

/* Any thread. Writes everything that is recorded so far, and the losses that have grown. */
void writer_flush(void);

/* One turn of the writer's loop: does what is due, and returns the latest time for the next turn.
 * One thread at a time. */
int64_t writer_turn(void);

/* Does what the pool header's `excerpt` asks for. A begin may be given the program's own file. Any
 * thread, but one at a time. */
void writer_serve_excerpt(const struct os_file *own_file);

/* Saves a copy of the open trace, with an ending of its own. Any thread. Returns 0 or an error
 * number, which it has explained. */
int snapshot_save(char path[OS_PATH_SIZE]);

/* These two are for the writer's loop, or for whoever closes the trace after it. The first saves a
 * snapshot if another process has asked. For the second, every stream is written up to
 * `written_ticks`. */
void snapshots_serve_request(void);
void snapshots_serve_hitches(uint64_t written_ticks, bool is_last_call);

/* For a thread that finds the writer behind. If it wrote only its own events, they could leave the
 * flight recorder before the frame marks that show a hitch among them had been seen. */
void snapshots_catch_up(void);

#endif
