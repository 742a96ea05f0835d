/* Follows the blocks, and writes every stream's share of the checkpoint as blocks again. */
#include "cpu/flight/checkpoint.h"

#include "cpu/flight/files.h"
#include "cpu/flight/stream_checkpoint.h"
#include "format/block_builder.h"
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
    stream->next = (struct block_header){.source = header.source,
                                         .position = header.position + header.span,
                                         .stream = header.stream,
                                         .tid = header.tid,
                                         .kind = header.kind};

    struct fields in = block_contents(&header, (const uint8_t *)block + sizeof header);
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

static void record_list_write(const struct record_list *list, struct block_builder *builder)
{
    for (const struct listed_record *each = record_list_next(list, NULL); each;
         each = record_list_next(list, each)) {
        if (each->type == RECORD_ZONE_BEGIN)
            block_builder_add(builder, &(struct record){RECORD_ZONE_BEGIN, each->ticks,
                                                        .site = (uint32_t)each->key});
        else
            block_builder_add_typed(builder, each->type, each->ticks, each->fields, each->size);
    }
}

static int stream_restate(struct stream_checkpoint *stream, struct block_builder *builder,
                          uint64_t ticks)
{
    /* A thread's next block may go back that far, and readers merge the threads by time. */
    if (stream->next.kind == STREAM_THREAD)
        ticks = stream->last_ticks;
    FIELDS_ENCODE(start, stream_start_record,
                  .unpaired_ticks =
                      stream->next.kind == STREAM_DEFINITIONS ? last_paired_ticks : 0);
    block_builder_add_typed(builder, RECORD_STREAM_START, ticks, start.bytes, start.size);
    for (size_t i = 0; stream_checkpoint_list(stream, i); i++)
        record_list_write(stream_checkpoint_list(stream, i), builder);
    if (stream->fragments.size)
        block_builder_add_typed(builder, RECORD_PART, ticks, stream->fragments.data,
                                stream->fragments.size);
    block_builder_finish(builder);
    return builder->error;
}

int checkpoint_write(struct os_file *file, uint64_t ticks)
{
    static const struct file_header header = FILE_HEADER_INIT;
    static uint8_t bytes[BLOCK_BUFFER_SIZE((size_t)16 * 1024)];
    static struct block_builder builder;
    int error = os_file_append(file, &header, sizeof header);
    for (size_t i = 0; !error && stream_at(i); i++) {
        struct stream_checkpoint *stream = stream_at(i);
        /* The blocks are counted first, so that the last one ends where the stream goes on. */
        builder = (struct block_builder){.buffer = {bytes, sizeof bytes}};
        stream_restate(stream, &builder, ticks);
        uint64_t block_count = builder.header.position;
        builder = (struct block_builder){.header = stream->next,
                                         .buffer = {bytes, sizeof bytes},
                                         .write = file_append_block,
                                         .context = file};
        builder.header.position -= block_count;
        error = stream_restate(stream, &builder, ticks);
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
