/* Writes records' heads, and a block's summary and header. */
#include "format/block_builder.h"

static uint8_t *put_head(struct block_builder *builder, uint8_t *out, const struct record *record,
                         size_t size)
{
    uint64_t step = record->ticks - builder->ticks;
    builder->ticks = record->ticks;
    if (step >= MAX_STEP) {
        out = put_time(out, record->ticks);
        step = 0;
    }
    if (record->type == RECORD_ZONE_END)
        return put_uint(out, step << 1 | HEAD_END);
    if (record->type == RECORD_ZONE_BEGIN)
        return put_uint(put_uint(out, step << 2 | HEAD_BEGIN), record->site);
    return put_uint(put_uint(put_uint(out, step << 2), record->type), size);
}

/* Puts a head before the fragments that wait, and so makes them a record. */
static void close_fragments(struct block_builder *builder, uint32_t type, uint64_t ticks)
{
    uint8_t head[RECORD_MAX_HEAD_SIZE], *const start = block_builder_end(builder);
    const size_t size = builder->fragment_size;
    struct record record = {.type = type, .ticks = ticks};
    const size_t head_size = (size_t)(put_head(builder, head, &record, size) - head);
    record.fields = fields_of(memmove(start + head_size, start, size), size);
    memcpy(start, head, head_size);
    builder->header.size += (uint32_t)(head_size + size);
    builder->fragment_size = 0;
    summary_add(&builder->summary, &record);
}

void block_builder_put(struct block_builder *builder, const struct record *record)
{
    const size_t size = record_is_zone_edge(record) ? 0 : fields_left(&record->fields);
    if (builder->fragment_size && record_is_zone_edge(record))
        close_fragments(builder, RECORD_FRAGMENT, builder->fragment_ticks);
    uint8_t *const start = block_builder_end(builder);
    const bool is_joined = record->type == RECORD_FRAGMENT || builder->fragment_size;
    uint8_t *const fields =
        is_joined ? start + builder->fragment_size : put_head(builder, start, record, size);
    if (size)
        memcpy(fields, record->fields.next, size);
    if (!is_joined) {
        builder->header.size += (uint32_t)(fields + size - start);
        summary_add(&builder->summary, record);
        return;
    }
    builder->fragment_size += size;
    builder->fragment_ticks = record->ticks;
    if (record->type != RECORD_FRAGMENT)
        close_fragments(builder, record->type, record->ticks);
}

void block_builder_add(struct block_builder *builder, const struct record *record)
{
    const size_t most = builder->buffer.size - BLOCK_BUFFER_SIZE(2 * RECORD_MAX_HEAD_SIZE);
    struct record rest = *record;
    const size_t size = record_is_zone_edge(record) ? 0 : fields_left(&rest.fields);
    if (builder->header.size + builder->fragment_size + size > most)
        block_builder_finish(builder);
    while (size && fields_left(&rest.fields) > most) {
        block_builder_put(builder, &(struct record){RECORD_FRAGMENT, rest.ticks,
                                                    .fields = get_bytes(&rest.fields, most)});
        block_builder_finish(builder);
    }
    block_builder_put(builder, &rest);
}

void block_builder_add_typed(struct block_builder *builder, enum record_type type, uint64_t ticks,
                             const void *fields, size_t size)
{
    block_builder_add(builder, &(struct record){type, ticks, .fields = fields_of(fields, size)});
}

size_t block_builder_finish(struct block_builder *builder)
{
    if (builder->fragment_size)
        close_fragments(builder, RECORD_FRAGMENT, builder->fragment_ticks);
    if (builder->header.size == 0)
        return 0;
    struct block_header header = builder->header;
    header.magic = BLOCK_MAGIC;
    header.span += header.span == 0;
    /* Every reading needs all the definitions. */
    if (header.kind != STREAM_DEFINITIONS)
        header.summary_size =
            (uint16_t)summary_put(block_builder_end(builder), &builder->summary, &header);
    header.size += header.summary_size;
    header.checksum = block_checksum(&header, builder->buffer.bytes + sizeof header);
    memcpy(builder->buffer.bytes, &header, sizeof header);

    builder->header.position += header.span;
    builder->header.size = 0;
    builder->ticks = 0;
    summary_clear(&builder->summary);
    const size_t size = sizeof header + header.size;
    if (builder->write && !builder->error)
        builder->error = builder->write(builder->context, builder->buffer.bytes, size);
    return size;
}
