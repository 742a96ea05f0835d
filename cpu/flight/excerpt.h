/* An excerpt is the stretch of a trace between gpuzone_start() and gpuzone_stop() under `gpuzone
 * record`: a checkpoint, and every block from then on. It goes into the program's own file if the
 * writer was given that, and else waits beside the trace until the program has fetched it. Runs
 * under the trace file's lock. Functions that can fail return 0 or an error number. */
#ifndef GPUZONE_CPU_FLIGHT_EXCERPT_H
#define GPUZONE_CPU_FLIGHT_EXCERPT_H

#include "os/files.h"

/* `own_file` is empty, or NULL, and is closed in the end. Of a trace that `rotates`, the excerpt
 * holds no more than the trace does, and so is all written at its end. */
int excerpt_begin(struct os_file *trace, bool rotates, const struct os_file *own_file);

/* Whether an excerpt has begun, and has not ended. */
bool excerpt_is_open(void);

/* The checkpoint is made from the blocks that the trace had by then. This reads some of them, and
 * returns whether any are left. */
bool excerpt_catch_up(void);

/* Call for each block of the trace, and each rotation_turn(). A failure shows at the next read. */
void excerpt_note_block(const void *block, size_t size);
void excerpt_note_turn(void);

/* Takes the block that ends the excerpt. Fits block_builder's `write`. */
int excerpt_end(void *unused, const void *block, size_t size);

/* Gives up to *size of the bytes that the program has yet to fetch, or EAGAIN while they are being
 * gathered. An excerpt that has ended is closed once none are left. */
int excerpt_read(void *bytes, size_t *size);

void excerpt_close(void);
void excerpt_reset_in_child(void);

#endif
