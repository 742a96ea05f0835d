/* A writer process: it drains one recorder's pool into one part. The writer's code serves a single
 * trace, and a pool that a program has spoilt then harms no other. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_WRITER_PROCESS_H
#define GPUZONE_CLI_RECORD_DRAIN_WRITER_PROCESS_H

#include "cpu/writer/destination.h"

/* Makes the pool, for that user alone. Returns 0 or an error number. */
int writer_process_prepare(const char *pool_path, uint32_t user);

/* Returns once the owner has stopped recording or is gone, or this process is asked to finish.
 * False if the owner recorded and its part is not whole, which has been explained. The request is
 * the mailbox's. */
bool writer_process_run(const struct trace_owner *owner, const uint64_t *tree_request);

#endif
