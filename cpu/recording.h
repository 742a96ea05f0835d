/* Opening and closing one recording, whichever writer serves it. Under the session's lock. */
#ifndef GPUZONE_CPU_RECORDING_H
#define GPUZONE_CPU_RECORDING_H

#include "cpu/target.h"

/* Takes a pool from `gpuzone record` ahead of recording_open(), if it can. */
void recording_take_pool(void);

/* With `is_for_record`, the command writes the trace if it can be reached, and is told if nothing
 * can be recorded. False, with a line on stderr or from the command, if none is open. It may have
 * ended at once, and is then still to be closed. */
bool recording_open(struct target *target, bool is_for_record);

/* Each returns false if the trace cannot be written. */
bool recording_flush(void);
bool recording_snapshot(void);
bool recording_close(void);

void recording_reset_in_child(void);

#endif
