/* The one pool of a writer process, which the writer makes, enlarges and drains. The recorder
 * only maps it: giving a file room takes calls that a sandbox may forbid. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_MAPPED_POOL_H
#define GPUZONE_CLI_RECORD_DRAIN_MAPPED_POOL_H

#include "format/pool.h"

/* Makes the file, for that user alone, with its first extent. Returns 0 or an error number. */
int mapped_pool_create(const char *path, uint32_t user);

struct pool_header *mapped_pool_header(void);

/* Adds the extents that the recorder wants, and one more. */
void mapped_pool_grow(void);

/* Whether the recorder holds the file's lock. */
bool mapped_pool_is_in_use(void);

/* Writes the sealed chunks, which the recorder then gets back; or everything that is recorded so
 * far. */
void mapped_pool_drain(bool everything);

/* Also writes what lies behind a gap, which only a program that wrote over its pool leaves. */
void mapped_pool_drain_for_good(void);

/* Whether any GPU work has been written since the last call. */
bool mapped_pool_has_new_submits(void);

/* Sends every thread's next inline record to the library. */
void mapped_pool_divert(void);

#endif
