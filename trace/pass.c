/* Merges the streams by time, and hands each block to the reader of its kind of stream. */
#include "trace/pass.h"

#include "trace/catalog/pauses.h"
#include "trace/cpu/shared_stream.h"
#include "trace/cpu/thread_stream.h"
#include "trace/gpu/queue_stream.h"

struct read_pass {
    struct trace *trace;
    const struct trace_visitor *visitor;
    struct merge merge;
    struct read_ahead *ahead;
    struct thread_reader threads;
    struct shared_reader shared;
    struct queue_reader queues;
};

/* The functions and the state that read one kind of stream. */
struct bound_reader {
    const struct stream_reader *calls;
    void *state;
};

static struct bound_reader reader_of(struct read_pass *pass, const struct stream *stream)
{
    switch (stream->kind) {
    case STREAM_THREAD:
        return (struct bound_reader){&thread_stream_reader, &pass->threads};
    case STREAM_SHARED:
        return (struct bound_reader){&shared_stream_reader, &pass->shared};
    default:
        return (struct bound_reader){&queue_stream_reader, &pass->queues};
    }
}

static bool start_stream(struct read_pass *pass, struct stream *stream)
{
    stream->cursor = calloc(1, sizeof *stream->cursor);
    if (stream->cursor)
        stream->state = calloc(1, reader_of(pass, stream).calls->state_size);
    return check_memory(&pass->trace->errors, stream->state);
}

static void drop_records(struct stream_cursor *cursor)
{
    loaded_block_release(cursor->loaded);
    free(cursor->payload);
    cursor->loaded = NULL;
    cursor->payload = NULL;
}

static void finish_stream(struct read_pass *pass, struct stream *stream)
{
    /* Fragments left over are no damage: a crash or a stop came while a record was being written.
     */
    const struct bound_reader reader = reader_of(pass, stream);
    if (stream->state)
        reader.calls->finish(reader.state, stream);
    free(stream->state);
    drop_records(stream->cursor);
    free(stream->cursor);
    stream->state = NULL;
    stream->cursor = NULL;
    stream_release(stream);
}

static bool copy_records(struct trace *trace, struct stream *stream, struct block *block,
                         struct fields *in)
{
    struct stream_cursor *cursor = stream->cursor;
    if (!block_file_load_at(&trace->file, stream->offsets.items[cursor->block], block))
        return false;
    *in = block_expand(&trace->compression, block);
    const size_t size = fields_left(in);
    cursor->payload = malloc(size + 1);
    if (!check_memory(&trace->errors, cursor->payload))
        return false;
    in->next = memcpy(cursor->payload, in->next, size);
    in->end = in->next + size;
    return true;
}

static bool load_block(struct read_pass *pass, struct stream *stream, struct bound_reader reader)
{
    struct stream_cursor *cursor = stream->cursor;
    struct block block;
    struct fields in;
    cursor->loaded = read_ahead_take(pass->ahead, stream, &block, &in);
    if (!cursor->loaded && !copy_records(pass->trace, stream, &block, &in))
        return false;
    cursor->records = (struct block_records){in, 0, stream, &pass->trace->errors};
    if (stream_advance(stream, &block) == BLOCK_AFTER_GAP)
        reader.calls->gap(reader.state, stream);
    return true;
}

static void end_block(struct read_pass *pass, struct stream *stream, struct bound_reader reader)
{
    struct stream_cursor *cursor = stream->cursor;
    if (cursor->records.in.overrun) {
        loss_count_malformed(&pass->trace->sink, stream);
        stream_break(stream);
        reader.calls->gap(reader.state, stream);
    }
    if (++cursor->block == stream->offsets.count) {
        /* What a snapshot's pending GPU work means depends on how the threads end. */
        if (!stream->queue || !source_continues(stream->source))
            finish_stream(pass, stream);
        return;
    }
    drop_records(cursor);
    merge_push(&pass->merge, stream,
               merge_order(stream, source_ns(stream->source, cursor->records.ticks), true));
}

/* Reads to the end of the stream's block, or up to a record that must wait for another stream. */
static void advance_stream(struct read_pass *pass, struct stream *stream)
{
    const struct bound_reader reader = reader_of(pass, stream);
    if (!stream->cursor && !start_stream(pass, stream))
        return;
    struct stream_cursor *cursor = stream->cursor;
    if (!cursor->loaded && !cursor->payload && !load_block(pass, stream, reader))
        return;
    if (cursor->has_deferred) {
        cursor->has_deferred = false;
        reader.calls->take(reader.state, stream, &cursor->deferred);
    }
    reader.calls->read(reader.state, stream, &cursor->records);
    if (!cursor->has_deferred)
        end_block(pass, stream, reader);
}

static void read_streams(struct read_pass *pass)
{
    struct trace *trace = pass->trace;
    pass->ahead = read_ahead_start(&trace->large_blocks, &trace->file, forests_suit(pass->visitor));
    for (MAP_EACH(stream, stream, &trace->streams)) {
        /* The definitions list no blocks, and a newer recorder may have further kinds. */
        if (stream->offsets.count && stream->kind <= STREAM_QUEUE)
            merge_push(&pass->merge, stream, merge_order(stream, stream->start_ns, false));
    }
    while (pass->merge.heap.count && !trace->errors.failed && check_not_cancelled(&trace->errors))
        advance_stream(pass, merge_pop(&pass->merge).stream);
    for (MAP_EACH(stream, stream, &trace->streams)) {
        if (stream->cursor)
            finish_stream(pass, stream);
    }
    read_ahead_stop(pass->ahead);
    free(pass->merge.heap.items);
}

static void deliver_process_losses(struct trace *trace, const struct trace_process *process)
{
    for (unsigned cause = 1; cause < LOSS_CAUSE_LIMIT; cause++) {
        const uint64_t count = cuts_loss_count(&trace->cuts, process, cause,
                                               losses_so_far(&trace->sink, process, cause));
        if (count)
            loss_deliver(&trace->sink, process, cause, count);
    }
}

/* To the losses that this pass found, adds those that the recorders wrote and the scan found. */
static void deliver_losses(struct trace *trace)
{
    struct sink *sink = &trace->sink;
    for (MAP_EACH(source, source, &trace->sources)) {
        for (MAP_EACH(recorded_loss, total, &source->loss_totals))
            losses_add(sink, source->process, total->entry.number, total->count);
        losses_add(sink, source->process, LOSS_DAMAGED, source->damage);
        losses_add(sink, source->process, LOSS_INVALID_TEXT, source->invalid_names);
    }
    losses_add(sink, NULL, LOSS_DAMAGED, add_saturating(trace->damage, trace->noted_damage));
    for (size_t i = 0; i < trace->processes.recorded_count; i++)
        deliver_process_losses(trace, &trace->processes.all.items[i]->info);
    deliver_process_losses(trace, NULL);
}

/* Gives each module of the pass what it needs of the trace, and of the others. */
static void connect_modules(struct read_pass *pass, struct trace *trace)
{
    struct sink *sink = &trace->sink;
    struct sites *sites = &trace->sites;
    struct thread_reader *cpu = &pass->threads;
    pass->trace = trace;
    pass->merge.errors = &trace->errors;
    *cpu = (struct thread_reader){
        sink,
        &pass->merge,
        .zones = {sink, .sites = sites},
        .forests = {.zones = &cpu->zones},
        .attributes = {sink, sites, &trace->stacks, .flows = &trace->flows},
        .slices = {sink, sites, &trace->tracks, &cpu->zones, .attributes = &cpu->attributes},
        .fibers = {sink, &trace->threads, .zones = &cpu->zones},
        .locks = {sink, .sites = sites},
        .memory = {.sink = sink},
        .counters = {sink, .styles = &trace->definitions.counter_styles},
        .system = {sink, &trace->processes, &trace->threads, .stacks = &trace->stacks},
    };
    pass->shared = (struct shared_reader){sink, &pass->merge, &cpu->counters, &trace->sources,
                                          .streams = &trace->streams};
    pass->queues.zones = (struct gpu_zones){sink, sites, .flows = &trace->flows};
}

/* What a compiler's statistics mean depends on the device, which only a queue tells. So they need
 * the queues even if no zone of those was timed. */
static void announce_queues(struct trace *trace)
{
    for (MAP_EACH(stream, stream, &trace->streams))
        if (stream->queue && stream->queue->has_zones)
            sink_announce_queue(&trace->sink, stream->queue);
}

void pass_run(struct trace *trace, const struct trace_visitor *visitor, void *context)
{
    struct read_pass pass = {.visitor = visitor};
    connect_modules(&pass, trace);
    sink_start(&trace->sink, visitor, context);
    flows_rewind(&trace->flows);
    trace->file.window.count = 0; /* the file may have changed since those bytes were read */

    for (size_t i = 0; i < trace->processes.recorded_count; i++)
        sink_announce_process(&trace->sink, trace->processes.all.items[i]);
    system_describe(&pass.threads.system, &trace->sources, &trace->definitions);
    if (map_count(&trace->definitions.shaders.statistics))
        announce_queues(trace);
    shader_definitions_deliver(&trace->definitions.shaders, &trace->sink);
    pauses_deliver(&trace->sources, &trace->sink);
    read_streams(&pass);
    thread_reader_finish(&pass.threads);
    shared_reader_free(&pass.shared);
    queue_reader_free(&pass.queues);
    deliver_losses(trace);
}
