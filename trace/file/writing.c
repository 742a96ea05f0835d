/* A failure to write goes to the writer's error log. */
#include "trace/file/writing.h"

#include "format/block_builder.h"

#include <errno.h>

static void check_written(struct block_writer *writer, bool is_written)
{
    if (!is_written)
        error_log_fail(writer->errors, "cannot write the trace: %s", strerror(errno));
}

static void write_bytes(struct block_writer *writer, const void *bytes, size_t size)
{
    if (writer->write)
        writer->write(writer->context, bytes, size);
    else
        check_written(writer, fwrite(bytes, 1, size, writer->output) == size);
}

void block_writer_add_file_header(struct block_writer *writer)
{
    static const struct file_header header = FILE_HEADER_INIT;
    write_bytes(writer, &header, sizeof header);
}

void block_writer_add(struct block_writer *writer, struct block block)
{
    if (!writer->stays_plain)
        block_compress(&writer->compression, &block);
    write_bytes(writer, &block.header, sizeof block.header);
    write_bytes(writer, block.payload, block.header.size);
}

void block_writer_add_all(struct block_writer *writer, struct block_file *file)
{
    struct block_cursor cursor = {0};
    for (struct block block;
         block_file_next(file, &cursor, &block) && block_file_load(file, &block);)
        block_writer_add(writer, block);
}

int block_writer_add_built(void *writer, const void *bytes, size_t size)
{
    (void)size;
    struct block block = {.payload = (const uint8_t *)bytes + sizeof block.header};
    memcpy(&block.header, bytes, sizeof block.header);
    block_writer_add(writer, block);
    return 0;
}

/* Each note is one block, since all have the position 0. */
void block_writer_add_note(struct block_writer *writer, uint8_t type, const uint8_t *fields,
                           const uint8_t *end)
{
    const size_t size = (size_t)(end - fields),
                 room = BLOCK_BUFFER_SIZE(size + 2 * RECORD_MAX_HEAD_SIZE);
    struct block_builder builder = {.header.stream = NOTES_STREAM,
                                    .buffer = {malloc(room), room},
                                    .write = block_writer_add_built,
                                    .context = writer};
    if (!check_memory(writer->errors, builder.buffer.bytes))
        return;
    block_builder_add_typed(&builder, type, 0, fields, size);
    block_builder_finish(&builder);
    free(builder.buffer.bytes);
}

void block_writer_add_damage(struct block_writer *writer, uint64_t count)
{
    uint8_t fields[damage_record_max_size];
    if (count)
        block_writer_add_note(writer, RECORD_DAMAGE, fields,
                              damage_record_put(fields, &(struct damage_record){count}));
}

bool block_writer_finish(struct block_writer *writer, struct trace_error *error)
{
    compression_free(&writer->compression);
    check_written(writer, writer->write || fflush(writer->output) == 0);
    *error = writer->errors->error;
    return !writer->errors->failed;
}
