/* The segments of a result ring. */
#include "gpu/vulkan/submissions/result_ring.h"

#define SEGMENT_SIZE ((size_t)128 * 1024)
#define MAX_TOTAL_SIZE ((size_t)64 << 20)

struct ring_segment {
    struct ring_segment *next;
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapping;
    size_t size;
    size_t used;
    atomic_uint regions;
};

/* Every buffer can have coherent memory; reading it is far quicker if it is cached too. */
static uint32_t memory_type_for(const struct device *device, uint32_t allowed)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t best = UINT32_MAX;
    for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = device->memory.memoryTypes[i].propertyFlags;
        if (!(allowed >> i & 1) || (flags & needed) != needed ||
            flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD)
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        if (best == UINT32_MAX)
            best = i;
    }
    return best;
}

static void segment_destroy(struct ring_segment *segment, const struct device *device)
{
    if (segment->buffer && !device->abandoned)
        device->next.DestroyBuffer(device->handle, segment->buffer, NULL);
    if (segment->memory && !device->abandoned)
        device->next.FreeMemory(device->handle, segment->memory, NULL);
    free(segment);
}

static bool segment_allocate(struct ring_segment *segment, const struct device *device)
{
    const struct device_functions *next = &device->next;
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = segment->size,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkBuffer buffer;
    if (next->CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    segment->buffer = buffer;

    VkMemoryRequirements requirements;
    next->GetBufferMemoryRequirements(device->handle, buffer, &requirements);
    const VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = requirements.size,
        .memoryTypeIndex = memory_type_for(device, requirements.memoryTypeBits),
    };
    VkDeviceMemory memory;
    if (allocation.memoryTypeIndex == UINT32_MAX ||
        next->AllocateMemory(device->handle, &allocation, NULL, &memory) != VK_SUCCESS)
        return false;
    segment->memory = memory;
    return next->BindBufferMemory(device->handle, buffer, memory, 0) == VK_SUCCESS &&
           next->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &segment->mapping) ==
               VK_SUCCESS;
}

/* Unlinks an idle segment that is large enough. The idle ones that are too small make room. */
static struct ring_segment *idle_segment_take(struct result_ring *ring, const struct device *device,
                                              size_t size)
{
    for (struct ring_segment **link = &ring->segments; *link;) {
        struct ring_segment *segment = *link;
        if (segment->regions > 0) {
            link = &segment->next;
            continue;
        }
        *link = segment->next;
        if (segment->size >= size)
            return segment;
        ring->total_size -= segment->size;
        segment_destroy(segment, device);
    }
    return NULL;
}

static enum loss_cause ring_advance(struct result_ring *ring, const struct device *device,
                                    size_t size)
{
    struct ring_segment *segment = idle_segment_take(ring, device, size);
    if (!segment) {
        size = (size + SEGMENT_SIZE - 1) / SEGMENT_SIZE * SEGMENT_SIZE;
        if (size > MAX_TOTAL_SIZE - ring->total_size)
            return LOSS_RESULTS_FULL;
        if (!(segment = calloc(1, sizeof *segment)))
            return LOSS_OUT_OF_MEMORY;
        segment->size = size;
        if (!segment_allocate(segment, device)) {
            segment_destroy(segment, device);
            return LOSS_OUT_OF_MEMORY;
        }
        ring->total_size += size;
    }
    segment->used = 0;
    segment->next = ring->segments;
    ring->segments = segment;
    return LOSS_NONE;
}

enum loss_cause ring_take(struct result_ring *ring, struct device *device, size_t count,
                          struct ring_region *region)
{
    if (count > MAX_TOTAL_SIZE / sizeof(uint64_t))
        return LOSS_RESULTS_FULL;
    size_t capacity = count > REGION_SMALL_CAPACITY ? count : 2;
    while (capacity < count)
        capacity *= 2;
    const size_t size = capacity * sizeof(uint64_t);
    if (!ring->segments || size > ring->segments->size - ring->segments->used) {
        enum loss_cause cause = ring_advance(ring, device, size);
        if (cause)
            return cause;
    }
    struct ring_segment *segment = ring->segments;
    *region = (struct ring_region){segment, segment->buffer, segment->used,
                                   (uint64_t *)segment->mapping + segment->used / sizeof(uint64_t),
                                   capacity};
    segment->used += size;
    segment->regions++;
    return LOSS_NONE;
}

void region_release(struct ring_region *region)
{
    if (region->segment)
        region->segment->regions--;
    *region = (struct ring_region){.segment = NULL};
}

void ring_trim(struct result_ring *ring, const struct device *device)
{
    if (ring->total_size > SEGMENT_SIZE)
        idle_segment_take(ring, device, SIZE_MAX);
}

void ring_destroy(struct result_ring *ring, const struct device *device)
{
    idle_segment_take(ring, device, SIZE_MAX);
}
