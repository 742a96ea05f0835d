/* From frames to blocks and chunks. */
#include "tests/trace/fuzz_input.h"

#include "format/pool.h"
#include "format/summary.h"

#include <stdio.h>
#include <stdlib.h>

#define SOURCES 4u
#define STREAMS 8u
#define KINDS 5u /* one is unknown */

static void put(FILE *file, const void *bytes, size_t size)
{
    if (!file || fwrite(bytes, 1, size, file) != size)
        abort();
}

/* Into the pool's next slot. The first chunk decides whose pool it is. */
static void put_chunk(FILE **pool, const char *path, const struct block_header *block,
                      const uint8_t *records)
{
    if (!*pool) {
        struct pool_header header = {POOL_MAGIC, POOL_VERSION, .source = block->source};
        *pool = fopen(path, "wbe");
        put(*pool, &header, sizeof header);
    }
    const long slot = (long)CHUNK_SIZE;
    fseek(*pool, (ftell(*pool) + slot - 1) / slot * slot, SEEK_SET);
    struct chunk_header chunk = {block->size, .position = block->position, .stream = block->stream,
                                 .tid = block->tid, .kind = block->kind};
    put(*pool, &chunk, sizeof chunk);
    put(*pool, records, block->size);
}

static void put_block(FILE *file, struct block_header block, const uint8_t *data,
                      enum fuzz_form form)
{
    static uint8_t payload[UINT16_MAX + SUMMARY_MAX_SIZE];
    static struct summary summary;
    summary_clear(&summary);
    struct fields in = fields_of(memcpy(payload, data, block.size), block.size);
    uint64_t ticks = 0;
    for (struct record record; form == FUZZ_BLOCK && get_record(&in, &ticks, &record);)
        summary_add(&summary, &record);
    if (form == FUZZ_FALSE_SUMMARY)
        summary_fields_get(&in, &summary.fields);
    for (struct summary_tally tally; form == FUZZ_FALSE_SUMMARY && summary_tally_get(&in, &tally);)
        summary_append(&summary, &(struct summary_fields){.types = 1}, &tally, 1);
    if (form == FUZZ_BLOCK || form == FUZZ_FALSE_SUMMARY)
        block.summary_size = (uint16_t)summary_put(payload + block.size, &summary, &block);
    block.size += block.summary_size;
    block.checksum = block_checksum(&block, payload);
    put(file, &block, sizeof block);
    put(file, payload, block.size);
}

void fuzz_input_write(const char *path, const uint8_t *data, size_t size)
{
    static const struct file_header file_header = FILE_HEADER_INIT;
    uint64_t positions[SOURCES][STREAMS][KINDS] = {0};
    char pool_path[FILENAME_MAX];
    snprintf(pool_path, sizeof pool_path, "%s" POOL_SUFFIX, path);
    remove(pool_path);
    remove(path); /* some file systems flush a file that is truncated and written again */
    FILE *file = fopen(path, "wbe"), *pool = NULL;
    put(file, &file_header, sizeof file_header);

    for (struct fuzz_frame frame; size >= sizeof frame;) {
        memcpy(&frame, data, sizeof frame);
        data += sizeof frame;
        size -= sizeof frame;
        struct block_header block = {
            .magic = BLOCK_MAGIC,
            .size = frame.size < size ? frame.size : (uint32_t)size,
            .source = frame.source % SOURCES + 1,
            .stream = frame.stream % STREAMS + 1,
            .tid = 10u + frame.stream % 2,
            .kind = frame.kind % KINDS,
        };
        enum fuzz_form form = frame.form % FUZZ_FORMS;
        uint64_t *position = &positions[block.source - 1][block.stream - 1][block.kind];
        block.position = *position + (form == FUZZ_BLOCK_AFTER_GAP);
        block.span = block.size;
        block.encoding = form == FUZZ_COMPRESSED ? ENCODING_ZSTD : ENCODING_PLAIN;
        *position = block.position + block.span;

        if (form == FUZZ_CHUNK)
            put_chunk(&pool, pool_path, &block, data);
        else if (form == FUZZ_JUNK)
            put(file, data, block.size);
        else
            put_block(file, block, data, form);
        data += block.size;
        size -= block.size;
    }
    if (fclose(file) != 0 || (pool && fclose(pool) != 0))
        abort();
}
