/* The recorder's lists are out of reach, so the chunks' own headers give their order. */
#include "cli/record/drain/chunks.h"

#include "cli/common/base.h"
#include "cli/record/drain/extents.h"
#include "cpu/writer/trace_file.h"
#include "format/pack.h"

#include <stdlib.h>
#include <uthash.h>

/* A chunk, and a copy of its header that the recorder cannot change. */
struct piece {
    struct chunk_header *chunk;
    struct chunk_header header;
};

struct progress {
    uint32_t stream;
    uint64_t position; /* all before it is in the trace */
    UT_hash_handle hh;
};

static ARRAY(struct piece) pieces;
static struct progress *streams;

static int piece_compare(const void *left, const void *right)
{
    const struct chunk_header *a = &((const struct piece *)left)->header;
    const struct chunk_header *b = &((const struct piece *)right)->header;
    _Static_assert(DEFINITIONS_STREAM == 1, "they sort first");
    if (a->stream != b->stream)
        return a->stream < b->stream ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void pieces_add(bool of_definitions, bool also_unsealed)
{
    for (uint32_t slot = 1; slot < extents_slot_count(); slot++) {
        struct piece piece = {.chunk = extents_chunk(slot)};
        struct chunk_header *header = &piece.header;
        /* In this order, each pairs with the recorder's release of that field. */
        header->stream = __atomic_load_n(&piece.chunk->stream, __ATOMIC_ACQUIRE);
        if (!header->stream || (header->stream == DEFINITIONS_STREAM) != of_definitions)
            continue;
        header->seal = __atomic_load_n(&piece.chunk->seal, __ATOMIC_ACQUIRE);
        if (!header->seal && !also_unsealed)
            continue;
        header->used = __atomic_load_n(&piece.chunk->used, __ATOMIC_ACQUIRE);
        header->used = header->used < CHUNK_CAPACITY ? header->used : CHUNK_CAPACITY;
        header->position = __atomic_load_n(&piece.chunk->position, __ATOMIC_RELAXED);
        header->tid = piece.chunk->tid;
        header->kind = piece.chunk->kind;
        ARRAY_APPEND(pieces, piece);
    }
}

static struct progress *progress_of(uint32_t stream)
{
    struct progress *progress;
    HASH_FIND(hh, streams, &stream, sizeof stream, progress);
    if (!progress) {
        progress = allocated(calloc(1, sizeof *progress));
        progress->stream = stream;
        HASH_ADD(hh, streams, stream, sizeof stream, progress);
    }
    return progress;
}

static bool continues(const struct piece *piece)
{
    const struct chunk_header *before = &piece[-1].header;
    return piece->header.stream == before->stream &&
           piece->header.position == before->position + before->used;
}

/* Writes the first piece from `from` on, and some that continue it. Returns the last of them. */
static const struct piece *block_write(const struct piece *piece, uint32_t from,
                                       const struct piece *end)
{
    static uint8_t block[PACKED_BLOCK_MAX];
    struct packer packer = packer_begin(&piece->header, from, trace_file_source(), block);
    /* The writer's own clock samples and losses lie among the recorder's definitions. */
    if (piece->header.stream == DEFINITIONS_STREAM)
        packer.header.position = trace_file_definitions_position();
    packer_add(&packer, piece->chunk, from, piece->header.used);
    const size_t goal = trace_file_is_bounded() ? 0 : BLOCK_GOAL;
    while (piece + 1 < end && continues(piece + 1) && packer.header.size < goal) {
        piece++;
        packer_add(&packer, piece->chunk, 0, piece->header.used);
    }
    if (packer.header.span)
        trace_file_append(block, packer_finish(&packer));
    return piece;
}

static void drain(bool everything, bool skips_gaps)
{
    pieces.count = 0;
    pieces_add(false, everything);
    /* Second, since whatever those records name was defined before they were stored. */
    pieces_add(true, true);
    if (!pieces.count)
        return;
    qsort(pieces.items, pieces.count, sizeof *pieces.items, piece_compare);
    const struct piece *const end = pieces.items + pieces.count;
    for (const struct piece *piece = pieces.items; piece < end;) {
        const struct chunk_header *header = &piece->header;
        struct progress *progress = progress_of(header->stream);
        if (header->position > progress->position && skips_gaps)
            progress->position = header->position;
        /* The chunk before it was begun, or filled, in a slot that had already been looked at. */
        if (header->position > progress->position) {
            piece++;
            continue;
        }
        const struct piece *last = piece;
        if (progress->position - header->position < header->used) {
            last = block_write(piece, (uint32_t)(progress->position - header->position), end);
            progress->position = last->header.position + last->header.used;
        }
        for (; piece <= last; piece++) {
            if (piece->header.seal) /* pairs with the recorder's acquire, before it is used again */
                __atomic_store_n(&piece->chunk->stream, 0, __ATOMIC_RELEASE);
        }
        if (last->header.seal == SEAL_LAST) {
            HASH_DEL(streams, progress);
            free(progress);
        }
    }
}

void chunks_drain(bool everything)
{
    drain(everything, false);
}

void chunks_drain_for_good(void)
{
    drain(true, false);
    drain(true, true);
}
