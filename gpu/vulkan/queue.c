/* The life of queues. */
#include "gpu/vulkan/queue.h"

#include "cpu/definitions.h"
#include "gpu/vulkan/submission.h"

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
    /* The loader does this only when the program asks for the queue, and we may submit before. */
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
    os_mutex_init(&queue->spacer_lock);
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

void queue_add_in_flight(struct queue *queue, struct submission *submission)
{
    submission->next = NULL;
    os_lock(&queue->lock);
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = submission;
    queue->newest = submission;
    if (!queue->first_unseen)
        queue->first_unseen = submission;
    queue->in_flight++;
    queue->timed_in_flight += submission->is_recorded;
    os_unlock(&queue->lock);
}

void progress_seen(struct progress progress, uint64_t ticks)
{
    struct queue *queue = progress.queue;
    if (!queue)
        return;
    os_lock(&queue->lock);
    for (; queue->first_unseen && queue->first_unseen->number <= progress.number;
         queue->first_unseen = queue->first_unseen->next)
        queue->first_unseen->seen_ticks = ticks;
    if (queue->finished < progress.number)
        queue->finished = progress.number;
    os_unlock(&queue->lock);
}

void queues_release_submissions(struct device *device)
{
    for (size_t i = 0; i < device->queues.count; i++) {
        struct queue *queue = device->queues.items[i];
        while (queue->oldest) {
            struct submission *submission = queue->oldest;
            queue->oldest = submission->next;
            submission_release(submission);
        }
        submissions_destroy(queue);
    }
}
