/* Device memory: CPU zones for allocating and binding it, and per heap the bytes in use and the
 * budget. */
#include "gpu/vulkan/calls/memory.h"

#include "cpu/sandbox.h"
#include "cpu/session.h"
#include "cpu/shared_events.h"
#include "cpu/thread.h"
#include "gpu/fixed_name.h"
#include "gpu/vulkan/calls/frames.h"
#include "gpu/vulkan/calls/signals.h"

#include <stdio.h>

/* Asking for a budget takes system calls. So it is asked for only each time that a heap's use has
 * grown by this part of its size; and, with that gap, while the heap is nearly full. */
#define BUDGET_STEPS 32
#define BUDGET_GAP_NS NS_PER_S

struct heap_counter {
    uint32_t name, budget_name;
    int64_t bytes; /* these two are counter_add()'s */
    int64_t recorded_budget;
    _Atomic int64_t in_use;    /* the same as `bytes` */
    int64_t budget, ask_above; /* these three are for the thread that has set `is_asking` */
    int64_t asked_ns;
    atomic_bool is_asking;
};

struct heap_counters {
    VkPhysicalDevice physical_device;
    PFN_vkGetPhysicalDeviceMemoryProperties2 get_budget;
    struct heap_counter all[VK_MAX_MEMORY_HEAPS];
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
        device->heaps->all[i].name = name_id(name);
        snprintf(name + strlen(name), sizeof name - strlen(name), " budget");
        device->heaps->all[i].budget_name = name_id(name);
    }
}

void heaps_watch_budgets(struct device *device, VkPhysicalDevice physical_device,
                         PFN_vkGetPhysicalDeviceMemoryProperties2 get_budget)
{
    if (!device->heaps)
        return;
    device->heaps->physical_device = physical_device;
    device->heaps->get_budget = get_budget;
}

/* Some drivers open a file to answer. */
static void budget_record(const struct heap_counters *heaps, struct heap_counter *heap)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budgets = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 properties = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budgets};
    if (!sandbox_allows_opening_files())
        return;
    heaps->get_budget(heaps->physical_device, &properties);
    const int64_t budget = (int64_t)(budgets.heapBudget[heap - heaps->all] & INT64_MAX);
    counter_add(heap->budget_name, FIXED_NAME("bytes"), &heap->recorded_budget,
                budget - heap->budget);
    heap->budget = budget;
}

static void budget_renew(struct device *device, uint32_t index, bool is_exhausted)
{
    struct heap_counter *heap = &device->heaps->all[index];
    if (!device->heaps->get_budget || !session_is_recording() ||
        atomic_exchange(&heap->is_asking, true))
        return;
    const int64_t in_use = heap->in_use;
    const bool has_grown = in_use > heap->ask_above;
    const bool is_tight = is_exhausted || (heap->budget && in_use > heap->budget / 4 * 3);
    if (has_grown || (is_tight && os_monotonic_ns() - heap->asked_ns >= BUDGET_GAP_NS)) {
        if (has_grown)
            heap->ask_above =
                in_use + (int64_t)(device->memory.memoryHeaps[index].size / BUDGET_STEPS);
        heap->asked_ns = os_monotonic_ns();
        budget_record(device->heaps, heap);
    }
    heap->is_asking = false;
}

static void heap_change(struct device *device, uint32_t index, int64_t change)
{
    struct heap_counter *heap = &device->heaps->all[index];
    heap->in_use += change;
    budget_renew(device, index, false);
    counter_add(heap->name, FIXED_NAME("bytes"), &heap->bytes, change);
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
    if (!device->heaps || info->memoryTypeIndex >= device->memory.memoryTypeCount)
        return result;
    const uint32_t heap = device->memory.memoryTypes[info->memoryTypeIndex].heapIndex;
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        budget_renew(device, heap, true);
    if (result != VK_SUCCESS)
        return result;
    struct device_memory *memory =
        object_create(device, OBJECT_MEMORY, HANDLE_BITS(*allocated), sizeof *memory);
    if (memory) {
        memory->heap = heap;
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
