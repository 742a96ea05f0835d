/* The unit of a trace's index: consecutive records of one stream, and their summary. */
#ifndef GPUZONE_TRACE_WINDOW_PIECE_H
#define GPUZONE_TRACE_WINDOW_PIECE_H

#include "base/array.h"
#include "format/marks.h"
#include "format/summary.h"
#include "trace/gpu/unended_labels.h"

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

    /* Above 0 it is a group of pieces of lower levels, which splitting it loads. Until then its
     * records cannot be read, and `block` means nothing. */
    uint8_t level;
    uint64_t members_offset;

    bool is_gap;                              /* it has no records: some are missing here */
    bool is_wanted;                           /* it has a record that is NEED_IN_PLACE, or a gap */
    bool has_loose;                           /* the same for NEED_ANYWHERE */
    bool lacks_summary;                       /* so it must be split before it is of use */
    bool is_chosen, is_enclosing, must_split; /* see choose.h */
    uint32_t unended_labels[LABEL_SCOPES];
};

struct indexed_block {
    uint64_t offset;
    bool follows_gap;
};

typedef ARRAY(struct piece) piece_list;
typedef ARRAY(struct indexed_block) block_list;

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
