/* A trace's files as one row of whole blocks: finds them among damage, and goes over them again.
 * An offset has the index of its part in the bits above MAX_PART_SIZE. */
#ifndef GPUZONE_TRACE_FILE_BLOCKS_H
#define GPUZONE_TRACE_FILE_BLOCKS_H

#include "base/array.h"
#include "format/summary.h"
#include "trace/error_log.h"
#include "trace/file/parts.h"
#include "trace/limits.h"

struct block {
    struct block_header header;
    uint64_t offset;
    const uint8_t *payload; /* until the next call on the file */
};

/* Bytes that are no whole block. */
struct file_hole {
    uint64_t offset;
    uint64_t end;
    bool is_truncated; /* it is the start of a block, and ends its part */
};

/* Starts as zeros, but for the first two. */
struct block_file {
    struct error_log *errors;
    const struct trace_parts *parts;
    ARRAY(struct file_hole) holes; /* in the order in which they were found */
    ARRAY(uint8_t) added;          /* blocks in memory, which lie from ADDED_OFFSET on */
    ARRAY(uint8_t) window;         /* the bytes from window_offset on */
    uint64_t window_offset;
    uint64_t wasted; /* bytes hashed for checksums that failed */
    /* block_file_find() takes a block whose summary is sound as whole, and gives no payload. */
    bool trusts_summaries;
    struct summary summary;
};

struct block_cursor {
    uint64_t offset; /* 0 at first */
    size_t hole;
};

static inline uint64_t part_offset(size_t part)
{
    return part * (MAX_PART_SIZE + 1);
}

static inline size_t part_of_offset(uint64_t offset)
{
    return (size_t)(offset / (MAX_PART_SIZE + 1));
}

#define ADDED_OFFSET part_offset(MAX_SOURCES)

/* Where a part's first block lies. */
static inline uint64_t part_first_offset(size_t part)
{
    return part_offset(part) + sizeof(struct file_header);
}

void block_file_close(struct block_file *file);

/* The first pass over the cursor's part: gives the next block whose checksum holds, and notes the
 * holes. At the end, the cursor is where the next look at a growing part must go on. */
bool block_file_find(struct block_file *file, struct block_cursor *cursor, struct block *block);

/* Adds a copy of a whole block, after the first pass. */
bool block_file_add(struct block_file *file, const uint8_t *bytes, struct block *block);

/* Later passes: gives the next block without its payload, which block_file_load() then fetches. */
bool block_file_next(struct block_file *file, struct block_cursor *cursor, struct block *block);
/* The same, but it stops at the end of the cursor's part. */
bool block_file_next_in_part(struct block_file *file, struct block_cursor *cursor,
                             struct block *block);
bool block_file_load(struct block_file *file, struct block *block);

/* Gives, with its payload, the block that an earlier pass found at `offset`. */
bool block_file_load_at(struct block_file *file, uint64_t offset, struct block *block);

/* Reads only the block's summary, which lasts until the next call. NULL if it has no sound one. */
const struct summary *block_file_summary(struct block_file *file, const struct block *block);

#endif
