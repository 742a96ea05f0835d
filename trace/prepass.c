/* The prepass skips the blocks that it can: most of a trace is CPU zones. */
#include "trace/prepass.h"

#include "trace/gpu/queues.h"
#include "trace/hosts.h"
#include "trace/snapshots.h"

struct prepass {
    struct trace *trace;
    struct queue_prepass queues;
    struct map open_frames; /* for snapshot_note_frame() */
};

void prepass_fit_hosts(struct trace *trace)
{
    for (MAP_EACH(source, source, &trace->sources)) {
        source->shift_ns = 0;
        if (!tick_map_finish(source->clock) && source->has_events && !source->live)
            error_log_warn(&trace->errors,
                           "%s has too few clock samples: its times are ticks, not nanoseconds",
                           source_label(source).text);
    }
    hosts_align(&trace->sources, &trace->shifts, &trace->errors);
}

/* A stream's first and last blocks show when it lived. Only GPU work has arrows to look for. */
static bool is_needed(const struct stream *stream, const struct block *block)
{
    bool is_outer = block->offset == stream->first_offset || block->offset == stream->last_offset;
    switch (stream->kind) {
    case STREAM_THREAD:
        return is_outer || stream->source->has_queues;
    case STREAM_SHARED:
        return is_outer || stream->source->snapshot_ticks;
    default:
        return stream->kind == STREAM_QUEUE;
    }
}

/* Takes a thread's block by its summary, if that shows that take_block() would find only a time. */
static bool take_summary(struct trace *trace, struct stream *stream, const struct block *block)
{
    const uint64_t telling =
        summary_type_bit(RECORD_ZONE_SUBMITTED) | summary_type_bit(RECORD_ZONE_WAITED_FOR) |
        summary_type_bit(RECORD_FRAGMENT) | summary_type_bit(RECORD_STREAM_END);
    if (stream->kind != STREAM_THREAD || !stream->has_own_events || stream->fragments.count ||
        stream->after_gap || stream->lacks_start || block->offset == stream->last_offset)
        return false;
    const struct summary *summary = block_file_summary(&trace->file, block);
    if (!summary || summary->fields.types & telling)
        return false;
    if (summary_last_ticks(&summary->fields) > stream->last_ticks)
        stream->last_ticks = summary_last_ticks(&summary->fields);
    return true;
}

static void note_arrow(struct flows *flows, const struct source *source, struct record *record)
{
    struct zone_link_record link;
    if ((record->type != RECORD_ZONE_SUBMITTED && record->type != RECORD_ZONE_WAITED_FOR) ||
        !zone_link_record_get(&record->fields, &link))
        return;
    const struct submit_key work = {source, link.queue, link.submit};
    if (record->type == RECORD_ZONE_SUBMITTED)
        flows_note_submit(flows, work);
    else
        flows_note_wait(flows, work, NULL);
}

static void take_block(struct prepass *prepass, struct stream *stream, const struct block *block)
{
    struct trace *trace = prepass->trace;
    struct block_records records = records_of(&trace->compression, stream, block);
    for (struct record record; records_next(&records, &record);) {
        if (stream->first_ticks == UINT64_MAX)
            stream->first_ticks = record.ticks;
        if (record.type == RECORD_ZONE_BEGIN && stream->kind == STREAM_THREAD) {
            records_skip_zones(&records, records.in.end);
            record.ticks = records.ticks > record.ticks ? records.ticks : record.ticks;
        }
        if (record.ticks > stream->last_ticks)
            stream->last_ticks = record.ticks;
        stream->has_own_events |=
            record.type > RECORD_STREAM_END && !record_has_trait(record.type, TRAIT_OBSERVED);
        if (record.type == RECORD_STREAM_END)
            stream->ended = true;
        else if (stream->kind == STREAM_THREAD)
            note_arrow(&trace->flows, stream->source, &record);
        else if (stream->kind == STREAM_QUEUE)
            queue_prepass_record(&prepass->queues, stream, &record);
        else if (stream->source->snapshot_ticks)
            snapshot_note_frame(&prepass->open_frames, stream->source, &record, &trace->errors);
    }
    if (records.in.overrun) {
        stream_break(stream);
        queue_prepass_gap(stream);
    }
}

void prepass_run(struct trace *trace)
{
    prepass_fit_hosts(trace);
    struct prepass prepass = {trace, .queues = {.errors = &trace->errors, .flows = &trace->flows}};
    struct block_cursor cursor = {0};
    for (struct block block; block_file_next(&trace->file, &cursor, &block);) {
        struct stream *stream = stream_find(&trace->sources, &trace->streams, &block.header);
        const enum block_order order = stream ? stream_advance(stream, &block) : BLOCK_REPEATED;
        if (order == BLOCK_REPEATED)
            continue;
        if (order == BLOCK_AFTER_GAP)
            queue_prepass_gap(stream);
        if (!is_needed(stream, &block))
            stream_break(stream);
        else if (!take_summary(trace, stream, &block) && block_file_load(&trace->file, &block))
            take_block(&prepass, stream, &block);
        if (block.offset == stream->last_offset)
            stream_release(stream);
    }
    queue_prepass_finish(&prepass.queues, &trace->streams);
    map_clear(&prepass.open_frames);

    if (!trace->errors.failed)
        processes_settle(&trace->processes, &trace->sources, &trace->streams);
    if (trace->errors.failed)
        return;
    threads_settle(&trace->threads, &trace->processes, &trace->definitions, &trace->streams);
    queues_settle(&trace->streams, &trace->definitions.queue_infos, &trace->errors);
    cuts_settle(&trace->cuts, &trace->sources, &trace->errors);
}
