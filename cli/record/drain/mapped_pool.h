/* The one pool of a writer process, which the writer makes and enlarges. The recorder only maps it:
 * giving a file room takes calls that a sandbox may forbid. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_MAPPED_POOL_H
#define GPUZONE_CLI_RECORD_DRAIN_MAPPED_POOL_H

#include "format/pool.h"

#include <stdbool.h>

/* Makes the file, for that user alone, with its first extent. Returns 0 or an error number. */
int mapped_pool_create(const char *path, uint32_t user);

struct pool_header *mapped_pool_header(void);

/* Adds the extents that the recorder wants, and one more. */
void mapped_pool_grow(void);

/* Whether the recorder holds the file's lock. */
bool mapped_pool_is_in_use(void);

/* Slots from 1 to below this count may hold chunks. */
uint32_t mapped_pool_slot_count(void);
struct chunk_header *mapped_pool_chunk(uint32_t slot);

#endif
