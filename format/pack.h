/* Packs raw records of one stream into a block. */
#ifndef GPUZONE_FORMAT_PACK_H
#define GPUZONE_FORMAT_PACK_H

#include "format/block_builder.h"
#include "format/pool.h"

/* What one chunk can add to a block: no raw record grows to more than twice its size, with a time
 * record before it. */
#define PACKED_CHUNK_MAX (2 * CHUNK_SIZE)

/* Full chunks share a block until it is this large, since a write costs much the same at any size
 * below. */
#define BLOCK_GOAL ((size_t)128 * 1024)
#define PACKED_BLOCK_MAX BLOCK_BUFFER_SIZE(BLOCK_GOAL + PACKED_CHUNK_MAX)

/* Begins a block whose first record is at `from` in the chunk. `block` has PACKED_BLOCK_MAX bytes,
 * and holds the block after block_builder_finish(). */
void pack_begin(struct block_builder *builder, const struct chunk_header *chunk, uint32_t from,
                uint64_t source, uint8_t *block);

/* Whether the block is under `goal` bytes, which is at most BLOCK_GOAL. */
static inline bool pack_has_room(const struct block_builder *builder, size_t goal)
{
    return builder->header.size + builder->fragment_size < goal;
}

/* Adds the stream's next records, at [from, to) of a chunk; to <= CHUNK_CAPACITY. The records may
 * be anything: packing stops at one that does not fit in the range, and the header's span shows it.
 */
void pack_chunk(struct block_builder *builder, const struct chunk_header *chunk, uint32_t from,
                uint32_t to);

#endif
