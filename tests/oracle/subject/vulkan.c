/* The Vulkan back end. A run is short, so it reuses no command buffer, query or semaphore. */
#include "tests/oracle/subject/vulkan_objects.h"

#include <gpuzone/gpu.h>

static struct {
    VkCommandBuffer commands; /* being recorded, or none */
    VkQueryPool queries;      /* two for each pass */
    struct pass passes[MAX_TIMED_PASSES];
    uint32_t pass_count, collected_count;
    VkFence fences[MAX_FRAMES], stall_fence;
    VkSemaphore semaphores[2 * MAX_FRAMES * MAX_WINDOWS];
    unsigned semaphore_count;
    uint32_t image_index; /* last acquired */
    _Atomic uint32_t variants;
} state;

/* The queue sets `reached`, and then waits until the gatekeeper's thread sets `opened`. */
static struct {
    struct gate {
        VkEvent reached, opened;
        unsigned frame;
        int64_t ns;
    } all[MAX_FRAMES + 1]; /* the last has no time */
    unsigned count;
    sem_t recorded;
    pthread_t keeper;
} gates;

static void *keep_gates(void *unused)
{
    for (const struct gate *gate = gates.all; take(&gates.recorded), gate->ns; gate++) {
        const int64_t recorded_ns = now_ns();
        while (vkGetEventStatus(vulkan.device, gate->reached) != VK_EVENT_SET)
            sleep_for(MS / 2);
        int64_t start_ns = now_ns();
        /* A busy machine slows the passes before it, and the barrier is to keep its share. */
        const int64_t quarter_ns = (start_ns - recorded_ns) / 4;
        sleep_for(gate->ns > quarter_ns ? gate->ns : quarter_ns);
        VK(vkSetEvent(vulkan.device, gate->opened));
        ledger_note(ON_GPU | IN_BARRIER, gate->frame, NULL, start_ns);
    }
    return unused;
}

static VkCommandBuffer commands_begin(const struct queue *queue)
{
    VkCommandBuffer commands;
    VK(vkAllocateCommandBuffers(vulkan.device,
                                INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                     .commandPool = queue->pool, .commandBufferCount = 1),
                                &commands));
    VK(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)));
    return commands;
}

static VkCommandBuffer recording(void)
{
    if (!state.commands)
        state.commands = commands_begin(&vulkan.main);
    return state.commands;
}

/* info has the semaphores, if any. */
static void submit(VkSubmitInfo info, VkFence fence)
{
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    info.commandBufferCount = state.commands != NULL;
    info.pCommandBuffers = &state.commands;
    if (state.commands)
        VK(vkEndCommandBuffer(state.commands));
    VK(vkQueueSubmit(vulkan.main.handle, 1, &info, fence));
    state.commands = NULL;
}

static VkFence fence_create(void)
{
    VkFence fence;
    VK(vkCreateFence(vulkan.device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO, .flags = 0), NULL,
                     &fence));
    return fence;
}

static void open_vulkan(void)
{
    vulkan_create();
    VK(vkCreateQueryPool(vulkan.device,
                         INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
                              .queryType = VK_QUERY_TYPE_TIMESTAMP,
                              .queryCount = 2 * MAX_TIMED_PASSES),
                         NULL, &state.queries));
    vkCmdResetQueryPool(recording(), state.queries, 0, 2 * MAX_TIMED_PASSES);
    state.stall_fence = fence_create();
    state.variants = MAX_PASSES + 1;
    sem_init(&gates.recorded, 0, 0);
    if (plan.extras[BARRIERS])
        gates.keeper = thread_start("gatekeeper", keep_gates, NULL);
}

static void close_vulkan(void)
{
    VkDevice device = vulkan.device;
    sem_post(&gates.recorded);
    if (plan.extras[BARRIERS])
        pthread_join(gates.keeper, NULL);
    for (unsigned i = 0; i < gates.count; i++) {
        vkDestroyEvent(device, gates.all[i].reached, NULL);
        vkDestroyEvent(device, gates.all[i].opened, NULL);
    }
    for (unsigned i = 0; i < state.semaphore_count; i++)
        vkDestroySemaphore(device, state.semaphores[i], NULL);
    for (unsigned i = 0; i < plan.frames; i++)
        vkDestroyFence(device, state.fences[i], NULL);
    vkDestroyFence(device, state.stall_fence, NULL);
    vkDestroyQueryPool(device, state.queries, NULL);
    vulkan_destroy();
}

static void label_begin(const char *name)
{
    if (plan.gpu_zones)
        gpu_zone_begin(recording(), name);
    else
        VULKAN_FUNCTION(vkCmdBeginDebugUtilsLabelEXT)
    (recording(), INFO(VkDebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = name));
}

static void label_end(void)
{
    if (plan.gpu_zones)
        gpu_zone_end(recording());
    else
        VULKAN_FUNCTION(vkCmdEndDebugUtilsLabelEXT)(recording());
}

static void set_rounds(VkCommandBuffer commands, uint32_t rounds)
{
    vkCmdPushConstants(commands, vulkan.layout, VK_SHADER_STAGE_ALL, 0, sizeof rounds, &rounds);
}

static void draw(VkCommandBuffer commands, const struct target *target, unsigned repeats)
{
    vkCmdBeginRenderPass(commands,
                         INFO(VkRenderPassBeginInfo, RENDER_PASS_BEGIN_INFO,
                              .renderPass = vulkan.render_pass, .framebuffer = target->framebuffer,
                              .renderArea.extent = {TARGET_SIZE, TARGET_SIZE}),
                         VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, target->pipeline);
    for (unsigned i = 0; i < repeats; i++)
        vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);
}

static void dispatch(VkCommandBuffer commands, VkPipeline pipeline, unsigned repeats)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, vulkan.layout, 0, 1,
                            &vulkan.results.set, 0, NULL);
    for (unsigned i = 0; i < repeats; i++)
        vkCmdDispatch(commands, 1, 1, 1);
}

static void record_pass(struct pass pass)
{
    NEED(state.pass_count < MAX_TIMED_PASSES);
    uint32_t query = 2 * state.pass_count;
    state.passes[state.pass_count++] = pass;
    VkCommandBuffer commands = recording();
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, state.queries, query);
    set_rounds(commands, pass.rounds);
    if (plan.dispatches)
        dispatch(commands, vulkan.targets[pass.index].pipeline, pass.repeats);
    else
        draw(commands, &vulkan.targets[pass.index], pass.repeats);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, state.queries, query + 1);
}

static void barrier(unsigned frame, int64_t ns)
{
    struct gate *gate = &gates.all[gates.count++];
    *gate = (struct gate){.frame = frame, .ns = ns};
    const VkEventCreateInfo *info = INFO(VkEventCreateInfo, EVENT_CREATE_INFO, .flags = 0);
    VK(vkCreateEvent(vulkan.device, info, NULL, &gate->reached));
    VK(vkCreateEvent(vulkan.device, info, NULL, &gate->opened));
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdSetEvent(recording(), gate->reached, all);
    vkCmdWaitEvents(recording(), 1, &gate->opened, VK_PIPELINE_STAGE_HOST_BIT, all, 0, NULL, 0,
                    NULL, 0, NULL);
    sem_post(&gates.recorded);
}

static void flush(void)
{
    submit((VkSubmitInfo){0}, VK_NULL_HANDLE);
}

static void fence(unsigned frame)
{
    state.fences[frame] = fence_create();
    submit((VkSubmitInfo){0}, state.fences[frame]);
}

static bool is_done(unsigned frame)
{
    return vkGetFenceStatus(vulkan.device, state.fences[frame]) == VK_SUCCESS;
}

static void wait_for_frame(unsigned frame)
{
    VK(vkWaitForFences(vulkan.device, 1, &state.fences[frame], VK_TRUE, UINT64_MAX));
}

static int64_t stall(void)
{
    submit((VkSubmitInfo){0}, plan.reads_back ? state.stall_fence : VK_NULL_HANDLE);
    int64_t call_ns = now_ns();
    if (plan.reads_back) {
        VK(vkWaitForFences(vulkan.device, 1, &state.stall_fence, VK_TRUE, UINT64_MAX));
        VK(vkResetFences(vulkan.device, 1, &state.stall_fence));
    } else {
        VK(vkQueueWaitIdle(vulkan.main.handle));
    }
    return call_ns;
}

/* On the software drivers a timestamp is a time of CLOCK_MONOTONIC. */
static void finish(void)
{
    flush();
    VK(vkQueueWaitIdle(vulkan.main.handle));
    for (; state.collected_count < state.pass_count; state.collected_count++) {
        const struct pass *pass = &state.passes[state.collected_count];
        int64_t stamps[2];
        NEED(vkGetQueryPoolResults(vulkan.device, state.queries, 2 * state.collected_count, 2,
                                   sizeof stamps, stamps, sizeof *stamps,
                                   VK_QUERY_RESULT_64_BIT) == VK_SUCCESS);
        ledger_add(
            (struct span){ON_GPU, pass->frame, pass_names[pass->index], stamps[0], stamps[1]});
    }
}

static const VkSemaphore *semaphore_create(void)
{
    VkSemaphore *semaphore = &state.semaphores[state.semaphore_count++];
    VK(vkCreateSemaphore(vulkan.device,
                         INFO(VkSemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, .flags = 0), NULL,
                         semaphore));
    return semaphore;
}

static void window_draw(unsigned index)
{
    const struct window *window = &vulkan.windows[index];
    const VkSemaphore *acquired = semaphore_create();
    VK(vkAcquireNextImageKHR(vulkan.device, window->swapchain, UINT64_MAX, *acquired,
                             VK_NULL_HANDLE, &state.image_index));
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(recording(), all, all, 0, 0, NULL, 0, NULL, 1,
                         INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
                              .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                              .image = window->images[state.image_index],
                              .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}));
    submit((VkSubmitInfo){.waitSemaphoreCount = 1,
                          .pWaitSemaphores = acquired,
                          .pWaitDstStageMask = &all,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = semaphore_create()},
           VK_NULL_HANDLE);
}

static void window_present(unsigned index)
{
    VK(vkQueuePresentKHR(vulkan.main.handle,
                         INFO(VkPresentInfoKHR, PRESENT_INFO_KHR, .waitSemaphoreCount = 1,
                              .pWaitSemaphores = &state.semaphores[state.semaphore_count - 1],
                              .swapchainCount = 1, .pSwapchains = &vulkan.windows[index].swapchain,
                              .pImageIndices = &state.image_index)));
}

static void compile(const unsigned *frame)
{
    int64_t start_ns = now_ns();
    VkPipeline pipeline =
        compute_pipeline_create(state.variants++ + (frame ? FIRST_PLANTED_VARIANT : 0));
    if (frame)
        ledger_note(PLANTED, *frame, "vkCreateComputePipelines", start_ns);
    vkDestroyPipeline(vulkan.device, pipeline, NULL);
}

static void background_job(uint32_t rounds)
{
    const struct queue *queue = &vulkan.background;
    VkCommandBuffer commands = commands_begin(queue);
    VULKAN_FUNCTION(vkCmdBeginDebugUtilsLabelEXT)
    (commands, INFO(VkDebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = "bake"));
    set_rounds(commands, rounds);
    dispatch(commands, vulkan.background_pipeline, 1);
    VULKAN_FUNCTION(vkCmdEndDebugUtilsLabelEXT)(commands);
    VK(vkEndCommandBuffer(commands));
    VK(vkQueueSubmit(
        queue->handle, 1,
        INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
        VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(queue->handle));
    vkFreeCommandBuffers(vulkan.device, queue->pool, 1, &commands);
}

const struct back_end vulkan_back_end = {.open = open_vulkan,
                                         .close = close_vulkan,
                                         .label_begin = label_begin,
                                         .label_end = label_end,
                                         .pass = record_pass,
                                         .barrier = barrier,
                                         .flush = flush,
                                         .fence = fence,
                                         .is_done = is_done,
                                         .wait = wait_for_frame,
                                         .stall = stall,
                                         .finish = finish,
                                         .window_draw = window_draw,
                                         .window_present = window_present,
                                         .compile = compile,
                                         .background_job = background_job};
