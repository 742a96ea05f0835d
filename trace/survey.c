/* The second pass. It skips the blocks that it can: most of a trace is CPU zones. */
#include "trace/survey.h"

#include "trace/flows.h"
#include "trace/hosts.h"
#include "trace/queue_survey.h"
#include "trace/scan.h"
#include "trace/snapshots.h"
#include "trace/tracks.h"

static void finish_host_clocks(struct trace *trace)
{
    for (MAP_EACH(source, source, &trace->sources)) {
        if (!tick_map_finish(source->clock) && source->has_events)
            report_warning(&trace->report,
                           "%s has too few clock samples: its times are ticks, not nanoseconds",
                           source_label(source).text);
    }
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

static void survey_thread_record(struct trace *trace, const struct source *source,
                                 struct record *record)
{
    if (record->type != RECORD_ZONE_SUBMITTED && record->type != RECORD_ZONE_WAITED_FOR)
        return;
    struct submit_name work = get_submit_name(source, &record->fields);
    if (record->fields.overrun)
        return;
    if (record->type == RECORD_ZONE_SUBMITTED)
        flows_note_submit(trace, work);
    else
        flows_note_wait(trace, work, NULL);
}

/* Returns the time of the last. */
static uint64_t skip_zones(struct records *records)
{
    struct zone_run run = zone_run_start(records);
    for (uint64_t site; zone_run_take_end(&run) || zone_run_take_begin(&run, &site);)
        continue;
    zone_run_finish(&run, records);
    return run.ticks;
}

static void survey_block(struct queue_survey *queues, struct map *frames, struct stream *stream,
                         const struct block *block)
{
    struct records records = records_of(queues->trace, stream, block);
    for (struct record record; records_next(&records, &record);) {
        if (stream->first_ticks == UINT64_MAX)
            stream->first_ticks = record.ticks;
        if (record.type == RECORD_ZONE_BEGIN && stream->kind == STREAM_THREAD) {
            const uint64_t ticks = skip_zones(&records);
            record.ticks = ticks > record.ticks ? ticks : record.ticks;
        }
        if (record.ticks > stream->last_ticks)
            stream->last_ticks = record.ticks;
        stream->is_own |= record.type > RECORD_STREAM_END && !is_about_system(&record);
        if (record.type == RECORD_STREAM_END)
            stream->ended = true;
        else if (stream->kind == STREAM_THREAD)
            survey_thread_record(queues->trace, stream->source, &record);
        else if (stream->kind == STREAM_QUEUE)
            queue_survey_record(queues, stream, &record);
        else if (stream->source->snapshot_ticks)
            snapshot_note_frame(queues->trace, frames, stream->source, &record);
    }
    if (records.in.overrun) {
        stream_break(stream);
        queue_survey_gap(stream);
    }
}

void trace_survey(struct trace *trace)
{
    finish_host_clocks(trace);
    hosts_align(trace);

    struct queue_survey queues = {.trace = trace};
    struct map frames = {0};
    struct block_cursor cursor = {0};
    for (struct block block; block_file_next(&trace->file, &cursor, &block);) {
        struct stream *stream = stream_find(trace, &block.header);
        const enum block_order order = stream ? stream_advance(stream, &block) : BLOCK_REPEATED;
        if (order == BLOCK_REPEATED)
            continue;
        if (order == BLOCK_AFTER_GAP)
            queue_survey_gap(stream);
        if (!is_needed(stream, &block))
            stream_break(stream);
        else if (block_file_load(&trace->file, &block))
            survey_block(&queues, &frames, stream, &block);
        if (block.offset == stream->last_offset)
            stream_release(stream);
    }
    queue_survey_finish(&queues);
    map_clear(&frames);

    if (!trace->report.failed)
        tracks_settle(trace);
}
