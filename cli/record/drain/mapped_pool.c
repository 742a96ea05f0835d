/* Maps a pool one extent at a time, so that no chunk ever moves, and packs its chunks into blocks.
 * The recorder's lists of them are out of reach here, so the chunks' own headers give their order.
 */
#include "cli/record/drain/mapped_pool.h"

#include "base/allocate.h"
#include "base/map.h"
#include "cpu/writer/trace_file.h"
#include "format/pack.h"
#include "os/command/files.h"
#include "os/command/shared_files.h"

#include <errno.h>

#define MAX_EXTENTS 4096u

static struct {
    FILE *file;
    uint32_t count;
    char *addresses[MAX_EXTENTS];
} extents;

static int extent_add(void)
{
    if (extents.count == MAX_EXTENTS)
        return EFBIG;
    char *address =
        os_shared_file_grow(extents.file, (uint64_t)extents.count * EXTENT_SIZE, EXTENT_SIZE);
    if (!address)
        return errno;
    extents.addresses[extents.count++] = address;
    __atomic_store_n(&mapped_pool_header()->remote.extents_reserved, extents.count,
                     __ATOMIC_RELAXED);
    return 0;
}

int mapped_pool_create(const char *path, uint32_t user)
{
    extents.file = os_shared_file_create(path, user);
    return extents.file ? extent_add() : errno;
}

bool mapped_pool_is_in_use(void)
{
    return os_is_in_use(extents.file);
}

struct pool_header *mapped_pool_header(void)
{
    return (void *)extents.addresses[0];
}

void mapped_pool_grow(void)
{
    struct pool_remote *remote = &mapped_pool_header()->remote;
    const uint32_t wanted = __atomic_load_n(&remote->extents_wanted, __ATOMIC_RELAXED);
    int error = 0;
    while (wanted && extents.count <= wanted && !error)
        error = extent_add();
    __atomic_store_n(&remote->reserve_error, error == EINTR ? 0 : (uint32_t)error,
                     __ATOMIC_RELAXED);
}

/* A chunk, and a copy of its header that the recorder cannot change. */
struct seen_chunk {
    struct chunk_header *chunk;
    struct chunk_header header;
};

struct drained_stream {
    struct map_entry entry; /* by the stream's number */
    uint64_t position;      /* all before it is in the trace */
};

static ARRAY(struct seen_chunk) seen_chunks;
static struct map streams;
static bool has_new_submits;

static int seen_chunk_compare(const void *left, const void *right)
{
    const struct chunk_header *a = &((const struct seen_chunk *)left)->header;
    const struct chunk_header *b = &((const struct seen_chunk *)right)->header;
    _Static_assert(DEFINITIONS_STREAM == 1, "the definitions sort first");
    return a->stream != b->stream ? COMPARE(a->stream, b->stream)
                                  : COMPARE(a->position, b->position);
}

static struct chunk_header *chunk_at(uint32_t slot)
{
    return (void *)(extents.addresses[slot / EXTENT_CHUNKS] + slot % EXTENT_CHUNKS * CHUNK_SIZE);
}

static void seen_chunks_add(bool of_definitions, bool also_unsealed)
{
    for (uint32_t slot = 1; slot < extents.count * EXTENT_CHUNKS; slot++) {
        struct seen_chunk seen = {.chunk = chunk_at(slot)};
        struct chunk_header *header = &seen.header;
        /* In this order, each pairs with the recorder's release of that field. */
        header->stream = __atomic_load_n(&seen.chunk->stream, __ATOMIC_ACQUIRE);
        if (!header->stream || (header->stream == DEFINITIONS_STREAM) != of_definitions)
            continue;
        header->seal = __atomic_load_n(&seen.chunk->seal, __ATOMIC_ACQUIRE);
        if (!header->seal && !also_unsealed)
            continue;
        header->used = __atomic_load_n(&seen.chunk->used, __ATOMIC_ACQUIRE);
        header->used = header->used < CHUNK_CAPACITY ? header->used : CHUNK_CAPACITY;
        header->position = __atomic_load_n(&seen.chunk->position, __ATOMIC_RELAXED);
        header->tid = seen.chunk->tid;
        header->kind = seen.chunk->kind;
        ARRAY_APPEND(seen_chunks, seen);
    }
}

static bool continues(const struct seen_chunk *seen)
{
    const struct chunk_header *before = &seen[-1].header;
    return seen->header.stream == before->stream &&
           seen->header.position == before->position + before->used;
}

/* Writes a chunk from `from` on, and some that continue it. Returns the last of them. */
static const struct seen_chunk *block_write(const struct seen_chunk *seen, uint32_t from,
                                            const struct seen_chunk *end)
{
    static uint8_t block[PACKED_BLOCK_MAX];
    struct block_builder builder;
    pack_begin(&builder, &seen->header, from, trace_file_source(), block);
    /* The writer's own clock samples and losses lie among the recorder's definitions. */
    if (seen->header.stream == DEFINITIONS_STREAM)
        builder.header.position = trace_file_definitions_position();
    pack_chunk(&builder, seen->chunk, from, seen->header.used);
    const size_t goal = trace_file_is_bounded() ? 0 : BLOCK_GOAL;
    while (seen + 1 < end && continues(seen + 1) && pack_has_room(&builder, goal)) {
        seen++;
        pack_chunk(&builder, seen->chunk, 0, seen->header.used);
    }
    has_new_submits |= (builder.summary.fields.types & summary_type_bit(RECORD_QUEUE_SUBMIT)) != 0;
    const size_t size = block_builder_finish(&builder);
    if (size)
        trace_file_append(block, size);
    return seen;
}

static void drain(bool everything, bool skips_gaps)
{
    seen_chunks.count = 0;
    seen_chunks_add(false, everything);
    /* The definitions are looked at second: what a record names is defined before it is stored. */
    seen_chunks_add(true, everything || seen_chunks.count);
    if (!seen_chunks.count)
        return;
    array_sort(&seen_chunks, seen_chunk_compare);
    const struct seen_chunk *const end = seen_chunks.items + seen_chunks.count;
    for (const struct seen_chunk *seen = seen_chunks.items; seen < end;) {
        const struct chunk_header *header = &seen->header;
        struct drained_stream *stream =
            allocated(map_get(&streams, NULL, header->stream, sizeof *stream));
        if (header->position > stream->position && skips_gaps)
            stream->position = header->position;
        /* A gap: the chunk before was begun, or filled, in a slot already looked at. */
        if (header->position > stream->position) {
            seen++;
            continue;
        }
        const struct seen_chunk *last = seen;
        if (stream->position - header->position < header->used) {
            last = block_write(seen, (uint32_t)(stream->position - header->position), end);
            stream->position = last->header.position + last->header.used;
        }
        for (; seen <= last; seen++) {
            if (seen->header.seal) /* pairs with the recorder's acquire, before it is used again */
                __atomic_store_n(&seen->chunk->stream, 0, __ATOMIC_RELEASE);
        }
        if (last->header.seal == SEAL_LAST)
            map_remove(&streams, stream);
    }
}

void mapped_pool_drain(bool everything)
{
    drain(everything, false);
}

void mapped_pool_drain_for_good(void)
{
    drain(true, false);
    drain(true, true);
}

void mapped_pool_divert(void)
{
    for (uint32_t slot = 1; slot < extents.count * EXTENT_CHUNKS; slot++) {
        struct chunk_header *chunk = chunk_at(slot);
        if (__atomic_load_n(&chunk->inline_limit, __ATOMIC_RELAXED))
            __atomic_store_n(&chunk->inline_limit, 0, __ATOMIC_RELAXED);
    }
}

bool mapped_pool_has_new_submits(void)
{
    const bool had_any = has_new_submits;
    has_new_submits = false;
    return had_any;
}
