/* Reads and writes the fields of records. For each LAYOUT(x, ...) in format/record_table.h:
 *
 *   struct x                                            a member for each field
 *   uint8_t *x_put(uint8_t *out, const struct x *)      returns the byte after what it wrote
 *   bool x_get(struct fields *in, struct x *)           false if malformed: in->overrun is then
 * set, and the members that were not read are 0 x_max_size the most that x_put() writes, besides
 * the contents of `bytes` fields */
#ifndef GPUZONE_FORMAT_CODEC_H
#define GPUZONE_FORMAT_CODEC_H

#include "format/fields.h"
#include "format/records.h"

/* Inlined, the structs vanish and constant fields fold away. */
#define CODEC_INLINE static inline __attribute__((always_inline, unused))

/* The encodings that the table names. Each has a C type, a size limit, a writer and a reader. */
#define ENCODING(encoding, type, max_size, put, get)                     \
    typedef type encoding##_field;                                       \
    enum { encoding##_field_max_size = (max_size) };                     \
    CODEC_INLINE uint8_t *encoding##_field_put(uint8_t *out, type value) \
    {                                                                    \
        return put(out, value);                                          \
    }                                                                    \
    CODEC_INLINE type encoding##_field_get(struct fields *in)            \
    {                                                                    \
        return get(in);                                                  \
    }
ENCODING(uint, uint64_t, VARINT_MAX, put_uint, get_uint)
ENCODING(uint32, uint32_t, 5, put_uint, (uint32_t)get_uint)
ENCODING(name, uint64_t, VARINT_MAX, put_uint, get_uint) /* the id of a name or site; 0 is none */
ENCODING(int, int64_t, VARINT_MAX, put_int, get_int)
ENCODING(fixed, uint64_t, 8, put_fixed, get_fixed)
ENCODING(double, double, 8, put_double, get_double)
ENCODING(value, struct typed_value, 1 + VARINT_MAX, put_typed_value, get_typed_value)
ENCODING(bytes, struct fields, VARINT_MAX, put_sized, get_sized)
#undef ENCODING

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations and statements. */
#define LAYOUT(layout, members) struct layout { members };
#define FIELD(encoding, name) encoding##_field name;
#define ADDED FIELD
#define IF_SET FIELD
#include "format/record_table.h"

#define LAYOUT(layout, members) enum { layout##_max_size = 0 members };
#define FIELD(encoding, name) + encoding##_field_max_size
#define ADDED FIELD
#define IF_SET FIELD
#include "format/record_table.h"

#define LAYOUT(layout, members) \
    CODEC_INLINE uint8_t *layout##_put(uint8_t *out, const struct layout *from) \
    { members return out; }
#define FIELD(encoding, name) out = encoding##_field_put(out, from->name);
#define ADDED FIELD
#define IF_SET(encoding, name) out = from->name ? encoding##_field_put(out, from->name) : out;
#include "format/record_table.h"

#define LAYOUT(layout, members) \
    CODEC_INLINE bool layout##_get(struct fields *in, struct layout *to) \
    { members return !in->overrun; }
#define FIELD(encoding, name) to->name = encoding##_field_get(in);
#define ADDED(encoding, name) to->name = fields_left(in) ? encoding##_field_get(in) : 0;
#define IF_SET ADDED
#include "format/record_table.h"
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* Declares `name`, whose `bytes` and `size` are the encoded fields of a layout. The rest of the
 * arguments initialize the layout's struct. Not for a layout with a `bytes` field. */
#define FIELDS_ENCODE(name, layout, ...)  \
    struct {                              \
        size_t size;                      \
        uint8_t bytes[layout##_max_size]; \
    } name;                               \
    (name).size = (size_t)(layout##_put((name).bytes, &(struct layout){__VA_ARGS__}) - (name).bytes)

/* The first field of a TRAIT_KEYED or TRAIT_OBSERVED record, whatever its type. */
static inline uint64_t record_first_field(struct fields in)
{
    return get_uint(&in);
}

/* ---- Attributes: each is a type, a size, and `size` bytes. They run to the record's end ---- */

enum attribute_shape {
    SHAPE_BYTES,    /* also that of an unknown type */
    SHAPE_NUMBER,   /* a uint */
    SHAPE_ARGUMENT, /* a struct argument_record; then, for VALUE_TEXT, bytes */
};

struct record_attribute {
    uint64_t type;
    uint64_t number;                 /* of SHAPE_NUMBER */
    struct argument_record argument; /* of SHAPE_ARGUMENT */
    struct fields bytes; /* once read: what follows these; its `overrun` says that they are cut */
};

#define ATTRIBUTE_HEAD_MAX_SIZE (1 + VARINT_MAX + argument_record_max_size)

CODEC_INLINE enum attribute_shape attribute_shape_of(uint64_t type)
{
    static const uint8_t shapes[] = {
#define ATTRIBUTE_TYPE(name, number, shape) [name] = (shape),
#include "format/record_table.h"
    };
    return type < sizeof shapes ? shapes[type] : SHAPE_BYTES;
}

/* Writes all but the attribute's `bytes_size` bytes, which the caller appends. */
CODEC_INLINE uint8_t *attribute_put(uint8_t *out, const struct record_attribute *attribute,
                                    size_t bytes_size)
{
    const enum attribute_shape shape = attribute_shape_of(attribute->type);
    uint8_t *const head = out + 2;
    uint8_t *const end = shape == SHAPE_NUMBER     ? put_uint(head, attribute->number)
                         : shape == SHAPE_ARGUMENT ? argument_record_put(head, &attribute->argument)
                                                   : head;
    const size_t head_size = (size_t)(end - head);
    out[0] = (uint8_t)attribute->type;
    out[1] = (uint8_t)(head_size + bytes_size);
    if (bytes_size == 0 || head_size + bytes_size < 0x80)
        return end;
    uint8_t moved[argument_record_max_size]; /* the size takes more than its one byte */
    memcpy(moved, head, sizeof moved);
    out = put_uint(out + 1, head_size + bytes_size);
    memcpy(out, moved, sizeof moved);
    return out + head_size;
}

/* Takes the next attribute, and leaves all its fields in `bytes`. False at the end; if in->overrun
 * is then set, the rest was malformed. */
CODEC_INLINE bool attribute_skim(struct fields *in, struct record_attribute *attribute)
{
    if (in->overrun || fields_left(in) == 0)
        return false;
    *attribute = (struct record_attribute){.type = get_uint(in)};
    attribute->bytes = get_sized(in);
    return !in->overrun;
}

/* The same, and reads its number or argument. */
static inline bool attribute_get(struct fields *in, struct record_attribute *attribute)
{
    if (!attribute_skim(in, attribute))
        return false;
    const enum attribute_shape shape = attribute_shape_of(attribute->type);
    if (shape == SHAPE_NUMBER)
        attribute->number = get_uint(&attribute->bytes);
    else if (shape == SHAPE_ARGUMENT)
        argument_record_get(&attribute->bytes, &attribute->argument);
    return true;
}

/* ---- The tail of RECORD_QUEUE_RESULTS: a count and that many stamps, each an int step from the
 * one before (the first from 0, modulo 2^64); then a count and that many uint values ---- */

struct submit_results {
    const uint64_t *stamps;
    size_t stamp_count;
    const uint64_t *values;
    size_t value_count;
};

/* The numbers in the tail, which takes at most VARINT_MAX bytes for each. */
static inline size_t results_length(const struct submit_results *results)
{
    return 1 + results->stamp_count + 1 + results->value_count;
}

/* Writes the tail's numbers [from, to), so that a long one can be written in fragments. */
CODEC_INLINE uint8_t *results_put(uint8_t *out, const struct submit_results *results, size_t from,
                                  size_t to)
{
    const uint64_t *stamps = results->stamps;
    const size_t count = results->stamp_count;
    size_t i = from;
    if (i == 0 && i++ < to)
        out = put_uint(out, count);
    if (i == 1 && count && i++ < to)
        out = put_long_int(out, stamps[0]);
    for (; i <= count && i < to; i++)
        out = put_int(out, (int64_t)(stamps[i - 1] - stamps[i - 2]));
    if (i == count + 1 && i++ < to)
        out = put_uint(out, results->value_count);
    for (; i < to; i++)
        out = put_uint(out, results->values[i - count - 2]);
    return out;
}

/* Reads only the first and the last stamp of the tail. Returns how many it has. */
static inline uint64_t results_get_ends(struct fields *in, uint64_t *first, uint64_t *last)
{
    const uint64_t count = get_uint(in);
    *first = *last = count ? (uint64_t)get_int(in) : 0;
    for (uint64_t i = 1; i < count && !in->overrun; i++)
        *last += (uint64_t)get_int(in);
    return count;
}

/* False if the tail is malformed, or its counts are not these. */
static inline bool results_get(struct fields *in, uint64_t *stamps, size_t stamp_count,
                               uint64_t *values, size_t value_count)
{
    if (get_uint(in) != stamp_count)
        return false;
    uint64_t stamp = 0;
    for (size_t i = 0; i < stamp_count; i++)
        stamps[i] = stamp += (uint64_t)get_int(in);
    if (get_uint(in) != value_count)
        return false;
    for (size_t i = 0; i < value_count; i++)
        values[i] = get_uint(in);
    return !in->overrun;
}

#endif
