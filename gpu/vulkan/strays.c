/* Each device's list of strays, which as a rule is empty. */
#include "gpu/vulkan/strays.h"

#include "gpu/vulkan/query_route.h"

static void lineage_follow(struct stray *stray, VkCommandBuffer handle, VkCommandBuffer parent)
{
    unsigned index = 0;
    while (index < stray->length && stray->lineage[index] != handle)
        index++;
    if (index == stray->length)
        return;
    stray->length = index;
    if (index && parent) {
        stray->length += index + 1 < STRAY_MAX_LINEAGE;
        stray->lineage[stray->length++] = parent;
    }
}

void strays_follow(struct device *device, VkCommandBuffer handle, VkCommandBuffer parent)
{
    if (!device->strays)
        return;
    os_lock(&device->stray_lock);
    struct command_buffer *_Atomic *link = &device->strays;
    for (struct command_buffer *each; (each = *link);) {
        lineage_follow(&each->stray, handle, parent);
        if (each->stray.length > 1)
            link = &each->stray.next;
        else
            *link = each->stray.next;
    }
    os_unlock(&device->stray_lock);
}

void stray_add(struct command_buffer *secondary, VkCommandBuffer parent)
{
    struct device *device = secondary->device;
    os_lock(&device->stray_lock);
    secondary->stray = (struct stray){device->strays, 2, {secondary->handle, parent}};
    device->strays = secondary;
    os_unlock(&device->stray_lock);
}

static bool stray_is_in(const struct stray *stray, const struct batches *batches)
{
    for (uint32_t batch = 0; batch < batches->count; batch++) {
        for (uint32_t i = 0; i < batch_command_buffer_count(batches, batch); i++) {
            if (batch_command_buffer(batches, batch, i) == stray->lineage[stray->length - 1])
                return true;
        }
    }
    return false;
}

VkResult strays_reset(struct queue *queue, const struct batches *batches)
{
    struct device *device = queue->device;
    VkResult result = VK_SUCCESS;
    if (!device->strays)
        return result;
    os_lock(&device->stray_lock);
    for (struct command_buffer *each = device->strays; each && result == VK_SUCCESS;
         each = each->stray.next) {
        if (!stray_is_in(&each->stray, batches))
            continue;
        /* It stays in the list, since the program is submitting it. */
        os_unlock(&device->stray_lock);
        recording_prepare_submit(each->recording, queue, NULL);
        if (recording_is_reset_on_gpu(each->recording))
            result = recording_submit_resets(each->recording, queue);
        os_lock(&device->stray_lock);
    }
    os_unlock(&device->stray_lock);
    return result;
}
