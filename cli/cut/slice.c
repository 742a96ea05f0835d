/* Walks a trace's records, once to choose and once to write. */
#include "cli/cut/slice.h"

#include "cli/common/progress.h"
#include "cli/cut/slicer.h"
#include "format/hash.h"
#include "trace/catalog/names.h"
#include "trace/cuts.h"
#include "trace/file/merge.h"
#include "trace/join.h"

struct walker {
    void (*take)(struct slicer *slicer, const struct item *item);
    void (*gap)(struct slicer *slicer, struct cut *cut);
    void (*finish)(struct slicer *slicer, struct cut *cut);
};

static void choose_item(struct slicer *slicer, const struct item *item)
{
    uint8_t kind = item->cut->stream->kind;
    if (kind == STREAM_THREAD)
        choose_in_thread(slicer, item);
    else if (kind == STREAM_SHARED && is_of_chosen_process(slicer, item->source))
        choose_in_shared(slicer, item);
    else if (kind == STREAM_QUEUE && is_of_chosen_process(slicer, item->source))
        choose_in_queue(slicer, item);
}

static void choose_open_spans(struct slicer *slicer, struct cut *cut)
{
    finish_fiber_run(slicer, cut);
    nest_finish(slicer, &cut->zones, cut->now_ns);
    finish_gpu_zones(slicer, cut);
}

static void choose_rest(struct slicer *slicer, struct cut *cut)
{
    cut->now_ns = later(cut->now_ns, cut->stream->end_ns);
    choose_open_spans(slicer, cut);
}

static uint64_t count_marks(struct fields marks)
{
    uint64_t count = 0;
    for (struct gpu_mark mark; mark_get(&marks, &mark);)
        count++;
    return count;
}

static struct cut *cut_of(struct slicer *slicer, struct stream *stream)
{
    return slicer_get(slicer, &slicer->cuts, stream, 0, sizeof(struct cut));
}

/* Returns the time of its last record. */
static uint64_t walk_block(struct slicer *slicer, const struct walker *walker, struct cut *cut,
                           const struct block *block)
{
    struct stream *stream = cut->stream;
    enum block_order order = stream_advance(stream, block);
    if (order == BLOCK_REPEATED)
        return 0;
    if (block->offset == stream->first_offset)
        cut->number = cut->number >> NUMBER_BITS << NUMBER_BITS;
    if (order == BLOCK_AFTER_GAP)
        walker->gap(slicer, cut);
    struct item item = {.cut = cut, .source = stream->source};
    struct records records = records_of(&slicer->trace->compression, stream, block);
    while (records_next(&records, &item.record)) {
        struct decoded_submit submit;
        struct fields in = item.record.fields;
        bool is_submit = item.record.type == RECORD_QUEUE_SUBMIT && stream->kind == STREAM_QUEUE;
        item.submit = is_submit && submit_get(&in, &submit) ? &submit : NULL;
        item.number = ++cut->number;
        if (item.submit)
            cut->number += count_marks(submit.marks);
        if (is_submit && !item.submit)
            walker->gap(slicer, cut);
        else
            walker->take(slicer, &item);
    }
    if (records.in.overrun) {
        stream_break(stream);
        walker->gap(slicer, cut);
    }
    if (block->offset == stream->last_offset)
        walker->finish(slicer, cut);
    return records.ticks;
}

static bool is_used(const struct slicer *slicer, const struct source *source)
{
    return is_of_chosen_process(slicer, source) || map_find(&slicer->used_sources, source, 0);
}

/* The stream that is furthest behind goes next, so few records wait for those of other threads. */
static void choose_records(struct slicer *slicer)
{
    static const struct walker walker = {choose_item, choose_open_spans, choose_rest};
    struct block_file *file = &slicer->trace->file;
    struct merge merge = {.errors = &slicer->trace->errors};
    for (MAP_EACH(stream, stream, &slicer->trace->streams)) {
        if (stream->kind == STREAM_DEFINITIONS)
            continue;
        struct cut *cut = cut_of(slicer, stream);
        cut->stream = stream;
        if (stream->kind == STREAM_THREAD)
            cut->reach = needs_reach(&slicer->needs, OWNER_THREAD, stream->tid);
        cut->number = (uint64_t)map_count(&slicer->cuts) << NUMBER_BITS;
        cut->place = stream_first_block(stream);
        merge_push(&merge, stream, stream->start_ns);
    }
    progress_begin("choosing", 0, (int64_t)file->size);
    for (int64_t done = 0; merge.heap.count;) {
        const struct merge_item turn = merge_pop(&merge);
        settle_edges(slicer, turn.order);
        struct cut *cut = cut_of(slicer, turn.stream);
        struct block block;
        if (!block_file_load_at(file, cut->place.offset, &block))
            break;
        progress_set(done += block.header.size);
        const uint64_t ticks = walk_block(slicer, &walker, cut, &block);
        if (stream_next_block(&cut->place))
            merge_push(&merge, turn.stream,
                       later(turn.order, source_ns(turn.stream->source, ticks)));
    }
    progress_end();
    free(merge.heap.items);
    finish_shared_spans(slicer);
    finish_locks(slicer);
}

/* In the order of the file, where definitions come before their use. */
static void write_records(struct slicer *slicer)
{
    static const struct walker walker = {write_item, write_gap, write_rest};
    struct block_file *file = &slicer->trace->file;
    struct block_cursor cursor = {0};
    progress_begin("writing", 0, (int64_t)file->size);
    for (struct block block;
         block_file_next(file, &cursor, &block) && block_file_load(file, &block);) {
        progress_set((int64_t)block.offset);
        struct stream *stream =
            stream_find(&slicer->trace->sources, &slicer->trace->streams, &block.header);
        if (stream && stream->kind != STREAM_DEFINITIONS)
            walk_block(slicer, &walker, cut_of(slicer, stream), &block);
        else if (!stream || is_used(slicer, stream->source))
            block_writer_add(&slicer->writer, block);
    }
    progress_end();
}

/* In a merge of cuts, each process has a window of its own, which a further cut only narrows. */
static void write_notes(struct slicer *slicer, struct trace_cut cut)
{
    static const struct process_losses none;
    for (MAP_EACH(source, source, &slicer->trace->sources)) {
        if (!is_used(slicer, source))
            continue;
        struct trace_cut own = cut, earlier;
        if (trace_cut_of(slicer->trace, source->process, &earlier)) {
            own.from_ns = most_of(own.from_ns, earlier.from_ns);
            own.to_ns = least_of(own.to_ns, earlier.to_ns);
        }
        const struct process_losses *losses =
            dictionary_find(&slicer->needs.losses, source->process->pid, "");
        cut_write_note(&slicer->writer, source, &own, (losses ? losses : &none)->counts);
    }
}

static void write_part(struct slicer *slicer, const struct input *input)
{
    const struct selection *selection = slicer->selection;
    uint64_t hash = hash_word(0, (uint64_t)selection->from_ns);
    hash = hash_word(hash_word(hash, (uint64_t)selection->to_ns), selection->pid);
    hash = hash_word(hash, text_hash(selection->name ? selection->name : ""));
    slicer->block_span = 1 + (uint32_t)(hash >> 40);
    choose_records(slicer);
    slicer->writer = block_writer_start(slicer->output, &slicer->trace->errors);
    block_writer_add_file_header(&slicer->writer);
    write_records(slicer);
    block_writer_add_damage(&slicer->writer, slicer->trace->damage);
    write_notes(slicer,
                (struct trace_cut){selection->from_ns, selection->to_ns, input_start_ns(input),
                                   input_end_ns(input), slicer->needs.os_pid, selection->name,
                                   selection->series});
}

static void slicer_free(struct slicer *slicer)
{
    needs_free(&slicer->needs);
    map_clear(&slicer->cuts);
    map_clear(&slicer->used_sources);
    map_clear(&slicer->met);
    free(slicer->site_waits.items);
    map_clear(&slicer->awaited);
    map_clear(&slicer->chosen);
    trace_close(slicer->trace);
}

static bool write_selection(struct slicer *slicer, const struct input *input, bool keeps_all,
                            struct trace_error *error)
{
    const char *path = input_file(input);
    if (keeps_all)
        return trace_join_begin(slicer->output, error) &&
               trace_join_append(slicer->output, path, NULL, NULL, error);
    slicer->trace = trace_open(path, NULL, NULL, error);
    if (!slicer->trace)
        return false;
    write_part(slicer, input);
    return block_writer_finish(&slicer->writer, error);
}

bool slice_write(const char *path, struct input *input, struct output *output)
{
    const struct selection *selection = input_selection(input);
    struct slicer slicer = {.selection = selection, .output = output->file};
    const bool keeps_all = selection->from_ns == INT64_MIN && selection->to_ns == INT64_MAX &&
                           !selection->pid && !selection->name && !selection->series;
    /* The input tells of its losses only once it has been read. */
    bool whole = keeps_all ? input_read(input, &(struct trace_visitor){0}, NULL)
                           : needs_find(&slicer.needs, input);
    struct trace_error error;
    if (whole && !write_selection(&slicer, input, keeps_all, &error)) {
        say("%s: %s", ferror(output->file) ? output->path : path, error.message);
        whole = false;
    }
    slicer_free(&slicer);
    return whole;
}
