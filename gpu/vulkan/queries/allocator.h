/* A queue family's query slots. They grow on demand, are lent in chunks of several sizes, and
 * shrink when they idle. */
#ifndef GPUZONE_GPU_VULKAN_QUERIES_ALLOCATOR_H
#define GPUZONE_GPU_VULKAN_QUERIES_ALLOCATOR_H

#include "gpu/vulkan/device/device.h"
#include "gpu/vulkan/queries/kinds.h"

#define CHUNK_SIZE_CLASSES 5u

/* Starts as zero, but for the first three members. */
struct query_allocator {
    const struct device *device;
    uint32_t family;
    os_mutex lock; /* the counts are also read without it */
    struct query_block *blocks[QUERY_KINDS][CHUNK_SIZE_CLASSES]; /* those with a free chunk */
    VkCommandPool reset_pool;
    atomic_uint slots;
    atomic_uint lent_slots;
    atomic_uint destroyed_pools; /* their handles may come back as other pools' */
};

struct query_range {
    VkQueryPool pool;
    uint32_t first;
    uint32_t count;
};

static inline bool query_range_follows(struct query_range before, struct query_range after)
{
    return before.pool == after.pool && before.first + before.count == after.first;
}

struct query_chunk {
    _Alignas(64) struct query_chunk *next; /* a cache line each: neighbours serve other threads */
    struct query_block *block;
    struct query_range used;
    uint32_t capacity;
    uint32_t dirty_count; /* from the first slot: the rest are known to be reset */
    /* Resets the chunk. Where the GPU may have to do that, it exists before the chunk is used, so
     * that even a submit that we cannot time, for want of memory, is legal. */
    VkCommandBuffer reset;
};

/* The slots that one recording has taken. Starts as zero. */
struct query_slots {
    struct query_chunk *chunks[QUERY_KINDS]; /* the newest first */
    struct query_chunk *spare[QUERY_KINDS];  /* kept from the last use, in the order of that */
    uint32_t first_capacity[QUERY_KINDS];    /* of the chunk to start with, if not the least */
};

struct slot_request {
    enum query_kind kind;
    uint32_t count;      /* in a row: one for each view */
    bool expects_more;   /* so a chunk of just that size would soon be full */
    bool needs_resetter; /* see query_chunk.reset */
};

/* Never waits for the GPU. False if out of memory. */
bool query_slots_take(struct query_slots *slots, struct query_allocator *allocator,
                      struct slot_request request, struct query_range *range);

/* Frees the slots, and keeps the chunks that were in use for the next use, which then takes no lock
 * and gets the same slots. Several small chunks go back instead, and the next use starts with
 * the largest, so that it has fewer ranges to take, read and reset. */
void query_slots_recycle(struct query_slots *slots, struct query_allocator *allocator);
void query_slots_give_back(struct query_slots *slots, struct query_allocator *allocator);

/* Whether idle recordings may keep their chunks: they must not make the pools grow without end. */
static inline bool query_chunks_may_be_kept(const struct query_allocator *allocator)
{
    return allocator->lent_slots <= 32768;
}

/* Whether there are enough slots to be worth waking a thread to trim them. */
static inline bool query_allocator_is_large(const struct query_allocator *allocator)
{
    return allocator->slots > 16384;
}

/* Destroys the query pools that have lent nothing since the last call, or `all`. Returns their
 * slots. */
size_t query_allocator_trim(struct query_allocator *allocator, bool all);

/* Call once every chunk has been given back. */
void query_allocator_destroy(struct query_allocator *allocator);

#endif
