/* Filling chunks, and draining them in order or sealing them for a remote writer.
 *
 * Lock order: a buffer, a stream's drain_lock, the definitions' drain_lock, then any one of
 * a stream's lock and the trace file's. Only drain_lock is held across a write to the trace. */
#include "cpu/stream.h"

#include "cpu/clock.h"
#include "cpu/losses.h"
#include "cpu/permanent.h"
#include "cpu/pool.h"
#include "cpu/remote.h"
#include "cpu/writer/trace_file.h"
#include "cpu/writer/writer.h"

#include "format/pack.h"
#include "os/locks.h"
#include "os/wait.h"

#include <errno.h>

#define BUFFER_COUNT 32u
#define INLINE_LIMIT (CHUNK_CAPACITY - RAW_HEADER_SIZE + 1)
#define DIVERTED_AT_ONCE 64u

_Static_assert(sizeof(struct chunk_header) == GPUZONE_RECORDS_OFFSET_, "as the inline path has it");
_Static_assert(RAW_HEADER_SIZE == GPUZONE_RECORD_SIZE_, "as the inline path has it");

struct record_stream {
    struct stream_front front;  /* changed under `lock` */
    struct record_stream *next; /* streams are reused and never freed, so the list needs no lock */
    atomic_bool taken;
    enum stream_kind kind;
    uint32_t tid;
    uint32_t id;

    os_mutex drain_lock;
    os_mutex lock;         /* for changing the fields below */
    struct chunk *oldest;  /* a list that ends in `current`; the others are full */
    struct chunk *current; /* changed by the owner only */
};

#define STREAM_INIT(stream_kind, next_stream)                                                     \
    {                                                                                             \
        .next = (next_stream), .taken = true, .kind = (stream_kind), .drain_lock = OS_MUTEX_INIT, \
        .lock = OS_MUTEX_INIT                                                                     \
    }

static struct record_stream definitions = STREAM_INIT(STREAM_DEFINITIONS, NULL);
static struct record_stream shared_events = STREAM_INIT(STREAM_SHARED, NULL);

static struct {
    struct record_stream *_Atomic list; /* all but the definitions */
    struct record_stream *_Atomic next_to_divert;
    atomic_bool recording;
    atomic_uint last_id;
    atomic_uint backlog; /* full chunks that wait for the writer thread */
} streams = {.list = &shared_events};

/* Not on the stack, which may be a fiber's. */
struct packed_block {
    struct block_builder builder;
    uint8_t bytes[PACKED_BLOCK_MAX];
};

/* Threads that drain at once each get a buffer, so that only the write itself is serial. Each is
 * mapped when first needed; the first, before a recording starts. */
static struct block_buffer {
    os_mutex lock; /* zero is OS_MUTEX_INIT */
    void *block;   /* a struct packed_block */
} buffers[BUFFER_COUNT];

/* Returns a buffer, locked. */
static struct block_buffer *buffer_take(void)
{
    for (struct block_buffer *buffer = buffers; buffer < buffers + BUFFER_COUNT; buffer++) {
        if (!os_try_lock(&buffer->lock))
            continue;
        if (buffer->block || os_map_private(sizeof(struct packed_block), &buffer->block) == 0)
            return buffer;
        os_unlock(&buffer->lock);
    }
    os_lock(&buffers[0].lock);
    return &buffers[0];
}

static bool drain_locked(struct record_stream *stream, bool everything,
                         struct block_buffer *buffer);

static bool drain(struct record_stream *stream, bool everything, struct block_buffer *buffer)
{
    os_lock(&stream->drain_lock);
    bool written = drain_locked(stream, everything, buffer);
    os_unlock(&stream->drain_lock);
    return written;
}

/* Writes `chunk` and some of the full ones after it. Returns the last of them, or NULL. */
static struct chunk *chunks_drain(const struct record_stream *stream, struct chunk *chunk,
                                  const struct chunk *current, struct block_buffer *buffer)
{
    /* Pairs with the release in gpuzone_store_() and room_commit_tagged(). */
    uint32_t used = __atomic_load_n(&chunk->header->used, __ATOMIC_ACQUIRE);
    if (used == chunk->written)
        return chunk;
    /* Whatever these records name was defined before they were stored. */
    if (stream != &definitions && !drain(&definitions, true, buffer))
        return NULL;
    struct packed_block *block = buffer->block;
    pack_begin(&block->builder, chunk->header, chunk->written, trace_file_source(), block->bytes);
    pack_chunk(&block->builder, chunk->header, chunk->written, used);
    const size_t goal = trace_file_is_bounded() ? 0 : BLOCK_GOAL;
    while (chunk != current && chunk->next != current && pack_has_room(&block->builder, goal)) {
        chunk = chunk->next;
        used = chunk->header->used;
        pack_chunk(&block->builder, chunk->header, 0, used);
    }
    const size_t size = block_builder_finish(&block->builder);
    if (size && !trace_file_append(block->bytes, size))
        return NULL;
    chunk->written = used;
    return chunk;
}

/* Marks a written chunk as empty, so that after a crash the reader does not recover blocks that the
 * flight recorder has dropped. */
static void chunk_disown(struct chunk *chunk)
{
    chunk->header->stream = 0;
}

/* With the stream's lock. */
static void release_oldest(struct record_stream *stream)
{
    struct chunk *chunk = stream->oldest;
    stream->oldest = chunk->next;
    streams.backlog--;
    pool_give(chunk);
}

static bool drain_locked(struct record_stream *stream, bool everything, struct block_buffer *buffer)
{
    os_lock(&stream->lock);
    struct chunk *chunk = stream->front.recording ? stream->oldest : NULL;
    struct chunk *last = stream->current;
    os_unlock(&stream->lock);
    if (!chunk)
        return true;

    while (chunk != last) {
        const struct chunk *written = chunks_drain(stream, chunk, last, buffer);
        if (!written)
            return false;
        os_lock(&stream->lock);
        for (chunk = written->next; stream->oldest != chunk;) {
            chunk_disown(stream->oldest);
            release_oldest(stream);
        }
        os_unlock(&stream->lock);
    }
    return !everything || chunks_drain(stream, last, last, buffer);
}

/* The process may die between any two stores, so the chunk is disowned while it changes. */
static void chunk_begin(const struct record_stream *stream, struct chunk *chunk, uint64_t position)
{
    struct chunk_header *header = chunk->header;
    bool is_inline = stream->kind == STREAM_THREAD && clock_uses_counter;
    chunk_disown(chunk);
    atomic_signal_fence(memory_order_seq_cst);
    header->used = 0;
    __atomic_store_n(&header->inline_limit, is_inline ? INLINE_LIMIT : 0, __ATOMIC_RELAXED);
    header->position = position;
    header->tid = stream->tid;
    header->kind = stream->kind;
    header->seal = SEAL_NONE;
    /* Pairs with a remote writer's acquire. */
    __atomic_store_n(&header->stream, stream->id, __ATOMIC_RELEASE);
    chunk->written = 0;
    chunk->next = NULL;
}

static void current_set(struct record_stream *stream, struct chunk *chunk)
{
    stream->current = chunk;
    stream->front.chunk = chunk ? chunk->header : NULL;
}

static uint64_t end_position(const struct record_stream *stream)
{
    return stream->current->header->position + stream->current->header->used;
}

static bool advance_to_new_chunk(struct record_stream *stream)
{
    int error = 0;
    os_lock(&stream->lock);
    struct chunk *full = stream->current;
    const uint64_t position = end_position(stream);
    struct chunk *chunk = stream->front.recording ? pool_take(full, &error) : NULL;
    if (chunk) {
        chunk_begin(stream, chunk, position);
        current_set(stream, chunk);
    }
    if (chunk && remote_is_open()) {
        stream->oldest = chunk;
    } else if (chunk) {
        full->next = chunk;
        if (++streams.backlog >= BACKLOG_WAKE)
            streams_wake_writer();
    } else if (error && remote_is_open()) {
        remote_fail(error);
    }
    os_unlock(&stream->lock);
    return chunk != NULL;
}

static bool advance_by_draining(struct record_stream *stream)
{
    struct block_buffer *buffer = buffer_take();
    os_lock(&stream->drain_lock);
    bool empty = stream->front.recording && drain_locked(stream, true, buffer);
    if (empty)
        chunk_begin(stream, stream->current, end_position(stream));
    os_unlock(&stream->drain_lock);
    os_unlock(&buffer->lock);
    return empty;
}

bool stream_advance(struct record_stream *stream)
{
    if (streams.backlog >= BACKLOG_LIMIT)
        snapshots_catch_up();
    return (streams.backlog < BACKLOG_LIMIT && advance_to_new_chunk(stream)) ||
           (!remote_is_open() && advance_by_draining(stream));
}

static void record_store(struct record_stream *stream, uint32_t tag, uint64_t ticks,
                         const void *fields, size_t size)
{
    const struct stream_room room = stream_room(stream, size);
    if (!room.fields)
        return;
    if (size)
        memcpy(room.fields, fields, size);
    room_commit_tagged(room, tag, ticks, size);
}

void stream_write(struct record_stream *stream, enum record_type type, uint64_t ticks,
                  const void *fields, size_t size)
{
    const uint8_t *rest = fields;
    for (; size > FRAGMENT_SIZE; rest += FRAGMENT_SIZE, size -= FRAGMENT_SIZE)
        record_store(stream, RAW_TAG(RECORD_FRAGMENT, FRAGMENT_SIZE), ticks, rest, FRAGMENT_SIZE);
    record_store(stream, RAW_TAG(type, size), ticks, rest, size);
}

/* The stream's lock keeps the chunk in this stream and this recording. A limit left in the next
 * recording's pool would let records into a chunk that belongs to no stream. */
static void inline_limit_try_set(struct record_stream *stream, uint32_t limit)
{
    if (!stream_is_recording(stream) || !os_try_lock(&stream->lock))
        return;
    if (stream->front.recording && stream->kind == STREAM_THREAD &&
        stream_is_diverted(stream) != !limit)
        __atomic_store_n(&stream->current->header->inline_limit, limit, __ATOMIC_RELAXED);
    os_unlock(&stream->lock);
}

void stream_resume_inline(struct record_stream *stream)
{
    if (clock_uses_counter)
        inline_limit_try_set(stream, INLINE_LIMIT);
}

void streams_divert(const struct record_stream *own)
{
    struct record_stream *stream = streams.next_to_divert;
    if (!stream)
        stream = streams.list;
    for (unsigned i = 0; stream && i < DIVERTED_AT_ONCE; i++, stream = stream->next) {
        if (stream != own)
            inline_limit_try_set(stream, 0);
    }
    streams.next_to_divert = stream;
}

void streams_divert_all(void)
{
    for (struct record_stream *stream = streams.list; stream; stream = stream->next)
        inline_limit_try_set(stream, 0);
}

enum stream_state stream_join(struct record_stream *stream)
{
    if (!streams.recording)
        return STREAM_OFF;
    int error = 0;
    os_lock(&stream->lock);
    /* Read under the lock: streams_close() clears it first, and then takes every stream's lock. */
    bool recording = streams.recording;
    if (recording && !stream->current)
        current_set(stream, stream->oldest = pool_take(NULL, &error));
    if (error && !remote_is_open())
        trace_file_fail(error);
    else if (error == EPIPE)
        remote_fail(error);
    else if (error) /* a sandbox keeps the pool from growing, but the other streams can go on */
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    recording = recording && !error;
    if (recording) {
        stream->id = stream == &definitions ? DEFINITIONS_STREAM : ++streams.last_id;
        chunk_begin(stream, stream->current, 0);
        stream->front.recording = recording;
    }
    os_unlock(&stream->lock);
    return recording ? STREAM_FRESH : STREAM_OFF;
}

/* Takes the stream out of the recording. False if some of it is only in the pool, where it must
 * stay. */
static bool stream_leave(struct record_stream *stream)
{
    if (remote_is_open()) {
        os_lock(&stream->lock);
        stream->front.recording = false;
        os_unlock(&stream->lock);
        return true;
    }
    struct block_buffer *buffer = buffer_take();
    os_lock(&stream->drain_lock);
    bool written = drain_locked(stream, true, buffer);
    os_lock(&stream->lock);
    if (written || !streams.recording) {
        stream->front.recording = false;
        while (stream->oldest != stream->current)
            release_oldest(stream);
    }
    os_unlock(&stream->lock);
    os_unlock(&stream->drain_lock);
    os_unlock(&buffer->lock);
    return written;
}

struct record_stream *stream_create(enum stream_kind kind, uint32_t tid)
{
    struct record_stream *stream = streams.list;
    while (stream && (stream->taken || atomic_exchange(&stream->taken, true)))
        stream = stream->next;
    if (!stream) {
        stream = permanent_alloc(sizeof *stream);
        if (!stream)
            return NULL;
        *stream = (struct record_stream)STREAM_INIT(kind, streams.list);
        while (!atomic_compare_exchange_weak(&streams.list, &stream->next, stream))
            continue;
    }
    stream->kind = kind;
    stream->tid = tid;
    return stream;
}

void stream_destroy(struct record_stream *stream)
{
    if (!stream)
        return;
    stream_write(stream, RECORD_STREAM_END, clock_ticks(), NULL, 0);
    if (!stream_leave(stream))
        return;
    os_lock(&stream->lock);
    if (stream->current && !remote_is_open())
        chunk_disown(stream->current);
    if (stream->current)
        pool_give(stream->current);
    current_set(stream, stream->oldest = NULL);
    os_unlock(&stream->lock);
    stream->taken = false;
}

struct record_stream *stream_of_definitions(void)
{
    return &definitions;
}

struct record_stream *stream_of_shared_events(void)
{
    return &shared_events;
}

int streams_reserve_buffer(void)
{
    os_lock(&buffers[0].lock);
    const int error =
        buffers[0].block ? 0 : os_map_private(sizeof(struct packed_block), &buffers[0].block);
    os_unlock(&buffers[0].lock);
    return error;
}

void streams_open(void)
{
    streams.last_id = DEFINITIONS_STREAM;
    streams.recording = true;
}

/* The word lies in the pool, so that `gpuzone resume` can wake this writer as it does a remote one.
 */
void streams_wake_writer(void)
{
    os_shared_signal(&pool_header()->remote.wake);
}

void streams_await_backlog(int64_t timeout_ns)
{
    os_shared_await_signal(&pool_header()->remote.wake, timeout_ns);
}

void streams_drain(bool everything)
{
    struct block_buffer *buffer = buffer_take();
    drain(&definitions, everything, buffer);
    for (struct record_stream *stream = streams.list; stream; stream = stream->next)
        drain(stream, everything, buffer);
    os_unlock(&buffer->lock);
}

void streams_close(void)
{
    streams.recording = false;
    for (struct record_stream *stream = streams.list; stream; stream = stream->next)
        stream_leave(stream);
}

void streams_close_definitions(void)
{
    stream_leave(&definitions);
}

static void stream_reset_in_child(struct record_stream *stream)
{
    os_mutex_init(&stream->drain_lock);
    os_mutex_init(&stream->lock);
    stream->front.recording = false;
    current_set(stream, stream->oldest = NULL);
    if (stream->kind == STREAM_THREAD)
        stream->taken = false;
}

void streams_reset_in_child(void)
{
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        os_mutex_init(&buffers[i].lock);
    streams.recording = false;
    streams.backlog = 0;
    stream_reset_in_child(&definitions);
    for (struct record_stream *stream = streams.list; stream; stream = stream->next)
        stream_reset_in_child(stream);
}
