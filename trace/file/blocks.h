/* A trace file as a row of whole blocks: finds them among damage, and goes over them again. */
#ifndef GPUZONE_TRACE_FILE_BLOCKS_H
#define GPUZONE_TRACE_FILE_BLOCKS_H

#include "base/array.h"
#include "format/summary.h"
#include "trace/error_log.h"

#include <stdio.h>

struct block {
    struct block_header header;
    uint64_t offset;
    const uint8_t *payload; /* until the next call on the file */
};

/* Bytes that are no whole block. */
struct file_hole {
    uint64_t offset;
    uint64_t end;
};

struct block_file {
    struct error_log *errors;
    FILE *handle;
    uint64_t size;                 /* when it was opened */
    ARRAY(struct file_hole) holes; /* in order */
    bool is_truncated;             /* the last hole is the start of a block, and ends the file */
    ARRAY(uint8_t) added;          /* blocks in memory, which lie past `size` */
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

/* Checks the file's header. block_file_close() is due also if it fails. */
bool block_file_open(struct block_file *file, const char *path, struct error_log *errors);
void block_file_close(struct block_file *file);

/* The first pass: gives the next block whose checksum holds, and notes the holes. */
bool block_file_find(struct block_file *file, struct block_cursor *cursor, struct block *block);

/* Adds a copy of a whole block, after the first pass. */
bool block_file_add(struct block_file *file, const uint8_t *bytes, struct block *block);

/* Later passes: gives the next block without its payload, which block_file_load() then fetches. */
bool block_file_next(struct block_file *file, struct block_cursor *cursor, struct block *block);
bool block_file_load(struct block_file *file, struct block *block);

/* Gives, with its payload, the block that an earlier pass found at `offset`. */
bool block_file_load_at(struct block_file *file, uint64_t offset, struct block *block);

/* Reads only the block's summary, which lasts until the next call. NULL if it has no sound one. */
const struct summary *block_file_summary(struct block_file *file, const struct block *block);

#endif
