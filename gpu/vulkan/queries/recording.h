/* One recording of a command buffer: its marks, and the queries that they take. It outlives the
 * command buffer's reset for as long as a submission, or a primary, holds it. */
#ifndef GPUZONE_GPU_VULKAN_QUERIES_RECORDING_H
#define GPUZONE_GPU_VULKAN_QUERIES_RECORDING_H

#include "cpu/definitions.h"
#include "gpu/marks.h"
#include "gpu/vulkan/queries/family.h"
#include "gpu/vulkan/queries/idle_list.h"

/* What a command pool records with, so that threads with a command pool each share no lock. It
 * outlives the command pool, as recordings do, and then serves another. */
struct recording_pool {
    struct family *family;
    struct recording_pool *next, *next_free;
    os_mutex lock;
    struct idle_list idle;
};

/* NULL if out of memory. */
struct recording_pool *recording_pool_take(struct family *family);
void recording_pool_give_back(struct recording_pool *pool);

/* Frees the recordings that have been idle since the last call. */
void recording_pools_trim(struct family *family);
void recording_pools_destroy(struct family *family);

/* Slots to read, and how many 64-bit results each gives. */
struct result_range {
    struct query_range slots;
    uint32_t slot_size;
};

typedef ARRAY(struct result_range) result_ranges;

/* How a command buffer begins and ends, which is all that its neighbours need to know. */
struct buffer_outline {
    bool has_commands; /* if not, a suspended pass stays suspended across it */
    bool resumes;      /* its first command resumes a pass */
    bool ends_suspended;
    /* Its first stamp precedes all its work. That stamp has no mark in the recording: whoever runs
     * the recording adds one, before the edges that share it. */
    bool begins_stamped;
    bool ends_stamped; /* no work follows its last stamp */
};

/* Slots of the newest chunk that follow on the last stamp, and so can be taken by counting. The
 * recording lists those before `next` only after recording_end_run(). */
struct stamp_run {
    VkQueryPool pool;
    uint32_t next, end; /* `end` is 0 if there is no run */
};

/* How many commands of each kind were recorded, secondaries included. */
struct command_counts {
    uint32_t draws, dispatches, pipeline_binds, barriers;
};

/* Constant from vkEndCommandBuffer on, but for the last three members. */
struct recording {
    struct idle_link idle_link;
    struct recording_pool *pool;
    atomic_uint references;

    uint32_t tid; /* who began it, and when */
    uint64_t ticks;
    struct marks marks;
    struct stamp_run run;
    struct query_slots slots;
    /* What to read, in the order of the marks, secondaries included. */
    result_ranges results[RESULT_LISTS];
    size_t result_count[RESULT_LISTS];
    ARRAY(struct recording *) secondaries; /* those with queries, at any depth */

    /* The marks up to here came before any command, and share the last stamp before them. */
    size_t leading_size;
    struct buffer_outline outline;
    struct command_counts counts;
    uint32_t buffers_at[DETAIL_DRAW + 1]; /* of itself and its secondaries, by their detail */
    bool simultaneous;                    /* it may be submitted again while it is pending */
    bool is_ours;                         /* it stands for one stamp in a command buffer of ours */

    /* Changed at submit. Only one queue at a time may submit a recording that has queries. */
    uint64_t last_number;    /* of the last submission that ran it, if it is simultaneous */
    unsigned copied_submits; /* for how many more submits the GPU resets and copies its queries */
    struct batch_entry *_Atomic unread; /* its last execution, until the host has read that */
};

/* The last_number of a recording in a submit that is being prepared. A second use in the same call
 * then finds it pending. */
#define NUMBER_TO_COME UINT64_MAX

/* NULL if out of memory. */
struct recording *recording_create(struct recording_pool *pool);

static inline struct recording *recording_retain(struct recording *recording)
{
    if (recording)
        atomic_fetch_add_explicit(&recording->references, 1, memory_order_relaxed);
    return recording;
}

/* Drops a reference. Any thread. Accepts NULL. */
void recording_release(struct recording *recording);

/* The detail at which all of it was recorded, and so at which its counts are whole. */
static inline enum detail recording_least_detail(const struct recording *recording)
{
    if (recording->buffers_at[DETAIL_SUBMIT])
        return DETAIL_SUBMIT;
    return recording->buffers_at[DETAIL_PASS] ? DETAIL_PASS : DETAIL_DRAW;
}

static inline bool recording_has_queries(const struct recording *recording)
{
    for (enum query_kind kind = 0; recording && kind < QUERY_KINDS; kind++) {
        if (recording->slots.chunks[kind])
            return true;
    }
    return recording && recording->secondaries.count;
}

/* The recording itself for index 0, then its secondaries, then NULL. */
static inline struct recording *recording_member(struct recording *recording, size_t index)
{
    if (!recording || index > recording->secondaries.count)
        return NULL;
    return index ? recording->secondaries.items[index - 1] : recording;
}

/* Visits the chunks of a recording and of its secondaries. Starts as zero, but for the recording.
 */
struct chunk_walk {
    struct recording *recording;
    size_t list; /* the next one to start: a member has one for each kind of query */
    struct query_chunk *chunk;
};

/* Moves `chunk` on. False past the last. */
static inline bool chunk_walk_next(struct chunk_walk *walk)
{
    const struct recording *member;
    walk->chunk = walk->chunk ? walk->chunk->next : NULL;
    while (!walk->chunk && (member = recording_member(walk->recording, walk->list / QUERY_KINDS)))
        walk->chunk = member->slots.chunks[walk->list++ % QUERY_KINDS];
    return walk->chunk != NULL;
}

static inline bool recording_is_copied_on_gpu(const struct recording *recording)
{
    return recording->pool->family->policy.copies_results || recording->copied_submits > 0;
}

static inline bool recording_is_reset_on_gpu(const struct recording *recording)
{
    return !recording->pool->family->policy.resets_on_host || recording->copied_submits > 0;
}

static inline bool recording_may_ever_be_reset_on_gpu(const struct recording *recording)
{
    return !recording->pool->family->policy.resets_on_host || recording->simultaneous;
}

/* Resets the queries that need it. None may be pending. */
void recording_reset_on_host(struct recording *recording);

/* Call before each submit, once the last results are safe. Resets the queries, unless the GPU will.
 */
void recording_arm_queries(struct recording *recording);

/* Takes `count` slots, of which the first `read` will be read. */
bool recording_take_slots(struct recording *recording, enum query_kind kind, uint32_t count,
                          uint32_t read, struct query_range *range);

/* Lists the stamps that were taken from the run. Call when the command buffer ends. */
void recording_end_run(struct recording *recording);

/* Adds a secondary's marks and queries. `stamped`: no work lies between the last stamp and the
 * secondary. False if its queries could not be added. */
bool recording_splice(struct recording *recording, struct recording *secondary, bool stamped);

#endif
