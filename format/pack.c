/* Turns a chunk's raw records into a block: for the writer, and for the reader after a crash. */
#include "format/pack.h"

#include "format/pack_vector.h"

/* put_uint(), without a branch between one byte and two, which the steps' jitter would mispredict.
 * Stores at least four bytes. */
static inline uint8_t *put_head_uint(uint8_t *out, uint64_t value)
{
    if (__builtin_expect(value >= SHORT_UINT_LIMIT, false))
        return put_uint(out, value);
    const uint32_t is_long = ((uint32_t)value + 0x3f80) >> 14;
    const uint32_t bytes = (uint32_t)(value + (value & 0x3f80)) + (is_long << 7);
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
    block_builder_put(builder, &record);
    return in + RAW_RECORD_SIZE(size);
}

/* Most typed records are this small, and a copy of a fixed size is much the quickest. */
#define SMALL_FIELDS_SIZE 48u
_Static_assert(RAW_HEADER_SIZE + SMALL_FIELDS_SIZE <= sizeof(struct chunk_header),
               "see pack_usual()");

/* These two pack the next record if it needs no special care, and else return false. */

static inline bool pack_edge(struct packing *packing, uint32_t site, uint64_t step)
{
    if (site) {
        packing->outer_ticks += packing->zone_opens++ ? 0 : step;
        packing->out = put_uint(put_head_uint(packing->out, step << 2 | HEAD_BEGIN), site);
    } else if (packing->zone_opens) {
        packing->zone_opens--;
        packing->out = put_head_uint(packing->out, step << 1 | HEAD_END);
    } else {
        return false;
    }
    packing->in += RAW_HEADER_SIZE;
    return true;
}

static inline bool pack_small(struct packing *packing, struct summary *summary, uint32_t tag,
                              uint64_t step)
{
    const uint32_t type = (tag & ~RAW_TYPED) >> 16, size = tag & 0xffffu;
    if (type > 0x7f || type == RECORD_FRAGMENT || size > SMALL_FIELDS_SIZE)
        return false;
    const uint8_t *const fields = packing->in + RAW_HEADER_SIZE;
    uint8_t *const out = put_head_uint(packing->out, step << 2);
    out[0] = (uint8_t)type;
    out[1] = (uint8_t)size;
    memcpy(out + 2, fields, SMALL_FIELDS_SIZE);
    packing->out = out + 2 + size;
    packing->in += RAW_RECORD_SIZE(size);
    packing->outer_ticks += packing->zone_opens ? 0 : step;
    summary->fields.zone_opens = packing->zone_opens;
    summary_add_typed(summary, type, fields, fields + size);
    return true;
}

/* Packs a run of edges that follow each other closely: by vectors, and what they leave in pairs, as
 * most zones have no child. */
static __attribute__((noinline)) void pack_close_edges(struct packing *shared, const uint8_t *end)
{
    pack_vectors(shared, end);
    struct packing packing = *shared;
    for (const uint8_t *const last = end - (size_t)2 * RAW_HEADER_SIZE; packing.in <= last;) {
        __builtin_prefetch((const void *)((uintptr_t)packing.in + PACK_PREFETCH_DISTANCE));
        const uint32_t site = raw_tag(packing.in);
        const uint64_t ticks = raw_ticks(packing.in), step = ticks - packing.ticks;
        if (step >= SHORT_UINT_LIMIT / 4 || site >= SHORT_UINT_LIMIT ||
            !pack_edge(&packing, site, step))
            break;
        packing.ticks = ticks;
        const uint64_t end_ticks = raw_ticks(packing.in), length = end_ticks - ticks;
        if (site && !raw_tag(packing.in) && length < SHORT_UINT_LIMIT / 2) {
            pack_edge(&packing, 0, length);
            packing.ticks = end_ticks;
        }
    }
    *shared = packing;
}

/* Packs the usual records as block_builder_put() would, with the state in registers. Stops at any
 * other, and shortly before the end. */
static const uint8_t *pack_usual(struct block_builder *builder, const uint8_t *in,
                                 const uint8_t *end)
{
    struct summary_fields *summary = &builder->summary.fields;
    if (builder->fragment_size || !summary->types || builder->ticks != summary_last_ticks(summary))
        return in;
    uint8_t *const start = block_builder_end(builder);
    struct packing packing = {in, start, builder->ticks, summary->zone_opens, summary->outer_ticks};
    unsigned close_edges = 0; /* in a row: vectors are tried only where they may well succeed */
    /* A chunk's header lies before its records, so this is within it. */
    const uint8_t *const last = end - RAW_HEADER_SIZE - SMALL_FIELDS_SIZE;
    while (packing.in <= last) {
        __builtin_prefetch((const void *)((uintptr_t)packing.in + PACK_PREFETCH_DISTANCE));
        const uint32_t tag = raw_tag(packing.in);
        const uint64_t ticks = raw_ticks(packing.in), step = ticks - packing.ticks;
        if (ticks < packing.ticks || step >= MAX_STEP)
            break;
        if (tag >= RAW_TYPED) {
            if (!pack_small(&packing, &builder->summary, tag, step))
                break;
            packing.ticks = ticks;
            close_edges = 0;
            continue;
        }
        if (!pack_edge(&packing, tag, step))
            break;
        packing.ticks = ticks;
        summary->types |= summary_type_bit(RECORD_ZONE_BEGIN);
        close_edges = step < SHORT_UINT_LIMIT / 4 ? close_edges + 1 : 0;
        if (close_edges == VECTOR_EDGES) {
            struct packing in_memory = packing;
            pack_close_edges(&in_memory, end);
            packing = in_memory;
            close_edges = 0;
        }
    }
    builder->header.size += (uint32_t)(packing.out - start);
    builder->ticks = packing.ticks;
    summary->length_ticks = packing.ticks - summary->first_ticks;
    summary->zone_opens = packing.zone_opens;
    summary->outer_ticks = packing.outer_ticks;
    return packing.in;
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
    while (end - (in = pack_usual(builder, in, end)) >= (ptrdiff_t)RAW_HEADER_SIZE) {
        const uint8_t *next = pack_any(builder, in, end);
        if (!next)
            break;
        in = next;
    }
    builder->header.span += (uint32_t)(in - start);
}
