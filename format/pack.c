/* Turns a chunk's raw records into a block: for the writer, and for the reader after a crash. */
#include "format/pack.h"

/* The chunk was filled on another core, so its lines are asked for well ahead. */
#define PREFETCH_DISTANCE 1024

#define SHORT_UINT_LIMIT (1u << 14)

/* put_uint() without a branch, which the steps' jitter would mispredict. Stores two bytes. */
static inline uint8_t *put_short_uint(uint8_t *out, uint32_t value)
{
    const size_t is_long = value > 0x7f;
    const uint16_t bytes = (uint16_t)(value + (value & 0x3f80) + (is_long << 7));
    memcpy(out, &bytes, sizeof bytes);
    return out + 1 + is_long;
}

/* NULL if the record's fields pass the end. */
static const uint8_t *pack_any(struct block_builder *builder, const uint8_t *in, const uint8_t *end)
{
    uint32_t tag;
    struct record record;
    memcpy(&tag, in, sizeof tag);
    memcpy(&record.ticks, in + sizeof tag, sizeof record.ticks);
    const uint32_t size = tag < RAW_TYPED ? 0 : tag & 0xffffu;
    if ((size_t)(end - in) < RAW_RECORD_SIZE(size))
        return NULL;
    record.type = tag == 0          ? RECORD_ZONE_END
                  : tag < RAW_TYPED ? RECORD_ZONE_BEGIN
                                    : (tag & ~RAW_TYPED) >> 16;
    record.site = tag;
    record.fields = fields_of(in + RAW_HEADER_SIZE, size);
    block_builder_put(builder, &record);
    return in + RAW_RECORD_SIZE(size);
}

/* Zones that follow each other closely are where packing's speed counts. Stops at anything else,
 * and at the end of a zone that began before the block. */
static const uint8_t *pack_dense_zones(struct block_builder *builder, const uint8_t *in,
                                       const uint8_t *end)
{
    struct summary_fields *summary = &builder->summary.fields;
    if (builder->fragment_size || !(summary->types & summary_type_bit(RECORD_ZONE_BEGIN)) ||
        builder->ticks != summary_last_ticks(summary))
        return in;
    uint8_t *const start = block_builder_end(builder), *out = start;
    uint64_t previous = builder->ticks, opens = summary->zone_opens, outer_ticks = 0;
    /* A chunk's header lies before its records, so this is within it. */
    for (const uint8_t *const last = end - RAW_HEADER_SIZE; in <= last; in += RAW_HEADER_SIZE) {
        uint32_t tag;
        uint64_t ticks;
        __builtin_prefetch((const void *)((uintptr_t)in + PREFETCH_DISTANCE));
        memcpy(&tag, in, sizeof tag);
        memcpy(&ticks, in + sizeof tag, sizeof ticks);
        const uint64_t step = ticks - previous;
        if (step >= SHORT_UINT_LIMIT >> 2)
            break;
        if (tag == 0) {
            if (opens == 0)
                break;
            opens--;
            out = put_short_uint(out, (uint32_t)step << 1 | HEAD_END);
        } else if (tag <= 0x7f) {
            outer_ticks += opens++ ? 0 : step;
            out = put_short_uint(out, (uint32_t)step << 2 | HEAD_BEGIN);
            *out++ = (uint8_t)tag;
        } else if (tag < SHORT_UINT_LIMIT) {
            outer_ticks += opens++ ? 0 : step;
            out = put_short_uint(put_short_uint(out, (uint32_t)step << 2 | HEAD_BEGIN), tag);
        } else {
            break;
        }
        previous = ticks;
    }
    builder->header.size += (uint32_t)(out - start);
    builder->ticks = previous;
    summary->length_ticks = previous - summary->first_ticks;
    summary->zone_opens = opens;
    summary->outer_ticks += outer_ticks;
    return in;
}

void pack_begin(struct block_builder *builder, const struct chunk_header *chunk, uint32_t from,
                uint64_t source, uint8_t *block)
{
    *builder = (struct block_builder){
        .header = {.source = source,
                   .position = chunk->position + from,
                   .stream = chunk->stream,
                   .tid = chunk->tid,
                   .kind = (uint8_t)chunk->kind},
        .buffer.size = PACKED_BLOCK_MAX,
    };
    builder->buffer.bytes = block;
}

void pack_chunk(struct block_builder *builder, const struct chunk_header *chunk, uint32_t from,
                uint32_t to)
{
    const uint8_t *const start = (const uint8_t *)(chunk + 1) + from;
    const uint8_t *const end = (const uint8_t *)(chunk + 1) + to;
    const uint8_t *in = start;
    while (end - (in = pack_dense_zones(builder, in, end)) >= (ptrdiff_t)RAW_HEADER_SIZE) {
        const uint8_t *next = pack_any(builder, in, end);
        if (!next)
            break;
        in = next;
    }
    builder->header.span += (uint32_t)(in - start);
}
