/* The part of a trace between gpuzone_start() and gpuzone_stop() under `gpuzone record`. It waits
 * in a file beside the trace until the program has fetched it, so that the program alone writes
 * where it asked. Runs under the trace file's lock. Functions that can fail return 0 or an error
 * number.
 */
#ifndef GPUZONE_CPU_FLIGHT_EXCERPT_H
#define GPUZONE_CPU_FLIGHT_EXCERPT_H

#include "cpu/os.h"

/* Of a trace that `rotates`, the excerpt holds no more than the trace does, and nothing can be read
 * before its end. */
int excerpt_begin(struct os_file *trace, bool rotates);
void excerpt_note_turn(void);

/* Does nothing outside an excerpt. A failure shows at the next read. */
void excerpt_append(const void *block, size_t size);

/* Before and after the last block. */
void excerpt_prepare_end(struct os_file *trace);
void excerpt_end(void);

/* As trace_excerpt_read(). */
int excerpt_read(void *bytes, size_t *size);

void excerpt_close(void);
void excerpt_reset_in_child(void);

#endif
