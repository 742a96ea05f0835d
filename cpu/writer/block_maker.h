/* Makes blocks directly, for records that come from no chunk: a checkpoint's, and a trace's last.
 */
#ifndef GPUZONE_CPU_WRITER_BLOCK_MAKER_H
#define GPUZONE_CPU_WRITER_BLOCK_MAKER_H

#include "format/file.h"
#include "format/records.h"

#include <stdbool.h>

#define MADE_BLOCK_SIZE ((size_t)16 * 1024)

/* The most that the block which ends a trace takes. */
#define TRACE_END_SIZE ((size_t)4096)

/* Each block has a span of 1. Starts as zero, but for `write`, `context` and `header`. */
struct block_maker {
    int (*write)(void *context, const void *block, size_t size); /* NULL: only count */
    void *context;
    int error; /* the first that `write` returned */
    size_t size;
    struct block_header header; /* the source, position, stream, tid and kind of the next block */
    uint8_t payload[MADE_BLOCK_SIZE];
};

/* A `write` whose context is a struct os_file. */
int block_write_to_file(void *file, const void *block, size_t size);

void block_add(struct block_maker *maker, enum record_type type, uint64_t ticks, const void *fields,
               size_t size);
void block_add_zone_begin(struct block_maker *maker, uint32_t site, uint64_t ticks);

/* Writes the block in progress. Returns maker->error. */
int block_finish(struct block_maker *maker);

#endif
