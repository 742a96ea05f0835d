/* Follows the blocks, and writes every stream's share of the checkpoint as blocks again. */
#include "cpu/flight/checkpoint.h"

#include "cpu/flight/stream_checkpoint.h"
#include "cpu/writer/block_maker.h"
#include "format/codec.h"

/* The streams that have not ended. The definitions are written first, so they come first. */
static struct bytes streams;

/* Of the last record that may pair with one of another thread. Each stream is cut at a time of its
 * own, so what began before this may have lost its end. */
static uint64_t last_paired_ticks;

/* NULL after the last. */
static struct stream_checkpoint *stream_at(size_t index)
{
    struct stream_checkpoint *all = (void *)streams.data;
    return index < streams.size / sizeof *all ? &all[index] : NULL;
}

static struct stream_checkpoint *stream_find_or_add(uint32_t id)
{
    struct stream_checkpoint *stream;
    for (size_t i = 0; (stream = stream_at(i)); i++) {
        if (stream->next.stream == id)
            return stream;
    }
    stream = bytes_extend(&streams, sizeof *stream);
    return stream ? memset(stream, 0, sizeof *stream) : NULL;
}

/* The name of a thread that has ended is in the files that hold its events, and needed no more. */
static void stream_remove(struct stream_checkpoint *stream)
{
    struct record_list *definitions = &stream_at(0)->current;
    if (stream->next.kind == STREAM_THREAD)
        record_list_remove(definitions,
                           record_list_find(definitions, RECORD_THREAD_NAME, stream->next.tid));
    stream_checkpoint_free(stream);
    streams.size -= sizeof *stream;
    memmove(stream, streams.data + streams.size, sizeof *stream);
}

bool checkpoint_note(const void *block)
{
    struct block_header header;
    memcpy(&header, block, sizeof header);
    struct stream_checkpoint *stream = stream_find_or_add(header.stream);
    if (!stream)
        return false;
    stream->next = header;
    stream->next.position += header.span;

    struct fields in = fields_of((const uint8_t *)block + sizeof header, header.size);
    uint64_t ticks = 0;
    for (struct record record = {0}; get_record(&in, &ticks, &record);) {
        if (record.type == RECORD_STREAM_END) {
            stream_remove(stream);
            break;
        }
        if (record.ticks > stream->last_ticks)
            stream->last_ticks = record.ticks;
        if ((stream->in_fiber || record_has_trait(record.type, TRAIT_PAIRED)) &&
            record.ticks > last_paired_ticks)
            last_paired_ticks = record.ticks;
        if (!stream_checkpoint_note(stream, &record))
            return false;
    }
    return true;
}

static void record_list_write(const struct record_list *list, struct block_maker *maker)
{
    for (const struct listed_record *each = record_list_next(list, NULL); each;
         each = record_list_next(list, each)) {
        if (each->type == RECORD_ZONE_BEGIN)
            block_add_zone_begin(maker, (uint32_t)each->key, each->ticks);
        else
            block_add(maker, each->type, each->ticks, each->fields, each->size);
    }
}

static int stream_restate(struct stream_checkpoint *stream, struct block_maker *maker,
                          uint64_t ticks)
{
    /* A thread's next block may go back that far, and readers merge the threads by time. */
    if (stream->next.kind == STREAM_THREAD)
        ticks = stream->last_ticks;
    const struct stream_start_record start = {
        stream->next.kind == STREAM_DEFINITIONS ? last_paired_ticks : 0};
    uint8_t fields[stream_start_record_max_size];
    block_add(maker, RECORD_STREAM_START, ticks, fields,
              (size_t)(stream_start_record_put(fields, &start) - fields));
    for (size_t i = 0; stream_checkpoint_list(stream, i); i++)
        record_list_write(stream_checkpoint_list(stream, i), maker);
    if (stream->fragments.size)
        block_add(maker, RECORD_PART, ticks, stream->fragments.data, stream->fragments.size);
    return block_finish(maker);
}

int checkpoint_write(struct os_file *file, uint64_t ticks)
{
    static const struct file_header header = FILE_HEADER_INIT;
    static struct block_maker maker;
    int error = os_file_append(file, &header, sizeof header);
    for (size_t i = 0; !error && stream_at(i); i++) {
        struct stream_checkpoint *stream = stream_at(i);
        /* The blocks are counted first, so that the last one ends where the stream goes on. */
        maker = (struct block_maker){.write = NULL};
        stream_restate(stream, &maker, ticks);
        uint64_t block_count = maker.header.position;
        maker = (struct block_maker){
            .write = block_write_to_file, .context = file, .header = stream->next};
        maker.header.position -= block_count;
        error = stream_restate(stream, &maker, ticks);
    }
    return error;
}

void checkpoint_clear(void)
{
    for (size_t i = 0; stream_at(i); i++)
        stream_checkpoint_free(stream_at(i));
    bytes_free(&streams);
    checkpoint_abandon();
}

void checkpoint_abandon(void)
{
    streams = (struct bytes){NULL, 0, 0};
    last_paired_ticks = 0;
}
