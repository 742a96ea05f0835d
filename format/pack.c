/* Turns a chunk's raw records into a block: for the writer, and for the reader after a crash. */
#include "format/pack.h"

/* The chunk was filled on another core, so its lines are asked for well ahead. */
#define PREFETCH_DISTANCE 1024

#define SHORT_UINT_LIMIT (1u << 14)

/* put_uint() without a branch, which the steps' jitter would mispredict. Stores two bytes. */
static inline uint8_t *put_short_uint(uint8_t *out, uint32_t value)
{
    const uint32_t is_long = (value + 0x3f80) >> 14;
    const uint16_t bytes = (uint16_t)(value + (value & 0x3f80) + (is_long << 7));
    memcpy(out, &bytes, sizeof bytes);
    return out + 1 + is_long;
}

static inline uint32_t raw_tag(const uint8_t *record)
{
    uint32_t tag;
    memcpy(&tag, record, sizeof tag);
    return tag;
}

static inline uint64_t raw_ticks(const uint8_t *record)
{
    uint64_t ticks;
    memcpy(&ticks, record + sizeof(uint32_t), sizeof ticks);
    return ticks;
}

/* Most typed records are small, and follow closely. A copy of a fixed size is much the quickest.
 * False if this is no such record. */
static inline bool pack_small(struct block_builder *builder, const struct record *record,
                              size_t size, size_t readable)
{
    enum { COPIED = 32 };
    const uint64_t step = record->ticks - builder->ticks;
    if (record->type > 0x7f || record->type == RECORD_FRAGMENT || builder->fragment_size ||
        size > COPIED || readable < COPIED || step >= SHORT_UINT_LIMIT >> 2)
        return false;
    uint8_t *const start = block_builder_end(builder), *const out = put_short_uint(
                                                           start, (uint32_t)step << 2);
    out[0] = (uint8_t)record->type;
    out[1] = (uint8_t)size;
    memcpy(out + 2, record->fields.next, COPIED);
    builder->header.size += (uint32_t)(out + 2 + size - start);
    builder->ticks = record->ticks;
    summary_add(&builder->summary, record);
    return true;
}

/* NULL if the record's fields pass the end. */
static const uint8_t *pack_any(struct block_builder *builder, const uint8_t *in, const uint8_t *end)
{
    const uint32_t tag = raw_tag(in);
    struct record record;
    record.ticks = raw_ticks(in);
    const uint32_t size = tag < RAW_TYPED ? 0 : tag & 0xffffu;
    if ((size_t)(end - in) < RAW_RECORD_SIZE(size))
        return NULL;
    record.type = tag == 0          ? RECORD_ZONE_END
                  : tag < RAW_TYPED ? RECORD_ZONE_BEGIN
                                    : (tag & ~RAW_TYPED) >> 16;
    record.site = tag;
    record.fields = fields_of(in + RAW_HEADER_SIZE, size);
    if (!pack_small(builder, &record, size, (size_t)(end - in) - RAW_HEADER_SIZE))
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
    for (const uint8_t *const last = end - (size_t)2 * RAW_HEADER_SIZE; in <= last;
         in += RAW_HEADER_SIZE) {
        __builtin_prefetch((const void *)((uintptr_t)in + PREFETCH_DISTANCE));
        const uint32_t tag = raw_tag(in);
        const uint64_t step = raw_ticks(in) - previous;
        if (step >= SHORT_UINT_LIMIT >> 2 || tag >= SHORT_UINT_LIMIT || (tag | opens) == 0)
            break;
        previous += step;
        if (tag == 0) {
            opens--;
            out = put_short_uint(out, (uint32_t)step << 1 | HEAD_END);
            continue;
        }
        outer_ticks += opens ? 0 : step;
        out = put_short_uint(out, (uint32_t)step << 2 | HEAD_BEGIN);
        if (__builtin_expect(tag <= 0x7f, true))
            *out++ = (uint8_t)tag;
        else
            out = put_short_uint(out, tag);
        /* Most zones have no child, so their end comes next. */
        const uint64_t length = raw_ticks(in + RAW_HEADER_SIZE) - previous;
        if (raw_tag(in + RAW_HEADER_SIZE) != 0 || length >= SHORT_UINT_LIMIT >> 1) {
            opens++;
            continue;
        }
        out = put_short_uint(out, (uint32_t)length << 1 | HEAD_END);
        previous += length;
        in += RAW_HEADER_SIZE;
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
