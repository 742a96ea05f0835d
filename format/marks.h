/* Marks: what a GPU submit contains, in the order of execution. Numbers are part of the format.
 *
 * A mark is three bytes (op | stamp << 2 | flags, scope, size), then `size` bytes of fields, led by
 * a uint loss cause if the stamp is STAMP_LOST. A stamp is a timestamp that the GPU takes. A mark
 * names no query: those with STAMP_OWN take the submit's results in order. So the marks of two
 * command buffers are joined by putting one after the other. */
#ifndef GPUZONE_FORMAT_MARKS_H
#define GPUZONE_FORMAT_MARKS_H

#include "format/codec.h"

#define MARK_HEADER_SIZE 3u
#define MARK_MAX_SIZE (MARK_HEADER_SIZE + UINT8_MAX)
#define MARK_OP_MASK 3u
#define MARK_STAMP_SHIFT 2u
#define MARK_STAMP_MASK 7u
#define MARK_APPROXIMATE 0x20u /* the edge was moved to a legal place, or may miss work */
#define MARK_TYPED 0x40u /* a begin's arguments are typed values; without it, each is a uint */
#define MARK_MAX_ARGUMENTS 64u

enum mark_op {
    /* struct mark_begin, and then each argument's key and value. */
    MARK_BEGIN = 0,
    /* Ends the queue's innermost open zone of the same scope, from whichever submit. */
    MARK_END = 1,
    /* key (a name, or 0). Takes a stamp for its neighbours to share. With a key, the stamp's time
     * on the host clock becomes an argument of the scope's innermost open zone. */
    MARK_STAMP = 2,
    /* key (a name), and an enum value_type unless that is VALUE_UINT. With STAMP_OWN, adds the
     * submit's next value (not a stamp), which holds the 64 bits of a uint, int or double, to that
     * argument of the scope's innermost open zone. With STAMP_LOST the zone keeps its times and
     * drops all such arguments, since they would be partial sums, and one loss is counted for the
     * zone. With STAMP_GIVEN the fields are others: see there. */
    MARK_VALUE = 3,
};

/* Where a mark's time comes from. Neighbours are sought across submits. */
enum mark_stamp {
    STAMP_OWN = 0,      /* the submit's next stamp */
    STAMP_PREVIOUS = 1, /* the last stamp taken; the next, for an end whose begin awaits that */
    STAMP_NEXT = 2,     /* the next stamp to be taken */
    STAMP_LOST = 3,     /* none: the zone is one loss, with the cause of its first lost edge */
    STAMP_HIDDEN = 4,   /* a begin that was filtered out on request: no zone, and no loss */
    /* Only of a MARK_VALUE, which then has a name (or 0), a count, and each argument as in
     * a begin. It renames the scope's innermost open zone, and adds to its arguments. */
    STAMP_GIVEN = 5,
};

/* Begins and ends pair within a scope. Zones of different scopes need not nest. */
enum mark_scope {
    SCOPE_SUBMIT = 0,
    SCOPE_COMMAND_BUFFER = 1,
    SCOPE_PASS = 2,
    SCOPE_LABEL = 3,
    SCOPE_QUEUE_LABEL = 4, /* kind "label" too */
    SCOPE_ZONE = 5,
    SCOPE_DRAW = 6,
    SCOPE_DISPATCH = 7,
    SCOPE_TRANSFER = 8,
    SCOPE_KERNEL = 9,
    SCOPE_BARRIER = 10,
    SCOPE_COUNT
};

static inline bool is_label_scope(unsigned scope)
{
    return scope == SCOPE_LABEL || scope == SCOPE_QUEUE_LABEL;
}

struct gpu_mark {
    enum mark_op op;
    enum mark_stamp stamp;
    bool approximate;
    bool typed;              /* MARK_TYPED */
    uint8_t scope;           /* may be one from a newer recorder */
    uint64_t cause;          /* of STAMP_LOST */
    uint64_t key;            /* of MARK_STAMP and MARK_VALUE */
    uint64_t value_type;     /* of MARK_VALUE */
    struct mark_begin begin; /* of MARK_BEGIN, but zero if STAMP_HIDDEN; or of STAMP_GIVEN */
    struct fields arguments; /* of such a mark that was read: see mark_argument_get() */
};

/* These four take a whole mark, where it lies. The header is op, stamp, flags and scope. */
CODEC_INLINE struct gpu_mark mark_header(const uint8_t *mark)
{
    return (struct gpu_mark){.op = mark[0] & MARK_OP_MASK,
                             .stamp = mark[0] >> MARK_STAMP_SHIFT & MARK_STAMP_MASK,
                             .approximate = mark[0] & MARK_APPROXIMATE,
                             .typed = mark[0] & MARK_TYPED,
                             .scope = mark[1]};
}

static inline size_t mark_size(const uint8_t *mark)
{
    return MARK_HEADER_SIZE + mark[2];
}

static inline void mark_set_stamp(uint8_t *mark, enum mark_stamp stamp, bool approximate)
{
    mark[0] = (uint8_t)((mark[0] & (MARK_OP_MASK | MARK_TYPED)) | stamp << MARK_STAMP_SHIFT |
                        (approximate ? MARK_APPROXIMATE : 0));
}

static inline void mark_set_typed(uint8_t *mark)
{
    mark[0] |= MARK_TYPED;
}

/* Writes the mark at `out`, but for a begin's arguments and the size: see the next two. */
CODEC_INLINE uint8_t *mark_put(uint8_t *out, const struct gpu_mark *mark)
{
    out[0] = (uint8_t)(mark->op | (mark->typed ? MARK_TYPED : 0));
    mark_set_stamp(out, mark->stamp, mark->approximate);
    out[1] = mark->scope;
    out += MARK_HEADER_SIZE;
    if (mark->stamp == STAMP_LOST)
        out = put_uint(out, mark->cause);
    if (mark->op == MARK_BEGIN)
        out = mark_begin_put(out, &mark->begin);
    else if (mark->stamp == STAMP_GIVEN)
        out = put_uint(put_uint(out, mark->begin.name), mark->begin.argument_count);
    else if (mark->op != MARK_END)
        out = put_uint(out, mark->key);
    return mark->op == MARK_VALUE && mark->value_type != VALUE_UINT
               ? put_uint(out, mark->value_type)
               : out;
}

CODEC_INLINE uint8_t *mark_argument_put(uint8_t *out, bool typed,
                                        const struct argument_record *argument)
{
    return typed ? argument_record_put(out, argument)
                 : put_uint(put_uint(out, argument->key), argument->value.natural);
}

/* Completes the mark that was written at [mark, end), which is at most MARK_MAX_SIZE. */
static inline void mark_finish(uint8_t *mark, const uint8_t *end)
{
    mark[2] = (uint8_t)((size_t)(end - mark) - MARK_HEADER_SIZE);
}

/* Takes the next of a begin's `argument_count` arguments off mark->arguments. */
CODEC_INLINE void mark_argument_get(struct gpu_mark *mark, struct argument_record *argument)
{
    struct fields *in = &mark->arguments;
    argument->key = get_uint(in);
    argument->value = mark->typed ? get_typed_value(in)
                                  : (struct typed_value){VALUE_UINT, .natural = get_uint(in)};
    in->overrun |= argument->value.type >= VALUE_TEXT;
}

/* Takes only the next mark's three bytes into *mark, and returns its fields unread. For code that
 * needs no more than op, stamp and scope. Sets marks->overrun if the mark is not whole. */
CODEC_INLINE struct fields mark_get_header(struct fields *marks, struct gpu_mark *mark)
{
    static const uint8_t none[MARK_HEADER_SIZE];
    const struct fields bytes = get_bytes(marks, MARK_HEADER_SIZE);
    const uint8_t *header = bytes.overrun ? none : bytes.next;
    *mark = mark_header(header);
    return get_bytes(marks, header[2]);
}

/* Takes the next mark. False at the end; if marks->overrun is then set, the rest was malformed. */
static inline bool mark_get(struct fields *marks, struct gpu_mark *mark)
{
    if (fields_left(marks) == 0)
        return false;
    struct fields in = mark_get_header(marks, mark);
    if (mark->stamp == STAMP_LOST)
        mark->cause = get_uint(&in);
    const bool is_given = mark->op == MARK_VALUE && mark->stamp == STAMP_GIVEN;
    if (is_given || (mark->op == MARK_BEGIN && mark->stamp != STAMP_HIDDEN)) {
        if (is_given) {
            mark->begin.name = get_uint(&in);
            mark->begin.argument_count = get_uint(&in);
        } else {
            mark_begin_get(&in, &mark->begin);
        }
        in.overrun |= mark->begin.argument_count > MARK_MAX_ARGUMENTS;
        mark->arguments = in;
        struct argument_record argument;
        for (uint64_t i = 0; i < mark->begin.argument_count && !mark->arguments.overrun; i++)
            mark_argument_get(mark, &argument);
        marks->overrun |= mark->arguments.overrun;
        mark->arguments = in;
    } else if (mark->op == MARK_STAMP || mark->op == MARK_VALUE) {
        mark->key = get_optional_uint(&in);
        mark->value_type = get_optional_uint(&in);
    }
    marks->overrun |= in.overrun || (mark->stamp > STAMP_HIDDEN && !is_given);
    return !marks->overrun;
}

#endif
