/* Saving the trace as it is now to a file of its own, while recording goes on. */
#ifndef GPUZONE_CPU_FLIGHT_SNAPSHOT_H
#define GPUZONE_CPU_FLIGHT_SNAPSHOT_H

#include "os/os.h"

/* When a recording starts. Returns 0 or an error number. */
int snapshots_open(void);

/* Any thread, while the trace is open. Returns 0 or an error number, which it has explained. */
int snapshot_save(char path[OS_PATH_SIZE]);

/* These two are for the writer, or the session once that has stopped. The first saves for another
 * process that has asked. For the second, everything up to `written_ticks` has been written. */
void snapshots_serve_request(void);
void snapshots_serve_hitches(uint64_t written_ticks, bool is_last_call);

/* For a thread that finds the writer behind. If it wrote only its own events, they could leave the
 * flight recorder before the frame marks that show a hitch among them had been seen. */
void snapshots_catch_up(void);

#endif
