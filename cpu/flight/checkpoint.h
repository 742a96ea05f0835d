/* The checkpoint: what a trace that starts now would need of earlier records, such as names,
 * clocks, open zones and work in flight. It follows the blocks as they are written, so it always
 * matches the streams' positions. Runs under the trace file's lock. */
#ifndef GPUZONE_CPU_FLIGHT_CHECKPOINT_H
#define GPUZONE_CPU_FLIGHT_CHECKPOINT_H

#include "os/files.h"

/* False if out of memory. */
bool checkpoint_note(const void *block);

/* Begins an empty file with the checkpoint, as of `ticks`. Returns 0 or an error number. */
int checkpoint_write(struct os_file *file, uint64_t ticks);

/* When the frame began with which such a file would start; 0 if there are no frames. */
uint64_t checkpoint_last_frame_ticks(void);

void checkpoint_clear(void);

/* For a forked child, where the checkpoint may have been in the middle of a change. */
void checkpoint_abandon(void);

#endif
