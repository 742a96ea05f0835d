/* A binary heap of the streams that wait to be read. */
#include "trace/file/merge.h"

/* Streams that follow each other on one thread must also do so where their times are equal. */
static bool precedes(struct merge_item a, struct merge_item b)
{
    if (a.order != b.order)
        return a.order < b.order;
    if (a.stream->start_ns != b.stream->start_ns)
        return a.stream->start_ns < b.stream->start_ns;
    return a.stream->first_offset < b.stream->first_offset;
}

void merge_push(struct merge *merge, struct stream *stream, int64_t order)
{
    const struct merge_item item = {order, stream};
    if (!check_memory(merge->errors, array_push(&merge->heap, item)))
        return;
    struct merge_item *items = merge->heap.items;
    size_t at = merge->heap.count - 1;
    for (; at > 0 && precedes(item, items[(at - 1) / 2]); at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = item;
}

struct merge_item merge_pop(struct merge *merge)
{
    struct merge_item *items = merge->heap.items;
    const struct merge_item first = items[0];
    const struct merge_item last = items[--merge->heap.count];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap.count && precedes(items[child + 1], items[child]);
        if (!precedes(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

bool merge_defers(struct merge *merge, struct stream *stream, const struct record *record,
                  bool releases)
{
    const int64_t order = merge_order(stream, source_ns(stream->source, record->ticks), releases);
    if (merge->heap.count == 0 || order <= merge->heap.items[0].order)
        return false;
    stream->cursor->deferred = *record;
    stream->cursor->has_deferred = true;
    merge_push(merge, stream, order);
    return true;
}
