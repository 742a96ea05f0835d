/* The heap of streams that wait for their turn. */
#include "trace/turns.h"

/* Streams that follow each other on one track must also do so where their times are equal. */
static bool precedes(struct turn a, struct turn b)
{
    if (a.order != b.order)
        return a.order < b.order;
    if (a.stream->start_ns != b.stream->start_ns)
        return a.stream->start_ns < b.stream->start_ns;
    return a.stream->first_offset < b.stream->first_offset;
}

bool turns_push(turn_heap *turns, struct turn turn)
{
    if (!array_push(turns, turn))
        return false;
    size_t at = turns->count - 1;
    for (; at > 0 && precedes(turn, turns->items[(at - 1) / 2]); at = (at - 1) / 2)
        turns->items[at] = turns->items[(at - 1) / 2];
    turns->items[at] = turn;
    return true;
}

struct turn turns_pop(turn_heap *turns)
{
    struct turn *items = turns->items;
    const struct turn first = items[0];
    const struct turn last = items[--turns->count];
    size_t at = 0;
    for (size_t child = 1; child < turns->count; at = child, child = 2 * at + 1) {
        child += child + 1 < turns->count && precedes(items[child + 1], items[child]);
        if (!precedes(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}
