/* A trace's index in memory: each stream as a row of pieces, each with the summary of its records.
 * A piece starts as some whole blocks, and is split only where a window needs a finer look. */
#ifndef GPUZONE_TRACE_WINDOW_INDEX_H
#define GPUZONE_TRACE_WINDOW_INDEX_H

#include "format/marks.h"
#include "format/summary.h"
#include "trace/trace.h"
#include "trace/window/needs.h"

struct piece {
    struct summary_fields summary; /* with all its times in ns of the trace's clock */
    struct summary_tally *tallies;
    uint32_t tally_count;
    uint64_t first_ticks, last_ticks;

    size_t block;         /* of the stream: where its records are counted from */
    uint32_t block_count; /* until it is split */
    uint32_t first_record, record_count;
    uint64_t size;  /* of its blocks, or its share of them */
    uint64_t fiber; /* that the thread is in at its start */

    bool is_gap;                              /* it has no records: some are missing here */
    bool is_wanted;                           /* it has a record that is NEED_IN_PLACE */
    bool has_loose;                           /* the same for NEED_ANYWHERE */
    bool lacks_summary;                       /* so it must be split before it is of use */
    bool is_chosen, is_enclosing, must_split; /* see choose.h */
    uint32_t unended_labels[LABEL_SCOPES];
};

struct indexed_block {
    uint64_t offset, position;
    bool follows_gap;
};

struct indexed_stream {
    struct map_entry entry; /* by stream */
    struct stream *stream;
    uint8_t kind;
    ARRAY(struct indexed_block) blocks;
    ARRAY(struct piece) pieces;
    uint64_t types;     /* of all its records: see summary_type_bit() */
    bool states_times;  /* some record has a time besides its own */
    bool may_be_midway; /* its last block so far may end within a record */
    bool is_left_out;   /* of every copy */

    /* For a follower: the first block that it has not seen, and where that starts in the copy. */
    size_t first_new_block;
    uint64_t first_new_position;
};

/* The records of one piece after another. */
struct piece_cursor {
    const struct indexed_stream *stream;
    struct stream joiner; /* holds the fragments */
    struct block_records records;
    size_t block, next_block; /* that `record` is counted from, and that is loaded next */
    uint32_t record, left;    /* `left` in the present piece */
};

struct trace_index {
    struct trace *trace;
    const struct cut_needs *needs; /* or NULL */
    struct map streams;            /* all but the definitions */
    ARRAY(uint64_t) definitions;   /* the offsets of their blocks, and of notes */
    uint64_t unsummarized_bytes;
    struct piece_cursor cursor;
    struct summary scratch;
};

/* Lists the pieces of a trace whose host clocks are fitted. With `needs`, no stored summary is
 * used. index_free() is due also if the trace's error log then shows a failure. */
void index_build(struct trace_index *index, struct trace *trace, const struct cut_needs *needs);
void index_free(struct trace_index *index);

/* Decodes the blocks that have no summary. Needed once, before the pieces are used. */
void index_complete(struct trace_index *index);

/* Splits each piece that has `must_split` and several records. Returns whether there was one. */
bool index_split(struct trace_index *index);

/* Moves to a piece's start. Then gives its records, which last until the next call. */
void piece_seek(struct trace_index *index, const struct indexed_stream *stream,
                const struct piece *piece);
bool piece_next(struct trace_index *index, const struct piece *piece, struct record *record);

static inline int64_t piece_first_ns(const struct piece *piece)
{
    return (int64_t)piece->summary.first_ticks;
}

static inline int64_t piece_last_ns(const struct piece *piece)
{
    return (int64_t)summary_last_ticks(&piece->summary);
}

static inline uint32_t piece_unended_labels(const struct piece *piece, uint32_t scope)
{
    return is_label_scope(scope) ? piece->unended_labels[scope - SCOPE_LABEL] : 0;
}

#endif
