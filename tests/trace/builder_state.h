/* What the builder's two files share. */
#ifndef TESTS_TRACE_BUILDER_STATE_H
#define TESTS_TRACE_BUILDER_STATE_H

#include "base/array.h"
#include "format/fields.h"
#include "tests/trace/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

typedef ARRAY(uint8_t) byte_array;

struct name {
    UT_hash_handle hh;
    uint64_t id;
    char text[];
};

/* The results that a submit will get. */
struct results {
    struct results *prev, *next;
    uint64_t submit;
    uint64_t stamp_count, value_count, last_stamp;
    byte_array stamps, values;
};

struct builder_stream {
    struct builder_stream *prev, *next;
    struct builder_source *source;
    struct block_header header;
    byte_array payload;
    uint64_t ticks;
    int64_t last_ns;

    uint64_t submits;
    int64_t sampled_ns;
    byte_array marks;
    struct results *unsubmitted, *pending;
};

struct builder_source {
    struct builder_source *prev, *next;
    struct builder *builder;
    uint64_t id;
    uint64_t last_id;
    uint32_t last_stream;
    struct name *names;
    struct builder_stream *streams, *definitions, *shared;
};

struct builder {
    FILE *file;
    struct builder_source *sources;
};

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "builder: %s\n", what);
        abort();
    }
}

static inline void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    require(memory, "out of memory");
    return memory;
}

static inline void append(byte_array *bytes, const void *data, size_t size)
{
    if (size == 0)
        return;
    require(array_reserve(bytes, size) && bytes->items, "out of memory");
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
}

static inline void append_uint(byte_array *bytes, uint64_t value)
{
    uint8_t encoded[VARINT_MAX];
    append(bytes, encoded, (size_t)(put_uint(encoded, value) - encoded));
}

static inline void append_int(byte_array *bytes, int64_t value)
{
    uint8_t encoded[VARINT_MAX];
    append(bytes, encoded, (size_t)(put_int(encoded, value) - encoded));
}

static inline void free_results(struct results *results)
{
    if (results) {
        free(results->stamps.items);
        free(results->values.items);
    }
    free(results);
}

/* Writes the fields as a record, and frees them. */
static inline void put_record(struct builder_stream *stream, int64_t ns, unsigned type,
                              byte_array *fields)
{
    builder_record(stream, ns, type, fields->items, fields->count);
    free(fields->items);
}

static inline byte_array encode_uints(const uint64_t *values, size_t count)
{
    byte_array fields = {0};
    for (size_t i = 0; i < count; i++)
        append_uint(&fields, values[i]);
    return fields;
}

#endif
