/* Takes from the pool beside a trace what a recorder that died had not yet written. */
#ifndef GPUZONE_TRACE_FILE_RECOVERY_H
#define GPUZONE_TRACE_FILE_RECOVERY_H

#include "trace/file/streams.h"

struct recovery;

/* NULL if there is no pool, which recovery_close() accepts too. */
struct recovery *recovery_open(const char *trace_path, struct error_log *errors);
void recovery_close(struct recovery *recovery);

/* Call after the file's blocks, if it has any, are scanned. False if the pool says nothing about
 * this trace; true if it has blocks to give, or its recorder is still writing. */
bool recovery_start(struct recovery *recovery, const struct map *sources, const struct map *streams,
                    bool has_blocks);

/* The next whole block that the file lacks, or NULL. Scan it before the next call. */
const uint8_t *recovery_next_block(struct recovery *recovery);

#endif
