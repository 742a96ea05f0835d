/* The encoding of format/marks.h. */
#include "gpu/marks.h"

#include "format/records.h"

/* Half of a record is left for the fields around the marks. */
#define MARKS_MAX_SIZE (RECORD_MAX_SIZE / 2)

bool marks_reserve(struct marks *marks, size_t size)
{
    if (marks->bytes.count + size > MARKS_MAX_SIZE || !array_reserve(&marks->bytes, size))
        marks->failed = true;
    marks->room = marks->bytes.capacity < MARKS_MAX_SIZE ? marks->bytes.capacity : MARKS_MAX_SIZE;
    return !marks->failed;
}

static size_t mark_size(const uint8_t *mark)
{
    return MARK_HEADER_SIZE + mark[2];
}

static void mark_with_key(struct marks *marks, enum mark_op op, struct edge edge,
                          enum mark_scope scope, uint32_t key)
{
    uint8_t *out = mark_open(marks, op, edge, scope);
    if (out)
        mark_close(marks, put_uint(out, key));
}

void marks_stamp(struct marks *marks)
{
    marks_time_argument(marks, SCOPE_SUBMIT, 0);
}

void marks_time_argument(struct marks *marks, enum mark_scope scope, uint32_t key)
{
    mark_with_key(marks, MARK_STAMP, EDGE(STAMP_OWN), scope, key);
}

void marks_value(struct marks *marks, struct edge edge, enum mark_scope scope, uint32_t key)
{
    mark_with_key(marks, MARK_VALUE, edge, scope, key);
}

struct edge edge_moved_outwards(bool is_end)
{
    return (struct edge){.stamp = is_end ? STAMP_NEXT : STAMP_PREVIOUS, .approximate = true};
}

void marks_append(struct marks *marks, const struct marks *from, size_t moved_size)
{
    if (from->bytes.count == 0 || !marks_reserve(marks, from->bytes.count))
        return;
    uint8_t *copy = marks->bytes.items + marks->bytes.count;
    memcpy(copy, from->bytes.items, from->bytes.count);
    marks->bytes.count += from->bytes.count;
    for (uint8_t *mark = copy; mark < copy + moved_size; mark += mark_size(mark)) {
        enum mark_op op = mark[0] & MARK_OP_MASK;
        if ((mark[0] >> MARK_STAMP_SHIFT & MARK_STAMP_MASK) == STAMP_PREVIOUS)
            mark[0] = mark_head(op, edge_moved_outwards(op == MARK_END));
    }
}

void marks_set_edges(struct marks *marks, struct edge edge)
{
    for (size_t at = 0; at < marks->bytes.count; at += mark_size(marks->bytes.items + at))
        marks->bytes.items[at] = mark_head(marks->bytes.items[at] & MARK_OP_MASK, edge);
}

void marks_append_hidden(struct marks *marks, const struct marks *from)
{
    size_t open[SCOPE_COUNT] = {0};
    for (size_t at = 0; at < from->bytes.count; at += mark_size(from->bytes.items + at)) {
        enum mark_op op = from->bytes.items[at] & MARK_OP_MASK;
        enum mark_scope scope = from->bytes.items[at + 1];
        if (op == MARK_BEGIN)
            open[scope]++;
        else if (op == MARK_END && open[scope] > 0)
            open[scope]--;
        else if (op == MARK_END)
            marks_end(marks, edge_moved_outwards(true), scope);
    }
    for (enum mark_scope scope = 0; scope < SCOPE_COUNT; scope++) {
        for (size_t i = 0; i < open[scope]; i++)
            marks_begin(marks, EDGE(STAMP_HIDDEN), &(struct zone_start){.scope = scope});
    }
}
