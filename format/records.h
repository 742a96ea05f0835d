/* The numbers and limits of the records in a block's payload. They are part of the format: add,
 * never renumber. format/record_table.h lists the records, and format/codec.h reads and writes
 * them.
 *
 * A record starts with a varint, the head. Every record has a time in ticks of the host's counter,
 * stored as the step from the record before; a block starts at 0.
 *   head = step << 1 | 1   the end of the thread's innermost CPU zone
 *   head = step << 2 | 2   the begin of a CPU zone; then uint: a site or a name
 *   head = step << 2       then uint type, uint size, and `size` bytes of fields */
#ifndef GPUZONE_FORMAT_RECORDS_H
#define GPUZONE_FORMAT_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#define HEAD_END 1u
#define HEAD_BEGIN 2u

#define NOTES_STREAM 0xffffffffu

#define NAME_MAX_SIZE 4096u          /* longer names are cut, which is counted as a loss */
#define NAME_MAX_ID (1u << 26)       /* names and sites share one range of ids; 0 is "none" */
#define RECORD_MAX_SIZE (256u << 20) /* of the fields, once the fragments are joined */
#define TEXT_MAX_SIZE 65536u      /* of one string in a record; a longer one is cut, and counted */
#define CODE_MAX_SIZE (64u << 20) /* of one shader's code; more is left out, and counted */
#define ATTRIBUTES_MAX 64u /* that a program gives in one record; the recorder may add three */
#define STACK_MAX_DEPTH 256u

enum record_type {
#define RECORD_TYPE(name, number, traits) name = (number),
#include "format/record_table.h"
};

enum attribute_type {
#define ATTRIBUTE_TYPE(name, number, shape) name = (number),
#include "format/record_table.h"
};

/* What code that handles records of any type must know about some. */
enum record_trait {
    TRAIT_PAIRED = 1,   /* it may end what another thread began, or the reverse */
    TRAIT_KEYED = 2,    /* a definition of which the last with the same first field holds */
    TRAIT_OBSERVED = 4, /* it tells of any thread of the host, at the `when` in its first field */
    TRAIT_LASTING = 8,  /* a definition that is written once, and needed ever after */
};

static inline bool record_has_trait(uint64_t type, enum record_trait trait)
{
    static const uint8_t traits_by_type[] = {
#define RECORD_TYPE(name, number, traits) [name] = (traits),
#include "format/record_table.h"
    };
    return type < sizeof traits_by_type && (traits_by_type[type] & trait);
}

/* A thread waits from its WAIT to its next OBTAIN or GIVE_UP of that lock, and holds it from an
 * OBTAIN, which needs no WAIT, to a RELEASE. An OBTAIN by a holder is recursion: the hold lasts
 * until as many RELEASEs. A thread waited for those that held the lock during its wait. */
enum lock_action {
    LOCK_WAIT = 0,
    LOCK_WAIT_SHARED = 1,
    LOCK_OBTAIN = 2,
    LOCK_OBTAIN_SHARED = 3,
    LOCK_GIVE_UP = 4,
    LOCK_RELEASE = 5, /* by a thread that is no holder: of the only holder's hold if that is
                         exclusive (a fiber moved), else LOSS_UNMATCHED_RELEASE */
    LOCK_DESTROY = 6, /* what is still open ends here, unfinished */
    LOCK_MARK = 7,    /* the site is where the thread's hold, or else its wait, is in the source */
    LOCK_RENAME = 8,
};

/* A pool's bytes in use are the sum of its live allocations. */
enum memory_action {
    MEMORY_ALLOC = 0, /* of a live address: replaces that allocation, and is LOSS_BAD_ARGUMENT */
    MEMORY_FREE = 1,  /* size is 0 if not given; the allocation's own size counts. Of an address
                         that is not live in the pool: LOSS_UNKNOWN_FREE, and nothing changes */
    MEMORY_KEPT = 2,  /* a reallocation failed: undoes the thread's last free in that pool, if that
                         was of this address */
};

enum task_state {
    TASK_UNKNOWN = 0,
    TASK_RUNNABLE = 1, /* it was preempted */
    TASK_SLEEPING = 2,
    TASK_BLOCKED = 3, /* uninterruptibly, as for a disk */
    TASK_EXITED = 4,
    TASK_UNOBSERVED = 5, /* no true switch: what the thread did from here on is not known */
};

enum shader_cache {
    SHADER_CACHE_UNKNOWN = 0,
    SHADER_CACHE_HIT = 1,
    SHADER_CACHE_MISS = 2,
};

enum value_type {
    VALUE_UINT = 0,
    VALUE_INT = 1,
    VALUE_DOUBLE = 2,
    VALUE_NAME = 3,    /* uint: a name */
    VALUE_BOOL = 4,    /* uint: 0 or 1 */
    VALUE_POINTER = 5, /* uint */
    VALUE_TEXT = 6,    /* bytes; only in an attribute */
};

enum gpu_api {
    GPU_API_VULKAN = 0,
    GPU_API_OPENGL = 1,
    GPU_API_OPENCL = 2,
    GPU_API_CUSTOM = 3, /* the program gave the times; the queue's driver names the API */
};

/* Of RECORD_DISPLAY. */
enum display_outcome { DISPLAY_UNKNOWN, DISPLAY_SHOWN, DISPLAY_DROPPED };
enum display_source { DISPLAY_BY_NOTHING, DISPLAY_BY_PRESENT_TIMING, DISPLAY_BY_PRESENT_WAIT };

#endif
