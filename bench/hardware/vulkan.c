/* The frames on Vulkan. Self-timed, they have timestamps around each primary, pass and label, which
 * are reset and read on the host. */
#include "bench/hardware/vulkan_scene.h"

#include "bench/measure.h"

#include <string.h>

enum { DYNAMIC = 1, IN_SECONDARIES = 2, LABELLED = 4, COMPUTE = 8 };
enum {
    DRAWS = STAGES * DRAWS_PER_STAGE,
    SECONDARIES = 48,
    GROUP_SIZE = 64,
    MAX_STAMPS = 2 * STAGES * (2 + LABELS_IN_STAGE),
};

#define DRAWN(primaries, passes) \
    [ZONE_SUBMIT] = 1, [ZONE_PRIMARY] = (primaries), [ZONE_PASS] = (passes), [ZONE_DRAW] = DRAWS

static const struct shape shapes[] = {
    {"passes", "one command buffer of 12 passes, 384 draws", {DRAWN(1, STAGES)}, 0},
    {"labels",
     "one command buffer of 12 passes, 60 labels, 384 draws",
     {DRAWN(1, STAGES), [ZONE_LABEL] = STAGES * (1 + LABELS_IN_STAGE)},
     LABELLED},
    {"buffers", "12 command buffers of one pass each, 384 draws", {DRAWN(STAGES, STAGES)}, 0},
    {"dynamic",
     "12 command buffers of one pass each, by dynamic rendering, 384 draws",
     {DRAWN(STAGES, STAGES)},
     DYNAMIC},
    {"secondaries",
     "one pass of 48 secondaries, 384 draws",
     {DRAWN(1, 1), [ZONE_SECONDARY] = SECONDARIES},
     IN_SECONDARIES},
    {"compute",
     "one command buffer of 12 labels, 192 dispatches with barriers",
     {[ZONE_SUBMIT] = 1,
      [ZONE_PRIMARY] = 1,
      [ZONE_LABEL] = STAGES,
      [ZONE_DISPATCH] = STAGES * DISPATCHES_PER_STAGE},
     COMPUTE | LABELLED},
};

const struct workload workload = {"vulkan", shapes, sizeof shapes / sizeof *shapes, &shapes[1],
                                  true};

static struct frame {
    VkCommandPool pool;
    VkCommandBuffer primaries[STAGES];
    VkCommandBuffer secondaries[SECONDARIES];
    VkFence fence;
    VkQueryPool queries; /* null unless self-timed. The stages' edges come first */
    uint32_t stamp_count;
    struct load load;
    VkCommandBufferUsageFlags usage;
} frames[FRAMES_IN_FLIGHT];

static struct scene scene;
static const struct shape *current;

static uint32_t stage_count(void)
{
    return current->flags & IN_SECONDARIES ? 1 : STAGES;
}

static void frame_create(struct frame *frame, bool self_timed)
{
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL, 0,
                                          scene.family};
    MUST(vkCreateCommandPool(scene.device, &pool, NULL, &frame->pool));
    VkCommandBufferAllocateInfo buffers = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                           frame->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           current->zones[ZONE_PRIMARY]};
    MUST(vkAllocateCommandBuffers(scene.device, &buffers, frame->primaries));
    buffers.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    buffers.commandBufferCount = 1;
    for (uint32_t i = 0; i < current->zones[ZONE_SECONDARY]; i++) {
        MUST(vkAllocateCommandBuffers(scene.device, &buffers, &frame->secondaries[i]));
        const VkDebugUtilsObjectNameInfoEXT name = {
            VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, VK_OBJECT_TYPE_COMMAND_BUFFER,
            (uintptr_t)frame->secondaries[i], SECONDARY_NAME};
        MUST(scene.set_name(scene.device, &name));
    }
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    MUST(vkCreateFence(scene.device, &fence, NULL, &frame->fence));
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = MAX_STAMPS};
    if (self_timed)
        MUST(vkCreateQueryPool(scene.device, &queries, NULL, &frame->queries));
}

void workload_open(const struct shape *shape, bool self_timed, struct device_facts *facts)
{
    current = shape;
    scene_open_device(&scene, shape->flags & DYNAMIC, self_timed, facts);
    if (*facts->missing)
        return;
    scene_make_objects(&scene, shape->flags & DYNAMIC);
    for (size_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        frame_create(&frames[i], self_timed);
}

void workload_close(void)
{
    for (size_t i = 0; i < FRAMES_IN_FLIGHT; i++) {
        vkDestroyCommandPool(scene.device, frames[i].pool, NULL);
        vkDestroyFence(scene.device, frames[i].fence, NULL);
        vkDestroyQueryPool(scene.device, frames[i].queries, NULL);
    }
    scene_destroy(&scene);
}

static void stamp(const struct frame *frame, VkCommandBuffer cmd, uint32_t query)
{
    if (frame->queries)
        vkCmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, frame->queries, query);
}

static void begin_label(VkCommandBuffer cmd, const char *name)
{
    scene.begin_label(cmd, &(VkDebugUtilsLabelEXT){.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                                   .pLabelName = name});
}

static VkRect2D area_of(const struct frame *frame)
{
    return (VkRect2D){.extent = {2 * frame->load.side, 2 * frame->load.side}};
}

static void record_draws(const struct frame *frame, VkCommandBuffer cmd, uint32_t first,
                         uint32_t count)
{
    const VkRect2D area = area_of(frame);
    const float size = (float)area.extent.width;
    vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.graphics);
    vkCmdSetViewport(cmd, 0, 1, &(VkViewport){0, 0, size, size, 0, 1});
    vkCmdSetScissor(cmd, 0, 1, &area);
    vkCmdPushConstants(cmd, scene.layout, VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t),
                       &frame->load.iterations);
    for (uint32_t i = first; i < first + count; i++)
        vkCmdDraw(cmd, 4, 1, 0, i);
}

static void record_labelled_draws(struct frame *frame, VkCommandBuffer cmd)
{
    const uint32_t draws = DRAWS_PER_STAGE / LABELS_IN_STAGE;
    for (uint32_t i = 0; i < LABELS_IN_STAGE; i++) {
        begin_label(cmd, "batch");
        stamp(frame, cmd, frame->stamp_count++);
        record_draws(frame, cmd, i * draws, draws);
        stamp(frame, cmd, frame->stamp_count++);
        scene.end_label(cmd);
    }
}

static void record_secondaries(const struct frame *frame, VkCommandBuffer primary)
{
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, .renderPass = scene.pass};
    const VkCommandBufferBeginInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
        frame->usage | VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inheritance};
    for (uint32_t i = 0; i < SECONDARIES; i++) {
        MUST(vkBeginCommandBuffer(frame->secondaries[i], &info));
        record_draws(frame, frame->secondaries[i], i * DRAWS / SECONDARIES, DRAWS / SECONDARIES);
        MUST(vkEndCommandBuffer(frame->secondaries[i]));
    }
    vkCmdExecuteCommands(primary, SECONDARIES, frame->secondaries);
}

/* As for a pass that samples the one before it. */
static void await_last_pass(VkCommandBuffer cmd)
{
    const VkPipelineStageFlags output = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT,
        .newLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        .image = scene.image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(cmd, output, output | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, 0, 0, NULL, 0,
                         NULL, 1, &barrier);
}

static void record_dynamic_pass(const struct frame *frame, VkCommandBuffer cmd)
{
    const VkRenderingAttachmentInfo attachment = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = scene.view,
        .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    scene.begin_rendering(cmd, &(VkRenderingInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                                  .renderArea = area_of(frame),
                                                  .layerCount = 1,
                                                  .colorAttachmentCount = 1,
                                                  .pColorAttachments = &attachment});
    record_draws(frame, cmd, 0, DRAWS_PER_STAGE);
    scene.end_rendering(cmd);
}

static void record_pass(struct frame *frame, VkCommandBuffer cmd)
{
    static const VkClearValue black;
    const VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        NULL,
                                        scene.pass,
                                        scene.framebuffer,
                                        area_of(frame),
                                        1,
                                        &black};
    const bool in_secondaries = current->flags & IN_SECONDARIES;
    vkCmdBeginRenderPass(cmd, &info,
                         in_secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                        : VK_SUBPASS_CONTENTS_INLINE);
    if (in_secondaries)
        record_secondaries(frame, cmd);
    else if (current->flags & LABELLED)
        record_labelled_draws(frame, cmd);
    else
        record_draws(frame, cmd, 0, DRAWS_PER_STAGE);
    vkCmdEndRenderPass(cmd);
}

static void record_dispatches(const struct frame *frame, VkCommandBuffer cmd)
{
    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_WRITE_BIT};
    vkCmdBindPipeline(cmd, point, scene.compute);
    vkCmdBindDescriptorSets(cmd, point, scene.layout, 0, 1, &scene.results, 0, NULL);
    vkCmdPushConstants(cmd, scene.layout, VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t),
                       &frame->load.iterations);
    for (int i = 0; i < DISPATCHES_PER_STAGE; i++) {
        vkCmdPipelineBarrier(cmd, stage, stage, 0, 1, &barrier, 0, NULL, 0, NULL);
        vkCmdDispatch(cmd, frame->load.side * frame->load.side / GROUP_SIZE, 1, 1);
    }
}

static void record_stage(struct frame *frame, VkCommandBuffer cmd, uint32_t stage)
{
    if (!(current->flags & COMPUTE))
        await_last_pass(cmd);
    if (current->flags & LABELLED)
        begin_label(cmd, STAGE_LABEL);
    stamp(frame, cmd, 2 * stage);
    if (current->flags & COMPUTE)
        record_dispatches(frame, cmd);
    else if (current->flags & DYNAMIC)
        record_dynamic_pass(frame, cmd);
    else
        record_pass(frame, cmd);
    stamp(frame, cmd, 2 * stage + 1);
    if (current->flags & LABELLED)
        scene.end_label(cmd);
}

static void record_frame(struct frame *frame)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = frame->usage};
    const uint32_t stages_each = stage_count() / current->zones[ZONE_PRIMARY];
    MUST(vkResetCommandPool(scene.device, frame->pool, 0));
    frame->stamp_count = 2 * stage_count();
    for (uint32_t i = 0; i < current->zones[ZONE_PRIMARY]; i++) {
        VkCommandBuffer cmd = frame->primaries[i];
        MUST(vkBeginCommandBuffer(cmd, &info));
        stamp(frame, cmd, frame->stamp_count++);
        for (uint32_t stage = i * stages_each; stage < (i + 1) * stages_each; stage++)
            record_stage(frame, cmd, stage);
        stamp(frame, cmd, frame->stamp_count++);
        MUST(vkEndCommandBuffer(cmd));
    }
}

void workload_submit(unsigned slot, struct load load, bool resubmit)
{
    struct frame *frame = &frames[slot];
    if (!resubmit || frame->usage || memcmp(&frame->load, &load, sizeof load) != 0) {
        frame->load = load;
        frame->usage = resubmit ? 0 : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
        record_frame(frame);
    }
    if (frame->queries)
        vkResetQueryPool(scene.device, frame->queries, 0, frame->stamp_count);
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = current->zones[ZONE_PRIMARY],
                               .pCommandBuffers = frame->primaries};
    MUST(vkQueueSubmit(scene.queue, 1, &info, frame->fence));
}

size_t workload_wait(unsigned slot, struct own_zone zones[MAX_OWN_ZONES])
{
    const struct frame *frame = &frames[slot];
    MUST(vkWaitForFences(scene.device, 1, &frame->fence, VK_TRUE, UINT64_MAX));
    MUST(vkResetFences(scene.device, 1, &frame->fence));
    if (!frame->queries)
        return 0;
    uint64_t ticks[MAX_STAMPS];
    MUST(vkGetQueryPoolResults(scene.device, frame->queries, 0, frame->stamp_count, sizeof ticks,
                               ticks, sizeof *ticks,
                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    for (size_t i = 0; i < stage_count(); i++)
        zones[i] = (struct own_zone){ticks[2 * i], ticks[2 * i + 1]};
    return stage_count();
}

bool workload_read_clock(struct clock_reading *reading)
{
    const VkCalibratedTimestampInfoEXT info = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
                                               NULL, VK_TIME_DOMAIN_DEVICE_EXT};
    if (!scene.read_clock)
        return false;
    reading->before_ns = wall_time_ns();
    MUST(scene.read_clock(scene.device, 1, &info, &reading->ticks, &(uint64_t){0}));
    reading->after_ns = wall_time_ns();
    return true;
}
