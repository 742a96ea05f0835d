/* Records and submits a scenario's command buffers. */
#include "tests/vulkan/rig/scenario.h"

#include "tests/hostile/hostile.h"

/* Fills use the upper half of the buffer, and leave the lower to the scenario. */
enum { FILL_WORDS = 8192 };

VkCommandBuffer rig_allocate(struct rig *r, VkCommandPool pool, VkCommandBufferLevel level)
{
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                              pool, level, 1};
    VkCommandBuffer cmd;
    RIG_OK(r->vk.AllocateCommandBuffers(r->device, &info, &cmd));
    return cmd;
}

void rig_restart(struct rig *r, VkCommandBuffer cmd, VkCommandBufferUsageFlags usage)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = usage};
    RIG_OK(r->vk.BeginCommandBuffer(cmd, &info));
}

static VkCommandBuffer allocate_named(struct rig *r, VkCommandBufferLevel level, const char *name)
{
    VkCommandBuffer cmd = rig_allocate(r, r->queue->pool, level);
    if (name)
        RIG_NAME(r, COMMAND_BUFFER, cmd, name);
    return cmd;
}

VkCommandBuffer rig_begin(struct rig *r, const char *name, VkCommandBufferUsageFlags usage)
{
    VkCommandBuffer cmd = allocate_named(r, VK_COMMAND_BUFFER_LEVEL_PRIMARY, name);
    rig_restart(r, cmd, usage);
    return cmd;
}

VkCommandBuffer rig_begin_secondary(struct rig *r, const char *name,
                                    VkCommandBufferUsageFlags usage,
                                    const VkCommandBufferInheritanceInfo *inheritance)
{
    const VkCommandBufferInheritanceInfo nothing = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = usage | (inheritance ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0),
        .pInheritanceInfo = inheritance ? inheritance : &nothing};
    VkCommandBuffer cmd = allocate_named(r, VK_COMMAND_BUFFER_LEVEL_SECONDARY, name);
    RIG_OK(r->vk.BeginCommandBuffer(cmd, &info));
    return cmd;
}

VkCommandBuffer rig_begin_rendering_secondary(struct rig *r, const char *name,
                                              VkRenderingFlags flags, uint32_t view_mask)
{
    const VkCommandBufferInheritanceRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .flags = flags,
        .viewMask = view_mask,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, .pNext = &rendering};
    return rig_begin_secondary(r, name, 0, &inheritance);
}

VkCommandBuffer rig_end(struct rig *r, VkCommandBuffer cmd)
{
    RIG_OK(r->vk.EndCommandBuffer(cmd));
    return cmd;
}

VkCommandBuffer rig_record(struct rig *r, const char *label, VkCommandBufferUsageFlags usage)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, usage);
    rig_labelled_fill(r, cmd, label);
    return rig_end(r, cmd);
}

void rig_label(struct rig *r, VkCommandBuffer cmd, const char *name)
{
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                        .pLabelName = name};
    r->vk.CmdBeginDebugUtilsLabelEXT(cmd, &label);
}

void rig_label_end(struct rig *r, VkCommandBuffer cmd)
{
    r->vk.CmdEndDebugUtilsLabelEXT(cmd);
}

const uint32_t *rig_fill(struct rig *r, VkCommandBuffer cmd)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_TRANSFER_WRITE_BIT};
    r->vk.CmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             HOSTILE_OWN_BARRIER, 1, &barrier, 0, NULL, 0, NULL);
    size_t word = FILL_WORDS + atomic_fetch_add(&r->fills, 1) % FILL_WORDS;
    r->vk.CmdFillBuffer(cmd, r->buffer, word * sizeof(uint32_t), sizeof(uint32_t), 1);
    return &r->words[word];
}

VkCommandBuffer rig_half(struct rig *r, const char *name)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    if (name)
        rig_label(r, cmd, name);
    rig_fill(r, cmd);
    if (!name)
        rig_label_end(r, cmd);
    return rig_end(r, cmd);
}

void rig_labelled_fill(struct rig *r, VkCommandBuffer cmd, const char *label)
{
    rig_label(r, cmd, label);
    rig_fill(r, cmd);
    rig_label_end(r, cmd);
}

void rig_draw(struct rig *r, VkCommandBuffer cmd, VkPipeline pipeline)
{
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    r->vk.CmdDraw(cmd, 3, 1, 0, 0);
}

void rig_dispatch(struct rig *r, VkCommandBuffer cmd, VkPipeline pipeline)
{
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
}

void rig_barrier(struct rig *r, VkCommandBuffer cmd)
{
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT};
    r->vk.CmdPipelineBarrier(cmd, stage, stage, HOSTILE_OWN_BARRIER, 1, &barrier, 0, NULL, 0, NULL);
}

VkRenderPassBeginInfo rig_pass_info(const struct rig_target *target)
{
    static const VkClearValue black;
    return (VkRenderPassBeginInfo){.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderPass = target->pass,
                                   .framebuffer = target->framebuffer,
                                   .renderArea.extent = {RIG_WIDTH, RIG_HEIGHT},
                                   .clearValueCount = 1,
                                   .pClearValues = &black};
}

void rig_begin_pass(struct rig *r, VkCommandBuffer cmd, const struct rig_target *target,
                    VkSubpassContents contents)
{
    const VkRenderPassBeginInfo info = rig_pass_info(target);
    r->vk.CmdBeginRenderPass(cmd, &info, contents);
}

void rig_pass(struct rig *r, VkCommandBuffer cmd)
{
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdEndRenderPass(cmd);
}

void rig_begin_rendering(struct rig *r, VkCommandBuffer cmd, VkRenderingFlags flags,
                         uint32_t view_mask)
{
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .flags = flags,
                                  .renderArea.extent = {RIG_WIDTH, RIG_HEIGHT},
                                  .layerCount = 1,
                                  .viewMask = view_mask};
    r->vk.CmdBeginRendering(cmd, &info);
}

VkResult rig_submit(struct rig *r, uint32_t count, const VkCommandBuffer *cmds, VkFence fence)
{
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = count,
                               .pCommandBuffers = cmds};
    return r->vk.QueueSubmit(r->queue->handle, 1, &info, fence);
}

static VkSemaphoreSubmitInfo semaphore_info(VkSemaphore semaphore, uint64_t value)
{
    return (VkSemaphoreSubmitInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                   .semaphore = semaphore,
                                   .value = value,
                                   .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

static void submit_synced2(struct rig *r, VkCommandBuffer cmd, const struct rig_sync *sync)
{
    const VkSemaphoreSubmitInfo wait = semaphore_info(sync->wait, sync->wait_value);
    const VkSemaphoreSubmitInfo signal = semaphore_info(sync->signal, sync->signal_value);
    const VkCommandBufferSubmitInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                              .commandBuffer = cmd};
    const VkSubmitInfo2 info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                .waitSemaphoreInfoCount = sync->wait != VK_NULL_HANDLE,
                                .pWaitSemaphoreInfos = &wait,
                                .commandBufferInfoCount = cmd != NULL,
                                .pCommandBufferInfos = &buffer,
                                .signalSemaphoreInfoCount = sync->signal != VK_NULL_HANDLE,
                                .pSignalSemaphoreInfos = &signal};
    RIG_OK(r->vk.QueueSubmit2(r->queue->handle, 1, &info, sync->fence));
}

void rig_submit_synced(struct rig *r, VkCommandBuffer cmd, struct rig_sync sync)
{
    if (sync.version2) {
        submit_synced2(r, cmd, &sync);
        return;
    }
    const VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = sync.wait != VK_NULL_HANDLE,
        .pWaitSemaphoreValues = &sync.wait_value,
        .signalSemaphoreValueCount = sync.signal != VK_NULL_HANDLE,
        .pSignalSemaphoreValues = &sync.signal_value};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = sync.wait_value || sync.signal_value ? &values : NULL,
                               .waitSemaphoreCount = values.waitSemaphoreValueCount,
                               .pWaitSemaphores = &sync.wait,
                               .pWaitDstStageMask = &stage,
                               .commandBufferCount = cmd != NULL,
                               .pCommandBuffers = &cmd,
                               .signalSemaphoreCount = values.signalSemaphoreValueCount,
                               .pSignalSemaphores = &sync.signal};
    RIG_OK(r->vk.QueueSubmit(r->queue->handle, 1, &info, sync.fence));
}

void rig_signal(struct rig *r, VkSemaphore timeline, uint64_t value)
{
    const VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, timeline,
                                        value};
    RIG_OK(r->vk.SignalSemaphore(r->device, &info));
}

void rig_wait_semaphore(struct rig *r, VkSemaphore timeline, uint64_t value)
{
    const VkSemaphoreWaitInfo info = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &value};
    RIG_OK(r->vk.WaitSemaphores(r->device, &info, UINT64_MAX));
}

void rig_wait(struct rig *r)
{
    RIG_OK(r->vk.QueueWaitIdle(r->queue->handle));
}
