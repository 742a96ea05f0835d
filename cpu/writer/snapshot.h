/* Saving the trace as it is now to a file of its own, while recording goes on. */
#ifndef GPUZONE_CPU_WRITER_SNAPSHOT_H
#define GPUZONE_CPU_WRITER_SNAPSHOT_H

#include "cpu/writer/input.h"
#include "os/os.h"

/* Call when a recording starts. Returns 0 or an error number. */
int snapshots_open(const struct feed *input);

/* Any thread, while the trace is open. Returns 0 or an error number, which it has explained. */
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
