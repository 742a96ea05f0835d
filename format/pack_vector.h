/* Packs CPU zones' edges 16 at a time, where the processor has the instructions for it. */
#ifndef GPUZONE_FORMAT_PACK_VECTOR_H
#define GPUZONE_FORMAT_PACK_VECTOR_H

#include "format/pool.h"

#define VECTOR_EDGES 16u

/* The chunk was filled on another core, so its lines are asked for well ahead. */
#define PACK_PREFETCH_DISTANCE 1024

/* A uint below this takes at most two bytes. */
#define SHORT_UINT_LIMIT (1u << 14)

/* The place in a chunk and in its block, and what the block's summary says of nesting. */
struct packing {
    const uint8_t *in;
    uint8_t *out;
    uint64_t ticks; /* of the last record */
    uint64_t zone_opens;
    uint64_t outer_ticks;
};

/* Packs whole vectors of edges whose heads and sites are short, up to `end`. It stops before a
 * vector that holds anything else, or the end of a zone that began before the block. The record
 * before `in` must be an edge of the same chunk. It may store 8 bytes past what it packs. */
void pack_vectors(struct packing *packing, const uint8_t *end);

#endif
