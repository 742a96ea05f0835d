/* Copies a stream piece by piece, through one block builder. */
#include "trace/window/copy.h"

#include "format/block_builder.h"
#include "format/results_run.h"
#include "trace/gpu/queue_records.h"

/* Of the blocks that are built. The buffer has room for any that is copied whole. */
#define BLOCK_CAPACITY ((size_t)64 * 1024)

struct copier {
    struct trace_index *index;
    struct block_writer *writer;
    struct error_log *errors;
    struct indexed_stream *stream;
    struct block_builder builder;
    bool has_begun, has_ended; /* the copy of the stream */
    uint64_t awaited_lock;     /* by the thread, at the last record copied; or 0 */

    bool stores_times;
    struct map submits; /* those that await their results */
    struct stamp_buffer stamps;
    ARRAY(uint8_t) fields;
};

struct copied_submit {
    struct map_entry entry; /* by id */
    uint64_t ticks;
    struct result_counts counts;
};

static void put(struct copier *copier, const struct record *record)
{
    block_builder_add(&copier->builder, record);
    copier->has_begun = true;
    copier->has_ended |= record->type == RECORD_STREAM_END;
    struct fields in = record->fields;
    struct lock_record lock;
    if (record->type == RECORD_FIBER)
        copier->awaited_lock = 0;
    else if (record->type == RECORD_LOCK && lock_record_get(&in, &lock) && lock.action != LOCK_MARK)
        copier->awaited_lock = lock.action <= LOCK_WAIT_SHARED ? lock.lock : 0;
}

static void put_bare(struct copier *copier, uint32_t type, uint64_t ticks)
{
    put(copier, &(struct record){.type = type, .ticks = ticks});
}

/* Room for a record's fields, or NULL. */
static uint8_t *fields_room(struct copier *copier, size_t size)
{
    return check_memory(copier->errors, array_fit(&copier->fields, size)) ? copier->fields.items
                                                                          : NULL;
}

static void put_fields(struct copier *copier, uint32_t type, uint64_t ticks, const uint8_t *end)
{
    put(copier, &(struct record){type, ticks, .fields = {copier->fields.items, end, false}});
}

/* ---- Chosen records ---- */

static void note_submit(struct copier *copier, struct record record)
{
    struct decoded_submit decoded;
    if (!submit_get(&record.fields, &decoded) || !decoded.counts.stamps)
        return;
    struct copied_submit *submit =
        map_get_or_fail(&copier->submits, NULL, decoded.id, sizeof *submit, copier->errors);
    if (submit) {
        submit->ticks = record.ticks;
        submit->counts = decoded.counts;
    }
}

/* A clock that is fitted to fewer submits gives other times, so results take theirs along. */
static void add_fitted_times(struct copier *copier, struct record *record)
{
    const struct stream *stream = copier->stream->stream;
    struct fields in = record->fields;
    struct queue_results_record results;
    queue_results_record_get(&in, &results);
    struct copied_submit *submit = map_find(&copier->submits, NULL, results.submit);
    if (!submit)
        return;
    const size_t count = submit->counts.stamps;
    if (stream->queue->fit && results_decode(&results, &in, submit->counts, &copier->stamps,
                                             copier->errors) == LOSS_NONE) {
        const size_t size = (size_t)(in.next - record->fields.next);
        results_fit(stream, in, count, submit->ticks, record->ticks, &copier->stamps);
        uint8_t *const start = fields_room(copier, size + count * fitted_stamp_max_size);
        if (start) {
            memcpy(start, record->fields.next, size);
            const uint8_t *end =
                fitted_times_put(start + size, stream->source, &copier->stamps, count);
            record->fields = (struct fields){start, end, false};
        }
    }
    map_remove(&copier->submits, submit);
}

/* A run is chosen for any one of its submits, so the results of the others are left out. */
static void copy_results_run(struct copier *copier, struct record record)
{
    struct results_run run;
    for (results_run_open(&run, &record); results_run_next(&run, &record);) {
        if (!map_find(&copier->submits, NULL, record_first_field(record.fields)))
            continue;
        add_fitted_times(copier, &record);
        put(copier, &record);
    }
}

static enum record_need need_of(const struct copier *copier, const struct record *record,
                                uint64_t *fiber)
{
    const struct cut_needs *needs = copier->index->needs;
    if (!needs || (!*fiber && record_is_zone_edge(record)))
        return NEED_NONE;
    const enum record_need need = needs_record(needs, copier->stream->stream, record, *fiber);
    *fiber = record->type == RECORD_FIBER ? record_first_field(record->fields) : *fiber;
    return need;
}

/* Whether the piece is whole blocks of whole records, none of which put() need look at. */
static bool can_copy_blocks(const struct copier *copier, const struct piece *piece)
{
    struct block_file *file = &copier->index->trace->file;
    const piece_list *pieces = &copier->stream->pieces;
    const uint64_t lock = summary_type_bit(RECORD_LOCK);
    /* Only the last lock record before a stand-in tells whether the thread waits. */
    const bool has_later_lock = piece + 1 < pieces->items + pieces->count && piece[1].is_chosen &&
                                (piece[1].summary.types & lock);
    const uint64_t telling =
        summary_type_bit(RECORD_FRAGMENT) | summary_type_bit(RECORD_FIBER) |
        summary_type_bit(RECORD_STREAM_END) | (has_later_lock ? 0 : lock) |
        (copier->index->omits_allocations ? summary_type_bit(RECORD_MEMORY) : 0);
    bool can = piece->block_count && !copier->index->needs && !(piece->summary.types & telling);
    for (size_t i = piece->block; can && i < piece->block + piece->block_count; i++) {
        const struct indexed_block *listed = &copier->stream->blocks.items[i];
        struct block block;
        const struct summary *summary = block_file_load_at(file, listed->offset, &block)
                                            ? block_file_summary(file, &block)
                                            : NULL;
        can = summary && !(summary->fields.types & telling) && !listed->follows_gap;
    }
    return can;
}

/* Many times as quick as to copy their records. */
static void copy_blocks(struct copier *copier, const struct piece *piece)
{
    struct trace *trace = copier->index->trace;
    struct block_builder *builder = &copier->builder;
    struct block block;
    copier->index->cursor.stream = NULL; /* this uses the trace's buffers */
    copier->has_begun = true;
    if (piece->summary.types & summary_type_bit(RECORD_LOCK))
        copier->awaited_lock = 0;
    for (size_t i = piece->block;
         i < piece->block + piece->block_count &&
         block_file_load_at(&trace->file, copier->stream->blocks.items[i].offset, &block);
         i++) {
        block_builder_finish(builder);
        const struct fields records = block_expand(&trace->compression, &block);
        builder->header.size = (uint32_t)fields_left(&records);
        memcpy(builder->buffer.bytes + sizeof builder->header, records.next, builder->header.size);
        const struct summary *summary = block_file_summary(&trace->file, &block);
        if (summary)
            builder->summary = *summary;
        block_builder_finish(builder);
        builder->header.position += records.overrun; /* a gap, by which the reader counts it */
    }
}

static void copy_piece(struct copier *copier, const struct piece *piece)
{
    struct indexed_stream *stream = copier->stream;
    if (can_copy_blocks(copier, piece)) {
        copy_blocks(copier, piece);
        return;
    }
    uint64_t fiber = piece->fiber;
    piece_seek(copier->index, stream, piece);
    for (struct record record; piece_next(copier->index, piece, &record);) {
        if (record.type == RECORD_MEMORY && copier->index->omits_allocations)
            continue;
        if (copier->stores_times && record.type == RECORD_QUEUE_SUBMIT)
            note_submit(copier, record);
        else if (copier->stores_times && record.type == RECORD_QUEUE_RESULTS)
            add_fitted_times(copier, &record);
        if (copier->stores_times && record.type == RECORD_QUEUE_RESULTS_RUN)
            copy_results_run(copier, record);
        else if (need_of(copier, &record, &fiber) != NEED_ABSENT)
            put(copier, &record);
    }
}

/* A gap shows only with a block after it. */
static void copy_gap(struct copier *copier, uint64_t ticks)
{
    block_builder_finish(&copier->builder);
    copier->builder.header.position++;
    put_bare(copier, RECORD_CUT, ticks);
}

/* ---- Stand-ins ---- */

/* Pieces in a row that are not chosen. */
struct left_out {
    const struct piece *begin, *end;
    uint64_t first_ticks, last_ticks;
};

static uint64_t ticks_at(const struct source *source, const struct left_out *run, int64_t ns)
{
    uint64_t low = run->first_ticks;
    for (uint64_t high = run->last_ticks; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (source_ns(source, middle) < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether a thread wrote them of itself. One such record would make a sampler's stream a thread's.
 */
static bool has_own_records(uint64_t types)
{
    for (uint32_t type = 0; type < 64; type++)
        if ((types >> type & 1) && type != RECORD_FRAGMENT && type != RECORD_STREAM_END &&
            !record_has_trait(type, TRAIT_OBSERVED))
            return true;
    return false;
}

/* One nameless zone lasts as long as all of the run's together, so the self time of the zone around
 * them stays. It also announces the thread. */
static void stand_in_for_zones(struct copier *copier, const struct left_out *run)
{
    struct trace_index *index = copier->index;
    const struct summary_fields *all = &index->scratch.fields;
    summary_clear(&index->scratch);
    for (const struct piece *piece = run->begin; piece < run->end; piece++)
        summary_append(&index->scratch, &piece->summary, NULL, 0);
    const uint64_t unannounced = summary_type_bit(RECORD_COUNTER_VALUE) |
                                 summary_type_bit(RECORD_SLICE_END) | summary_type_bit(RECORD_CUT) |
                                 summary_type_bit(RECORD_STREAM_START);
    bool is_open = has_own_records(all->types & ~unannounced) && !run->begin->fiber;
    const uint64_t inner_ns =
        all->length_ticks > all->outer_ticks ? all->length_ticks - all->outer_ticks : 0;
    const uint64_t end_ticks =
        ticks_at(copier->stream->stream->source, run, (int64_t)(all->first_ticks + inner_ns));
    /* The run ends the wait, which would else seem never to have ended. */
    if (copier->awaited_lock && (all->types & summary_type_bit(RECORD_LOCK)) &&
        fields_room(copier, lock_record_max_size))
        put_fields(
            copier, RECORD_LOCK, run->first_ticks,
            lock_record_put(copier->fields.items,
                            &(struct lock_record){LOCK_GIVE_UP, .lock = copier->awaited_lock}));
    if (is_open)
        put_bare(copier, RECORD_ZONE_BEGIN, run->first_ticks);
    for (const struct piece *piece = run->begin; piece < run->end; piece++) {
        if (!piece->has_loose)
            continue;
        uint64_t fiber = piece->fiber;
        piece_seek(index, copier->stream, piece);
        for (struct record record; piece_next(index, piece, &record);) {
            if (need_of(copier, &record, &fiber) != NEED_ANYWHERE)
                continue;
            if (is_open && record.ticks >= end_ticks)
                put_bare(copier, RECORD_ZONE_END, end_ticks);
            is_open &= record.ticks < end_ticks;
            put(copier, &record);
        }
    }
    if (is_open)
        put_bare(copier, RECORD_ZONE_END, end_ticks);
}

/* A nameless zone spans each stretch that has zones, up to a pause of `rough_ns` between them. */
static void stand_in_roughly(struct copier *copier, const struct left_out *run, int64_t rough_ns)
{
    bool is_open = false;
    uint64_t depth = 0;
    for (const struct piece *piece = run->begin; piece < run->end; piece++) {
        const struct summary_fields *summary = &piece->summary;
        if (!is_open && (summary->types & summary_type_bit(RECORD_ZONE_BEGIN))) {
            put_bare(copier, RECORD_ZONE_BEGIN, piece->first_ticks);
            is_open = true;
        }
        depth +=
            summary->zone_opens - (summary->zone_closes < depth ? summary->zone_closes : depth);
        if (is_open && (piece + 1 == run->end ||
                        (!depth && piece_first_ns(piece + 1) - piece_last_ns(piece) >= rough_ns))) {
            put_bare(copier, RECORD_ZONE_END, piece->last_ticks);
            is_open = false;
        }
    }
}

struct joined_tally {
    struct map_entry entry; /* by key */
    struct summary_tally tally;
};

static void join_tallies(struct copier *copier, const struct left_out *run, uint32_t type,
                         struct map *joined)
{
    for (const struct piece *piece = run->begin; piece < run->end; piece++) {
        for (uint32_t i = 0; i < piece->tally_count; i++) {
            struct summary_tally tally = piece->tallies[i];
            struct joined_tally *sum =
                tally.type == type
                    ? map_get_or_fail(joined, NULL, tally.key, sizeof *sum, copier->errors)
                    : NULL;
            /* A label that never ends is nothing that a later end could miss. */
            tally.count -= type == RECORD_QUEUE_SUBMIT ? piece_unended_labels(piece, tally.key) : 0;
            if (sum)
                summary_tally_append(&sum->tally, &tally);
        }
    }
}

static void stand_in_for_frames(struct copier *copier, const struct left_out *run)
{
    struct map series = {0};
    join_tallies(copier, run, RECORD_FRAME, &series);
    uint8_t *const out = fields_room(copier, frames_left_out_record_max_size);
    for (MAP_EACH(joined_tally, each, &series)) {
        const struct frames_left_out_record record = {
            each->entry.number, each->tally.count, each->tally.first_type, each->tally.last_type};
        if (out)
            put_fields(copier, RECORD_FRAMES_LEFT_OUT, run->last_ticks,
                       frames_left_out_record_put(out, &record));
    }
    map_clear(&series);
}

/* Ends what the run ends of earlier zones, and begins hidden zones for later ends to find. */
static void stand_in_for_marks(struct copier *copier, const struct left_out *run)
{
    enum { MARK_ROOM = MARK_HEADER_SIZE + mark_begin_max_size };
    struct map scopes = {0};
    join_tallies(copier, run, RECORD_QUEUE_SUBMIT, &scopes);
    uint8_t *const out = fields_room(copier, queue_submit_record_max_size + MARK_ROOM);
    for (MAP_EACH(joined_tally, each, &scopes)) {
        const uint64_t count = (uint64_t)each->tally.closes + each->tally.count;
        for (uint64_t i = 0; out && i < count && i < (uint64_t)2 * MAX_DEPTH; i++) {
            const bool ends = i < each->tally.closes;
            const struct gpu_mark mark = {.op = ends ? MARK_END : MARK_BEGIN,
                                          .stamp = ends ? STAMP_PREVIOUS : STAMP_HIDDEN,
                                          .scope = (uint8_t)each->entry.number};
            uint8_t bytes[MARK_ROOM];
            mark_finish(bytes, mark_put(bytes, &mark));
            const size_t size = mark_size(bytes);
            uint8_t *marks =
                queue_submit_record_put(out, &(struct queue_submit_record){0, 0, size});
            put_fields(copier, RECORD_QUEUE_SUBMIT, run->first_ticks,
                       (uint8_t *)memcpy(marks, bytes, size) + size);
        }
    }
    map_clear(&scopes);
}

/* ---- Streams ---- */

static struct left_out left_out_of(const struct piece *begin, const struct piece *end)
{
    struct left_out run = {begin, end, begin->first_ticks, 0};
    for (const struct piece *piece = begin; piece < end; piece++) {
        run.first_ticks =
            piece->first_ticks < run.first_ticks ? piece->first_ticks : run.first_ticks;
        run.last_ticks = piece->last_ticks > run.last_ticks ? piece->last_ticks : run.last_ticks;
    }
    return run;
}

static void copy_pieces(struct copier *copier, const struct choice *choice)
{
    const struct indexed_stream *stream = copier->stream;
    const struct piece *piece = stream->pieces.items, *const end = piece + stream->pieces.count;
    /* The times of a stream's first and last records are those of its thread and its process. */
    const bool keeps_its_ends = has_own_records(stream->types);
    const struct left_out whole = left_out_of(piece, end);
    if (keeps_its_ends && !piece->is_chosen)
        put_bare(copier, RECORD_CUT, piece->first_ticks);
    for (const struct piece *next; piece < end && !copier->errors->failed; piece = next) {
        next = piece + 1;
        if (piece->is_chosen) {
            if (piece->is_gap)
                copy_gap(copier, piece->first_ticks || next == end ? piece->first_ticks
                                                                   : next->first_ticks);
            else
                copy_piece(copier, piece);
            continue;
        }
        /* An outline has a frame for each piece, by which a frame's number leads to its time. */
        while (next < end && !next->is_chosen &&
               !(choice->is_outline && stream->kind == STREAM_SHARED))
            next++;
        const struct left_out run = left_out_of(piece, next);
        if (stream->kind == STREAM_SHARED)
            stand_in_for_frames(copier, &run);
        else if (stream->kind == STREAM_THREAD && choice->rough_ns)
            stand_in_roughly(copier, &run, choice->rough_ns);
        else if (stream->kind == STREAM_THREAD && !choice->is_outline)
            stand_in_for_zones(copier, &run);
        else if (stream->kind == STREAM_QUEUE && !choice->is_outline)
            stand_in_for_marks(copier, &run);
    }
    const bool ends = stream->types & summary_type_bit(RECORD_STREAM_END);
    if (!copier->has_ended && (keeps_its_ends || (ends && copier->has_begun)))
        put_bare(copier, ends ? RECORD_STREAM_END : RECORD_CUT, whole.last_ticks);
}

static void copy_stream(struct copier *copier, struct indexed_stream *stream,
                        const struct choice *choice, uint32_t span)
{
    const struct stream *from = stream->stream;
    copier->stream = stream;
    copier->awaited_lock = 0;
    copier->has_begun = copier->has_ended = copier->stores_times = false;
    for (size_t i = 0; i < stream->pieces.count && from->queue && copier->index->needs; i++)
        copier->stores_times |= !stream->pieces.items[i].is_chosen;
    copier->builder.header = (struct block_header){.source = from->source->id,
                                                   .span = span,
                                                   .stream = (uint32_t)(from->entry.number >> 8),
                                                   .tid = from->tid,
                                                   .kind = from->kind};
    copy_pieces(copier, choice);
    block_builder_finish(&copier->builder);
    map_clear(&copier->submits);
}

void pieces_copy(struct trace_index *index, const struct choice *choice, uint32_t span,
                 struct block_writer *writer)
{
    struct trace *trace = index->trace;
    struct block block;
    for (size_t i = 0; i < index->definitions.count &&
                       block_file_load_at(&trace->file, index->definitions.items[i], &block);
         i++) {
        const struct source *source = map_find(&trace->sources, NULL, block.header.source);
        if (!source || !source->is_left_out)
            block_writer_add(writer, block);
    }

    struct copier copier = {index, writer, &trace->errors,
                            .builder = {.buffer = {malloc(BLOCK_BUFFER_SIZE(BLOCK_MAX_PAYLOAD)),
                                                   BLOCK_BUFFER_SIZE(BLOCK_CAPACITY)},
                                        .write = block_writer_add_built,
                                        .context = writer}};
    index->cursor.stream = NULL; /* the trace's buffers have been used since */
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        if (check_memory(&trace->errors, copier.builder.buffer.bytes) && !stream->is_left_out &&
            stream->pieces.count)
            copy_stream(&copier, stream, choice, span);
    free(copier.builder.buffer.bytes);
    free(copier.fields.items);
    stamp_buffer_free(&copier.stamps);
}
