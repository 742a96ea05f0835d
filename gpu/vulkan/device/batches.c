/* Reading VkSubmitInfo and VkSubmitInfo2 alike. */
#include "gpu/vulkan/device/batches.h"

uint32_t batch_command_buffer_count(const struct batches *batches, uint32_t batch)
{
    return batches->is_version_2 ? batches->infos_2[batch].commandBufferInfoCount
                                 : batches->infos_1[batch].commandBufferCount;
}

VkCommandBuffer batch_command_buffer(const struct batches *batches, uint32_t batch, uint32_t index)
{
    return batches->is_version_2 ? batches->infos_2[batch].pCommandBufferInfos[index].commandBuffer
                                 : batches->infos_1[batch].pCommandBuffers[index];
}

bool batch_is_protected(const struct batches *batches, uint32_t batch)
{
    if (batches->is_version_2)
        return batches->infos_2[batch].flags & VK_SUBMIT_PROTECTED_BIT;
    const VkProtectedSubmitInfo *info =
        chain_find(batches->infos_1[batch].pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    return info && info->protectedSubmit;
}

static bool semaphore_1(const VkSubmitInfo *info, bool signals, uint32_t index,
                        struct semaphore_use *use)
{
    if (index >= (signals ? info->signalSemaphoreCount : info->waitSemaphoreCount))
        return false;
    *use = (struct semaphore_use){
        (signals ? info->pSignalSemaphores : info->pWaitSemaphores)[index], 0, true};
    const VkTimelineSemaphoreSubmitInfo *timeline = chain_find(info->pNext, TYPE_TIMELINE);
    if (timeline && index < (signals ? timeline->signalSemaphoreValueCount
                                     : timeline->waitSemaphoreValueCount)) {
        const uint64_t *values =
            signals ? timeline->pSignalSemaphoreValues : timeline->pWaitSemaphoreValues;
        use->value = values ? values[index] : 0;
    }
    return true;
}

static bool semaphore_2(const VkSubmitInfo2 *info, bool signals, uint32_t index,
                        struct semaphore_use *use)
{
    if (index >= (signals ? info->signalSemaphoreInfoCount : info->waitSemaphoreInfoCount))
        return false;
    const VkSemaphoreSubmitInfo *each =
        &(signals ? info->pSignalSemaphoreInfos : info->pWaitSemaphoreInfos)[index];
    *use = (struct semaphore_use){each->semaphore, each->value,
                                  each->stageMask & VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    return true;
}

bool batch_semaphore(const struct batches *batches, uint32_t batch, bool signals, uint32_t index,
                     struct semaphore_use *use)
{
    return batches->is_version_2 ? semaphore_2(&batches->infos_2[batch], signals, index, use)
                                 : semaphore_1(&batches->infos_1[batch], signals, index, use);
}

bool batch_can_grow(const struct batches *batches, uint32_t batch)
{
    return batches->is_version_2 || chain_is_copyable(batches->infos_1[batch].pNext, TYPE_GROUP);
}

VkResult batches_submit(const struct batches *batches, const struct device *device, VkQueue queue,
                        VkFence fence)
{
    return batches->is_version_2
               ? device->next.QueueSubmit2(queue, batches->count, batches->infos, fence)
               : device->next.QueueSubmit(queue, batches->count, batches->infos, fence);
}
