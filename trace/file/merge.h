/* Lets the streams advance together in time, whatever the order of their blocks in the file.
 *
 * The stream that is furthest behind is read next: to the end of its block, or until a record whose
 * order across threads matters lies past another stream. So plain zones cost nothing more, and at
 * most one block per stream is in memory. */
#ifndef GPUZONE_TRACE_FILE_MERGE_H
#define GPUZONE_TRACE_FILE_MERGE_H

#include "trace/file/streams.h"

struct merge_item {
    int64_t order;
    struct stream *stream;
};

/* Starts as zeros, but for `errors`; free() the heap's items. */
struct merge {
    struct error_log *errors;
    ARRAY(struct merge_item) heap; /* of the streams that wait, the least order first */
};

/* At equal times, a record that releases a lock, memory or a fiber comes before one that takes it.
 */
static inline int64_t merge_order(const struct stream *stream, int64_t ns, bool releases)
{
    return 2 * (ns < stream->end_ns ? ns : stream->end_ns) + !releases;
}

void merge_push(struct merge *merge, struct stream *stream, int64_t order);
struct merge_item merge_pop(struct merge *merge);

/* False if no other stream is behind the record. Else keeps the record for the stream_reader's
 * take(), and its read() must return. */
bool merge_defers(struct merge *merge, struct stream *stream, const struct record *record,
                  bool releases);

/* What a read does with one kind of stream. `reader` is its state for all streams of the kind. */
struct stream_reader {
    size_t state_size; /* of stream->state, which starts as zeros */
    void (*read)(void *reader, struct stream *stream, struct block_records *records);
    /* Takes a record that merge_defers() kept. */
    void (*take)(void *reader, struct stream *stream, struct record *record);
    /* Records are missing here, so what follows must not be paired with what came before. */
    void (*gap)(void *reader, struct stream *stream);
    /* After the stream's last block: delivers what is still open. */
    void (*finish)(void *reader, struct stream *stream);
};

#endif
