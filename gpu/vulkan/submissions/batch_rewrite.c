/* Rewriting VkSubmitInfo, with the structures in its chain, and VkSubmitInfo2. */
#include "gpu/vulkan/submissions/batch_rewrite.h"

/* Puts the submission's command buffers into the batch at `out`. Returns the end of the one or two
 * batches that this makes, or NULL. */
static VkSubmitInfo *buffers_put_1(VkSubmitInfo *out, struct submission *submission,
                                   struct chain_copy **copies)
{
    const VkSubmitInfo original = *out;
    const struct batch_buffer *slots = submission->buffers.items;
    const size_t count = submission->buffers.count;
    if (!array_reserve(&submission->scratch, count * (sizeof(VkCommandBuffer) + sizeof(uint32_t))))
        return NULL;
    VkCommandBuffer *buffers = (void *)submission->scratch.items;
    uint32_t *masks = (void *)(buffers + count);

    if (!chain_is_copyable(original.pNext, TYPE_GROUP)) {
        /* The batch is not timed, and its resets go first, in a batch of their own. */
        *out = (VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .pCommandBuffers = buffers};
        for (size_t i = 0; i < count && slots[i].ours; i++)
            buffers[out->commandBufferCount++] = slots[i].ours;
        out[1] = original;
        return out + 2;
    }

    for (size_t i = 0; i < count; i++)
        buffers[i] = slots[i].ours ? slots[i].ours : original.pCommandBuffers[slots[i].index];
    out->commandBufferCount = (uint32_t)count;
    out->pCommandBuffers = buffers;
    if (chain_find(original.pNext, TYPE_GROUP)) {
        VkDeviceGroupSubmitInfo *group = chain_make_writable(&out->pNext, TYPE_GROUP, copies);
        if (!group)
            return NULL;
        for (size_t i = 0; i < count; i++)
            masks[i] = slots[i].ours || slots[i].index >= group->commandBufferCount
                           ? 1
                           : group->pCommandBufferDeviceMasks[slots[i].index];
        group->commandBufferCount = (uint32_t)count;
        group->pCommandBufferDeviceMasks = masks;
    }
    return out + 1;
}

static VkSubmitInfo2 *buffers_put_2(VkSubmitInfo2 *out, struct submission *submission)
{
    const struct batch_buffer *slots = submission->buffers.items;
    const size_t count = submission->buffers.count;
    if (!array_reserve(&submission->scratch, count * sizeof(VkCommandBufferSubmitInfo)))
        return NULL;
    VkCommandBufferSubmitInfo *infos = (void *)submission->scratch.items;
    for (size_t i = 0; i < count; i++) {
        infos[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                               slots[i].ours, 0};
        if (!slots[i].ours)
            infos[i] = out->pCommandBufferInfos[slots[i].index];
    }
    out->commandBufferInfoCount = (uint32_t)count;
    out->pCommandBufferInfos = infos;
    return out + 1;
}

/* What a batch of vkQueueSubmit needs for a further signal. Two more arrays follow the values. */
struct signal_arrays {
    VkTimelineSemaphoreSubmitInfo timeline;
    uint64_t values[];
};

/* Whether a signal can be added. Each of these structures has an array with an element per signal.
 */
static bool signal_fits(const VkSubmitInfo *info)
{
    return chain_is_copyable(info->pNext, TYPE_TIMELINE) &&
           chain_is_copyable(info->pNext, TYPE_GROUP) &&
           !chain_find(info->pNext, VK_STRUCTURE_TYPE_D3D12_FENCE_SUBMIT_INFO_KHR);
}

static bool group_signal_add(VkSubmitInfo *info, uint32_t *indices, struct chain_copy **copies)
{
    if (!chain_find(info->pNext, TYPE_GROUP))
        return true;
    VkDeviceGroupSubmitInfo *group = chain_make_writable(&info->pNext, TYPE_GROUP, copies);
    if (!group)
        return false;
    /* Only a group of one device is timed. */
    group->pSignalSemaphoreDeviceIndices =
        memset(indices, 0, info->signalSemaphoreCount * sizeof *indices);
    group->signalSemaphoreCount = info->signalSemaphoreCount;
    return true;
}

/* Adds the signal to the batch before `end`, or else in a batch of its own. Returns the new end, or
 * NULL. */
static VkSubmitInfo *signal_add_1(VkSubmitInfo *end, const struct submission *submission,
                                  struct chain_copy **copies)
{
    struct queue *queue = submission->queue;
    if (!signal_fits(end - 1))
        *end++ = (VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    VkSubmitInfo *info = end - 1;
    const uint32_t ours = info->signalSemaphoreCount;
    const size_t each_size = sizeof(uint64_t) + sizeof(VkSemaphore) + sizeof(uint32_t);
    if (!array_reserve(&queue->signals,
                       sizeof(struct signal_arrays) + (ours + (size_t)1) * each_size))
        return NULL;
    struct signal_arrays *signals = (void *)queue->signals.items;
    VkSemaphore *semaphores = (void *)(signals->values + ours + 1);

    VkTimelineSemaphoreSubmitInfo *timeline = &signals->timeline;
    if (chain_find(info->pNext, TYPE_TIMELINE)) {
        if (!(timeline = chain_make_writable(&info->pNext, TYPE_TIMELINE, copies)))
            return NULL;
    } else {
        *timeline = (VkTimelineSemaphoreSubmitInfo){.sType = TYPE_TIMELINE, .pNext = info->pNext};
        info->pNext = timeline;
    }
    for (uint32_t i = 0; i < ours; i++) {
        const bool has_value =
            timeline->pSignalSemaphoreValues && i < timeline->signalSemaphoreValueCount;
        signals->values[i] = has_value ? timeline->pSignalSemaphoreValues[i] : 0;
        semaphores[i] = info->pSignalSemaphores[i];
    }
    signals->values[ours] = submission->number;
    semaphores[ours] = queue->timeline;
    timeline->pSignalSemaphoreValues = signals->values;
    timeline->signalSemaphoreValueCount = info->signalSemaphoreCount = ours + 1;
    info->pSignalSemaphores = semaphores;
    return group_signal_add(info, (void *)(semaphores + ours + 1), copies) ? end : NULL;
}

static VkSubmitInfo2 *signal_add_2(VkSubmitInfo2 *end, const struct submission *submission)
{
    struct queue *queue = submission->queue;
    VkSubmitInfo2 *info = end - 1;
    const uint32_t ours = info->signalSemaphoreInfoCount++;
    if (!array_reserve(&queue->signals, (ours + (size_t)1) * sizeof(VkSemaphoreSubmitInfo)))
        return NULL;
    VkSemaphoreSubmitInfo *signals = (void *)queue->signals.items;
    for (uint32_t i = 0; i < ours; i++)
        signals[i] = info->pSignalSemaphoreInfos[i];
    signals[ours] = (VkSemaphoreSubmitInfo){
        VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, .semaphore = queue->timeline,
        .value = submission->number, .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    info->pSignalSemaphoreInfos = signals;
    return end;
}

/* The result points into the queue, the submissions and `copies`. */
static bool batches_rewrite(struct batches *batches, struct submission *submissions,
                            const struct submission *signalled, struct chain_copy **copies)
{
    struct queue *queue = submissions->queue;
    const bool is_2 = batches->is_version_2;
    const size_t size = is_2 ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo);
    if (!array_reserve(&queue->batches, 2 * size * batches->count))
        return false;
    void *out = queue->batches.items;
    for (uint32_t batch = 0; batch < batches->count; batch++) {
        memcpy(out, (const uint8_t *)batches->infos + batch * size, size);
        struct submission *submission =
            submissions && submissions->batch == batch ? submissions : NULL;
        if (submission)
            submissions = submission->next;
        if (!submission || !submission->buffers.count)
            out = (uint8_t *)out + size;
        else
            out = is_2 ? (void *)buffers_put_2(out, submission)
                       : (void *)buffers_put_1(out, submission, copies);
        if (out && submission && submission == signalled && !submission->fence)
            out = is_2 ? (void *)signal_add_2(out, submission)
                       : (void *)signal_add_1(out, submission, copies);
        if (!out)
            return false;
    }
    batches->count = (uint32_t)((size_t)((uint8_t *)out - queue->batches.items) / size);
    batches->infos = queue->batches.items;
    return true;
}

bool batches_submit_rewritten(const struct batches *batches, struct submission *submissions,
                              struct submission *signalled, VkFence fence, VkResult *result)
{
    const struct queue *queue = submissions->queue;
    struct device *device = queue->device;
    struct batches rewritten = *batches;
    struct chain_copy *copies = NULL;
    VkFence ours = signalled ? signalled->fence : VK_NULL_HANDLE;
    const bool is_whole = batches_rewrite(&rewritten, submissions, signalled, &copies);
    if (is_whole)
        *result = device_note(
            device, batches_submit(&rewritten, device, queue->handle, fence ? fence : ours));
    chain_copies_free(&copies);
    /* A call takes one fence, so ours has to follow the program's. */
    if (is_whole && signalled && *result == VK_SUCCESS)
        signalled->has_signal = !fence || !ours ||
                                device_note(device, device->next.QueueSubmit(queue->handle, 0, NULL,
                                                                             ours)) == VK_SUCCESS;
    return is_whole;
}
