/* A writer process: it drains one recorder's pool into one part. The writer's code serves a single
 * trace, and a pool that a program has spoilt then harms no other. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_DRAINER_H
#define GPUZONE_CLI_RECORD_DRAIN_DRAINER_H

#include "cpu/writer/paths.h"

#include <signal.h>
#include <stdbool.h>

/* Has a server close, and a drainer end its part at once with what the pool holds. */
#define DRAINER_FINISH_SIGNAL SIGRTMIN
extern volatile sig_atomic_t drainers_must_finish;
void drainers_heed_finish_signal(void);

/* Makes the pool in that empty file. Returns 0 or an error number. */
int drainer_prepare(int descriptor);

/* Until the process has stopped recording or is gone. False if it recorded, and there is no part,
 * which has been explained. */
bool drainer_run(const struct trace_owner *owner);

#endif
