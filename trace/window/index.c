/* Makes pieces from the blocks' summaries, and finer ones from their records. */
#include "trace/window/index.h"

#include "trace/window/groups.h"

/* Small blocks share a piece, so that the index stays small beside the file. */
#define PIECE_GOAL_BYTES ((uint64_t)32 * 1024)

enum { PIECE_GOAL_BLOCKS = 32, FIRST_SPLIT_RECORDS = 1024, SPLIT_FACTOR = 32 };

static void piece_set_summary(struct trace_index *index, struct piece *piece)
{
    const struct summary *summary = &index->scratch;
    const size_t size = summary->tally_count * sizeof *summary->tallies;
    free(piece->tallies);
    piece->tallies = size ? malloc(size) : NULL;
    piece->tally_count = piece->tallies ? summary->tally_count : 0;
    piece->summary = summary->fields;
    check_memory(&index->trace->errors, piece->tallies || !size);
    if (piece->tallies)
        memcpy(piece->tallies, summary->tallies, size);
}

static void shift_stated_times(const struct source *source, struct summary_fields *fields)
{
    if (!fields->latest_ns)
        return;
    fields->earliest_ns = (uint64_t)time_of_field(source, fields->earliest_ns);
    fields->latest_ns = (uint64_t)time_of_field(source, fields->latest_ns);
}

/* A gap lies where the records before it end. */
static struct piece gap_after(const struct piece *before)
{
    return (struct piece){.summary.first_ticks = before ? (uint64_t)piece_last_ns(before) : 0,
                          .first_ticks = before ? before->last_ticks : 0,
                          .last_ticks = before ? before->last_ticks : 0,
                          .is_gap = true};
}

static void add_summary(struct trace_index *index, const struct source *source, struct piece *piece,
                        const struct summary *summary)
{
    struct summary_fields fields = summary->fields;
    const uint64_t last_ticks = summary_last_ticks(&fields);
    if (!piece->summary.types || fields.first_ticks < piece->first_ticks)
        piece->first_ticks = fields.first_ticks;
    piece->last_ticks = last_ticks > piece->last_ticks ? last_ticks : piece->last_ticks;

    const double outer_share = fields.outer_ticks < fields.length_ticks
                                   ? (double)fields.outer_ticks / (double)fields.length_ticks
                                   : 1;
    const int64_t first_ns = source_ns(source, fields.first_ticks);
    fields.first_ticks = (uint64_t)first_ns;
    fields.length_ticks = (uint64_t)later(0, source_ns(source, last_ticks) - first_ns);
    fields.outer_ticks = (uint64_t)(outer_share * (double)fields.length_ticks + 0.5);
    shift_stated_times(source, &fields);

    summary_clear(&index->scratch);
    summary_append(&index->scratch, &piece->summary, piece->tallies, piece->tally_count);
    summary_append(&index->scratch, &fields, summary->tallies, summary->tally_count);
    piece_set_summary(index, piece);
}

struct indexed_stream *index_stream_get(struct trace_index *index, struct stream *from)
{
    struct indexed_stream *stream =
        map_get_or_fail(&index->streams, from, 0, sizeof *stream, &index->trace->errors);
    if (stream) {
        stream->stream = from;
        stream->kind = from->kind;
    }
    return stream;
}

static bool must_decode(const struct indexed_stream *stream, const struct summary *summary,
                        bool follows_gap)
{
    return !summary || (summary->fields.types & summary_type_bit(RECORD_FRAGMENT)) ||
           stream->may_be_midway || follows_gap;
}

bool index_starts_piece(const struct indexed_stream *stream, const struct summary *summary,
                        bool follows_gap)
{
    if (!stream->pieces.count || follows_gap)
        return true;
    const struct piece *last = &stream->pieces.items[stream->pieces.count - 1];
    return last->level || last->lacks_summary != must_decode(stream, summary, follows_gap) ||
           (!stream->may_be_midway &&
            (last->size >= PIECE_GOAL_BYTES || last->block_count >= PIECE_GOAL_BLOCKS));
}

void index_add_block(struct trace_index *index, struct indexed_stream *stream,
                     const struct block *block, const struct summary *summary, bool starts_piece,
                     bool follows_gap)
{
    piece_list *pieces = &stream->pieces;
    if (!array_reserve(pieces, 1 + (size_t)follows_gap) || !array_reserve(&stream->blocks, 1) ||
        !pieces->items) {
        check_memory(&index->trace->errors, false);
        return;
    }
    const bool lacks_summary = must_decode(stream, summary, follows_gap);
    stream->may_be_midway = !summary || (summary->fields.flags & SUMMARY_ENDS_IN_FRAGMENT);
    index->unsummarized_bytes += summary ? 0 : block->header.size;

    if (follows_gap) {
        const struct piece gap =
            gap_after(pieces->count ? &pieces->items[pieces->count - 1] : NULL);
        pieces->items[pieces->count++] = gap;
    }
    if (starts_piece)
        pieces->items[pieces->count++] =
            (struct piece){.block = stream->blocks.count, .lacks_summary = lacks_summary};
    struct piece *last = &pieces->items[pieces->count - 1];
    last->block_count++;
    last->size += sizeof block->header + block->header.size;
    if (!lacks_summary)
        add_summary(index, stream->stream->source, last, summary);
    stream->blocks.items[stream->blocks.count++] =
        (struct indexed_block){block->offset, follows_gap};
}

void index_build(struct trace_index *index, struct trace *trace, const struct cut_needs *needs)
{
    *index = (struct trace_index){trace, .needs = needs};
    struct block_cursor cursor = {0};
    for (struct block block; block_file_next(&trace->file, &cursor, &block);) {
        struct stream *stream = stream_find(&trace->sources, &trace->streams, &block.header);
        const enum block_order order = stream ? stream_advance(stream, &block) : BLOCK_FOLLOWS;
        if (order == BLOCK_REPEATED)
            continue;
        struct indexed_stream *indexed =
            stream && stream->kind != STREAM_DEFINITIONS ? index_stream_get(index, stream) : NULL;
        if (indexed)
            index_add_block(index, indexed, &block, NULL,
                            !indexed->pieces.count || order == BLOCK_AFTER_GAP,
                            order == BLOCK_AFTER_GAP);
        else
            check_memory(&trace->errors, array_push(&index->definitions, block.offset));
    }
}

void index_free(struct trace_index *index)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        for (size_t i = 0; i < stream->pieces.count; i++)
            free(stream->pieces.items[i].tallies);
        free(stream->pieces.items);
        free(stream->blocks.items);
    }
    map_clear(&index->streams);
    free(index->definitions.items);
    stream_release(&index->cursor.joiner);
}

/* ---- Reading a piece's records ---- */

/* Takes the next record of the blocks before `end_block`. False also after a malformed block. */
static inline bool cursor_next(struct trace_index *index, size_t end_block, struct record *record)
{
    struct piece_cursor *cursor = &index->cursor;
    while (!records_next(&cursor->records, record)) {
        struct block block;
        if (cursor->records.in.overrun || cursor->next_block >= end_block ||
            !block_file_load_at(&index->trace->file,
                                cursor->stream->blocks.items[cursor->next_block].offset, &block))
            return false;
        if (!cursor->joiner.fragments.count && !cursor->joiner.lacks_start) {
            cursor->block = cursor->next_block;
            cursor->record = 0;
        }
        cursor->joiner.after_gap = cursor->stream->blocks.items[cursor->next_block++].follows_gap;
        cursor->records = records_of(&index->trace->compression, &cursor->joiner, &block);
    }
    cursor->record++;
    return true;
}

static void cursor_start(struct trace_index *index, const struct indexed_stream *stream,
                         size_t block)
{
    struct piece_cursor *cursor = &index->cursor;
    stream_release(&cursor->joiner);
    *cursor = (struct piece_cursor){stream, .records.errors = &index->trace->errors, .block = block,
                                    .next_block = block};
}

/* Most records are zone edges, and most of those are short. */
static void skip_short_edges(struct piece_cursor *cursor, uint32_t end_record)
{
    struct zone_run run = zone_run_start(&cursor->records);
    uint32_t record = cursor->record;
    for (uint64_t site;
         record < end_record && (zone_run_take_end(&run) || zone_run_take_begin(&run, &site));)
        record++;
    cursor->record = record;
    zone_run_finish(&run, &cursor->records);
}

void piece_seek(struct trace_index *index, const struct indexed_stream *stream,
                const struct piece *piece)
{
    struct piece_cursor *cursor = &index->cursor;
    if (cursor->stream != stream || cursor->block != piece->block ||
        cursor->record > piece->first_record)
        cursor_start(index, stream, piece->block);
    for (struct record record;
         cursor->record < piece->first_record && cursor_next(index, stream->blocks.count, &record);)
        skip_short_edges(cursor, piece->first_record);
    cursor->left = piece->record_count;
}

bool piece_next(struct trace_index *index, const struct piece *piece, struct record *record)
{
    struct piece_cursor *cursor = &index->cursor;
    if (piece->block_count)
        return cursor_next(index, piece->block + piece->block_count, record);
    return cursor->left && cursor->left-- &&
           cursor_next(index, cursor->stream->blocks.count, record);
}

/* ---- Splitting ---- */

/* What a record is to the nesting of a thread's own zones. A fiber's zones nest elsewhere; but the
 * time from entering a fiber to being in none nests like a zone, and a switch annotates that. */
static uint32_t nesting_type(const struct record *record, uint64_t *fiber)
{
    struct fiber_record next;
    struct fields in = record->fields;
    if (record->type != RECORD_FIBER || !fiber_record_get(&in, &next))
        return *fiber && record_belongs_to_zone(record) ? RECORD_FIBER : record->type;
    const uint64_t last = *fiber;
    *fiber = next.fiber;
    if (!last)
        return next.fiber ? RECORD_ZONE_BEGIN : RECORD_FIBER;
    return next.fiber ? RECORD_ZONE_ATTRIBUTES : RECORD_ZONE_END;
}

struct splitter {
    struct trace_index *index;
    struct indexed_stream *stream;
    piece_list pieces;
    struct piece piece; /* in progress; its summary is the index's scratch */
    uint64_t fiber;
};

static void finish_piece(struct splitter *splitter)
{
    struct trace_index *index = splitter->index;
    struct piece *piece = &splitter->piece;
    if (piece->record_count) {
        shift_stated_times(splitter->stream->stream->source, &index->scratch.fields);
        piece_set_summary(index, piece);
        if (!check_memory(&index->trace->errors, array_push(&splitter->pieces, *piece)))
            free(piece->tallies);
    }
    *piece = (struct piece){0};
    summary_clear(&index->scratch);
}

static inline void add_record(struct splitter *splitter, struct record record)
{
    struct trace_index *index = splitter->index;
    const struct stream *stream = splitter->stream->stream;
    struct piece *piece = &splitter->piece;
    if (!piece->record_count++) {
        piece->block = index->cursor.block;
        piece->first_record = index->cursor.record - 1;
        piece->fiber = splitter->fiber;
        piece->first_ticks = record.ticks;
    }
    piece->first_ticks = record.ticks < piece->first_ticks ? record.ticks : piece->first_ticks;
    piece->last_ticks = record.ticks > piece->last_ticks ? record.ticks : piece->last_ticks;
    if (splitter->fiber || !record_is_zone_edge(&record)) {
        const enum record_need need =
            index->needs ? needs_record(index->needs, stream, &record, splitter->fiber) : NEED_NONE;
        piece->is_wanted |= need == NEED_IN_PLACE;
        piece->has_loose |= need == NEED_ANYWHERE;
        const uint32_t type = record.type;
        record.type = nesting_type(&record, &splitter->fiber);
        splitter->stream->types |= summary_type_bit(type);
    }
    record.ticks = (uint64_t)source_ns(stream->source, record.ticks);
    summary_add(&index->scratch, &record);
}

/* Does what add_record() would for the short zone edges that follow one, up to the first end of an
 * earlier zone. Only a zone at the lowest level needs its time in ns. */
static void add_short_edges(struct splitter *splitter, uint32_t most)
{
    struct piece_cursor *cursor = &splitter->index->cursor;
    struct summary_fields *fields = &splitter->index->scratch.fields;
    const struct source *source = splitter->stream->stream->source;
    struct zone_run run = zone_run_start(&cursor->records);
    if (run.ticks != splitter->piece.last_ticks)
        return;
    uint32_t count = 0;
    uint64_t opens = fields->zone_opens;
    for (uint64_t site, before = run.ticks; count < most; count++, before = run.ticks) {
        if (opens && zone_run_take_end(&run))
            opens--;
        else if (!zone_run_take_begin(&run, &site))
            break;
        else if (!opens++)
            fields->outer_ticks +=
                (uint64_t)(source_ns(source, run.ticks) - source_ns(source, before));
    }
    zone_run_finish(&run, &cursor->records);
    cursor->record += count;
    cursor->left -= count;
    splitter->piece.record_count += count;
    splitter->piece.last_ticks = run.ticks;
    fields->zone_opens = opens;
    fields->length_ticks = (uint64_t)source_ns(source, run.ticks) - fields->first_ticks;
}

static void split_piece(struct splitter *splitter, const struct piece *piece)
{
    struct trace_index *index = splitter->index;
    struct piece_cursor *cursor = &index->cursor;
    const uint32_t most = piece->block_count                   ? FIRST_SPLIT_RECORDS
                          : piece->record_count > SPLIT_FACTOR ? SPLIT_FACTOR
                                                               : 1;
    const size_t first = splitter->pieces.count;
    splitter->fiber = piece->fiber;
    summary_clear(&index->scratch);
    piece_seek(index, splitter->stream, piece);
    for (;;) {
        for (struct record record; piece_next(index, piece, &record);) {
            add_record(splitter, record);
            const uint32_t room = most - splitter->piece.record_count;
            if (record_is_zone_edge(&record) && !splitter->fiber)
                add_short_edges(splitter,
                                piece->block_count || room < cursor->left ? room : cursor->left);
            if (splitter->piece.record_count == most)
                finish_piece(splitter);
        }
        finish_piece(splitter);
        if (!cursor->records.in.overrun)
            break;
        piece_list *pieces = &splitter->pieces;
        const struct piece gap =
            gap_after(pieces->count ? &pieces->items[pieces->count - 1] : NULL);
        check_memory(&index->trace->errors, array_push(pieces, gap));
        splitter->fiber = 0;
        cursor_start(index, splitter->stream, cursor->next_block);
        if (cursor->block < piece->block + piece->block_count)
            splitter->stream->blocks.items[cursor->block].follows_gap = true;
    }
    for (size_t i = first; i < splitter->pieces.count; i++)
        splitter->pieces.items[i].size = piece->size / (splitter->pieces.count - first);
}

/* A piece of several blocks need not be decoded, if each has a summary of whole records. */
static bool split_into_blocks(struct splitter *splitter, const struct piece *piece)
{
    struct trace_index *index = splitter->index;
    struct block_file *file = &index->trace->file;
    piece_list *pieces = &splitter->pieces;
    const size_t first = pieces->count;
    if (piece->block_count < 2 || piece->lacks_summary || index->needs ||
        !array_reserve(pieces, piece->block_count))
        return false;
    index->cursor.stream = NULL; /* this uses the trace's buffers */
    for (size_t i = piece->block; i < piece->block + piece->block_count; i++) {
        struct block block;
        const struct summary *summary =
            block_file_load_at(file, splitter->stream->blocks.items[i].offset, &block)
                ? block_file_summary(file, &block)
                : NULL;
        if (!summary || (summary->fields.types & summary_type_bit(RECORD_FRAGMENT))) {
            while (pieces->count > first)
                free(pieces->items[--pieces->count].tallies);
            return false;
        }
        struct piece *own = &pieces->items[pieces->count++];
        *own = (struct piece){.block = i, 1, .size = sizeof block.header + block.header.size};
        add_summary(index, splitter->stream->stream->source, own, summary);
    }
    return true;
}

static bool can_split(const struct piece *piece)
{
    return (piece->must_split && (piece->block_count || piece->record_count > 1)) ||
           ((piece->level || piece->lacks_summary) && piece->is_chosen);
}

void index_close_piece(struct trace_index *index, struct indexed_stream *stream)
{
    struct piece *piece = &stream->pieces.items[stream->pieces.count - 1];
    if (!piece->lacks_summary)
        return;
    struct splitter splitter = {index, .stream = stream};
    index->cursor.stream = NULL;
    split_piece(&splitter, piece);
    struct piece whole =
        pieces_join(splitter.pieces.items, splitter.pieces.count, &index->trace->errors);
    whole.block = piece->block;
    whole.block_count = piece->block_count;
    whole.size = piece->size;
    /* What is malformed must show as gaps, which only splitting it makes. */
    whole.lacks_summary = whole.is_wanted;
    *piece = whole;
    for (size_t i = 0; i < splitter.pieces.count; i++)
        free(splitter.pieces.items[i].tallies);
    free(splitter.pieces.items);
}

bool index_split(struct trace_index *index)
{
    bool has_split = false;
    index->cursor.stream = NULL; /* the trace's buffers may have been used since */
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        bool has_any = false;
        for (size_t i = 0; i < stream->pieces.count && !has_any; i++)
            has_any = can_split(&stream->pieces.items[i]);
        if (!has_any)
            continue;
        struct splitter splitter = {index, .stream = stream};
        if (!check_memory(&index->trace->errors,
                          array_reserve(&splitter.pieces, stream->pieces.count)))
            return false;
        for (size_t i = 0; i < stream->pieces.count; i++) {
            struct piece *piece = &stream->pieces.items[i];
            const bool splits = can_split(piece);
            piece->must_split = false;
            if (splits && piece->level)
                group_load(index->groups, piece, stream->stream->source, &splitter.pieces,
                           &stream->blocks, &index->trace->errors);
            else if (splits && !split_into_blocks(&splitter, piece))
                split_piece(&splitter, piece);
            if (splits ||
                !check_memory(&index->trace->errors, array_push(&splitter.pieces, *piece)))
                free(piece->tallies);
        }
        free(stream->pieces.items);
        stream->pieces = splitter.pieces;
        has_split = true;
    }
    return has_split;
}

void index_complete(struct trace_index *index)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        for (size_t i = 0; i < stream->pieces.count; i++)
            stream->pieces.items[i].must_split = stream->pieces.items[i].lacks_summary;
    index_split(index);
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        for (size_t i = 0; i < stream->pieces.count; i++) {
            stream->types |= stream->pieces.items[i].summary.types;
            stream->states_times |= stream->pieces.items[i].summary.latest_ns != 0;
        }
    }
}
