/* Query pools, each cut into chunks of one size. */
#include "gpu/vulkan/queries/allocator.h"

#define MAX_BLOCK_SLOTS 1024u
#define MAX_BLOCK_CHUNKS 128u

/* One VkQueryPool. */
struct query_block {
    struct query_block *next; /* in `list`, which holds it while a chunk is free */
    struct query_block **list;
    struct query_chunk *free_chunks;
    VkQueryPool pool;
    uint32_t chunk_count;
    uint32_t lent_count;
    bool has_lent; /* since the last trim */
    struct query_chunk chunks[];
};

/* Each size class has four times the slots of the last. */
static uint32_t capacity_of(unsigned size_class)
{
    return 1u << 2 * size_class;
}

static unsigned size_class_for(uint32_t slots)
{
    unsigned size_class = 0;
    while (size_class + 1 < CHUNK_SIZE_CLASSES && capacity_of(size_class) < slots)
        size_class++;
    return size_class;
}

static struct query_block *block_create(struct query_allocator *allocator, enum query_kind kind,
                                        unsigned size_class)
{
    const struct device *device = allocator->device;
    const uint32_t capacity = capacity_of(size_class);
    const uint32_t fitting = MAX_BLOCK_SLOTS / capacity;
    const uint32_t count = fitting < MAX_BLOCK_CHUNKS ? fitting : MAX_BLOCK_CHUNKS;
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = query_kinds[kind].type,
        .queryCount = count * capacity,
        .pipelineStatistics = query_kinds[kind].statistics,
    };
    struct query_block *block =
        aligned_alloc(_Alignof(struct query_block), sizeof *block + count * sizeof *block->chunks);
    VkQueryPool pool;
    if (!block || device->next.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS) {
        free(block);
        return NULL;
    }
    *block = (struct query_block){
        .list = &allocator->blocks[kind][size_class], .pool = pool, .chunk_count = count};
    for (uint32_t i = count; i-- > 0;) {
        block->chunks[i] = (struct query_chunk){.next = block->free_chunks,
                                                .block = block,
                                                .used = {pool, i * capacity, 0},
                                                .capacity = capacity,
                                                .dirty_count = capacity};
        block->free_chunks = &block->chunks[i];
    }
    *block->list = block;
    allocator->slots += info.queryCount;
    return block;
}

/* Returns the number of its slots. */
static uint32_t block_destroy(struct query_allocator *allocator, struct query_block *block)
{
    const struct device *device = allocator->device;
    const uint32_t slots = block->chunk_count * block->chunks[0].capacity;
    os_lock(&allocator->lock);
    for (uint32_t i = 0; i < block->chunk_count && !device->abandoned; i++) {
        if (block->chunks[i].reset)
            device->next.FreeCommandBuffers(device->handle, allocator->reset_pool, 1,
                                            &block->chunks[i].reset);
    }
    allocator->slots -= slots;
    allocator->destroyed_pools++;
    os_unlock(&allocator->lock);
    if (!device->abandoned)
        device->next.DestroyQueryPool(device->handle, block->pool, NULL);
    free(block);
    return slots;
}

static struct query_chunk *chunk_take(struct query_allocator *allocator, enum query_kind kind,
                                      uint32_t slots)
{
    const unsigned size_class = size_class_for(slots);
    struct query_block **list = &allocator->blocks[kind][size_class];
    struct query_chunk *chunk = NULL;
    os_lock(&allocator->lock);
    struct query_block *block = *list ? *list : block_create(allocator, kind, size_class);
    if (block) {
        chunk = block->free_chunks;
        block->free_chunks = chunk->next;
        block->lent_count++;
        block->has_lent = true;
        if (!block->free_chunks)
            *list = block->next;
        allocator->lent_slots += chunk->capacity;
    }
    os_unlock(&allocator->lock);
    return chunk;
}

static void chunks_give_back(struct query_chunk **chunks, struct query_allocator *allocator)
{
    if (!*chunks)
        return;
    os_lock(&allocator->lock);
    while (*chunks) {
        struct query_chunk *chunk = *chunks;
        struct query_block *block = chunk->block;
        *chunks = chunk->next;
        if (!block->free_chunks) {
            block->next = *block->list;
            *block->list = block;
        }
        chunk->used.count = 0;
        chunk->next = block->free_chunks;
        block->free_chunks = chunk;
        block->lent_count--;
        allocator->lent_slots -= chunk->capacity;
    }
    os_unlock(&allocator->lock);
}

static void resetter_record(struct query_allocator *allocator, struct query_chunk *chunk)
{
    const struct device *device = allocator->device;
    VkCommandPool *pool = &allocator->reset_pool;
    VkCommandBuffer buffer;
    if ((!*pool && !device_create_command_pool(device, allocator->family, pool)) ||
        !device_allocate_command_buffer(device, *pool, &buffer))
        return;
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
    };
    if (device->next.BeginCommandBuffer(buffer, &info) == VK_SUCCESS) {
        device->next.CmdResetQueryPool(buffer, chunk->used.pool, chunk->used.first,
                                       chunk->capacity);
        if (device->next.EndCommandBuffer(buffer) == VK_SUCCESS)
            chunk->reset = buffer;
    }
    if (!chunk->reset)
        device->next.FreeCommandBuffers(device->handle, *pool, 1, &buffer);
}

/* Makes a chunk with enough room the newest. A recording's chunks grow, so that a small one wastes
 * little, and a large one has few ranges to reset and read. */
static bool chunk_add(struct query_slots *slots, struct query_allocator *allocator,
                      struct slot_request request)
{
    struct query_chunk **newest = &slots->chunks[request.kind];
    struct query_chunk **spare = &slots->spare[request.kind];
    if (!*spare || (*spare)->capacity < request.count) {
        const uint32_t grown =
            *newest ? (*newest)->capacity + 1 : slots->first_capacity[request.kind];
        const uint32_t least = request.count > 1 ? request.count : 1u + request.expects_more;
        struct query_chunk *fresh =
            chunk_take(allocator, request.kind, grown > least ? grown : least);
        if (!fresh)
            return false;
        fresh->next = *spare;
        *spare = fresh;
    }
    struct query_chunk *chunk = *spare;
    if (request.needs_resetter && !chunk->reset) {
        os_lock(&allocator->lock);
        resetter_record(allocator, chunk);
        os_unlock(&allocator->lock);
        if (!chunk->reset)
            return false;
    }
    *spare = chunk->next;
    chunk->next = *newest;
    *newest = chunk;
    return true;
}

bool query_slots_take(struct query_slots *slots, struct query_allocator *allocator,
                      struct slot_request request, struct query_range *range)
{
    struct query_chunk *chunk = slots->chunks[request.kind];
    if ((!chunk || chunk->used.count + request.count > chunk->capacity) &&
        !chunk_add(slots, allocator, request))
        return false;
    struct query_range *used = &slots->chunks[request.kind]->used;
    *range = (struct query_range){used->pool, used->first + used->count, request.count};
    used->count += request.count;
    return true;
}

/* Until the largest size is reached, each chunk is larger than all those before it together. */
static bool chunks_were_growing(const struct query_chunk *newest)
{
    return newest && newest->next && newest->capacity < capacity_of(CHUNK_SIZE_CLASSES - 1);
}

void query_slots_recycle(struct query_slots *slots, struct query_allocator *allocator)
{
    for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
        chunks_give_back(&slots->spare[kind], allocator);
        slots->first_capacity[kind] = 0;
        if (chunks_were_growing(slots->chunks[kind])) {
            slots->first_capacity[kind] = slots->chunks[kind]->capacity;
            chunks_give_back(&slots->chunks[kind], allocator);
        }
        while (slots->chunks[kind]) {
            struct query_chunk *chunk = slots->chunks[kind];
            slots->chunks[kind] = chunk->next;
            chunk->used.count = 0;
            chunk->next = slots->spare[kind];
            slots->spare[kind] = chunk;
        }
    }
}

void query_slots_give_back(struct query_slots *slots, struct query_allocator *allocator)
{
    for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
        chunks_give_back(&slots->spare[kind], allocator);
        chunks_give_back(&slots->chunks[kind], allocator);
    }
}

/* The first block of a list stays unless `all` go, since making a pool can take a system call.
 * Returns the number of slots that went. */
static size_t idle_blocks_destroy(struct query_allocator *allocator, struct query_block **list,
                                  bool all)
{
    struct query_block *idle = NULL;
    os_lock(&allocator->lock);
    for (struct query_block **link = list; *link;) {
        struct query_block *block = *link;
        if (all || (link != list && !block->lent_count && !block->has_lent)) {
            *link = block->next;
            block->next = idle;
            idle = block;
        } else {
            block->has_lent = false;
            link = &block->next;
        }
    }
    os_unlock(&allocator->lock);
    size_t slots = 0;
    while (idle) {
        struct query_block *block = idle;
        idle = block->next;
        slots += block_destroy(allocator, block);
    }
    return slots;
}

size_t query_allocator_trim(struct query_allocator *allocator, bool all)
{
    size_t slots = 0;
    for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
        for (unsigned size_class = 0; size_class < CHUNK_SIZE_CLASSES; size_class++)
            slots += idle_blocks_destroy(allocator, &allocator->blocks[kind][size_class], all);
    }
    return slots;
}

void query_allocator_destroy(struct query_allocator *allocator)
{
    const struct device *device = allocator->device;
    query_allocator_trim(allocator, true);
    if (allocator->reset_pool && !device->abandoned)
        device->next.DestroyCommandPool(device->handle, allocator->reset_pool, NULL);
}
