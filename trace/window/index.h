/* A trace's index in memory: each stream as a row of pieces, each with the summary of its records.
 * A piece starts as some whole blocks, or as a group of such pieces, and is split only where a
 * window needs a finer look. */
#ifndef GPUZONE_TRACE_WINDOW_INDEX_H
#define GPUZONE_TRACE_WINDOW_INDEX_H

#include "trace/trace.h"
#include "trace/window/digest.h"
#include "trace/window/needs.h"
#include "trace/window/piece.h"

struct indexed_stream {
    struct map_entry entry; /* by stream */
    struct stream *stream;
    uint8_t kind;
    block_list blocks; /* of the pieces that are no groups */
    piece_list pieces;
    uint64_t types;     /* of all its records: see summary_type_bit() */
    bool states_times;  /* some record has a time besides its own */
    bool may_be_midway; /* its last block so far may end within a record */
    bool is_left_out;   /* of every copy */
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
    const struct cut_needs *needs;    /* or NULL */
    struct map streams;               /* all but the definitions */
    ARRAY(uint64_t) definitions;      /* the offsets of their blocks, and of notes */
    FILE *groups;                     /* these two are of an index that a tree has made */
    struct definitions_digest digest; /* it stands in for `definitions` */
    bool omits_allocations;           /* copies have none, and so need not hold them all */
    uint64_t unsummarized_bytes;
    struct piece_cursor cursor;
    struct summary scratch;
};

/* Lists the pieces of an open trace for a cut, which uses no stored summary. index_free() is due
 * also if the trace's error log then shows a failure. */
void index_build(struct trace_index *index, struct trace *trace, const struct cut_needs *needs);
void index_free(struct trace_index *index);

/* The steps of building one. A block follows the stream's last piece, or starts another. */
struct indexed_stream *index_stream_get(struct trace_index *index, struct stream *from);
bool index_starts_piece(const struct indexed_stream *stream, const struct summary *summary,
                        bool follows_gap);
void index_add_block(struct trace_index *index, struct indexed_stream *stream,
                     const struct block *block, const struct summary *summary, bool starts_piece,
                     bool follows_gap);
/* Gives the stream's last piece a summary, if it lacks one. */
void index_close_piece(struct trace_index *index, struct indexed_stream *stream);

/* Decodes the blocks that have no summary. Needed once, before the pieces are used. */
void index_complete(struct trace_index *index);

/* Splits each piece that has `must_split` and several records, and each chosen group. Returns
 * whether there was one. */
bool index_split(struct trace_index *index);

/* Moves to a piece's start. Then gives its records, which last until the next call. */
void piece_seek(struct trace_index *index, const struct indexed_stream *stream,
                const struct piece *piece);
bool piece_next(struct trace_index *index, const struct piece *piece, struct record *record);

#endif
