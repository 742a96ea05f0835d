/* A failure to write goes to the writer's error log. */
#include "trace/file/writing.h"

#include <errno.h>

static void check_written(struct block_writer *writer, bool is_written)
{
    if (!is_written)
        error_log_fail(writer->errors, "cannot write the trace: %s", strerror(errno));
}

static void write_bytes(struct block_writer *writer, const void *bytes, size_t size)
{
    check_written(writer, fwrite(bytes, 1, size, writer->output) == size);
}

void block_writer_add_file_header(struct block_writer *writer)
{
    static const struct file_header header = FILE_HEADER_INIT;
    write_bytes(writer, &header, sizeof header);
}

void block_writer_add(struct block_writer *writer, struct block block)
{
    block_compress(&writer->compression, &block);
    write_bytes(writer, &block.header, sizeof block.header);
    write_bytes(writer, block.payload, block.header.size);
}

void block_writer_add_note(struct block_writer *writer, uint8_t type, const uint8_t *fields,
                           const uint8_t *end)
{
    uint8_t *bytes =
        malloc(sizeof(struct block_header) + NOTE_HEAD_MAX_SIZE + (size_t)(end - fields));
    if (!check_memory(writer->errors, bytes))
        return;
    uint8_t *payload = bytes + sizeof(struct block_header);
    struct block block = {.payload = payload};
    block_seal_notes(bytes, 0, (size_t)(note_put(payload, type, fields, end) - payload));
    memcpy(&block.header, bytes, sizeof block.header);
    block_writer_add(writer, block);
    free(bytes);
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
    check_written(writer, fflush(writer->output) == 0);
    *error = writer->errors->error;
    return !writer->errors->failed;
}
