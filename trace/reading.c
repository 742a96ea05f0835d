/* The delivering pass: in turns, hands each block to the reader of its kind of stream. */
#include "trace/reading.h"

#include "format/hash.h"
#include "trace/fibers.h"
#include "trace/locks.h"
#include "trace/losses.h"
#include "trace/names.h"
#include "trace/slices.h"
#include "trace/snapshots.h"
#include "trace/system.h"

static const struct stream_reader *const readers[UINT8_MAX + 1] = {
    [STREAM_THREAD] = &thread_stream_reader,
    [STREAM_SHARED] = &shared_stream_reader,
    [STREAM_QUEUE] = &queue_stream_reader,
};

bool is_news(const struct reading *reading, struct announcement *announcement, uint32_t *index,
             uint32_t *count)
{
    if (announcement->reading == reading->trace->readings)
        return false;
    if (announcement->reading == 0)
        *index = (*count)++;
    announcement->reading = reading->trace->readings;
    return true;
}

void announce_process(struct reading *reading, struct process *process)
{
    if (is_news(reading, &process->announcement, &process->track.index,
                &reading->trace->indexed_processes))
        DELIVER(reading, process, &process->track);
}

void announce_thread(struct reading *reading, struct thread *thread)
{
    if (is_news(reading, &thread->announcement, &thread->track.index,
                &reading->trace->indexed_threads))
        DELIVER(reading, thread, &thread->track);
}

void announce_queue(struct reading *reading, struct queue *queue)
{
    if (is_news(reading, &queue->announcement, &queue->track.index,
                &reading->trace->indexed_queues))
        DELIVER(reading, queue, &queue->track);
}

struct series *series_get(struct reading *reading, struct map *map, const struct source *source,
                          const char *name, unsigned kind)
{
    const size_t count = map_count(map);
    struct series *series = map_get(map, source->process, hash_word(text_hash(name), kind),
                                    sizeof *series, reading->report);
    if (series && map_count(map) > count)
        series->index = (uint32_t)count;
    return series;
}

static void take(struct reading *reading, struct stream *stream, struct record *record)
{
    readers[stream->kind]->take(reading, stream, record);
    if (record->fields.overrun)
        loss_count_malformed(reading, stream);
}

static void wait_for_turn(struct reading *reading, struct stream *stream, int64_t order)
{
    check_memory(reading->report, turns_push(&reading->turns, (struct turn){order, stream}));
}

bool take_in_turn(struct reading *reading, struct stream *stream, struct record *record,
                  bool lets_go)
{
    const int64_t order = turn_order(stream, source_ns(stream->source, record->ticks), lets_go);
    if (turns_allow(&reading->turns, order)) {
        take(reading, stream, record);
        return true;
    }
    stream->progress->waiting = *record;
    stream->progress->is_waiting = true;
    wait_for_turn(reading, stream, order);
    return false;
}

static void finish_stream(struct reading *reading, struct stream *stream)
{
    /* Half a record is no damage: a crash or a stop came while a thread was writing it. */
    if (stream->state)
        readers[stream->kind]->finish(reading, stream);
    free(stream->state);
    free(stream->progress->payload);
    free(stream->progress);
    stream->state = NULL;
    stream->progress = NULL;
    stream_release(stream);
}

static bool start_stream(struct reading *reading, struct stream *stream)
{
    stream->progress = calloc(1, sizeof *stream->progress);
    if (!check_memory(reading->report, stream->progress))
        return false;
    stream->progress->place = stream_first_block(stream);
    stream->state = calloc(1, readers[stream->kind]->state_size);
    return check_memory(reading->report, stream->state);
}

static bool load_block(struct reading *reading, struct stream *stream)
{
    struct progress *progress = stream->progress;
    struct block block;
    if (!block_file_load_at(&reading->trace->file, progress->place.offset, &block))
        return false;
    progress->records = records_of(reading->trace, stream, &block);
    struct fields *in = &progress->records.in;
    const size_t size = fields_left(in);
    progress->payload = malloc(size + 1);
    if (!check_memory(reading->report, progress->payload))
        return false;
    in->next = memcpy(progress->payload, in->next, size);
    in->end = in->next + size;
    if (stream_advance(stream, &block) == BLOCK_AFTER_GAP)
        readers[stream->kind]->gap(reading, stream);
    return true;
}

static void end_block(struct reading *reading, struct stream *stream)
{
    struct progress *progress = stream->progress;
    if (progress->records.in.overrun) {
        loss_count_malformed(reading, stream);
        stream_break(stream);
        readers[stream->kind]->gap(reading, stream);
    }
    if (!stream_next_block(&progress->place)) {
        /* What a snapshot's pending GPU work means depends on how the threads end. */
        if (!stream->queue || !source_runs_on(stream->source))
            finish_stream(reading, stream);
        return;
    }
    free(progress->payload);
    progress->payload = NULL;

    wait_for_turn(reading, stream,
                  turn_order(stream, source_ns(stream->source, progress->records.ticks), true));
}

static void take_turn(struct reading *reading, struct stream *stream)
{
    if (!stream->progress && !start_stream(reading, stream))
        return;
    struct progress *progress = stream->progress;
    if (!progress->payload && !load_block(reading, stream))
        return;
    if (progress->is_waiting) {
        progress->is_waiting = false;
        take(reading, stream, &progress->waiting);
    }
    readers[stream->kind]->read(reading, stream, &progress->records);
    if (!progress->is_waiting)
        end_block(reading, stream);
}

static void read_streams(struct reading *reading)
{
    const struct trace *trace = reading->trace;
    for (MAP_EACH(stream, stream, &trace->streams)) {
        if (readers[stream->kind])
            wait_for_turn(reading, stream, turn_order(stream, stream->start_ns, false));
    }
    while (reading->turns.count && !reading->report->failed)
        take_turn(reading, turns_pop(&reading->turns).stream);
    for (MAP_EACH(stream, stream, &trace->streams)) {
        if (stream->progress)
            finish_stream(reading, stream);
    }
}

static void reading_free(struct reading *reading)
{
    struct map *const maps[] = {
        &reading->losses,         &reading->frame_series, &reading->frame_starts,
        &reading->counter_series, &reading->flows,        &reading->lock_series,
        &reading->pools,          &reading->pool_series,  &reading->allocations,
        &reading->last_frees,     &reading->schedules,
    };
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++)
        map_clear(maps[i]);
    zones_free(reading);
    stamp_buffer_free(&reading->stamps);
    free(reading->turns.items);
}

bool trace_read(struct trace *trace, const struct trace_visitor *visitor, void *context,
                struct trace_error *error)
{
    trace->report.failed = false;
    trace->report.error = (struct trace_error){0};
    trace->readings++;
    trace->file.window.count = 0;
    flows_rewind(trace);
    struct reading reading = {
        .trace = trace, .report = &trace->report, .visitor = visitor, .context = context};

    for (size_t i = 0; i < trace->recording_processes; i++)
        announce_process(&reading, trace->processes.items[i]);
    system_describe(&reading);
    read_streams(&reading);
    locks_finish(&reading);
    fibers_finish(&reading);
    slices_finish(&reading);
    losses_deliver(&reading);

    reading_free(&reading);
    *error = trace->report.error;
    return !trace->report.failed;
}
