/* Copies the chosen pieces, and opens the copy. */
#include "trace/window/view.h"

#include "trace/prepass.h"
#include "trace/scan.h"
#include "trace/window/copy.h"

void view_index_close(struct trace_index *index)
{
    if (!index->trace)
        return;
    index_free(index);
    trace_destroy(index->trace);
}

bool view_can_seek(const struct trace_index *index)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        if (stream->types & summary_type_bit(RECORD_FIBER))
            return false;
    return true;
}

struct choice view_choice(const struct trace_index *index, int64_t from_ns, int64_t to_ns)
{
    return (struct choice){from_ns, to_ns, .spare_submits = 256, .spare_clock_samples = 16,
                           .most_bytes = index->trace->whole_size / 2};
}

/* The file's warnings have been given. */
static struct trace *open_copy(const struct trace_index *index, struct digest_file copy,
                               struct trace_error *error)
{
    const struct trace *whole = index->trace;
    struct trace *trace = trace_create(NULL, NULL, NULL);
    if (!trace)
        return trace_unless_failed(trace, error);
    struct error_log *errors = &trace->errors;
    errors->is_cancelled = whole->errors.is_cancelled;
    if (digest_file_share(index->digest.brief, &trace->own_parts, errors) &&
        digest_file_share(copy, &trace->own_parts, errors) &&
        digest_file_share(index->digest.whole, &trace->whole_definitions, errors))
        scan_run(trace, SCAN_PAYLOADS);
    for (MAP_EACH(source, source, &trace->sources)) {
        const struct source *original = map_find(&whole->sources, NULL, source->id);
        if (original)
            source_borrow(source, original, errors);
    }
    trace->whole_size = whole->whole_size;
    if (!errors->failed)
        prepass_run(trace);
    errors->warn = whole->errors.warn;
    errors->warn_context = whole->errors.warn_context;
    return trace_unless_failed(trace, error);
}

struct trace *view_open(struct trace_index *index, const struct choice *choice,
                        struct trace_error *error)
{
    struct error_log *errors = &index->trace->errors;
    FILE *file = temporary_file_open(errors);
    *error = errors->error;
    if (!file)
        return NULL;
    struct block_writer writer = block_writer_start(file, errors);
    writer.stays_plain = true;
    block_writer_add_file_header(&writer);
    pieces_copy(index, choice, 1, &writer);
    block_writer_add_damage(&writer, index->trace->damage);
    const struct digest_file copy = {file, temporary_file_flush(file, errors)};
    struct trace *trace =
        block_writer_finish(&writer, error) ? open_copy(index, copy, error) : NULL;
    fclose(file);
    return trace;
}
