/* The scan checks every block, but decodes only definitions and notes. */
#include "trace/scan.h"

#include "trace/file/check_ahead.h"
#include "trace/file/recovery.h"
#include "trace/gpu/queues.h"
#include "trace/hosts.h"

#include <inttypes.h>

struct scan {
    struct trace *trace;
    enum scan_depth depth;
    size_t part;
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
    source->part = scan->part;
    source->has_events |= stream->kind != STREAM_DEFINITIONS;
    if (stream->kind != STREAM_QUEUE)
        return stream;
    return check_limit(&trace->errors, trace->queue_count++, MAX_QUEUES, "GPU queues") &&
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
    if (scan->depth == SCAN_PAYLOADS) {
        stream_list_block(stream, block->offset, &trace->errors);
        large_blocks_note(&trace->large_blocks, &trace->file, stream, block);
    }
    /* An index and a copy need to know how far a source has come, and make no prepass. */
    const bool wants_time =
        scan->depth == SCAN_SUMMARIES || trace->file.parts->all.items[scan->part].is_growing;
    const struct summary *summary = wants_time ? block_file_summary(&trace->file, block) : NULL;
    if (summary && summary_last_ticks(&summary->fields) > stream->source->last_ticks)
        stream->source->last_ticks = summary_last_ticks(&summary->fields);
    if (stream->kind == STREAM_DEFINITIONS &&
        !definitions_scan(&trace->definitions, records_of(&trace->compression, stream, block)))
        count_damage(trace, stream, "malformed");
}

/* `tail_is_safe`: half a block at the end is still being written, or the pool held its records. */
static void account_for_holes(const struct scan *scan, size_t first_hole, bool tail_is_safe)
{
    struct trace *trace = scan->trace;
    uint64_t corrupt = 0, truncated = 0;
    for (size_t i = first_hole; i < trace->file.holes.count; i++) {
        const struct file_hole hole = trace->file.holes.items[i];
        if (hole.is_truncated && tail_is_safe)
            continue;
        if (map_count(&trace->sources) == 0 && trace->file.parts->all.count == 1)
            error_log_fail(&trace->errors, "the trace is %s, and has no whole block",
                           hole.is_truncated ? "cut short" : "damaged");
        if (hole.is_truncated)
            error_log_warn(&trace->errors,
                           "the trace is cut short: all from offset %" PRIu64 " on is missing",
                           hole.offset & MAX_PART_SIZE);
        else
            error_log_warn(&trace->errors,
                           "the trace is damaged: %" PRIu64 " corrupt bytes at offset %" PRIu64
                           " are skipped",
                           hole.end - hole.offset, hole.offset & MAX_PART_SIZE);
        ++*(hole.is_truncated ? &truncated : &corrupt);
    }
    /* A corrupt block mostly shows as a gap too, and is then counted there. */
    trace->damage += (corrupt > scan->gaps ? corrupt - scan->gaps : 0) + truncated;
}

/* Takes what a dead recorder's pool holds. False if there is no pool of this part. */
static bool scan_pool(struct scan *scan)
{
    struct trace *trace = scan->trace;
    struct recovery *recovery =
        recovery_open(trace->file.parts->all.items[scan->part].path, &trace->errors);
    const bool has_pool = recovery && !trace->errors.failed &&
                          recovery_start(recovery, &trace->sources, &trace->streams,
                                         trace->scanned.items[scan->part].has_blocks);
    struct block block;
    for (const uint8_t *bytes; has_pool && (bytes = recovery_next_block(recovery));) {
        if (block_file_add(&trace->file, bytes, &block))
            scan_block(scan, &block);
    }
    recovery_close(recovery);
    return has_pool;
}

/* False if nothing is new. */
static bool scan_part(struct scan *scan)
{
    struct trace *trace = scan->trace;
    const struct trace_part *part = &trace->file.parts->all.items[scan->part];
    struct scanned_part *scanned = &trace->scanned.items[scan->part];
    if (scanned->is_finished)
        return false;
    trace->file.trusts_summaries =
        scan->depth == SCAN_SUMMARIES || block_file_check_ahead(&trace->file, scan->part);
    const size_t first_hole = trace->file.holes.count;
    struct block_cursor cursor = {.offset = scanned->offset};
    scan->gaps = 0;
    for (struct block block; block_file_find(&trace->file, &cursor, &block);) {
        scanned->has_blocks = true;
        scan_block(scan, &block);
    }
    const bool has_grown = cursor.offset != scanned->offset;
    scanned->offset = cursor.offset;
    scanned->is_finished = !part->is_growing;
    account_for_holes(scan, first_hole, part->is_growing || scan_pool(scan));
    return has_grown || scanned->is_finished;
}

static void settle_endings(const struct scan *scan)
{
    struct trace *trace = scan->trace;
    const struct trace_parts *parts = trace->file.parts;
    bool is_live = false;
    for (MAP_EACH(source, source, &trace->sources)) {
        const bool has_ended = source->stopped_cleanly || source->recovered;
        source->live = !has_ended && parts->all.items[source->part].is_growing;
        is_live |= source->live;
    }
    if (is_live && !parts->is_followed)
        error_log_warn(&trace->errors,
                       "the trace is still being written: this is what it holds now");
    if (trace->noted_damage)
        error_log_warn(&trace->errors, "the trace was made from a damaged one: part is missing");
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

bool scan_run(struct trace *trace, enum scan_depth depth)
{
    const struct trace_parts *parts = trace->file.parts;
    struct scan scan = {trace, .depth = depth};
    bool is_new = false;
    trace->whole_size = trace_parts_size(parts);
    trace->file.window.count = 0;
    for (; scan.part < parts->all.count && !trace->errors.failed; scan.part++) {
        const struct scanned_part start = {.offset = part_first_offset(scan.part)};
        if (scan.part < trace->scanned.count ||
            check_memory(&trace->errors, array_push(&trace->scanned, start)))
            is_new |= scan_part(&scan);
    }
    if (is_new)
        settle_endings(&scan);
    return is_new;
}

struct trace *trace_scan(const char *path, enum scan_depth depth, trace_warning_fn *warn,
                         void *warn_context, struct trace_error *error)
{
    struct trace *trace = trace_create(NULL, warn, warn_context);
    if (!trace)
        return trace_unless_failed(trace, error);
    if (trace_parts_add(&trace->own_parts, path, false, &trace->errors.error))
        scan_run(trace, depth);
    else
        trace->errors.failed = true;
    return trace_unless_failed(trace, error);
}
