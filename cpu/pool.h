/* The chunks that events are stored in: a small, reused, shared mapping of the pool file.
 *
 * A chunk keeps its address and its owner for the life of the process, and only the file behind it
 * changes. So a thread that is in the middle of a record when recording stops, or starts again,
 * finishes it harmlessly in its own chunk. */
#ifndef GPUZONE_CPU_POOL_H
#define GPUZONE_CPU_POOL_H

#include "format/pool.h"

#include <stdbool.h>

struct chunk {
    struct chunk_header *header;
    struct chunk *next;
    uint32_t written; /* bytes of it that are in the trace */
};

/* Backs the pool with a file beside the trace, or with plain memory if there is no path. Every
 * chunk becomes zero. Returns 0 or an error number. */
int pool_open(const char *trace_path, uint64_t source);

/* As pool_open(), with a file from `gpuzone record`. `instance` is from os_process_instance(). */
int pool_open_remote(uint64_t instance);

/* Detaches the pool from its file. Every chunk becomes zeroed private memory. */
void pool_close(bool keep_file);

/* Every chunk becomes free or unused, and the file is left to the parent. */
void pool_reset_in_child(void);

/* Counts of full chunks that wait for the writer. Waking it costs a system call, so that is done
 * for a batch. Past the limit a thread writes its own chunks, or waits for the command's writer:
 * memory is bounded, and nothing is dropped. */
#define BACKLOG_WAKE 16u
#define BACKLOG_LIMIT 48u

/* Takes a free chunk, growing the pool if it must. NULL, with *error set, if it cannot. `full` is
 * the stream's chunk so far, or NULL. On success the command's writer, if any, gets that one, and
 * frees it once it is written. */
struct chunk *pool_take(struct chunk *full, int *error);

/* Gives a chunk back. In the command's pool it is its stream's last, and is written first. */
void pool_give(struct chunk *chunk);

/* Valid, and always at one address, once the pool has been opened. */
struct pool_header *pool_header(void);

#endif
