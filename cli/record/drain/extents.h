/* A pool's memory, as its writer process maps it. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_EXTENTS_H
#define GPUZONE_CLI_RECORD_DRAIN_EXTENTS_H

#include "format/pool.h"

/* Reserves and maps the first extent of an empty file. Returns 0 or an error number. */
int extents_open(int descriptor);

struct pool_header *extents_header(void);

/* Reserves what the recorder wants, and one more. */
void extents_keep_ahead(void);

/* Slots from 1 to below this count may be in use. */
uint32_t extents_slot_count(void);
struct chunk_header *extents_chunk(uint32_t slot);

#endif
