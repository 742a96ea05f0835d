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

/* Takes the trace, which may be NULL. */
static bool append(FILE *output, struct trace *trace, bool adds_endings, struct trace_error *error)
{
    if (!trace)
        return false;
    struct block_writer writer = block_writer_start(output, &trace->errors);
    block_writer_add_all(&writer, &trace->file);
    if (adds_endings)
        block_writer_add_endings(&writer, &trace->sources);
    block_writer_add_damage(&writer, trace->damage);
    bool joined = block_writer_finish(&writer, error);
    trace_destroy(trace);
    return joined;
}

bool trace_join_append(FILE *output, const char *path, trace_warning_fn *warn, void *warn_context,
                       struct trace_error *error)
{
    return append(output, trace_scan(path, SCAN_PAYLOADS, warn, warn_context, error), false, error);
}

bool trace_join_append_parts(FILE *output, const struct trace_parts *parts,
                             struct trace_error *error)
{
    struct trace *trace = trace_create(parts, NULL, NULL);
    if (trace)
        scan_run(trace, SCAN_PAYLOADS);
    return append(output, trace_unless_failed(trace, error), true, error);
}

bool trace_join_shifts(FILE *output, const struct shift_record *shifts, size_t count,
                       struct trace_error *error)
{
    struct block_writer writer = block_writer_start(output, &(struct error_log){0});
    uint8_t fields[shift_record_max_size];
    for (size_t i = 0; i < count; i++)
        block_writer_add_note(&writer, RECORD_SHIFT, fields, shift_record_put(fields, &shifts[i]));
    return block_writer_finish(&writer, error);
}
