/* Opening the file that a program has made for gpuzone_start(), so that it is written as the
 * program runs, and outlives a crash. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_OWN_FILE_H
#define GPUZONE_CLI_RECORD_DRAIN_OWN_FILE_H

#include "format/pool.h"
#include "os/os.h"

#include <sys/types.h>

/* False unless that descriptor of the process is an empty file of its user's, and we may open it.
 */
bool own_file_open(struct os_file *file, pid_t pid, const struct pool_excerpt *request);

#endif
