/* What a trace that starts now would need from the past: names, clocks, open zones, work in flight.
 * It follows the blocks as they are written, so it always matches the streams' positions.
 * Runs under the trace file's lock. */
#ifndef GPUZONE_CPU_FLIGHT_CHECKPOINT_H
#define GPUZONE_CPU_FLIGHT_CHECKPOINT_H

#include "os/os.h"

/* False if out of memory. */
bool checkpoint_note(const void *block);

/* Begins an empty file with it, as of `ticks`. Returns 0 or an error number. */
int checkpoint_write(struct os_file *file, uint64_t ticks);

void checkpoint_clear(void);

/* In a forked child, where it may have been in the middle of a change. */
void checkpoint_abandon(void);

#endif
