/* The first pass. It checks every block, but decodes only the definitions. */
#include "trace/scan.h"

#include "trace/cuts.h"
#include "trace/definitions.h"
#include "trace/hosts.h"
#include "trace/recovery.h"

#include <inttypes.h>
#include <stdio.h>

struct source_label source_label(const struct source *source)
{
    struct source_label label = {"an unknown process"};
    if (source->described)
        snprintf(label.text, sizeof label.text, "process %" PRIu32, source->pid);
    return label;
}

static struct source *get_source(struct trace *trace, uint64_t id)
{
    struct source *source = map_find(&trace->sources, NULL, id);
    if (source ||
        !check_limit(&trace->report, map_count(&trace->sources), MAX_SOURCES, "recordings"))
        return source;
    source = map_get(&trace->sources, NULL, id, sizeof *source, &trace->report);
    if (!source)
        return NULL;
    source->id = id;
    source->clock = tick_map_create();
    return check_memory(&trace->report, source->clock) ? source : NULL;
}

static bool add_queue(struct trace *trace, struct stream *stream)
{
    if (!check_limit(&trace->report, trace->queue_count++, MAX_QUEUES, "GPU queues"))
        return false;
    stream->source->has_queues = true;
    stream->queue = calloc(1, sizeof *stream->queue);
    return check_memory(&trace->report, stream->queue);
}

static bool starts_snapshot(struct trace *trace, const struct block *block)
{
    struct stream scratch = {0};
    struct records records = records_of(trace, &scratch, block);
    struct record first;
    bool starts = records_next(&records, &first) && first.type == RECORD_STREAM_START;
    stream_release(&scratch);
    return starts;
}

static struct stream *get_stream(struct trace *trace, const struct block *block)
{
    const struct block_header *header = &block->header;
    struct stream *stream = stream_find(trace, header);
    if (stream)
        return stream;
    struct source *source = get_source(trace, header->source);
    if (!source || !check_limit(&trace->report, map_count(&trace->streams), MAX_STREAMS, "streams"))
        return NULL;
    stream = map_get(&trace->streams, source, stream_key(header->stream, header->kind),
                     sizeof *stream, &trace->report);
    if (!stream)
        return NULL;
    stream->source = source;
    stream->tid = header->tid;
    stream->kind = header->kind;
    stream->first_offset = stream->last_offset = block->offset;
    if (starts_snapshot(trace, block)) {
        stream->first_position = header->position;
        stream->is_cut = source->is_snapshot = true;
    }
    stream->first_ticks = UINT64_MAX;
    source->has_events |= stream->kind != STREAM_DEFINITIONS;
    return stream->kind != STREAM_QUEUE || add_queue(trace, stream) ? stream : NULL;
}

void warn_of_damage(struct trace *trace, const struct stream *stream, const char *state)
{
    char thread[48];
    snprintf(thread, sizeof thread, "zones of thread %" PRIu32, stream->tid);
    const char *what = stream->kind == STREAM_DEFINITIONS ? "names or clock samples"
                       : stream->kind == STREAM_THREAD    ? thread
                       : stream->kind == STREAM_SHARED    ? "frames or counters"
                       : stream->kind == STREAM_QUEUE     ? "zones of a GPU queue"
                                                          : "events of an unknown kind";
    report_warning(&trace->report, "the trace is damaged: some %s in %s are %s", what,
                   source_label(stream->source).text, state);
}

static void report_stream_damage(struct trace *trace, const struct stream *stream,
                                 const char *state)
{
    warn_of_damage(trace, stream, state);
    stream->source->damage++;
}

static void list_block(struct trace *trace, struct stream *stream, uint64_t offset)
{
    if (offset > stream->last_offset && stream->kind != STREAM_DEFINITIONS &&
        check_memory(&trace->report, array_reserve(&stream->steps, VARINT_MAX))) {
        uint8_t *steps = stream->steps.items;
        stream->steps.count =
            (size_t)(put_uint(steps + stream->steps.count, offset - stream->last_offset) - steps);
    }
    stream->last_offset = offset;
}

static void scan_file_notes(struct trace *trace, const struct block *block)
{
    struct stream stream = {0};
    struct records records = records_of(trace, &stream, block);
    for (struct record record; records_next(&records, &record);) {
        if (record.type == RECORD_DAMAGE)
            trace->noted_damage = add_saturating(trace->noted_damage, get_uint(&record.fields));
        else if (record.type == RECORD_SHIFT)
            shift_define(trace, &record.fields);
        else if (record.type == RECORD_CUT)
            cut_define(trace, &record.fields);
    }
    trace->noted_damage = add_saturating(trace->noted_damage, records.in.overrun);
    stream_release(&stream);
}

void scan_block(struct trace *trace, const struct block *block)
{
    const struct block_header *header = &block->header;
    if (header->encoding > ENCODING_ZSTD) {
        report_failure(&trace->report,
                       "the trace is from a newer version of gpuzone: it has block encoding %u",
                       header->encoding);
        return;
    }
    if (header->source == 0 && header->stream == NOTES_STREAM) {
        scan_file_notes(trace, block);
        return;
    }
    struct stream *stream = get_stream(trace, block);
    if (!stream)
        return;
    enum block_order order = stream_advance(stream, block);
    if (order == BLOCK_REPEATED) {
        trace->has_repeats = true;
        if (header->span > stream->position - header->position)
            report_stream_damage(trace, stream, "missing");
        return;
    }
    if (order == BLOCK_AFTER_GAP) {
        trace->gaps++;
        report_stream_damage(trace, stream, "missing");
    }
    list_block(trace, stream, block->offset);
    if (stream->kind == STREAM_DEFINITIONS && !definitions_scan(trace, stream, block))
        report_stream_damage(trace, stream, "malformed");
}

/* `tail_is_safe`: a cut at the end is a write in progress, or one whose records the pool held. */
static void account_for_holes(struct trace *trace, bool tail_is_safe)
{
    const struct block_file *file = &trace->file;
    size_t corrupt = file->holes.count - file->cut;
    bool cut = file->cut && !tail_is_safe;
    if ((corrupt || cut) && map_count(&trace->sources) == 0)
        report_failure(&trace->report, "the trace is %s, and has no whole block",
                       cut ? "cut short" : "damaged");

    for (size_t i = 0; i < corrupt; i++) {
        struct hole hole = file->holes.items[i];
        report_warning(&trace->report,
                       "the trace is damaged: %" PRIu64 " corrupt bytes at offset %" PRIu64
                       " are skipped",
                       hole.end - hole.offset, hole.offset);
    }
    if (cut)
        report_warning(&trace->report,
                       "the trace is cut short: all from offset %" PRIu64 " on is missing",
                       file->holes.items[corrupt].offset);
    if (trace->noted_damage)
        report_warning(&trace->report, "the trace was made from a damaged one: part is missing");
    /* A corrupt block mostly shows as a gap too, and is then counted there. */
    trace->damage = (corrupt > trace->gaps ? corrupt - trace->gaps : 0) + cut;
}

static void warn_of_endings(struct trace *trace)
{
    for (MAP_EACH(source, source, &trace->sources)) {
        if (!source->stopped_cleanly && !source->recovered && !source->live)
            report_warning(&trace->report,
                           "%s did not stop its recording, and there is no pool beside the trace: "
                           "its last 100 ms or so may be missing",
                           source_label(source).text);
    }
    if (trace->has_repeats)
        report_warning(&trace->report, "the trace holds some blocks twice; they are read once");
}

struct trace *trace_scan(const char *path, trace_warning_fn *warn, void *warn_context,
                         struct trace_error *error)
{
    struct trace *trace = calloc(1, sizeof *trace);
    if (!trace) {
        *error = (struct trace_error){"out of memory"};
        return NULL;
    }
    trace->report = (struct report){.warn = warn, .warn_context = warn_context};

    /* The pool comes first: if its recorder is gone by now, the file has its final size. */
    struct pool pool = pool_open(path, &trace->report);
    if (block_file_open(&trace->file, path, &trace->report)) {
        struct block_cursor cursor = {0};
        for (struct block block; block_file_find(&trace->file, &cursor, &block);)
            scan_block(trace, &block);
        account_for_holes(trace, !trace->report.failed && pool_recover(&pool, trace));
        warn_of_endings(trace);
    }
    pool_close(&pool);

    *error = trace->report.error;
    if (!trace->report.failed)
        return trace;
    trace_close(trace);
    return NULL;
}
