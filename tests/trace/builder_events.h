/* The builder's calls for the records beyond plain zones. Attributes are given as a list. */
#ifndef TESTS_TRACE_BUILDER_EVENTS_H
#define TESTS_TRACE_BUILDER_EVENTS_H

#include "tests/trace/builder.h"

/* One field of a record. The first FIELD_END ends a list. */
struct field {
    enum {
        FIELD_END,
        FIELD_UINT,
        FIELD_INT,
        FIELD_DOUBLE,
        FIELD_NAME,
        FIELD_TEXT,
        FIELD_ATTRIBUTE
    } type;
    uint64_t number; /* also an attribute's type */
    double real;
    const char *text;
};

#define UINT(value)                             \
    {                                           \
        FIELD_UINT, .number = (uint64_t)(value) \
    }
#define INT(value)                             \
    {                                          \
        FIELD_INT, .number = (uint64_t)(value) \
    }
#define DOUBLE(value)                 \
    {                                 \
        FIELD_DOUBLE, .real = (value) \
    }
#define NAME(value)                 \
    {                               \
        FIELD_NAME, .text = (value) \
    }
#define TEXT(value)                 \
    {                               \
        FIELD_TEXT, .text = (value) \
    }
/* The fields up to the next attribute are this one's. */
#define ATTRIBUTE(name)                             \
    {                                               \
        FIELD_ATTRIBUTE, .number = ATTRIBUTE_##name \
    }

#define RECORD(stream, ns, type, ...)         \
    builder_fields(stream, ns, RECORD_##type, \
                   (const struct field[]){__VA_ARGS__, {FIELD_END, .number = 0}})
void builder_fields(struct builder_stream *stream, int64_t ns, unsigned type,
                    const struct field *fields);

#define LOCK(thread, ns, action, id, name) \
    RECORD(thread, ns, LOCK, UINT(LOCK_##action), UINT(id), NAME(name), UINT(0))
#define MEMORY(thread, ns, action, pool, address, size) \
    RECORD(thread, ns, MEMORY, UINT(MEMORY_##action), NAME(pool), UINT(address), UINT(size))
#define FIBER(thread, ns, id, name) RECORD(thread, ns, FIBER, UINT(id), NAME(name), UINT(0))
#define ON_TRACK(id) ATTRIBUTE(TRACK), UINT(id)
#define AT(ns) ATTRIBUTE(TIME), UINT(ns)
#define FRAME_OF(function) NAME(function), NAME("/bin/game"), UINT(0), UINT(0), UINT(0)

/* The shader 00000000b10b, called "blur.comp 000000", with two statistics and its code. */
void builder_shader_scene(struct builder_source *source, int64_t ns);

/* One of each kind of event, in process 10 from `ns` on, as an observer's process 30 sees it too.
 * The tests of the reader and of each format know it by heart. */
void builder_cpu_scene(struct builder *builder, int64_t ns);

#endif
