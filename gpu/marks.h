/* Building the marks that say what a submit contains, for any graphics API. */
#ifndef GPUZONE_GPU_MARKS_H
#define GPUZONE_GPU_MARKS_H

#include "base/array.h"
#include "format/losses.h"
#include "format/marks.h"

/* Starts as zero. */
struct marks {
    ARRAY(uint8_t) bytes;
    size_t room; /* how far the bytes can grow with no further check */
    bool failed; /* an allocation failed, so some are missing and none may be used */
};

/* Where an edge of a zone, its begin or its end, gets its time. */
struct mark_edge {
    enum mark_stamp stamp;
    bool approximate;
    enum loss_cause cause; /* of STAMP_LOST */
};

#define EDGE(where) ((struct mark_edge){.stamp = (where)})
#define EDGE_LOST(why) ((struct mark_edge){.stamp = STAMP_LOST, .cause = (why)})

#define ZONE_MAX_ARGUMENTS 8

/* Make one with the macros below. Every command shows arguments of any key and type, so a new
 * argument needs no change outside its engine. */
struct zone_argument {
    uint32_t key; /* a name */
    enum value_type type;
    uint64_t bits; /* as in struct typed_value */
};

#define zone_argument_uint(key, value) ((struct zone_argument){key, VALUE_UINT, value})
#define zone_argument_int(key, value) \
    ((struct zone_argument){key, VALUE_INT, (uint64_t)(int64_t)(value)})
#define zone_argument_double(key, value) \
    ((struct zone_argument){key, VALUE_DOUBLE, (struct typed_value){.real = (value)}.natural})
#define zone_argument_bool(key, value) ((struct zone_argument){key, VALUE_BOOL, !!(value)})
#define zone_argument_name(key, name) ((struct zone_argument){key, VALUE_NAME, name})

struct zone_start {
    enum mark_scope scope;
    uint32_t name;
    uint32_t site;
    uint32_t tid; /* of the recording thread; 0: as the submit */
    uint64_t ticks;
    const struct zone_argument *arguments;
    size_t argument_count;
};

_Static_assert(VARINT_MAX + mark_begin_max_size +
                       (size_t)ZONE_MAX_ARGUMENTS * argument_record_max_size <=
                   UINT8_MAX,
               "a mark's size is one byte");

/* False, with marks->failed set, if `size` more bytes cannot be had. */
bool marks_reserve(struct marks *marks, size_t size);

/* Whether a mark can be added with no call. */
static inline bool marks_have_room(const struct marks *marks)
{
    return marks->bytes.count + MARK_MAX_SIZE <= marks->room;
}

/* Writes the arguments of the begin at `mark`, from `out` on. If all are uints, as most are, they
 * go without their types. */
CODEC_INLINE uint8_t *marks_put_arguments(uint8_t *mark, uint8_t *out,
                                          const struct zone_argument *arguments, size_t count)
{
    const struct zone_argument *const last = arguments + count, *each = arguments;
    uint8_t *end = out;
    for (; each < last && each->type == VALUE_UINT; each++)
        end = mark_argument_put(end, false,
                                &(struct argument_record){each->key, {.natural = each->bits}});
    if (__builtin_expect(each == last, true))
        return end;
    mark_set_typed(mark);
    for (each = arguments; each < last; each++)
        out = mark_argument_put(
            out, true,
            &(struct argument_record){each->key, typed_value_from_bits(each->type, each->bits)});
    return out;
}

/* Inline, as marks are most of what a GPU zone costs. `zone` is that of a begin, else NULL. */
CODEC_INLINE void marks_add(struct marks *marks, struct mark_edge edge, struct gpu_mark mark,
                            const struct zone_start *zone)
{
    if (!marks_have_room(marks) && !marks_reserve(marks, MARK_MAX_SIZE))
        return;
    mark.stamp = edge.stamp;
    mark.approximate = edge.approximate;
    mark.cause = edge.cause;
    if (zone)
        mark.begin = (struct mark_begin){zone->name, zone->site, zone->tid, zone->ticks,
                                         zone->argument_count};
    const size_t count = marks->bytes.count;
    uint8_t *const start = marks->bytes.items + count;
    uint8_t *end = mark_put(start, &mark);
    if (zone && zone->argument_count)
        end = marks_put_arguments(start, end, zone->arguments, zone->argument_count);
    mark_finish(start, end);
    marks->bytes.count = count + (size_t)(end - start);
}

CODEC_INLINE void marks_begin(struct marks *marks, struct mark_edge edge,
                              const struct zone_start *zone)
{
    marks_add(marks, edge, (struct gpu_mark){MARK_BEGIN, .scope = (uint8_t)zone->scope}, zone);
}

CODEC_INLINE void marks_end(struct marks *marks, struct mark_edge edge, enum mark_scope scope)
{
    marks_add(marks, edge, (struct gpu_mark){MARK_END, .scope = (uint8_t)scope}, NULL);
}

/* Renames the scope's innermost open zone, unless `name` is 0, and gives it up to
 * ZONE_MAX_ARGUMENTS arguments. A number adds to one with the same key, and others replace it. */
void marks_describe(struct marks *marks, enum mark_scope scope, uint32_t name,
                    const struct zone_argument *arguments, size_t count);

/* Takes a stamp that the edges next to it can share, by STAMP_PREVIOUS or STAMP_NEXT. */
void marks_stamp(struct marks *marks);

/* Takes a stamp whose time becomes an argument of the scope's innermost zone. */
void marks_time_argument(struct marks *marks, enum mark_scope scope, uint32_t key);

/* Adds the submit's next value, a query's result, to an argument of the scope's innermost zone. The
 * value holds the 64 bits of a VALUE_UINT, VALUE_INT or VALUE_DOUBLE. With a lost edge it takes no
 * value, and the zone drops all such sums. */
void marks_typed_value(struct marks *marks, struct mark_edge edge, enum mark_scope scope,
                       uint32_t key, enum value_type type);
#define marks_value(marks, edge, scope, key) marks_typed_value(marks, edge, scope, key, VALUE_UINT)

/* The edge for a place that has no stamp and may have work before it: the zone only grows. */
struct mark_edge edge_moved_outwards(bool is_end);

/* Appends `from`. The edges in its first `moved_size` bytes that share the stamp before them are
 * moved outwards, since work has come between. */
void marks_append(struct marks *marks, const struct marks *from, size_t moved_size);

/* Replaces the edge of every mark that has one. Neither the old edges nor the new may be
 * STAMP_LOST. */
void marks_set_edges(struct marks *marks, struct mark_edge edge);

/* Opens zones that are left out, so that their ends pair with them. */
void marks_begin_hidden(struct marks *marks, enum mark_scope scope, size_t count);

/* Steps over `from`, whose zones are left out, and counts those that stay open. Appends only the
 * ends of zones that were not left out. */
void marks_skip(struct marks *marks, const struct marks *from, size_t open[static SCOPE_COUNT],
                struct mark_edge end);

/* Appends only what keeps zones paired across `from`, whose own zones are filtered out. */
void marks_append_hidden(struct marks *marks, const struct marks *from);

/* Leaves out the zones that begin from that byte on, in a set of scopes. Their stamps stay. */
void marks_hide(struct marks *marks, size_t start, unsigned scope_bits);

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
