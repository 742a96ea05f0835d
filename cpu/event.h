/* Writing a record in the calling thread's stream. */
#ifndef GPUZONE_CPU_EVENT_H
#define GPUZONE_CPU_EVENT_H

#include "cpu/clock.h"
#include "cpu/stream.h"
#include "cpu/thread.h"

/* Writes an event that is one layout of format/record_table.h, at the present time. The arguments
 * after `layout` initialize its struct, and are evaluated only if the event is recorded. */
#define EVENT_WRITE(type, ...) EVENT_WRITE_AT(clock_ticks_ordered(), type, __VA_ARGS__)
#define EVENT_WRITE_AT(ticks, type, layout, ...)                          \
    do {                                                                  \
        struct record_stream *const event_stream = thread_enter_stream(); \
        if (!event_stream)                                                \
            break;                                                        \
        STREAM_WRITE(event_stream, type, ticks, layout, __VA_ARGS__);     \
        thread_leave_stream(event_stream);                                \
    } while (0)

/* The rest builds a record of any length, in place. What does not fit its room goes ahead as
 * fragments. Between event_start() and event_write(), nothing else may be written to the stream. */
#define EVENT_ROOM_SIZE 256u

struct event_record {
    struct record_stream *stream;
    uint64_t ticks;
    struct stream_room room;
    uint8_t *end;
    uint8_t discarded[EVENT_ROOM_SIZE]; /* the room, if the stream has none */
};

static inline void event_start(struct event_record *record)
{
    record->room = stream_room(record->stream, EVENT_ROOM_SIZE);
    if (!record->room.chunk)
        record->room.fields = record->discarded;
    record->end = record->room.fields;
}

static inline void event_write(struct event_record *record, enum record_type type)
{
    if (record->room.chunk)
        room_commit(record->room, type, record->ticks, record->end);
}

/* Enters the thread's stream, takes the time, and starts. False if nothing can be recorded. */
bool event_open(struct event_record *record);

/* Writes the record, and leaves the thread. */
static inline void event_close(struct event_record *record, enum record_type type)
{
    event_write(record, type);
    thread_leave_stream(record->stream);
}

/* Writes the fields so far as a fragment, then those bytes as more, and starts again. */
__attribute__((cold)) void event_spill(struct event_record *record, const void *bytes, size_t size);

static inline bool event_has_room(const struct event_record *record, size_t size)
{
    return size <= (size_t)(record->room.fields + EVENT_ROOM_SIZE - record->end);
}

/* Where at least `size` more bytes can go, a few fields' worth. */
static inline uint8_t *event_room(struct event_record *record, size_t size)
{
    if (!event_has_room(record, size))
        event_spill(record, NULL, 0);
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

static inline void event_add_bytes(struct event_record *record, const void *bytes, size_t size)
{
    if (!event_has_room(record, size))
        event_spill(record, bytes, size);
    else if (size)
        record->end = (uint8_t *)memcpy(record->end, bytes, size) + size;
}

#endif
