/* A stream: an ordered run of records, on its way through chunks into the trace.
 * One thread at a time writes to a stream (its owner); any thread may drain it meanwhile. */
#ifndef GPUZONE_CPU_STREAM_H
#define GPUZONE_CPU_STREAM_H

#include "format/codec.h"
#include "format/file.h"
#include "format/pool.h"

#include <gpuzone/gpuzone.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

struct record_stream;

/* The first member of a stream: what its owner needs for each record, and so reads inline. */
struct stream_front {
    struct chunk_header *chunk; /* takes the next record; NULL before the first */
    atomic_bool recording;      /* the stream has joined the open recording */
};

static inline const struct stream_front *stream_front(const struct record_stream *stream)
{
    return (const struct stream_front *)stream;
}

static inline bool stream_is_recording(const struct record_stream *stream)
{
    return atomic_load_explicit(&stream_front(stream)->recording, memory_order_relaxed);
}

/* For the stream's owner. */

/* NULL if out of memory. A stream serves any number of recordings. */
struct record_stream *stream_create(enum stream_kind kind, uint32_t tid);

/* Ends the stream, and writes what it holds. Accepts NULL. */
void stream_destroy(struct record_stream *stream);

enum stream_state {
    STREAM_OFF,
    STREAM_FRESH, /* it has just joined a recording, which knows nothing of it yet */
    STREAM_READY,
};

enum stream_state stream_join(struct record_stream *stream);

/* Call before each group of records that belong together. */
static inline enum stream_state stream_prepare(struct record_stream *stream)
{
    return stream_is_recording(stream) ? STREAM_READY : stream_join(stream);
}

/* Fields that are too long for one raw record go ahead of it as fragments. */
void stream_write(struct record_stream *stream, enum record_type type, uint64_t ticks,
                  const void *fields, size_t size);

/* The most fields in one raw record; a chunk loses at most this much to one that did not fit. */
#define FRAGMENT_SIZE ((size_t)8192)

/* Where a record's fields may be built in place, until the owner's next call. */
struct stream_room {
    struct chunk_header *chunk;
    uint8_t *fields; /* NULL: the stream is in no recording, or cannot be written */
};

/* Moves on to an empty chunk. False if the stream is in no recording, or cannot be written. */
__attribute__((cold)) bool stream_advance(struct record_stream *stream);

static inline struct stream_room room_in(struct chunk_header *chunk, uint32_t used)
{
    enum { PREFETCH_DISTANCE = 1024 };
    uint8_t *fields = (uint8_t *)(chunk + 1) + used + RAW_HEADER_SIZE;
    /* The writer's core read the chunk last, so its cache lines are asked for well ahead. */
    if (used + RAW_HEADER_SIZE + PREFETCH_DISTANCE < CHUNK_CAPACITY) {
#ifdef __x86_64__ /* where the builtin only reads, unless the build is for newer processors */
        __asm__("prefetchw %0" : : "m"(fields[PREFETCH_DISTANCE]));
#else
        __builtin_prefetch(fields + PREFETCH_DISTANCE, 1);
#endif
    }
    return (struct stream_room){chunk, fields};
}

/* `most` is at most FRAGMENT_SIZE. */
static inline struct stream_room stream_room(struct record_stream *stream, size_t most)
{
    if (!stream_is_recording(stream))
        return (struct stream_room){NULL, NULL};
    struct chunk_header *chunk = stream_front(stream)->chunk;
    const uint32_t used = __atomic_load_n(&chunk->used, __ATOMIC_RELAXED);
    if (used + RAW_RECORD_SIZE(most) <= CHUNK_CAPACITY)
        return room_in(chunk, used);
    return stream_advance(stream) ? room_in(stream_front(stream)->chunk, 0)
                                  : (struct stream_room){NULL, NULL};
}

static inline void room_commit_tagged(struct stream_room room, uint32_t tag, uint64_t ticks,
                                      size_t size)
{
    uint8_t *record = room.fields - RAW_HEADER_SIZE;
    const uint32_t used = (uint32_t)(record - (uint8_t *)(room.chunk + 1));
    memcpy(record, &tag, sizeof tag);
    memcpy(record + sizeof tag, &ticks, sizeof ticks);
    /* Pairs with the acquire in chunks_drain(). */
    __atomic_store_n(&room.chunk->used, used + RAW_RECORD_SIZE(size), __ATOMIC_RELEASE);
}

/* Makes a record of the fields that were built in the room, up to `end`. */
static inline void room_commit(struct stream_room room, enum record_type type, uint64_t ticks,
                               const uint8_t *end)
{
    const size_t size = (size_t)(end - room.fields);
    room_commit_tagged(room, RAW_TAG(type, size), ticks, size);
}

/* Encodes a layout of format/record_table.h straight into the stream. The arguments after `layout`
 * initialize its struct, and are evaluated after `ticks`. */
#define STREAM_WRITE(stream, type, ticks, layout, ...)                                 \
    do {                                                                               \
        const uint64_t record_ticks = (ticks);                                         \
        const struct layout record_fields = {__VA_ARGS__};                             \
        const struct stream_room record_room = stream_room(stream, layout##_max_size); \
        if (record_room.fields)                                                        \
            room_commit(record_room, type, record_ticks,                               \
                        layout##_put(record_room.fields, &record_fields));             \
    } while (0)

/* Writes a CPU zone's begin, or its end if `site` is 0. */
static inline void stream_write_zone_edge(struct record_stream *stream, uint32_t site,
                                          uint64_t ticks)
{
    const struct stream_room room = stream_room(stream, 0);
    if (room.fields)
        room_commit_tagged(room, site, ticks, 0);
}

/* A diverted stream's inline path sends every record to the library. Ask only while recording. */
static inline bool stream_is_diverted(const struct record_stream *stream)
{
    return !__atomic_load_n(&stream_front(stream)->chunk->inline_limit, __ATOMIC_RELAXED);
}

/* Ends the diversion, if that needs no waiting. A new chunk ends it too. */
void stream_resume_inline(struct record_stream *stream);

/* Diverts some other threads' streams; the next call goes on from there. Never waits. */
void streams_divert(const struct record_stream *own);

/* For cpu/session.c and the writer thread. */

/* The two streams that every recording has. Any thread may own one, under a lock of its user. */
struct record_stream *stream_of_definitions(void);
struct record_stream *stream_of_shared_events(void);

/* As streams_divert(), for every stream. */
void streams_divert_all(void);

/* Call before a recording that this process writes. Returns 0 or an error number. */
int streams_reserve_buffer(void);

/* Lets streams join a new recording. */
void streams_open(void);

/* The writer thread waits here until enough chunks are full, or it is woken, or the time is up. */
void streams_await_backlog(int64_t timeout_ns);
void streams_wake_writer(void);

/* Writes the full chunks, or everything that is recorded so far. Not for a remote pool. */
void streams_drain(bool everything);

/* Writes everything, and ends the recording for all streams but the definitions. */
void streams_close(void);

/* Ends the recording for the definitions too. */
void streams_close_definitions(void);

void streams_reset_in_child(void);

#endif
