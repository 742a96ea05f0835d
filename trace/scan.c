/* The scan checks every block, but decodes only definitions and notes. */
#include "trace/scan.h"

#include "trace/file/check_ahead.h"
#include "trace/file/recovery.h"
#include "trace/gpu/queues.h"
#include "trace/hosts.h"

#include <inttypes.h>

struct scan {
    struct trace *trace;
    size_t queue_count;
    uint64_t gaps; /* in the positions of streams */
    bool has_repeats;
};

static bool starts_snapshot(struct trace *trace, const struct block *block)
{
    if (!block->payload)
        return trace->file.summary.fields.types & summary_type_bit(RECORD_STREAM_START);
    struct stream scratch = {0};
    struct block_records records = records_of(&trace->compression, &scratch, block);
    struct record first;
    bool starts = records_next(&records, &first) && first.type == RECORD_STREAM_START;
    stream_release(&scratch);
    return starts;
}

static struct stream *get_stream(struct scan *scan, const struct block *block)
{
    struct trace *trace = scan->trace;
    struct stream *stream = stream_find(&trace->sources, &trace->streams, &block->header);
    if (stream)
        return stream;
    struct source *source = source_get(&trace->sources, block->header.source, &trace->errors);
    stream = source ? stream_add(&trace->streams, source, block, &trace->errors) : NULL;
    if (!stream)
        return NULL;
    if (starts_snapshot(trace, block)) {
        stream->first_position = block->header.position;
        stream->starts_midway = source->is_snapshot = true;
    }
    source->has_events |= stream->kind != STREAM_DEFINITIONS;
    if (stream->kind != STREAM_QUEUE)
        return stream;
    return check_limit(&trace->errors, scan->queue_count++, MAX_QUEUES, "GPU queues") &&
                   queue_add(stream, &trace->errors)
               ? stream
               : NULL;
}

static void count_damage(struct trace *trace, const struct stream *stream, const char *state)
{
    stream_warn_of_damage(stream, state, &trace->errors);
    stream->source->damage++;
}

static void scan_file_notes(struct trace *trace, const struct block *block)
{
    struct stream stream = {0};
    struct block_records records = records_of(&trace->compression, &stream, block);
    for (struct record record; records_next(&records, &record);) {
        struct damage_record damage;
        if (record.type == RECORD_DAMAGE && damage_record_get(&record.fields, &damage))
            trace->noted_damage = add_saturating(trace->noted_damage, damage.count);
        else if (record.type == RECORD_SHIFT)
            shift_define(&trace->shifts, &record.fields, &trace->errors);
        else if (record.type == RECORD_CUT)
            cuts_define(&trace->cuts, &record.fields, &trace->errors);
    }
    trace->noted_damage = add_saturating(trace->noted_damage, records.in.overrun);
    stream_release(&stream);
}

static void scan_block(struct scan *scan, const struct block *block)
{
    struct trace *trace = scan->trace;
    const struct block_header *header = &block->header;
    if (header->encoding > ENCODING_ZSTD) {
        error_log_fail(&trace->errors,
                       "the trace is from a newer version of gpuzone: it has block encoding %u",
                       header->encoding);
        return;
    }
    if (header->source == 0 && header->stream == NOTES_STREAM &&
        header->kind == STREAM_DEFINITIONS) {
        scan_file_notes(trace, block);
        return;
    }
    struct stream *stream = get_stream(scan, block);
    if (!stream)
        return;
    enum block_order order = stream_advance(stream, block);
    if (order == BLOCK_REPEATED) {
        scan->has_repeats = true;
        if (header->span > stream->position - header->position)
            count_damage(trace, stream, "missing");
        return;
    }
    if (order == BLOCK_AFTER_GAP) {
        scan->gaps++;
        count_damage(trace, stream, "missing");
    }
    stream_list_block(stream, block->offset, &trace->errors);
    large_blocks_note(&trace->large_blocks, &trace->file, stream, block);
    if (stream->kind == STREAM_DEFINITIONS &&
        !definitions_scan(&trace->definitions, records_of(&trace->compression, stream, block)))
        count_damage(trace, stream, "malformed");
}

/* `tail_is_safe`: half a block at the end is still being written, or the pool held its records. */
static void account_for_holes(const struct scan *scan, bool tail_is_safe)
{
    struct trace *trace = scan->trace;
    const struct block_file *file = &trace->file;
    size_t corrupt = file->holes.count - file->is_truncated;
    bool is_truncated = file->is_truncated && !tail_is_safe;
    if ((corrupt || is_truncated) && map_count(&trace->sources) == 0)
        error_log_fail(&trace->errors, "the trace is %s, and has no whole block",
                       is_truncated ? "cut short" : "damaged");

    for (size_t i = 0; i < corrupt; i++) {
        struct file_hole hole = file->holes.items[i];
        error_log_warn(&trace->errors,
                       "the trace is damaged: %" PRIu64 " corrupt bytes at offset %" PRIu64
                       " are skipped",
                       hole.end - hole.offset, hole.offset);
    }
    if (is_truncated)
        error_log_warn(&trace->errors,
                       "the trace is cut short: all from offset %" PRIu64 " on is missing",
                       file->holes.items[corrupt].offset);
    if (trace->noted_damage)
        error_log_warn(&trace->errors, "the trace was made from a damaged one: part is missing");
    /* A corrupt block mostly shows as a gap too, and is then counted there. */
    trace->damage = (corrupt > scan->gaps ? corrupt - scan->gaps : 0) + is_truncated;
}

static void warn_of_endings(const struct scan *scan)
{
    struct trace *trace = scan->trace;
    for (MAP_EACH(source, source, &trace->sources)) {
        if (!source->stopped_cleanly && !source->recovered && !source->live)
            error_log_warn(&trace->errors,
                           "%s did not stop its recording, and there is no pool beside the trace: "
                           "its last 100 ms or so may be missing",
                           source_label(source).text);
    }
    if (scan->has_repeats)
        error_log_warn(&trace->errors, "the trace holds some blocks twice; they are read once");
}

struct trace *trace_scan(const char *path, enum scan_depth depth, trace_warning_fn *warn,
                         void *warn_context, struct trace_error *error)
{
    struct trace *trace = trace_create(warn, warn_context);
    if (!trace) {
        *error = (struct trace_error){"out of memory"};
        return NULL;
    }
    /* The pool is opened first: if its recorder is gone by then, the file has its final size. */
    struct recovery *recovery = recovery_open(path, &trace->errors);
    if (block_file_open(&trace->file, path, &trace->errors)) {
        trace->file.trusts_summaries =
            depth == SCAN_SUMMARIES || block_file_check_ahead(&trace->file);
        trace->whole_size = trace->file.size;
        struct scan scan = {.trace = trace};
        struct block_cursor cursor = {0};
        struct block block;
        while (block_file_find(&trace->file, &cursor, &block))
            scan_block(&scan, &block);
        const bool has_pool = recovery && !trace->errors.failed &&
                              recovery_start(recovery, &trace->sources, &trace->streams);
        for (const uint8_t *bytes; has_pool && (bytes = recovery_next_block(recovery));) {
            if (block_file_add(&trace->file, bytes, &block))
                scan_block(&scan, &block);
        }
        account_for_holes(&scan, has_pool);
        warn_of_endings(&scan);
    }
    recovery_close(recovery);
    return trace_unless_failed(trace, error);
}
