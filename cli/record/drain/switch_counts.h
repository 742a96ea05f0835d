/* Counting context switches for a recorder, which dare not ask the kernel: see cpu/sandbox.h. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_SWITCH_COUNTS_H
#define GPUZONE_CLI_RECORD_DRAIN_SWITCH_COUNTS_H

#include "format/pool.h"

/* Renews the counts if that is due. Returns when it next is: INT64_MAX if no thread wants any. */
int64_t switch_counts_renew(struct pool_remote *remote, int pid);

#endif
