/* The flight recorder: a trace that holds only the recent past, and is whole at every moment.
 *
 * Once the trace is half full, a successor is begun beside it with a checkpoint, and each block
 * goes to both. When the successor is half full too it is renamed over the trace: a turn. So
 * nothing is ever copied or rewritten, and after a crash the file needs no repair.
 *
 * All of this runs under the trace file's lock. */
#ifndef GPUZONE_CPU_FLIGHT_ROTATION_H
#define GPUZONE_CPU_FLIGHT_ROTATION_H

#include "os/os.h"

void rotation_open(void);
void rotation_close(void);
void rotation_reset_in_child(void);

/* Whether to turn before a block of that size. */
bool rotation_is_due(const struct os_file *trace, size_t size);

/* These two return 0 or an error number. A turn may put another file in `trace`. */
int rotation_turn(struct os_file *trace);
int rotation_append(struct os_file *trace, const void *block, size_t size);

/* The smaller of GPUZONE_KEEP and GPUZONE_MAX_SIZE; 0 if neither is a size. Needs no lock. */
uint64_t rotation_size_limit(void);

#endif
