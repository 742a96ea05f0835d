/* A batch that runs some queries twice is cut into pieces, with resets in between. That changes
 * nothing: a wait holds up all later work, and a signal follows all earlier work. */
#include "gpu/vulkan/submissions/batch_pieces.h"

#include "gpu/vulkan/commands/command_buffer.h"

/* The command buffers of one batch, from `first` up to `end`. */
struct batch_piece {
    const struct batches *batches;
    const struct queue *queue;
    uint32_t batch;
    uint32_t first, end;
};

static bool piece_is_last(const struct batch_piece *piece)
{
    return piece->end == batch_command_buffer_count(piece->batches, piece->batch);
}

/* A chain counts the semaphores and command buffers too, and cannot be copied here. So a piece of a
 * batch keeps just the structures that matter. Only a group of one device has queries. */
static VkResult cut_batch_submit(const struct queue *queue, VkSubmitInfo info, VkFence fence)
{
    const VkTimelineSemaphoreSubmitInfo *values = chain_find(info.pNext, TYPE_TIMELINE);
    const VkPerformanceQuerySubmitInfoKHR *pass =
        chain_find(info.pNext, VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR);
    VkTimelineSemaphoreSubmitInfo own_values;
    VkPerformanceQuerySubmitInfoKHR own_pass;
    info.pNext = NULL;
    if (values) {
        own_values = *values;
        own_values.pNext = NULL;
        if (!info.waitSemaphoreCount)
            own_values.waitSemaphoreValueCount = 0;
        if (!info.signalSemaphoreCount)
            own_values.signalSemaphoreValueCount = 0;
        info.pNext = &own_values;
    }
    if (pass) {
        own_pass = *pass;
        own_pass.pNext = info.pNext;
        info.pNext = &own_pass;
    }
    return queue->device->next.QueueSubmit(queue->handle, 1, &info, fence);
}

static VkResult piece_submit_1(const struct batch_piece *piece, VkFence fence)
{
    VkSubmitInfo info = piece->batches->infos_1[piece->batch];
    const bool is_cut = piece->end - piece->first != info.commandBufferCount;
    info.commandBufferCount = piece->end - piece->first;
    if (piece->first) {
        info.pCommandBuffers += piece->first;
        info.waitSemaphoreCount = 0;
    }
    if (!piece_is_last(piece))
        info.signalSemaphoreCount = 0;
    if (is_cut)
        return cut_batch_submit(piece->queue, info, fence);
    return piece->queue->device->next.QueueSubmit(piece->queue->handle, 1, &info, fence);
}

static VkResult piece_submit_2(const struct batch_piece *piece, VkFence fence)
{
    VkSubmitInfo2 info = piece->batches->infos_2[piece->batch];
    info.commandBufferInfoCount = piece->end - piece->first;
    if (piece->first) {
        info.pCommandBufferInfos += piece->first;
        info.waitSemaphoreInfoCount = 0;
    }
    if (!piece_is_last(piece))
        info.signalSemaphoreInfoCount = 0;
    return piece->queue->device->next.QueueSubmit2(piece->queue->handle, 1, &info, fence);
}

VkResult recording_submit_resets(struct recording *recording, const struct queue *queue)
{
    VkResult result = VK_SUCCESS;
    for (struct chunk_walk walk = {.recording = recording};
         result == VK_SUCCESS && chunk_walk_next(&walk);) {
        const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                   .pCommandBuffers = &walk.chunk->reset};
        result = queue->device->next.QueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE);
    }
    return result;
}

static bool piece_holds(const struct batch_piece *piece, VkCommandBuffer handle)
{
    for (uint32_t i = piece->first; i < piece->end; i++) {
        if (batch_command_buffer(piece->batches, piece->batch, i) == handle)
            return true;
    }
    return false;
}

/* Adds as many command buffers to the piece as can run together, and submits their resets. */
static VkResult piece_grow(struct batch_piece *piece)
{
    VkResult result = VK_SUCCESS;
    for (; result == VK_SUCCESS && !piece_is_last(piece); piece->end++) {
        VkCommandBuffer handle = batch_command_buffer(piece->batches, piece->batch, piece->end);
        const struct command_buffer *buffer = command_buffer_of(piece->queue->device, handle);
        if (!buffer || !recording_has_queries(buffer->recording) ||
            !recording_is_reset_on_gpu(buffer->recording))
            continue;
        if (buffer->recording->simultaneous && piece_holds(piece, handle))
            break;
        result = recording_submit_resets(buffer->recording, piece->queue);
    }
    return result;
}

VkResult batches_submit_in_pieces(const struct batches *batches, const struct queue *queue,
                                  VkFence fence)
{
    struct batch_piece piece = {batches, queue, 0, 0, 0};
    for (bool has_begun = false; piece.batch < batches->count; has_begun = true) {
        VkResult result = piece_grow(&piece);
        const bool ends_batch = piece_is_last(&piece);
        VkFence own = ends_batch && piece.batch + 1 == batches->count ? fence : VK_NULL_HANDLE;
        if (result == VK_SUCCESS)
            result =
                batches->is_version_2 ? piece_submit_2(&piece, own) : piece_submit_1(&piece, own);
        /* Vulkan has no other code for a submit that has failed halfway. */
        if (result != VK_SUCCESS)
            return has_begun ? VK_ERROR_DEVICE_LOST : result;
        piece.batch += ends_batch;
        piece.first = piece.end = ends_batch ? 0 : piece.end;
    }
    return VK_SUCCESS;
}
