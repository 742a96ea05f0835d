/* What the seeker and the follower share. */
#include "trace/window/view.h"

#include "os/command/files.h"
#include "trace/prepass.h"
#include "trace/scan.h"
#include "trace/window/copy.h"

#include <errno.h>

void view_index_open(struct trace_index *index, const char *path, trace_warning_fn *warn,
                     void *warn_context, struct trace_error *error)
{
    *index = (struct trace_index){0};
    struct trace *trace = trace_scan(path, SCAN_SUMMARIES, warn, warn_context, error);
    if (!trace)
        return;
    prepass_fit_hosts(trace);
    index_build(index, trace, NULL);
    if (trace->errors.failed)
        index_free(index);
    index->trace = trace_unless_failed(trace, error);
}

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
                           .most_bytes = index->trace->file.size / 2};
}

/* The copy lacks the pool that shows a recorder to be running, and the file's warnings are given.
 */
static struct trace *open_copy(const struct trace *whole, const char *path,
                               struct trace_error *error)
{
    struct trace *trace = trace_scan(path, SCAN_PAYLOADS, NULL, NULL, error);
    if (!trace)
        return NULL;
    for (MAP_EACH(source, source, &trace->sources)) {
        const struct source *original = map_find(&whole->sources, NULL, source->id);
        source->live = original && original->live;
    }
    trace->whole_size = whole->whole_size;
    prepass_run(trace);
    trace->errors.warn = whole->errors.warn;
    trace->errors.warn_context = whole->errors.warn_context;
    return trace_unless_failed(trace, error);
}

struct trace *view_open(struct trace_index *index, const struct choice *choice,
                        struct trace_error *error)
{
    struct error_log *errors = &index->trace->errors;
    FILE *file = os_temporary_file();
    char *path = file ? os_temporary_file_path(file) : NULL;
    struct trace *trace = NULL;
    if (path) {
        struct block_writer writer = block_writer_start(file, errors);
        writer.stays_plain = true;
        block_writer_add_file_header(&writer);
        pieces_copy(index, choice, 1, &writer);
        block_writer_add_damage(&writer, index->trace->damage);
        trace = block_writer_finish(&writer, error) ? open_copy(index->trace, path, error) : NULL;
    } else {
        error_log_fail(errors, "cannot write a temporary file in %s: %s", os_temporary_folder(),
                       strerror(errno));
        *error = errors->error;
    }
    free(path);
    if (file)
        fclose(file);
    return trace;
}
