/* A queue family's stock of query slots, which grows on demand, is lent in chunks of several sizes,
 * and shrinks when it idles. */
#ifndef GPUZONE_GPU_VULKAN_QUERIES_H
#define GPUZONE_GPU_VULKAN_QUERIES_H

#include "gpu/vulkan/device.h"

/* A statistics slot gives three values: vertex, fragment and compute invocations. */
#define STATISTICS_VALUES 3u

static inline uint32_t values_per_slot(enum query_kind kind)
{
    return kind == QUERY_STATISTICS ? STATISTICS_VALUES : 1;
}

struct query_range {
    VkQueryPool pool;
    uint32_t first;
    uint32_t count;
};

typedef ARRAY(struct query_range) query_ranges;

static inline bool query_range_follows(struct query_range before, struct query_range after)
{
    return before.pool == after.pool && before.first + before.count == after.first;
}

/* Joins the range to the last one if it follows on. Needs room for one more. */
void query_ranges_add(query_ranges *ranges, struct query_range range);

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
};

struct slot_request {
    enum query_kind kind;
    uint32_t count;      /* in a row: one for each view */
    bool expects_more;   /* so a chunk of just that size would soon be full */
    bool needs_resetter; /* see query_chunk.reset */
};

/* Never waits for the GPU. */
bool query_slots_take(struct query_slots *slots, struct family *family, struct slot_request request,
                      struct query_range *range);

/* Resets those that need it. None may be pending. */
void query_slots_reset_on_host(const struct query_slots *slots, const struct device *device);

/* Call when those in use are about to be submitted. */
void query_slots_set_dirty(const struct query_slots *slots);

/* Frees the slots, and keeps the chunks that were in use for the next use, which then takes no lock
 * and gets the same slots. */
void query_slots_recycle(struct query_slots *slots, struct family *family);
void query_slots_give_back(struct query_slots *slots, struct family *family);

/* Idle holders must not make the stock grow without end. */
static inline bool query_chunks_may_be_kept(const struct family *family)
{
    return family->stock.lent_slots <= 32768;
}

/* Whether the stock is worth waking a thread to trim it. */
static inline bool query_stock_is_large(const struct family *family)
{
    return family->stock.slots > 16384;
}

/* Destroys the query pools that have lent nothing since the last call. Returns their slots. */
size_t queries_trim(struct family *family);

/* Of a device that is being destroyed, once every chunk has been given back. */
void queries_destroy(struct family *family);

#endif
