/* The flight recorder: a trace that holds only the recent past, and is whole at every moment.
 *
 * Once the trace is half full, a successor is begun beside it with a checkpoint, and each block
 * goes to both. When the successor is half full too it is renamed over the trace: a turn. So
 * nothing is ever copied or rewritten, and after a crash the file needs no repair.
 *
 * All of this runs under the trace file's lock. */
#ifndef GPUZONE_CPU_FLIGHT_ROTATION_H
#define GPUZONE_CPU_FLIGHT_ROTATION_H

#include "os/files.h"

/* The most that the block which ends a trace takes. A size limit leaves room for it. */
#define TRACE_END_SIZE ((size_t)4096)

void rotation_open(void);
void rotation_set_paused(bool is_paused);
void rotation_close(void);

/* When the trace or its first frame starts, by os_monotonic_ns(); 0 until it has been replaced. */
int64_t rotation_trace_start_ns(void);

/* For a forked child: the successor is its parent's, and must not be removed. */
void rotation_close_successor(void);

/* Whether to turn before a block of that size. */
bool rotation_is_due(const struct os_file *trace, size_t size);

/* These two return 0 or an error number. A turn may put another file in `trace`. */
int rotation_turn(struct os_file *trace);
int rotation_append(struct os_file *trace, const void *block, size_t size);

#endif
