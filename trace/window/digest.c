/* The brief file's positions are moved up, so that what it leaves out is no gap. */
#include "trace/window/digest.h"

#include "os/command/files.h"

#include <errno.h>

static void fail_to_write(struct error_log *errors)
{
    error_log_fail(errors, "cannot write a temporary file in %s: %s", os_temporary_folder(),
                   strerror(errno));
}

FILE *temporary_file_open(struct error_log *errors)
{
    FILE *file = os_temporary_file();
    if (!file)
        fail_to_write(errors);
    return file;
}

uint64_t temporary_file_flush(FILE *file, struct error_log *errors)
{
    if (fflush(file) != 0 || ferror(file))
        fail_to_write(errors);
    return (uint64_t)os_stream_position(file);
}

bool digest_open(struct definitions_digest *digest, struct error_log *errors)
{
    static const struct file_header header = FILE_HEADER_INIT;
    *digest = (struct definitions_digest){.whole.handle = temporary_file_open(errors),
                                          .brief.handle = temporary_file_open(errors)};
    if (errors->failed)
        return false;
    fwrite(&header, sizeof header, 1, digest->whole.handle);
    fwrite(&header, sizeof header, 1, digest->brief.handle);
    return true;
}

void digest_close(struct definitions_digest *digest)
{
    if (digest->whole.handle)
        fclose(digest->whole.handle);
    if (digest->brief.handle)
        fclose(digest->brief.handle);
}

static bool is_periodic(struct fields records)
{
    uint64_t ticks = 0;
    for (struct record record; get_record(&records, &ticks, &record);) {
        if (record.type == RECORD_HOST_CLOCK)
            host_clock_record_get(&record.fields, &(struct host_clock_record){0});
        else if (record.type == RECORD_LOSS)
            loss_record_get(&record.fields, &(struct loss_record){0});
        else
            return false;
        if (record.fields.overrun)
            return false;
    }
    return !records.overrun;
}

static void write_block(FILE *file, const struct block *block)
{
    fwrite(&block->header, sizeof block->header, 1, file);
    fwrite(block->payload, 1, block->header.size, file);
}

void digest_add(struct definitions_digest *digest, struct compression *compression,
                struct block block, uint64_t *left_out)
{
    write_block(digest->whole.handle, &block);
    if (left_out && is_periodic(block_expand(compression, &block))) {
        *left_out += block.header.span;
        return;
    }
    if (left_out && *left_out) {
        block.header.position -= *left_out;
        block.header.checksum = block_checksum(&block.header, block.payload);
    }
    write_block(digest->brief.handle, &block);
}

void digest_flush(struct definitions_digest *digest, struct error_log *errors)
{
    digest->whole.size = temporary_file_flush(digest->whole.handle, errors);
    digest->brief.size = temporary_file_flush(digest->brief.handle, errors);
}

bool digest_file_share(struct digest_file file, struct trace_parts *parts, struct error_log *errors)
{
    char *path = os_temporary_file_path(file.handle);
    struct trace_error error;
    if (check_memory(errors, path) && trace_parts_add(parts, path, false, &error))
        parts->all.items[parts->all.count - 1].size = file.size;
    else
        error_log_fail(errors, "a temporary file: %s", path ? error.message : "");
    free(path);
    return !errors->failed;
}
