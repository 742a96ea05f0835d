/* One recording of a command buffer: its marks, and the queries that they take. It outlives the
 * command buffer's reset for as long as a submission, or a primary, holds it. */
#ifndef GPUZONE_GPU_VULKAN_RECORDING_H
#define GPUZONE_GPU_VULKAN_RECORDING_H

#include "cpu/definitions.h"
#include "gpu/marks.h"
#include "gpu/vulkan/idle_list.h"
#include "gpu/vulkan/queries.h"

/* What a command pool records with, so that threads with a command pool each share no lock. It
 * outlives the command pool, as recordings do, and then serves another. */
struct recording_pool {
    struct family *family;
    struct recording_pool *next, *next_free;
    struct name_cache names;
    os_mutex lock;
    struct idle_list idle;
};

/* NULL if out of memory. */
struct recording_pool *recording_pool_take(struct family *family);
void recording_pool_give_back(struct recording_pool *pool);

/* Frees the recordings that have been idle since the last call. */
void recording_pools_trim(struct family *family);
void recording_pools_destroy(struct family *family);

/* Constant from the end of the command buffer, but where noted. */
struct recording {
    struct idle_link idle_link;
    struct recording_pool *pool;
    atomic_uint references;

    uint32_t tid; /* who began it, and when */
    uint64_t ticks;
    struct marks marks;
    struct query_slots slots;
    /* What to read, in the order of the marks, secondaries included. */
    query_ranges results[QUERY_KINDS];
    size_t result_slots[QUERY_KINDS];
    uint32_t stamps_in_a_row; /* free slots of the newest chunk that follow on the last result */
    /* Those with queries, at any depth. */
    ARRAY(struct recording *) secondaries;

    /* The marks up to here came before any command, and share the last stamp before them. */
    size_t leading_size;
    bool has_commands; /* if not, a suspended pass stays suspended across it */
    bool resumes;      /* its first command resumes a pass */
    bool ends_suspended;
    /* Its first stamp precedes all its work. That stamp has no mark here: whoever runs the
     * recording adds one, before the edges that share it. */
    bool begins_stamped;
    bool ends_stamped; /* no work follows its last stamp */
    bool simultaneous; /* it may be submitted again while it is pending */
    bool is_ours;      /* it stands for one stamp in a spacer */

    /* Changed at submit. Only one queue at a time may submit a recording that has queries. */
    uint64_t last_number;    /* of the last submission that ran it, if it is simultaneous */
    unsigned copied_submits; /* how many more of its submits take the GPU's route */
    struct batch_entry *_Atomic unread; /* its last execution, until the host has read that */
};

/* NULL if out of memory. */
struct recording *recording_create(struct recording_pool *pool);

static inline struct recording *recording_retain(struct recording *recording)
{
    if (recording)
        atomic_fetch_add_explicit(&recording->references, 1, memory_order_relaxed);
    return recording;
}

/* Any thread. Accepts NULL. */
void recording_release(struct recording *recording);

static inline bool recording_has_queries(const struct recording *recording)
{
    return recording && (recording->slots.chunks[QUERY_STAMP] ||
                         recording->slots.chunks[QUERY_STATISTICS] || recording->secondaries.count);
}

/* The recording itself for index 0, then its secondaries, then NULL. */
static inline struct recording *recording_member(struct recording *recording, size_t index)
{
    if (!recording || index > recording->secondaries.count)
        return NULL;
    return index ? recording->secondaries.items[index - 1] : recording;
}

/* The number of 64-bit results of one execution: its stamps, then its statistics. */
static inline size_t recording_result_count(const struct recording *recording)
{
    return recording->result_slots[QUERY_STAMP] +
           recording->result_slots[QUERY_STATISTICS] * STATISTICS_VALUES;
}

/* Takes `count` slots, of which the first `read` will be read. */
bool recording_take_slots(struct recording *recording, enum query_kind kind, uint32_t count,
                          uint32_t read, struct query_range *range);

/* The same for one stamp, where stamps_in_a_row is not 0. */
static inline struct query_range recording_take_next_stamp(struct recording *recording)
{
    query_ranges *results = &recording->results[QUERY_STAMP];
    struct query_range *last = &results->items[results->count - 1];
    recording->stamps_in_a_row--;
    recording->slots.chunks[QUERY_STAMP]->used.count++;
    recording->result_slots[QUERY_STAMP]++;
    return (struct query_range){last->pool, last->first + last->count++, 1};
}

/* Adds what a secondary holds. `stamped`: no work lies between the last stamp and it.
 * False if its queries could not be added. */
bool recording_splice(struct recording *recording, struct recording *secondary, bool stamped);

#endif
