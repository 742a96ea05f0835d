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

/* Every chunk becomes zero. With no path there is no file. Returns 0 or an error number. */
int pool_open(const char *trace_path, uint64_t source);

/* The same, for remote_open(). */
int pool_open_remote(void);

/* Every chunk becomes zero, and private. */
void pool_close(bool keep_file);

/* Every chunk becomes free or unused, and the file is left to the parent. */
void pool_reset_in_child(void);

/* In full chunks. Waking the writer costs a system call, so it is done for a batch. Past the limit
 * a thread writes its own chunks, or waits for a remote writer: memory is bounded, and nothing
 * dropped.
 */
#define BACKLOG_WAKE 16u
#define BACKLOG_LIMIT 48u

/* Grows the pool if it must. NULL, with *error set, if it cannot. `full` is the stream's chunk so
 * far, or NULL. If the call succeeds, a remote writer gets that, and frees it once it is written.
 */
struct chunk *pool_take(struct chunk *full, int *error);

/* In a remote pool the chunk is its stream's last, and the writer gets it first. */
void pool_give(struct chunk *chunk);

/* Only once the pool has been opened. */
struct pool_header *pool_header(void);

#endif
