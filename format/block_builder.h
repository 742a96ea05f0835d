/* Makes the blocks of one stream from records. Everything that writes a trace uses it. */
#ifndef GPUZONE_FORMAT_BLOCK_BUILDER_H
#define GPUZONE_FORMAT_BLOCK_BUILDER_H

#include "format/summary.h"

/* A step backwards, or one too long for a head, needs the time spelled out. */
#define MAX_STEP ((uint64_t)1 << 40)

/* What a record takes besides its fields, with a time record before it. */
#define RECORD_MAX_HEAD_SIZE (5 * VARINT_MAX)

/* The size of a buffer for blocks with that many bytes of records. */
#define BLOCK_BUFFER_SIZE(capacity) (sizeof(struct block_header) + (capacity) + SUMMARY_MAX_SIZE)

/* Starts as zeros, but for the first four. */
struct block_builder {
    /* The source, stream, tid, kind and position of the block in progress. A span of 0 means 1. */
    struct block_header header;
    struct {
        uint8_t *bytes;
        size_t size; /* by BLOCK_BUFFER_SIZE() */
    } buffer;
    /* Returns 0 or an error number. NULL: a finished block only stays in the buffer. */
    int (*write)(void *context, const void *block, size_t size);
    void *context;

    int error;            /* the first that `write` returned */
    uint64_t ticks;       /* of the last record */
    size_t fragment_size; /* bytes that lie past header.size, and wait for the rest of a record */
    uint64_t fragment_ticks;
    struct summary summary;
};

static inline uint8_t *block_builder_end(const struct block_builder *builder)
{
    return builder->buffer.bytes + sizeof builder->header + builder->header.size;
}

/* Adds a record for which the buffer has room. Fragments are joined to the rest of their record if
 * that follows in this block. */
void block_builder_put(struct block_builder *builder, const struct record *record);

/* These two add any record, and finish blocks as the buffer fills. */
void block_builder_add(struct block_builder *builder, const struct record *record);
void block_builder_add_typed(struct block_builder *builder, enum record_type type, uint64_t ticks,
                             const void *fields, size_t size);

/* Writes the block in progress, and begins the next. Returns its size: 0 if it had no records. */
size_t block_builder_finish(struct block_builder *builder);

#endif
