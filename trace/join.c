/* Joining is a scan, and then a copy of the blocks that it found. */
#include "trace/join.h"

#include "trace/file/writing.h"
#include "trace/scan.h"

bool trace_join_begin(FILE *output, struct trace_error *error)
{
    struct block_writer writer = block_writer_start(output, &(struct error_log){0});
    block_writer_add_file_header(&writer);
    return block_writer_finish(&writer, error);
}

bool trace_join_append(FILE *output, const char *path, trace_warning_fn *warn, void *warn_context,
                       struct trace_error *error)
{
    struct trace *trace = trace_scan(path, warn, warn_context, error);
    if (!trace)
        return false;
    struct block_writer writer = block_writer_start(output, &trace->errors);
    struct block_cursor cursor = {0};
    struct block block;
    while (block_file_next(&trace->file, &cursor, &block) && block_file_load(&trace->file, &block))
        block_writer_add(&writer, block);
    block_writer_add_damage(&writer, trace->damage);
    bool joined = block_writer_finish(&writer, error);
    trace_destroy(trace);
    return joined;
}
