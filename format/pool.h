/* The pool: the file beside a trace (its name plus POOL_SUFFIX) that holds what is recorded and
 * not yet written. It outlives a crash, so the reader needs its layout too.
 *
 * It is a row of CHUNK_SIZE slots. The first holds the pool header, the others chunks. The recorder
 * holds an exclusive flock() on it for as long as its contents can change. */
#ifndef GPUZONE_FORMAT_POOL_H
#define GPUZONE_FORMAT_POOL_H

#include "format/file.h"
#include "format/losses.h"

#include <stdint.h>

#define POOL_SUFFIX ".pool"
#define SUCCESSOR_SUFFIX \
    ".next" /* of a flight recorder's next trace, which a crash leaves behind */
#define EXCERPT_SUFFIX ".excerpt" /* the same, of what gpuzone_start() captures under `record` */
#define SNAPSHOT_DRAFT_SUFFIX ".part" /* of a snapshot, until it is whole */
#define POOL_MAGIC "\x89GPUZpl\x1a"
#define POOL_VERSION 1u
#define CHUNK_SIZE ((size_t)64 * 1024)

/* A pool grows by extents. */
#define EXTENT_CHUNKS 16
#define EXTENT_SIZE (EXTENT_CHUNKS * CHUNK_SIZE)

enum excerpt_action { EXCERPT_BEGIN, EXCERPT_READ, EXCERPT_END };

/* What the recorder asks of the writer for an excerpt, and the answer. See cpu/flight/excerpt.h. */
struct pool_excerpt {
    uint32_t requested, served; /* as for a snapshot */
    uint32_t action;
    uint32_t error;
    uint32_t size;
    int32_t descriptor; /* of the program's file, or -1; and the low half of its inode */
    uint32_t inode;
    uint8_t bytes[40 * 1024];
};

enum remote_state {
    REMOTE_WAITING, /* a forked child may take a pool before it has anything to record */
    REMOTE_RECORDING,
    REMOTE_STOPPED,
};

/* A lock that a process of the command holds for life: a robust pthread mutex, of which other
 * processes, whatever their ABI, read only the first word. */
struct life_sign {
    _Alignas(8) uint32_t words[16];
};

/* How often a thread has left its core, since the recorder dare not ask the kernel. */
struct switch_counts {
    uint32_t tid;                 /* set by the thread, cleared by the writer; 0: free */
    uint32_t sleeps, preemptions; /* by the writer, since it first saw the thread */
    uint32_t assumed_sleeps;      /* this and the rest are the thread's own */
    uint32_t reading_count;
    uint32_t last_sleeps, preemptions_at_sleep;
    uint32_t last_off_core_us;
};

#define SWITCH_COUNTS_CAPACITY 512u

/* But for `wake`, used only where the writer is another process, under `gpuzone record`. That one
 * may have more rights than the recorder, so it trusts nothing in the pool. */
struct pool_remote {
    struct life_sign writer;

    /* By the recorder, before its state is REMOTE_RECORDING. */
    int64_t clock_lead_ns; /* of its monotonic clock over the writer's, in a time namespace */
    int64_t keep_ns, hitch_ns;
    uint64_t keep_bytes, max_size, max_snapshots;
    /* By the recorder, before its state is REMOTE_STOPPED: a last sample of its clock. */
    uint64_t stop_ticks;
    int64_t stop_earliest_ns, stop_latest_ns;

    /* By the recorder. */
    uint32_t state;
    uint32_t uses_counter;
    uint32_t holds_lock; /* the file's flock(), whose release shows an exec */
    uint32_t extents_wanted;
    uint32_t wake; /* a futex: 1 once there is work for the writer */

    /* By the writer. */
    uint32_t extents_reserved; /* touching any other could raise SIGBUS */
    uint32_t reserve_error;
    uint32_t has_ended;
    uint32_t turns;        /* a futex, which rises whenever any of this may have changed */
    uint32_t makes_rounds; /* for the switch counts, so a new thread need not wake it */

    struct switch_counts switches[SWITCH_COUNTS_CAPACITY];
};

struct pool_header {
    uint8_t magic[FILE_MAGIC_SIZE];
    uint32_t version; /* POOL_VERSION */
    uint32_t reserved;
    uint64_t source;
    uint64_t losses[LOSS_CAUSE_LIMIT]; /* totals, by cause; never behind the RECORD_LOSSes */

    /* Another process asks for a snapshot by adding 1 to the first. The recorder answers with the
     * error number or the path, and then sets the second to the request that it has served. */
    uint32_t snapshot_requested;
    uint32_t snapshot_served;
    uint32_t snapshot_error;
    char snapshot_path[4096];

    /* The same, to have everything that is recorded so far written to the trace. */
    uint32_t flush_requested;
    uint32_t flush_served;

    struct pool_excerpt excerpt;
    struct pool_remote remote;

    /* See format/capture.h. An older recorder leaves the state 0. Threads read it for each event,
     * so it begins a cache line that is seldom written. */
    uint8_t padding[8];
    _Alignas(8) uint64_t capture_request;
    uint32_t capture_state;
    uint32_t lacks_writer; /* so no request is served, at least for now */
};

_Static_assert(sizeof(struct pool_header) == 62736, "the same on every ABI, and within a slot");

static inline uint64_t pool_loss_total(const struct pool_header *header, unsigned cause)
{
    return __atomic_load_n(&header->losses[cause], __ATOMIC_RELAXED);
}

/* A recorder hands a chunk to a remote writer by sealing it, and gets it back with a stream of 0.
 */
enum chunk_seal { SEAL_NONE, SEAL_FULL, SEAL_LAST /* of its stream */ };

/* A chunk's records lie at [position, position + used) of its stream. A chunk is not cleared once
 * it is written: whatever lies before the end of the stream's last block is in the trace already,
 * also where the stream has ended. */
struct chunk_header {
    uint32_t used;         /* bytes of whole records; this and the next are struct gpuzone_chunk */
    uint32_t inline_limit; /* of no use to a reader */
    uint64_t position;
    uint32_t stream; /* 0: the chunk holds nothing */
    uint32_t tid;
    uint32_t kind;
    uint32_t seal; /* enum chunk_seal */
    uint32_t reserved[8];
};

_Static_assert(sizeof(struct chunk_header) == 64, "no padding on any ABI");

#define CHUNK_CAPACITY ((uint32_t)(CHUNK_SIZE - sizeof(struct chunk_header)))

/* A raw record is a 32-bit tag and 64-bit ticks, aligned to 4 bytes. The tag is 0 for a zone's end,
 * the site or name for its begin, or else RAW_TAG(type, size): then `size` bytes of fields follow,
 * padded to a multiple of 4. */
#define RAW_HEADER_SIZE 12u
#define RAW_TYPED 0x80000000u
#define RAW_TAG(type, size) (RAW_TYPED | (uint32_t)(type) << 16 | (uint32_t)(size))
#define RAW_RECORD_SIZE(size) (RAW_HEADER_SIZE + (((uint32_t)(size) + 3u) & ~3u))

#endif
