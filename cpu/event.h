/* Writing a record in the calling thread's stream. */
#ifndef GPUZONE_CPU_EVENT_H
#define GPUZONE_CPU_EVENT_H

#include "cpu/clock.h"
#include "cpu/stream.h"
#include "cpu/thread.h"

/* Writes an event that is one layout of format/record_table.h, at the present time. The arguments
 * after `layout` initialize its struct, and are evaluated only if the event is recorded. */
#define EVENT_WRITE(type, layout, ...)                                                \
    do {                                                                              \
        struct record_stream *const event_stream = thread_enter_stream();             \
        if (!event_stream)                                                            \
            break;                                                                    \
        STREAM_WRITE(event_stream, type, clock_ticks_ordered(), layout, __VA_ARGS__); \
        thread_leave_stream(event_stream);                                            \
    } while (0)

/* The rest builds a record of any length. The buffer is small enough for a fiber's stack: what does
 * not fit goes ahead as fragments. */
struct event_record {
    struct record_stream *stream;
    uint64_t ticks;
    uint8_t *end;
    uint8_t bytes[512];
};

/* Enters the thread's stream, and takes the time. False if nothing can be recorded. */
bool event_open(struct event_record *record);

/* Writes the fields so far as a record, and starts the next with the same time. */
void event_write(struct event_record *record, enum record_type type);

/* Writes the record, and leaves the thread. */
void event_close(struct event_record *record, enum record_type type);

/* Where at least `size` more bytes can go, a few fields' worth. */
static inline uint8_t *event_room(struct event_record *record, size_t size)
{
    if (size > (size_t)(record->bytes + sizeof record->bytes - record->end))
        event_write(record, RECORD_FRAGMENT);
    return record->end;
}

/* Appends the fields of a layout, given as for EVENT_WRITE. */
#define EVENT_ADD(record, layout, ...) \
    ((record)->end =                   \
         layout##_put(event_room(record, layout##_max_size), &(struct layout){__VA_ARGS__}))

/* Appends an attribute, but for its last `bytes_size` bytes, which the caller appends. */
CODEC_INLINE void event_add_attribute(struct event_record *record,
                                      const struct record_attribute *attribute, size_t bytes_size)
{
    record->end = attribute_put(event_room(record, ATTRIBUTE_HEAD_MAX_SIZE), attribute, bytes_size);
}

void event_add_bytes(struct event_record *record, const void *bytes, size_t size);

#endif
