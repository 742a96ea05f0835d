/* The outer layout of a trace: a file header, then blocks. docs/format.md is the specification. */
#ifndef GPUZONE_FORMAT_FILE_H
#define GPUZONE_FORMAT_FILE_H

#include "format/fields.h"
#include "format/hash.h"

#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structures are stored as they are");

#define FILE_MAGIC "\x89GPUZ\r\n\x1a"
#define FILE_MAGIC_SIZE 8
#define FORMAT_VERSION 2u

struct file_header {
    uint8_t magic[FILE_MAGIC_SIZE];
    uint32_t version;
    uint32_t reserved;
};

#define FILE_HEADER_INIT              \
    {                                 \
        FILE_MAGIC, FORMAT_VERSION, 0 \
    }

#define BLOCK_MAGIC 0x4b42da9cu
#define BLOCK_MAX_PAYLOAD (1u << 20) /* as stored, and as expanded */
/* Records per stored byte of a block, so that a small file cannot cost much time or memory. */
#define BLOCK_MAX_EXPANSION 256u

/* A stream is an ordered run of records. Different streams are not ordered against each other,
 * except that a source's definitions precede their first use. */
enum stream_kind {
    STREAM_DEFINITIONS = 0, /* one per source: names, clock samples, loss totals */
    STREAM_THREAD = 1,      /* what one thread recorded without a lock */
    STREAM_SHARED = 2,      /* one per source: events whose order across threads matters */
    STREAM_QUEUE = 3,       /* one GPU queue */
};

enum block_encoding {
    ENCODING_PLAIN = 0, /* the payload is records; a recorder writes no other */
    ENCODING_ZSTD = 1,  /* it is one zstd frame of them, which states their size */
};

struct block_header {
    uint32_t magic;
    uint32_t size;         /* of the payload that follows */
    uint64_t checksum;     /* block_checksum() */
    uint64_t source;       /* random: one recording of one recorder in one process */
    uint64_t position;     /* in its stream; a gap shows that blocks are missing */
    uint32_t span;         /* position + span is the position of the stream's next block */
    uint32_t stream;       /* unique within the source, never reused */
    uint32_t tid;          /* the thread of a STREAM_THREAD, else 0 */
    uint8_t kind;          /* enum stream_kind */
    uint8_t encoding;      /* enum block_encoding */
    uint16_t summary_size; /* the payload's last bytes: see format/summary.h. 0 in version 1 */
};

_Static_assert(sizeof(struct file_header) == 16, "no padding on any ABI");
_Static_assert(sizeof(struct block_header) == 48, "no padding on any ABI");

static inline uint64_t block_checksum(const struct block_header *header, const void *payload)
{
    const size_t covered = offsetof(struct block_header, source);
    uint64_t seed = hash_bytes(0, (const uint8_t *)header + covered, sizeof *header - covered);
    return hash_bytes(seed, payload, header->size);
}

/* The payload less its summary: records, or with ENCODING_ZSTD a frame of them. */
static inline struct fields block_contents(const struct block_header *header, const void *payload)
{
    struct fields contents = fields_of(payload, header->size);
    contents.overrun = header->summary_size > header->size;
    contents.end -= contents.overrun ? header->size : header->summary_size;
    return contents;
}

#endif
