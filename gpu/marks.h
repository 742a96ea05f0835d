/* Building the marks that say what a submit contains, for any graphics API. */
#ifndef GPUZONE_GPU_MARKS_H
#define GPUZONE_GPU_MARKS_H

#include "base/array.h"
#include "format/fields.h"
#include "format/losses.h"
#include "format/marks.h"

/* Starts as zero. */
struct marks {
    ARRAY(uint8_t) bytes;
    size_t room; /* how far the bytes can grow with no further check */
    bool failed; /* an allocation did, so some are missing and none may be used */
};

/* Where one edge of a zone gets its time. */
struct edge {
    enum mark_stamp stamp;
    bool approximate;
    enum loss_cause cause; /* of STAMP_LOST */
};

#define EDGE(where) ((struct edge){.stamp = (where)})
#define EDGE_LOST(why) ((struct edge){.stamp = STAMP_LOST, .cause = (why)})

#define ZONE_MAX_ARGUMENTS 8

struct zone_argument {
    uint32_t key; /* a name */
    uint64_t value;
};

struct zone_start {
    enum mark_scope scope;
    uint32_t name;
    uint32_t site;
    uint32_t tid; /* of the recording thread; 0: as the submit */
    uint64_t ticks;
    const struct zone_argument *arguments;
    size_t argument_count;
};

#define MARK_MAX_SIZE (MARK_HEADER_SIZE + UINT8_MAX)

_Static_assert((6 + 2 * ZONE_MAX_ARGUMENTS) * VARINT_MAX <= UINT8_MAX, "a size is one byte");

/* A begin and an end are inline, as they are most of what a GPU zone costs us. These four serve
 * them. */
bool marks_reserve(struct marks *marks, size_t size);

static inline uint8_t mark_head(enum mark_op op, struct edge edge)
{
    return (uint8_t)(op | edge.stamp << MARK_STAMP_SHIFT |
                     (edge.approximate ? MARK_APPROXIMATE : 0));
}

/* Returns where the mark's other fields go, or NULL. */
static inline uint8_t *mark_open(struct marks *marks, enum mark_op op, struct edge edge,
                                 enum mark_scope scope)
{
    if (marks->bytes.count + MARK_MAX_SIZE > marks->room && !marks_reserve(marks, MARK_MAX_SIZE))
        return NULL;
    uint8_t *mark = marks->bytes.items + marks->bytes.count;
    mark[0] = mark_head(op, edge);
    mark[1] = (uint8_t)scope;
    mark += MARK_HEADER_SIZE;
    return edge.stamp == STAMP_LOST ? put_uint(mark, edge.cause) : mark;
}

static inline void mark_close(struct marks *marks, const uint8_t *end)
{
    uint8_t *mark = marks->bytes.items + marks->bytes.count;
    marks->bytes.count += (size_t)(end - mark);
    mark[2] = (uint8_t)((size_t)(end - mark) - MARK_HEADER_SIZE);
}

static inline __attribute__((always_inline)) void marks_begin(struct marks *marks, struct edge edge,
                                                              const struct zone_start *zone)
{
    uint8_t *out = mark_open(marks, MARK_BEGIN, edge, zone->scope);
    if (!out)
        return;
    out = put_uint(put_uint(put_uint(out, zone->name), zone->site), zone->tid);
    out = put_uint(put_fixed(out, zone->ticks), zone->argument_count);
    for (size_t i = 0; i < zone->argument_count; i++)
        out = put_uint(put_uint(out, zone->arguments[i].key), zone->arguments[i].value);
    mark_close(marks, out);
}

static inline void marks_end(struct marks *marks, struct edge edge, enum mark_scope scope)
{
    uint8_t *out = mark_open(marks, MARK_END, edge, scope);
    if (out)
        mark_close(marks, out);
}

/* A stamp for its neighbours to share. */
void marks_stamp(struct marks *marks);

/* A stamp whose time becomes an argument of the scope's innermost zone. */
void marks_time_argument(struct marks *marks, enum mark_scope scope, uint32_t key);

/* A result to add to an argument of the scope's innermost zone, or the loss of all those. */
void marks_value(struct marks *marks, struct edge edge, enum mark_scope scope, uint32_t key);

/* The edge for a place that has no stamp and may have work before it: the zone only grows. */
struct edge edge_moved_outwards(bool is_end);

/* Appends `from`. The edges in its first `moved_size` bytes that share the stamp before them are
 * moved outwards, since work has come between. */
void marks_append(struct marks *marks, const struct marks *from, size_t moved_size);

/* Gives every mark that edge. Neither it nor theirs may be STAMP_LOST. */
void marks_set_edges(struct marks *marks, struct edge edge);

/* Appends only what keeps zones paired across `from`, whose own zones are filtered out. */
void marks_append_hidden(struct marks *marks, const struct marks *from);

static inline void marks_clear(struct marks *marks)
{
    marks->bytes.count = 0;
    marks->failed = false;
}

static inline void marks_free(struct marks *marks)
{
    free(marks->bytes.items);
}

#endif
