/* Growing, joining and rewriting lists of marks. */
#include "gpu/marks.h"

/* Half of a record is left for the fields around the marks. */
#define MARKS_MAX_SIZE (RECORD_MAX_SIZE / 2)

bool marks_reserve(struct marks *marks, size_t size)
{
    if (marks->bytes.count + size > MARKS_MAX_SIZE || !array_reserve(&marks->bytes, size))
        marks->failed = true;
    marks->room = marks->bytes.capacity < MARKS_MAX_SIZE ? marks->bytes.capacity : MARKS_MAX_SIZE;
    return !marks->failed;
}

void marks_describe(struct marks *marks, enum mark_scope scope, uint32_t name,
                    const struct zone_argument *arguments, size_t count)
{
    marks_add(marks, EDGE(STAMP_GIVEN), (struct gpu_mark){MARK_VALUE, .scope = (uint8_t)scope},
              &(struct zone_start){.name = name, .arguments = arguments, .argument_count = count});
}

void marks_stamp(struct marks *marks)
{
    marks_time_argument(marks, SCOPE_SUBMIT, 0);
}

void marks_time_argument(struct marks *marks, enum mark_scope scope, uint32_t key)
{
    marks_add(marks, EDGE(STAMP_OWN),
              (struct gpu_mark){MARK_STAMP, .scope = (uint8_t)scope, .key = key}, NULL);
}

void marks_typed_value(struct marks *marks, struct mark_edge edge, enum mark_scope scope,
                       uint32_t key, enum value_type type)
{
    marks_add(
        marks, edge,
        (struct gpu_mark){MARK_VALUE, .scope = (uint8_t)scope, .key = key, .value_type = type},
        NULL);
}

struct mark_edge edge_moved_outwards(bool is_end)
{
    return (struct mark_edge){.stamp = is_end ? STAMP_NEXT : STAMP_PREVIOUS, .approximate = true};
}

void marks_append(struct marks *marks, const struct marks *from, size_t moved_size)
{
    if (from->bytes.count == 0 || !marks_reserve(marks, from->bytes.count))
        return;
    uint8_t *copy = marks->bytes.items + marks->bytes.count;
    memcpy(copy, from->bytes.items, from->bytes.count);
    marks->bytes.count += from->bytes.count;
    for (uint8_t *at = copy; at < copy + moved_size; at += mark_size(at)) {
        const struct gpu_mark mark = mark_header(at);
        if (mark.stamp == STAMP_PREVIOUS)
            mark_set_stamp(at, edge_moved_outwards(mark.op == MARK_END).stamp, true);
    }
}

void marks_set_edges(struct marks *marks, struct mark_edge edge)
{
    for (size_t at = 0; at < marks->bytes.count; at += mark_size(marks->bytes.items + at)) {
        if (mark_header(marks->bytes.items + at).stamp != STAMP_GIVEN)
            mark_set_stamp(marks->bytes.items + at, edge.stamp, edge.approximate);
    }
}

void marks_append_hidden(struct marks *marks, const struct marks *from)
{
    size_t open[SCOPE_COUNT] = {0};
    for (size_t at = 0; at < from->bytes.count; at += mark_size(from->bytes.items + at)) {
        const struct gpu_mark mark = mark_header(from->bytes.items + at);
        if (mark.op == MARK_BEGIN)
            open[mark.scope]++;
        else if (mark.op == MARK_END && open[mark.scope] > 0)
            open[mark.scope]--;
        else if (mark.op == MARK_END)
            marks_end(marks, edge_moved_outwards(true), mark.scope);
    }
    for (enum mark_scope scope = 0; scope < SCOPE_COUNT; scope++) {
        for (size_t i = 0; i < open[scope]; i++)
            marks_begin(marks, EDGE(STAMP_HIDDEN), &(struct zone_start){.scope = scope});
    }
}
