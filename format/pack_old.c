/* Turns a chunk's raw records into a block: for the writer, and for the reader after a crash. */
#include "format/pack.h"

#include "format/fields.h"
#include "format/records.h"

/* A step backwards, or one too long for a head, needs the time spelled out. */
#define MAX_STEP ((uint64_t)1 << 40)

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
static const uint8_t *pack_any(struct packer *packer, const uint8_t *in, const uint8_t *end)
{
    uint32_t tag;
    uint64_t ticks;
    memcpy(&tag, in, sizeof tag);
    memcpy(&ticks, in + sizeof tag, sizeof ticks);
    const uint32_t size = tag < RAW_TYPED ? 0 : tag & 0xffffu;
    if ((size_t)(end - in) < RAW_RECORD_SIZE(size))
        return NULL;
    uint8_t *out = packer->out;
    uint64_t step = ticks - packer->ticks;
    if (step >= MAX_STEP) {
        out = put_time(out, ticks);
        step = 0;
    }
    if (tag == 0) {
        out = put_uint(out, step << 1 | HEAD_END);
    } else if (tag < RAW_TYPED) {
        out = put_uint(put_uint(out, step << 2 | HEAD_BEGIN), tag);
    } else {
        out = put_uint(put_uint(put_uint(out, step << 2), (tag & ~RAW_TYPED) >> 16), size);
        out = (uint8_t *)memcpy(out, in + RAW_HEADER_SIZE, size) + size;
    }
    packer->out = out;
    packer->ticks = ticks;
    return in + RAW_RECORD_SIZE(size);
}

/* Zones that follow each other closely are where packing's speed counts. Stops at anything else. */
static const uint8_t *pack_dense_zones(struct packer *packer, const uint8_t *in, const uint8_t *end)
{
    uint8_t *out = packer->out;
    uint64_t previous = packer->ticks;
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
            out = put_short_uint(out, (uint32_t)step << 1 | HEAD_END);
        } else if (tag <= 0x7f) {
            out = put_short_uint(out, (uint32_t)step << 2 | HEAD_BEGIN);
            *out++ = (uint8_t)tag;
        } else if (tag < SHORT_UINT_LIMIT) {
            out = put_short_uint(put_short_uint(out, (uint32_t)step << 2 | HEAD_BEGIN), tag);
        } else {
            break;
        }
        previous = ticks;
    }
    packer->out = out;
    packer->ticks = previous;
    return in;
}

struct packer packer_begin(const struct chunk_header *chunk, uint32_t from, uint64_t source,
                           uint8_t *block)
{
    return (struct packer){
        .header = {.magic = BLOCK_MAGIC,
                   .source = source,
                   .position = chunk->position + from,
                   .stream = chunk->stream,
                   .tid = chunk->tid,
                   .kind = (uint8_t)chunk->kind},
        .block = block,
        .out = block + sizeof(struct block_header),
    };
}

void packer_add(struct packer *packer, const struct chunk_header *chunk, uint32_t from, uint32_t to)
{
    const uint8_t *const start = (const uint8_t *)(chunk + 1) + from;
    const uint8_t *const end = (const uint8_t *)(chunk + 1) + to;
    const uint8_t *in = start;
    while (end - (in = pack_dense_zones(packer, in, end)) >= (ptrdiff_t)RAW_HEADER_SIZE) {
        const uint8_t *next = pack_any(packer, in, end);
        if (!next)
            break;
        in = next;
    }
    packer->header.span += (uint32_t)(in - start);
    packer->header.size = (uint32_t)((size_t)(packer->out - packer->block) - sizeof packer->header);
}

size_t packer_finish(struct packer *packer)
{
    packer->header.checksum =
        block_checksum(&packer->header, packer->block + sizeof packer->header);
    memcpy(packer->block, &packer->header, sizeof packer->header);
    return sizeof packer->header + packer->header.size;
}
