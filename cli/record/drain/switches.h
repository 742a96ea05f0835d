/* Counting context switches for a recorder, which dare not ask the kernel: see cpu/sandbox.h. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_SWITCHES_H
#define GPUZONE_CLI_RECORD_DRAIN_SWITCHES_H

#include "format/pool.h"

#include <sys/types.h>

/* Renews the counts if that is due, and returns when it next is: INT64_MAX if no thread wants any.
 */
int64_t switches_follow(struct pool_remote *remote, pid_t pid);

#endif
