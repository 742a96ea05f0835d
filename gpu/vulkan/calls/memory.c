/* Device memory: CPU zones for allocating and binding it, and the bytes in use per heap. */
#include "gpu/vulkan/calls/memory.h"

#include "cpu/shared_events.h"
#include "cpu/thread.h"
#include "gpu/fixed_name.h"
#include "gpu/vulkan/calls/frames.h"
#include "gpu/vulkan/calls/signals.h"

#include <stdio.h>

struct heap_counters {
    uint32_t names[VK_MAX_MEMORY_HEAPS];
    int64_t bytes[VK_MAX_MEMORY_HEAPS];
};

struct device_memory {
    struct object object;
    uint32_t heap;
    int64_t size;
};

void heaps_create(struct device *device, const char *device_name)
{
    if (!(device->heaps = calloc(1, sizeof *device->heaps)))
        device_note_out_of_memory(device);
    for (uint32_t i = 0; device->heaps && i < device->memory.memoryHeapCount; i++) {
        char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE + 64];
        if (device->number > 1)
            snprintf(name, sizeof name, "%s (%u) heap %u", device_name, device->number, i);
        else
            snprintf(name, sizeof name, "%s heap %u", device_name, i);
        device->heaps->names[i] = name_id(name);
    }
}

static void heap_change(struct device *device, uint32_t heap, int64_t change)
{
    counter_add(device->heaps->names[heap], FIXED_NAME("bytes"), &device->heaps->bytes[heap],
                change);
}

VkResult hook_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDeviceMemory *allocated)
{
    static gpuzone_site site = API_SITE("vkAllocateMemory");
    struct device *device = device_of(handle);
    uint64_t zone = thread_zone_begin(&site);
    if (zone)
        thread_zone_add_argument("bytes", info->allocationSize);
    VkResult result = device->next.AllocateMemory(handle, info, allocator, allocated);
    thread_zone_end(zone);
    if (result != VK_SUCCESS || !device->heaps ||
        info->memoryTypeIndex >= device->memory.memoryTypeCount)
        return result;
    struct device_memory *memory =
        object_create(device, OBJECT_MEMORY, HANDLE_BITS(*allocated), sizeof *memory);
    if (memory) {
        memory->heap = device->memory.memoryTypes[info->memoryTypeIndex].heapIndex;
        memory->size = (int64_t)info->allocationSize;
        heap_change(device, memory->heap, memory->size);
    }
    return result;
}

void hook_FreeMemory(VkDevice handle, VkDeviceMemory freed, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    const struct device_memory *memory = object_find(device, OBJECT_MEMORY, HANDLE_BITS(freed));
    if (memory)
        heap_change(device, memory->heap, -memory->size);
    object_destroy(device, OBJECT_MEMORY, HANDLE_BITS(freed));
    device->next.FreeMemory(handle, freed, allocator);
}

/* Binding is not ordered against the queue's submits, so its signals stand for none of them. */
VkResult hook_QueueBindSparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *infos,
                              VkFence fence)
{
    struct device *device = device_of(handle);
    fence_note(device, fence, (struct queue_point){NULL, 0});
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < infos[i].signalSemaphoreCount; j++)
            binary_semaphore_forget(device, infos[i].pSignalSemaphores[j]);
        const VkSubmitInfo signals = {VK_STRUCTURE_TYPE_SUBMIT_INFO, infos[i].pNext,
                                      .signalSemaphoreCount = infos[i].signalSemaphoreCount,
                                      .pSignalSemaphores = infos[i].pSignalSemaphores};
        timeline_signals_note(device, &(struct batches){.count = 1, .infos = &signals}, 0,
                              (struct queue_point){NULL, 0});
    }
    struct frame_marks marks;
    infos = frame_marks_take(&marks, device, infos, count, sizeof *infos);
    VkResult result;
    API_ZONE("vkQueueBindSparse",
             result = device->next.QueueBindSparse(handle, count, infos, fence));
    frame_marks_submitted(&marks, device, handle, result);
    return device_note(device, result);
}
