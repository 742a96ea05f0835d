/* Growing, joining and rewriting lists of marks. */
#include "gpu/marks.h"

/* Half of a record is left for the fields around the marks. */
#define MARKS_MAX_SIZE (RECORD_MAX_SIZE / 2)

/* So many open zones were leaked, and will never be ended. */
#define MAX_HIDDEN_DEPTH 4096u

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

void marks_begin_hidden(struct marks *marks, enum mark_scope scope, size_t count)
{
    for (size_t i = 0; i < count && i < MAX_HIDDEN_DEPTH; i++)
        marks_begin(marks, EDGE(STAMP_HIDDEN), &(struct zone_start){.scope = scope});
}

void marks_skip(struct marks *marks, const struct marks *from, size_t open[static SCOPE_COUNT],
                struct mark_edge end)
{
    for (size_t at = 0; at < from->bytes.count; at += mark_size(from->bytes.items + at)) {
        const struct gpu_mark mark = mark_header(from->bytes.items + at);
        if (mark.op == MARK_BEGIN)
            open[mark.scope]++;
        else if (mark.op == MARK_END && open[mark.scope] > 0)
            open[mark.scope]--;
        else if (mark.op == MARK_END)
            marks_end(marks, end, mark.scope);
    }
}

void marks_append_hidden(struct marks *marks, const struct marks *from)
{
    size_t open[SCOPE_COUNT] = {0};
    marks_skip(marks, from, open, edge_moved_outwards(true));
    for (enum mark_scope scope = 0; scope < SCOPE_COUNT; scope++)
        marks_begin_hidden(marks, scope, open[scope]);
}

static uint8_t *bare_mark_put(uint8_t *out, struct gpu_mark mark)
{
    out[0] = (uint8_t)mark.op;
    mark_set_stamp(out, mark.stamp, false);
    out[1] = mark.scope;
    mark_finish(out, out + MARK_HEADER_SIZE);
    return out + MARK_HEADER_SIZE;
}

void marks_hide(struct marks *marks, size_t start, unsigned scope_bits)
{
    const uint8_t *const end = marks->bytes.items + marks->bytes.count;
    uint8_t *out = marks->bytes.items + start;
    for (const uint8_t *in = out, *next; in < end; in = next) {
        const struct gpu_mark mark = mark_header(in);
        next = in + mark_size(in);
        if (mark.op != MARK_BEGIN || !(scope_bits >> mark.scope & 1)) {
            memmove(out, in, (size_t)(next - in));
            out += next - in;
            continue;
        }
        /* A begin has five fields, so two marks without any fit in its place. */
        if (mark.stamp == STAMP_OWN)
            out = bare_mark_put(out, (struct gpu_mark){MARK_STAMP, .stamp = STAMP_OWN});
        out = bare_mark_put(out, (struct gpu_mark){MARK_BEGIN, STAMP_HIDDEN, .scope = mark.scope});
    }
    marks->bytes.count = (size_t)(out - marks->bytes.items);
}
