/* The encodings of a record's fields: writing them, and reading them without leaving the record. */
#ifndef GPUZONE_FORMAT_FIELDS_H
#define GPUZONE_FORMAT_FIELDS_H

#include "format/records.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VARINT_MAX ((size_t)10)

/* Each put_ function returns the byte after what it wrote. */
static inline uint8_t *put_uint(uint8_t *out, uint64_t value)
{
    for (; __builtin_expect(value > 0x7f, false); value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *put_int(uint8_t *out, int64_t value)
{
    return put_uint(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline uint8_t *put_fixed(uint8_t *out, uint64_t value)
{
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

/* The low 56 bits, seven to a byte: a varint's first eight bytes, less their top bits. */
static inline uint64_t varint_spread(uint64_t bits)
{
    bits = (bits & 0x000000000fffffff) | (bits & 0x00fffffff0000000) << 4;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x0fffc0000fffc000) << 2;
    return (bits & 0x007f007f007f007f) | (bits & 0x3f803f803f803f80) << 1;
}

/* As put_int(), without a loop for the long numbers that timestamps are. May store 8 bytes. */
static inline uint8_t *put_long_int(uint8_t *out, uint64_t value)
{
    if (value >> 55)
        return put_int(out, (int64_t)value);
    const uint64_t bits = value << 1;
    const unsigned continued = (unsigned)(63 - __builtin_clzll(bits | 1)) / 7;
    put_fixed(out,
              varint_spread(bits) | (0x8080808080808080 & (((uint64_t)1 << 8 * continued) - 1)));
    return out + continued + 1;
}

static inline uint8_t *put_double(uint8_t *out, double value)
{
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

/* A whole RECORD_TIME. */
static inline uint8_t *put_time(uint8_t *out, uint64_t ticks)
{
    *out++ = 0;
    *out++ = RECORD_TIME;
    *out++ = sizeof ticks;
    return put_fixed(out, ticks);
}

/* A get_ function that would pass the end returns zero and sets `overrun`, which stays set. */
struct fields {
    const uint8_t *next;
    const uint8_t *end;
    bool overrun;
};

static inline size_t fields_left(const struct fields *in)
{
    return (size_t)(in->end - in->next);
}

static inline uint64_t get_uint(struct fields *in)
{
    if (__builtin_expect(in->next < in->end && *in->next < 0x80, true))
        return *in->next++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        uint8_t byte = *in->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->overrun = true;
    return 0;
}

/* For a trailing field that older records lack: it is 0 then. */
static inline uint64_t get_optional_uint(struct fields *in)
{
    return fields_left(in) ? get_uint(in) : 0;
}

static inline int64_t get_int(struct fields *in)
{
    uint64_t value = get_uint(in);
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

/* The next `size` bytes, as fields of their own. */
static inline struct fields get_bytes(struct fields *in, uint64_t size)
{
    if (size > fields_left(in)) {
        in->overrun = true;
        in->next = in->end;
        return *in;
    }
    in->next += size;
    return (struct fields){in->next - size, in->next, false};
}

static inline uint64_t get_fixed(struct fields *in)
{
    uint64_t value = 0;
    struct fields bytes = get_bytes(in, sizeof value);
    if (!bytes.overrun)
        memcpy(&value, bytes.next, sizeof value);
    return value;
}

static inline double get_double(struct fields *in)
{
    uint64_t bits = get_fixed(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A value of any enum value_type. The bytes of a VALUE_TEXT follow it, to the end of the fields. */
struct typed_value {
    uint64_t type;
    union {
        uint64_t natural; /* of every type but these two */
        int64_t integer;
        double real;
    };
};

/* `bits` are those of the union. */
static inline struct typed_value typed_value_from_bits(uint64_t type, uint64_t bits)
{
    return (struct typed_value){type, .natural = bits};
}

static inline uint8_t *put_typed_value(uint8_t *out, struct typed_value value)
{
    out = put_uint(out, value.type);
    return value.type == VALUE_INT      ? put_int(out, value.integer)
           : value.type == VALUE_DOUBLE ? put_double(out, value.real)
           : value.type == VALUE_TEXT   ? out
                                        : put_uint(out, value.natural);
}

/* Of an unknown type, only the type is read, so nothing after it can be. */
static inline struct typed_value get_typed_value(struct fields *in)
{
    struct typed_value value = {.type = get_uint(in)};
    if (value.type == VALUE_INT)
        value.integer = get_int(in);
    else if (value.type == VALUE_DOUBLE)
        value.real = get_double(in);
    else if (value.type < VALUE_TEXT)
        value.natural = get_uint(in);
    return value;
}

static inline struct fields fields_of(const void *bytes, size_t size)
{
    return (struct fields){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

/* A size, and then that many bytes. */
static inline uint8_t *put_sized(uint8_t *out, struct fields bytes)
{
    const size_t size = fields_left(&bytes);
    out = put_uint(out, size);
    if (size)
        memcpy(out, bytes.next, size);
    return out + size;
}

static inline struct fields get_sized(struct fields *in)
{
    return get_bytes(in, get_uint(in));
}

#endif
