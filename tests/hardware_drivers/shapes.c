/* Records and submits frames of a given shape. */
#include "tests/hardware_drivers/shapes.h"

#include "tests/vulkan/rig/scenario.h"

#include <stdio.h>

enum { MAX_BUFFERS = 64, MAX_STAMPS = 256 };

struct frame {
    const struct shape *shape;
    struct rig *r;
    VkPipeline pipeline, other_pipeline; /* runs of dispatches take turns */
    VkQueryPool stamps;                  /* null unless the program times itself */
    uint32_t stamp_count;
    VkCommandBuffer primaries[MAX_BUFFERS];
};

static void stamp(struct frame *frame, VkCommandBuffer cmd)
{
    if (frame->stamps)
        frame->r->vk.CmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, frame->stamps,
                                       frame->stamp_count++);
}

static void label_begin(const struct frame *frame, VkCommandBuffer cmd)
{
    if (frame->shape->labels)
        rig_label(frame->r, cmd, "label");
}

static void label_end(const struct frame *frame, VkCommandBuffer cmd)
{
    if (frame->shape->labels)
        rig_label_end(frame->r, cmd);
}

static void record_secondaries(const struct frame *frame, VkCommandBuffer cmd)
{
    struct rig *r = frame->r;
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .renderPass = rig_default_target(r)->pass};
    VkCommandBuffer secondaries[MAX_BUFFERS];
    for (uint32_t i = 0; i < frame->shape->secondaries; i++) {
        secondaries[i] = frame->shape->work == WORK_RENDER_PASS
                             ? rig_begin_secondary(r, NULL, 0, &inheritance)
                             : rig_begin_rendering_secondary(r, NULL, 0, 0);
        rig_draw(r, secondaries[i], frame->pipeline);
        rig_end(r, secondaries[i]);
    }
    r->vk.CmdExecuteCommands(cmd, frame->shape->secondaries, secondaries);
}

static void record_contents(const struct frame *frame, VkCommandBuffer cmd)
{
    struct rig *r = frame->r;
    if (frame->shape->secondaries) {
        record_secondaries(frame, cmd);
        return;
    }
    for (int i = 0; i < SHAPE_DRAWS; i++) {
        label_begin(frame, cmd);
        if (frame->shape->work == WORK_TRANSFER) {
            rig_fill(r, cmd);
        } else if (frame->shape->work == WORK_COMPUTE) {
            rig_dispatch(r, cmd, frame->pipeline);
            if (frame->shape->barriers)
                rig_barrier(r, cmd);
        } else {
            rig_draw(r, cmd, frame->pipeline);
        }
        label_end(frame, cmd);
    }
}

/* `flags` says whether it resumes the pass before it, and whether the next resumes it. */
static void record_pass(struct frame *frame, VkCommandBuffer cmd, VkRenderingFlags flags)
{
    struct rig *r = frame->r;
    const struct shape *shape = frame->shape;
    const bool is_pass = shape->work == WORK_RENDER_PASS || shape->work == WORK_DYNAMIC_RENDERING;
    if (is_pass && !(flags & VK_RENDERING_RESUMING_BIT))
        stamp(frame, cmd);
    if (shape->secondaries)
        flags |= VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    if (shape->work == WORK_RENDER_PASS)
        rig_begin_pass(r, cmd, rig_default_target(r),
                       shape->secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                          : VK_SUBPASS_CONTENTS_INLINE);
    else if (is_pass)
        rig_begin_rendering(r, cmd, flags, 0);
    record_contents(frame, cmd);
    /* A primary that ends suspended can be timed only from within the pass. */
    if (flags & VK_RENDERING_SUSPENDING_BIT)
        stamp(frame, cmd);
    if (shape->work == WORK_RENDER_PASS)
        r->vk.CmdEndRenderPass(cmd);
    else if (is_pass)
        r->vk.CmdEndRendering(cmd);
    if (is_pass && !(flags & VK_RENDERING_SUSPENDING_BIT))
        stamp(frame, cmd);
}

/* One timestamp ends a run and begins the next. */
static void next_run(struct frame *frame, VkCommandBuffer cmd)
{
    VkPipeline last = frame->pipeline;
    frame->pipeline = frame->other_pipeline;
    frame->other_pipeline = last;
    stamp(frame, cmd);
}

static void record_frame(struct frame *frame)
{
    const struct shape *shape = frame->shape;
    VkCommandBufferUsageFlags usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    if (shape->recorded_once)
        usage = shape->simultaneous ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0;
    frame->stamp_count = 0;
    for (uint32_t i = 0; i < shape->primaries; i++) {
        const bool resumes = shape->suspended && i > 0;
        const bool suspends = shape->suspended && i + 1 < shape->primaries;
        VkCommandBuffer cmd = rig_begin(frame->r, NULL, usage);
        if (!resumes)
            stamp(frame, cmd);
        const uint32_t passes = shape->empty_buffers && i % 2 == 0 ? 0 : shape->passes;
        for (uint32_t pass = 0; pass < passes; pass++) {
            if (pass > 0 && shape->work == WORK_COMPUTE)
                next_run(frame, cmd);
            label_begin(frame, cmd);
            record_pass(frame, cmd,
                        (resumes ? VK_RENDERING_RESUMING_BIT : 0) |
                            (suspends ? VK_RENDERING_SUSPENDING_BIT : 0));
            label_end(frame, cmd);
        }
        if (!suspends)
            stamp(frame, cmd);
        rig_end(frame->r, cmd);
        frame->primaries[i] = shape->repeated && i > 0 ? frame->primaries[0] : cmd;
    }
}

static void submit_frame(const struct frame *frame, VkFence fence)
{
    struct rig *r = frame->r;
    const uint32_t count = frame->shape->primaries;
    VkCommandBufferSubmitInfo buffers[MAX_BUFFERS];
    for (uint32_t i = 0; i < count; i++)
        buffers[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                 .commandBuffer = frame->primaries[i]};
    const VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = count,
                                .pCommandBufferInfos = buffers};
    RIG_OK(frame->shape->submit2 ? r->vk.QueueSubmit2(r->queue->handle, 1, &info, fence)
                                 : rig_submit(r, count, frame->primaries, fence));
    RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
}

static void print_everywhere(const char *line)
{
    fputs(line, stdout);
    fputs(line, stderr);
    fflush(NULL);
}

void shape_run(const struct shape *shape, bool times_itself)
{
    rig_current_door = RIG_LAYER;
    /* A program of any version that times itself can turn host reset on. */
    struct rig *r =
        rig_open(&(struct rig_setup){.api_version = times_itself ? 0 : shape->api_version});
    struct frame frame = {.shape = shape, .r = r};
    const struct rig_pipeline_setup where = {
        .target = shape->work == WORK_RENDER_PASS ? rig_default_target(r) : NULL};
    if (shape->work != WORK_TRANSFER)
        frame.pipeline =
            shape->work == WORK_COMPUTE ? rig_compute_pipeline(r) : rig_graphics_pipeline(r, where);
    if (shape->work == WORK_COMPUTE) {
        frame.other_pipeline = rig_compute_pipeline(r);
        RIG_NAME(r, PIPELINE, frame.other_pipeline, "other");
    }
    if (times_itself)
        frame.stamps = rig_query_pool(r, MAX_STAMPS, 0);

    for (int i = 1; i <= SHAPE_FRAMES; i++) {
        if (i == SHAPE_FRAMES)
            print_everywhere(FRAME_BEGINS);
        if (times_itself)
            r->vk.ResetQueryPool(r->device, frame.stamps, 0, MAX_STAMPS);
        if (i == 1 || !shape->recorded_once)
            record_frame(&frame);
        submit_frame(&frame, rig_fence(r));
    }
    print_everywhere(FRAME_ENDS);
    rig_close(r);
}
