/* Creating, naming and releasing queues. */
#include "gpu/vulkan/submissions/queue.h"

#include "cpu/definitions.h"

#include <stdio.h>

static const char *purpose_of(VkQueueFlags flags)
{
    if (flags & VK_QUEUE_GRAPHICS_BIT)
        return "graphics";
    if (flags & VK_QUEUE_COMPUTE_BIT)
        return "compute";
    if (flags & (QUEUE_VIDEO_DECODE | QUEUE_VIDEO_ENCODE))
        return "video";
    return flags & QUEUE_OPTICAL_FLOW ? "optical flow" : "transfer";
}

void queue_renamed(struct queue *queue)
{
    char usual[64];
    snprintf(usual, sizeof usual, "Vulkan %s queue %u.%u", purpose_of(queue->family->flags),
             queue->family->index, queue->index);
    uint32_t name = queue->object.name;
    track_rename(&queue->track, name ? name : name_id(usual));
}

static void queue_release(struct object *object)
{
    struct queue *queue = (struct queue *)object;
    const struct device *device = queue->device;
    if (queue->command_pool && !device->abandoned)
        device->next.DestroyCommandPool(device->handle, queue->command_pool, NULL);
    if (queue->timeline && !device->abandoned)
        device->next.DestroySemaphore(device->handle, queue->timeline, NULL);
    ring_destroy(&queue->ring, device);
    track_destroy(&queue->track);
    marks_free(&queue->marks);
    free(queue->batches.items);
    free(queue->signals.items);
}

static VkQueue queue_handle(const struct device *device, const VkDeviceQueueCreateInfo *info,
                            uint32_t index)
{
    VkQueue handle = NULL;
    const VkDeviceQueueInfo2 flagged = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, info->flags,
                                        info->queueFamilyIndex, index};
    if (info->flags && device->next.GetDeviceQueue2)
        device->next.GetDeviceQueue2(device->handle, &flagged, &handle);
    else
        device->next.GetDeviceQueue(device->handle, info->queueFamilyIndex, index, &handle);
    /* The loader sets its data only when the program asks for the queue, and we may submit before.
     */
    if (handle && device->set_loader_data)
        device->set_loader_data(device->handle, handle);
    return handle;
}

static bool queue_create(struct device *device, const VkDeviceQueueCreateInfo *info, uint32_t index,
                         struct track_description description)
{
    VkQueue handle = queue_handle(device, info, index);
    if (!handle || queue_of(device, handle))
        return true;
    if (!array_reserve(&device->queues, 1))
        return false;
    struct queue *queue = object_create(device, OBJECT_QUEUE, (uintptr_t)handle, sizeof *queue);
    if (!queue)
        return false;
    queue->object.release = queue_release;
    queue->device = device;
    queue->family = &device->families[info->queueFamilyIndex];
    queue->handle = handle;
    queue->index = index;
    os_mutex_init(&queue->submit_lock);
    os_mutex_init(&queue->helper_lock);
    os_mutex_init(&queue->lock);
    description.valid_bits = queue->family->valid_bits;
    track_init(&queue->track, &description);
    queue_renamed(queue);
    device->queues.items[device->queues.count++] = queue;
    return true;
}

bool queues_create(struct device *device, const VkDeviceCreateInfo *info,
                   const struct track_description *description)
{
    bool all = true;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *each = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0;
             each->queueFamilyIndex < device->family_count && index < each->queueCount; index++)
            all &= queue_create(device, each, index, *description);
    }
    return all;
}
