/* Blocks are compressed by anything from 1 to 256, so their stored sizes tell too little. */
#include "trace/window/cost.h"

#include <zstd.h>

enum { QUEUE_WEIGHT = 4, FREE_PIECES_PER_STREAM = 12, USUAL_PIECE_BYTES = 32 * 1024 };

static uint64_t record_bytes(struct trace_index *index, const struct indexed_stream *stream,
                             const struct piece *piece)
{
    if (piece->level || !piece->block_count)
        return piece->size;
    uint64_t bytes = 0;
    struct block block;
    for (size_t i = piece->block;
         i < piece->block + piece->block_count &&
         block_file_load_at(&index->trace->file, stream->blocks.items[i].offset, &block);
         i++) {
        const uint64_t size = block.header.encoding == ENCODING_PLAIN
                                  ? block.header.size
                                  : ZSTD_getFrameContentSize(block.payload, block.header.size);
        bytes += size < BLOCK_MAX_PAYLOAD ? size : BLOCK_MAX_PAYLOAD;
    }
    return bytes;
}

bool piece_is_within(const struct piece *piece, int64_t from_ns, int64_t to_ns)
{
    const struct summary_fields *summary = &piece->summary;
    return (piece_first_ns(piece) >= from_ns && piece_last_ns(piece) <= to_ns) ||
           (!summary->length_ticks && summary->latest_ns &&
            (int64_t)summary->earliest_ns >= from_ns && (int64_t)summary->latest_ns <= to_ns);
}

/* As if its records were evenly spread. A group's may be anywhere in it. */
static double share_within(const struct piece *piece, int64_t from_ns, int64_t to_ns)
{
    const int64_t first_ns = piece_first_ns(piece), last_ns = piece_last_ns(piece);
    if (piece_is_within(piece, from_ns, to_ns))
        return 1;
    const int64_t ns = (last_ns < to_ns ? last_ns : to_ns) - later(first_ns, from_ns);
    return ns <= 0 || piece->level ? 0 : (double)ns / (double)(last_ns - first_ns);
}

bool cost_is_within(struct trace_index *index, int64_t from_ns, int64_t to_ns, bool counts_outside,
                    uint64_t most_bytes)
{
    double bytes = 0;
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        size_t outside_count = 0;
        for (size_t i = 0; i < stream->pieces.count; i++) {
            const struct piece *piece = &stream->pieces.items[i];
            double share = piece->is_chosen ? share_within(piece, from_ns, to_ns) : 0;
            /* Of a group, as little as one member may be needed. */
            if (counts_outside && piece->is_chosen && share <= 0 &&
                ++outside_count > FREE_PIECES_PER_STREAM) {
                share = !piece->level;
                bytes += piece->level ? USUAL_PIECE_BYTES : 0;
            }
            if (share > 0)
                bytes += share * (double)record_bytes(index, stream, piece) *
                         (stream->kind == STREAM_QUEUE ? QUEUE_WEIGHT : 1);
            if (bytes > (double)most_bytes)
                return false;
        }
    }
    return true;
}
