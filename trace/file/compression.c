/* One zstd frame per block, so that a block can still be found, checked and copied by itself. */
#include "trace/file/compression.h"

#include <stdlib.h>
#include <zstd.h>

static bool may_expand(size_t stored_size, uint64_t size)
{
    return size <= BLOCK_MAX_PAYLOAD &&
           size <= BLOCK_MAX_EXPANSION * (sizeof(struct block_header) + stored_size);
}

/* Lengthens a frame that would expand too much, by one that zstd skips. Returns the new size. */
static size_t pad(uint8_t *frame, size_t size, size_t expanded_size)
{
    if (may_expand(size, expanded_size))
        return size;
    const uint32_t head[] = {ZSTD_MAGIC_SKIPPABLE_START,
                             (uint32_t)(expanded_size / BLOCK_MAX_EXPANSION - size)};
    memset(mempcpy(frame + size, head, sizeof head), 0, head[1]);
    return size + sizeof head + head[1];
}

void block_compress(struct compression *compression, struct block *block)
{
    struct block_header *header = &block->header;
    const struct fields records = block_contents(header, block->payload);
    const size_t plain_size = fields_left(&records);
    if (header->encoding != ENCODING_PLAIN || records.overrun)
        return;
    if (!compression->compressor)
        compression->compressor = ZSTD_createCCtx();
    const size_t room = ZSTD_compressBound(plain_size);
    if (!check_memory(compression->errors,
                      compression->compressor &&
                          array_fit(&compression->compressed, room + header->summary_size)))
        return;
    size_t size = ZSTD_compressCCtx(compression->compressor, compression->compressed.items, room,
                                    records.next, plain_size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size) || size >= plain_size)
        return;
    size = pad(compression->compressed.items, size, plain_size);
    memcpy(compression->compressed.items + size, records.end, header->summary_size);
    block->payload = compression->compressed.items;
    header->size = (uint32_t)size + header->summary_size;
    header->encoding = ENCODING_ZSTD;
    header->checksum = block_checksum(header, block->payload);
}

struct fields block_expand(struct compression *compression, const struct block *block)
{
    const struct block_header *header = &block->header;
    const struct fields stored = block_contents(header, block->payload);
    if (header->encoding == ENCODING_PLAIN)
        return stored;

    const struct fields malformed = {block->payload, block->payload, true};
    /* zstd's values for an error and for an unknown size are past the limit too. */
    const uint64_t size = ZSTD_getFrameContentSize(stored.next, fields_left(&stored));
    if (size == 0 || !may_expand(header->size, size))
        return malformed;
    if (!compression->expander)
        compression->expander = ZSTD_createDCtx();
    if (!check_memory(compression->errors,
                      compression->expander && array_fit(&compression->expanded, (size_t)size)))
        return malformed;
    uint8_t *records = compression->expanded.items;
    if (ZSTD_decompressDCtx(compression->expander, records, (size_t)size, stored.next,
                            fields_left(&stored)) != size)
        return malformed;
    return (struct fields){records, records + size, false};
}

void compression_free(struct compression *compression)
{
    ZSTD_freeCCtx(compression->compressor);
    ZSTD_freeDCtx(compression->expander);
    free(compression->compressed.items);
    free(compression->expanded.items);
}
