/* Each extension goes over the new blocks twice: the scan brings the clock samples by which their
 * summaries are then turned into times. */
#include "trace/window/tree.h"

#include "trace/prepass.h"
#include "trace/scan.h"
#include "trace/window/groups.h"

enum { GROUP_SIZE = 16, RECENT_BLOCKS = 32 };

/* Twice the writer's flush interval, and some time for its turn. */
#define FLUSH_ALLOWANCE_NS INT64_C(250000000)

struct submitted_block {
    uint64_t last_submit, first_ticks;
};

struct growing_stream {
    struct map_entry entry; /* by stream */
    struct stream order;    /* only its position, since the scan is ahead with the stream's own */
    uint64_t left_out;      /* of the definitions: see digest_add() */

    /* Of a queue. */
    int64_t pending_count;
    uint64_t last_mention, block_count;
    struct submitted_block *recent; /* a ring of its last blocks that have submits */
};

struct source_progress {
    struct map_entry entry; /* by source */
    uint64_t last_ticks;    /* as of the last extension */
    uint64_t turned_ticks;  /* the writer's turn that wrote this is over */
};

struct pid_owner {
    struct map_entry entry;
    const struct source *source; /* the first with that pid */
};

struct index_tree {
    struct trace *trace;
    struct trace_index index; /* the top of each stream's tree */
    struct map streams, sources, pids;
    ARRAY(struct scanned_part) indexed; /* by part: the scan's state before this extension */
    size_t indexed_added;
    struct index_progress progress;
};

struct index_tree *index_tree_create(const struct trace_parts *parts, trace_warning_fn *warn,
                                     void *warn_context)
{
    struct index_tree *tree = calloc(1, sizeof *tree);
    struct trace *trace = tree ? trace_create(parts, warn, warn_context) : NULL;
    if (!trace) {
        free(tree);
        return NULL;
    }
    tree->trace = tree->index.trace = trace;
    tree->index.groups = temporary_file_open(&trace->errors);
    digest_open(&tree->index.digest, &trace->errors);
    tree->progress.settled_ns = MAX_NS;
    return tree;
}

void index_tree_destroy(struct index_tree *tree)
{
    if (!tree)
        return;
    if (tree->index.groups)
        fclose(tree->index.groups);
    digest_close(&tree->index.digest);
    index_free(&tree->index);
    for (MAP_EACH(growing_stream, stream, &tree->streams))
        free(stream->recent);
    map_clear(&tree->streams);
    map_clear(&tree->sources);
    map_clear(&tree->pids);
    free(tree->indexed.items);
    trace_destroy(tree->trace);
    free(tree);
}

/* ---- Growing ---- */

/* Folds the stream's last pieces while there are enough of one level. None is still being filled.
 */
static void fold(struct trace_index *index, struct indexed_stream *stream)
{
    piece_list *pieces = &stream->pieces;
    while (pieces->count >= GROUP_SIZE && pieces->items[pieces->count - GROUP_SIZE].level <=
                                              pieces->items[pieces->count - 1].level)
        group_make(index->groups, pieces, pieces->count - GROUP_SIZE, &stream->blocks,
                   &index->trace->errors);
}

/* A program may start threads without end, so one that has ended keeps as little as it can. */
static void end_stream(struct trace_index *index, struct indexed_stream *stream)
{
    if (stream->blocks.count > 2) {
        index_close_piece(index, stream);
        group_make(index->groups, &stream->pieces, 0, &stream->blocks, &index->trace->errors);
        free(stream->blocks.items);
        stream->blocks = (block_list){0};
    }
    const size_t count = stream->pieces.count;
    struct piece *pieces = count ? realloc(stream->pieces.items, count * sizeof *pieces) : NULL;
    if (pieces)
        stream->pieces = (piece_list){pieces, count, count};
}

static void note_submits(struct index_tree *tree, struct growing_stream *queue,
                         const struct summary_fields *block)
{
    queue->pending_count =
        (int64_t)((uint64_t)queue->pending_count + (uint64_t)block->pending_count);
    if (block->last_mention > queue->last_mention)
        queue->last_mention = block->last_mention;
    if (!queue->recent)
        queue->recent = calloc(RECENT_BLOCKS, sizeof *queue->recent);
    if (check_memory(&tree->trace->errors, queue->recent) && block->last_submit)
        queue->recent[queue->block_count++ % RECENT_BLOCKS] =
            (struct submitted_block){block->last_submit, block->first_ticks};
}

static void add_events(struct index_tree *tree, struct growing_stream *growing, struct stream *from,
                       const struct block *block, bool follows_gap)
{
    struct trace_index *index = &tree->index;
    struct indexed_stream *stream = index_stream_get(index, from);
    if (!stream)
        return;
    const struct summary *summary = block_file_summary(&tree->trace->file, block);
    if (summary && from->kind == STREAM_QUEUE && from->source->live)
        note_submits(tree, growing, &summary->fields);
    const bool starts_piece = index_starts_piece(stream, summary, follows_gap);
    if (starts_piece && stream->pieces.count) {
        /* That may read other blocks, which leaves the summary alone. */
        index_close_piece(index, stream);
        fold(index, stream);
    }
    index_add_block(index, stream, block, summary, starts_piece, follows_gap);
    if (summary && (summary->fields.types & summary_type_bit(RECORD_STREAM_END)) &&
        !tree->trace->errors.failed)
        end_stream(index, stream);
}

static void add_block(struct index_tree *tree, struct block *block)
{
    struct trace *trace = tree->trace;
    struct stream *from = stream_find(&trace->sources, &trace->streams, &block->header);
    struct growing_stream *growing =
        from ? map_get_or_fail(&tree->streams, from, 0, sizeof *growing, &trace->errors) : NULL;
    enum block_order order = BLOCK_FOLLOWS;
    if (growing) {
        growing->order.first_offset = from->first_offset;
        growing->order.first_position = from->first_position;
        order = stream_advance(&growing->order, block);
    }
    if (order == BLOCK_REPEATED || trace->errors.failed)
        return;
    if (growing && from->kind != STREAM_DEFINITIONS)
        add_events(tree, growing, from, block, order == BLOCK_AFTER_GAP);
    else if (block_file_load(&trace->file, block))
        digest_add(&tree->index.digest, &trace->compression, *block,
                   growing && block->offset != from->first_offset ? &growing->left_out : NULL);
}

static void add_new_blocks(struct index_tree *tree)
{
    struct trace *trace = tree->trace;
    struct block_cursor cursor = {0};
    struct block block;
    for (size_t i = 0; i < trace->scanned.count; i++) {
        const struct scanned_part start = {.offset = part_first_offset(i)};
        if (i == tree->indexed.count &&
            !check_memory(&trace->errors, array_push(&tree->indexed, start)))
            return;
        cursor.offset = tree->indexed.items[i].offset;
        while (!tree->indexed.items[i].is_finished &&
               block_file_next_in_part(&trace->file, &cursor, &block))
            add_block(tree, &block);
        tree->indexed.items[i] = trace->scanned.items[i];
    }
    cursor.offset = ADDED_OFFSET + tree->indexed_added;
    while (block_file_next_in_part(&trace->file, &cursor, &block))
        add_block(tree, &block);
    tree->indexed_added = trace->file.added.count;
}

/* ---- Progress ---- */

/* A time no later than the queue's oldest submit that has no results. Those come mostly in order.
 */
static int64_t pending_since_ns(const struct growing_stream *queue)
{
    const struct source *source = ((const struct stream *)queue->entry.owner)->source;
    int64_t ns = MAX_NS;
    for (size_t i = 0; source->live && queue->pending_count > 0 && i < RECENT_BLOCKS; i++) {
        const struct submitted_block *block = &queue->recent[i];
        if (block->last_submit > queue->last_mention && source_ns(source, block->first_ticks) < ns)
            ns = source_ns(source, block->first_ticks);
    }
    return ns;
}

static void note_live_source(struct index_tree *tree, const struct source *source)
{
    struct index_progress *progress = &tree->progress;
    struct source_progress *own =
        map_get_or_fail(&tree->sources, source, 0, sizeof *own, &tree->trace->errors);
    if (!own)
        return;
    /* The newest blocks may be only the first of a turn, after any stall of the writer. */
    own->turned_ticks = own->last_ticks ? own->last_ticks : source->last_ticks;
    own->last_ticks = source->last_ticks;
    const int64_t settled_ns = source_ns(source, own->turned_ticks) - FLUSH_ALLOWANCE_NS;
    progress->settled_ns = settled_ns < progress->settled_ns ? settled_ns : progress->settled_ns;
    progress->live_pid = progress->live_pid ? progress->live_pid : source->pid;
}

static bool repeats_pid(struct index_tree *tree, const struct source *source)
{
    struct pid_owner *owner =
        map_get_or_fail(&tree->pids, NULL, source->pid, sizeof *owner, &tree->trace->errors);
    if (owner && !owner->source)
        owner->source = source;
    return owner && owner->source != source;
}

static void note_progress(struct index_tree *tree)
{
    struct index_progress *progress = &tree->progress;
    *progress = (struct index_progress){progress->revision, .settled_ns = MAX_NS};
    for (MAP_EACH(source, source, &tree->trace->sources)) {
        progress->has_crashed |= !source->live && !source->stopped_cleanly;
        progress->repeated_pids += repeats_pid(tree, source);
        progress->end_ns = later(progress->end_ns, source_ns(source, source->last_ticks));
        if (source->live)
            note_live_source(tree, source);
    }
    for (MAP_EACH(growing_stream, queue, &tree->streams)) {
        const int64_t since_ns = queue->recent ? pending_since_ns(queue) : MAX_NS;
        progress->settled_ns = since_ns < progress->settled_ns ? since_ns : progress->settled_ns;
    }
}

bool index_tree_extend(struct index_tree *tree, struct trace_error *error)
{
    struct trace *trace = tree->trace;
    if (!trace->errors.failed && scan_run(trace, SCAN_SUMMARIES)) {
        prepass_fit_hosts(trace);
        add_new_blocks(tree);
        tree->progress.revision++;
    }
    trace->file.holes.count = 0;
    if (!trace->errors.failed) {
        digest_flush(&tree->index.digest, &trace->errors);
        temporary_file_flush(tree->index.groups, &trace->errors);
        note_progress(tree);
    }
    *error = trace->errors.error;
    return !trace->errors.failed;
}

struct index_progress index_tree_progress(const struct index_tree *tree)
{
    return tree->progress;
}

bool index_tree_is_summarized(const struct index_tree *tree)
{
    return tree->index.unsummarized_bytes <= tree->trace->whole_size / 4;
}

/* ---- Handing out an index ---- */

static void copy_stream(struct trace_index *index, const struct indexed_stream *original)
{
    struct trace *trace = index->trace;
    const struct stream *from = original->stream;
    struct source *source = map_find(&trace->sources, NULL, from->source->id);
    const struct block first = {.header = {.stream = (uint32_t)(from->entry.number >> 8),
                                           .tid = from->tid,
                                           .kind = from->kind}};
    struct stream *own = stream_add(&trace->streams, source, &first, &trace->errors);
    struct indexed_stream *stream = own ? index_stream_get(index, own) : NULL;
    if (!stream ||
        !check_memory(&trace->errors, array_fit(&stream->blocks, original->blocks.count)))
        return;
    for (size_t i = 0; i < original->blocks.count; i++)
        stream->blocks.items[stream->blocks.count++] = original->blocks.items[i];
    for (size_t i = 0; i < original->pieces.count; i++)
        piece_append_copy(&stream->pieces, &original->pieces.items[i], source, &trace->errors);
}

static void copy_file(struct trace *trace, const struct trace *original)
{
    const size_t added = original->file.added.count;
    trace->damage = original->damage;
    trace->whole_size = original->whole_size;
    if (!check_memory(&trace->errors, trace_parts_borrow(&trace->own_parts, original->file.parts) &&
                                          array_fit(&trace->file.added, added)) ||
        !added)
        return;
    memcpy(trace->file.added.items, original->file.added.items, added);
    trace->file.added.count = added;
}

static bool is_bygone(const struct indexed_stream *stream, int64_t since_ns)
{
    const uint64_t lasting_types =
        summary_type_bit(RECORD_STREAM_START) | summary_type_bit(RECORD_COUNTER_VALUE) |
        summary_type_bit(RECORD_SLICE_BEGIN) | summary_type_bit(RECORD_SLICE_END) |
        summary_type_bit(RECORD_FIBER) | summary_type_bit(RECORD_MEMORY);
    uint64_t types = 0, lock_balance = 0;
    for (size_t i = 0; stream->kind == STREAM_THREAD && i < stream->pieces.count; i++) {
        const struct piece *piece = &stream->pieces.items[i];
        if (piece->lacks_summary || piece->is_gap ||
            later(piece_last_ns(piece), (int64_t)piece->summary.latest_ns) >= since_ns)
            return false;
        types |= piece->summary.types;
        lock_balance += piece->summary.lock_balance;
    }
    return (types & summary_type_bit(RECORD_STREAM_END)) && !(types & lasting_types) &&
           !lock_balance;
}

void index_tree_open(const struct index_tree *tree, int64_t since_ns, struct trace_index *index,
                     struct trace_error *error)
{
    const struct trace *original = tree->trace;
    struct trace *trace = trace_create(NULL, original->errors.warn, original->errors.warn_context);
    *index =
        (struct trace_index){trace, .groups = tree->index.groups, .digest = tree->index.digest};
    if (trace) {
        copy_file(trace, original);
        for (MAP_EACH(source, source, &original->sources))
            source_borrow(source_get(&trace->sources, source->id, &trace->errors), source,
                          &trace->errors);
        for (MAP_EACH(indexed_stream, stream, &tree->index.streams))
            if (!trace->errors.failed && !is_bygone(stream, since_ns))
                copy_stream(index, stream);
        if (!trace->errors.failed)
            index_complete(index);
        if (trace->errors.failed)
            index_free(index);
    }
    index->trace = trace_unless_failed(trace, error);
}
