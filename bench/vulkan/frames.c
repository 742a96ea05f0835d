/* The program that bench_vulkan_layer runs under each layer; it knows nothing of gpuzone.
 *
 * usage: vulkan_frames THREADS [overlay | dynamic-rendering | time-submits | time-passes |
 *                               compute | time-runs]
 * For each count that it reads, it runs so many frames and answers with a `struct frames_cost`. In
 * a frame, each thread records a command buffer of draws and labels, and one submit takes them all.
 * The last two variants record dispatches and barriers instead. Those that begin with "time-" write
 * the timestamps that a program needs for the layer's zones, and do no more.
 */
#include "bench/vulkan/frames.h"

#include "bench/measure.h"
#include "bench/vulkan/gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "idle.comp.h"
#include "triangle.vert.h"

/* Two each for the command buffer, its pass and its labels; or one at each edge of a run. */
enum { PASS_STAMPS = 2 * (2 + FRAME_LABELS), RUN_STAMPS = FRAME_RUNS + 1 };

struct recorder {
    pthread_t thread;
    struct commands commands;
    uint32_t first_stamp;
    double spent_ns;
};

static struct gpu gpu;
static VkRenderPass pass;
static VkFramebuffer framebuffer;
static VkPipeline pipeline;
static VkPipeline kernels[2]; /* null unless it computes */
static char label_names[FRAME_LABELS][16];
static pthread_barrier_t barrier;
static bool is_over;

static bool times_submits, times_passes;
static VkQueryPool stamps;
static struct commands batch_edges[2]; /* for times_submits: recorded once, with a stamp each */

static void pass_create(void)
{
    const VkSubpassDescription subpass = {.pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS};
    const VkRenderPassCreateInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .subpassCount = 1,
                                         .pSubpasses = &subpass};
    MUST(gpu.CreateRenderPass(gpu.device, &info, NULL, &pass));
    const VkFramebufferCreateInfo target = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                            .renderPass = pass,
                                            .width = 1,
                                            .height = 1,
                                            .layers = 1};
    MUST(gpu.CreateFramebuffer(gpu.device, &target, NULL, &framebuffer));
}

static VkShaderModule module_create(const uint32_t *code, size_t size)
{
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
    VkShaderModule module;
    MUST(gpu.CreateShaderModule(gpu.device, &info, NULL, &module));
    return module;
}

static VkPipelineLayout layout_create(void)
{
    const VkPipelineLayoutCreateInfo info = {.sType =
                                                 VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkPipelineLayout layout;
    MUST(gpu.CreatePipelineLayout(gpu.device, &info, NULL, &layout));
    return layout;
}

static void pipeline_create(void)
{
    VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = VK_SHADER_STAGE_VERTEX_BIT,
        .pName = "main"};
    stage.module = module_create(triangle_vert, sizeof triangle_vert);
    const VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = VK_TRUE,
        .lineWidth = 1};
    VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .stageCount = 1,
                                         .pStages = &stage,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pRasterizationState = &raster,
                                         .renderPass = pass};
    info.layout = layout_create();
    MUST(gpu.CreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu.DestroyPipelineLayout(gpu.device, info.layout, NULL);
    gpu.DestroyShaderModule(gpu.device, stage.module, NULL);
}

static void kernels_create(void)
{
    uint32_t size;
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){0, 0, sizeof size},
                                            sizeof size, &size};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main",
                  .pSpecializationInfo = &constants}};
    info.stage.module = module_create(idle_comp, sizeof idle_comp);
    info.layout = layout_create();
    for (size = 1; size <= 2; size++)
        MUST(gpu.CreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL,
                                        &kernels[size - 1]));
    gpu.DestroyPipelineLayout(gpu.device, info.layout, NULL);
    gpu.DestroyShaderModule(gpu.device, info.stage.module, NULL);
}

static void stamp_write(VkCommandBuffer buffer, uint32_t index)
{
    gpu.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps, index);
}

static void batch_edges_record(void)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    for (uint32_t i = 0; i < 2; i++) {
        batch_edges[i] = commands_create(&gpu);
        MUST(gpu.BeginCommandBuffer(batch_edges[i].buffer, &info));
        stamp_write(batch_edges[i].buffer, i);
        MUST(gpu.EndCommandBuffer(batch_edges[i].buffer));
    }
}

static void edge_stamp(VkCommandBuffer buffer, uint32_t *next_stamp)
{
    if (times_passes)
        stamp_write(buffer, (*next_stamp)++);
}

/* The draws have no vertices: they cost as much to record, and a software driver gets through many
 * more frames. */
static void record(struct commands commands, uint32_t stamp)
{
    const VkRenderPassBeginInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        .renderPass = pass,
                                        .framebuffer = framebuffer,
                                        .renderArea.extent = {1, 1}};
    commands_begin(&gpu, commands);
    edge_stamp(commands.buffer, &stamp);
    edge_stamp(commands.buffer, &stamp);
    gpu.CmdBeginRenderPass(commands.buffer, &info, VK_SUBPASS_CONTENTS_INLINE);
    gpu.CmdBindPipeline(commands.buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    for (int i = 0; i < FRAME_LABELS; i++) {
        const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                            .pLabelName = label_names[i]};
        edge_stamp(commands.buffer, &stamp);
        gpu.CmdBeginDebugUtilsLabelEXT(commands.buffer, &label);
        for (int draw = 0; draw < FRAME_DRAWS / FRAME_LABELS; draw++)
            gpu.CmdDraw(commands.buffer, 0, 1, 0, 0);
        edge_stamp(commands.buffer, &stamp);
        gpu.CmdEndDebugUtilsLabelEXT(commands.buffer);
    }
    gpu.CmdEndRenderPass(commands.buffer);
    edge_stamp(commands.buffer, &stamp);
    edge_stamp(commands.buffer, &stamp);
    MUST(gpu.EndCommandBuffer(commands.buffer));
}

/* The dispatches have no groups, for the same reason. */
static void record_compute(struct commands commands, uint32_t stamp)
{
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkMemoryBarrier written = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT};
    commands_begin(&gpu, commands);
    for (int run = 0; run < FRAME_RUNS; run++) {
        gpu.CmdBindPipeline(commands.buffer, VK_PIPELINE_BIND_POINT_COMPUTE, kernels[run % 2]);
        edge_stamp(commands.buffer, &stamp);
        for (int i = 0; i < FRAME_DISPATCHES / FRAME_RUNS; i++) {
            gpu.CmdDispatch(commands.buffer, 0, 1, 1);
            gpu.CmdPipelineBarrier(commands.buffer, stage, stage, 0, 1, &written, 0, NULL, 0, NULL);
        }
    }
    edge_stamp(commands.buffer, &stamp);
    MUST(gpu.EndCommandBuffer(commands.buffer));
}

static uint32_t buffer_stamps(void)
{
    return kernels[0] ? RUN_STAMPS : PASS_STAMPS;
}

static void record_timed(struct recorder *recorder)
{
    const double start_ns = thread_time_ns();
    (kernels[0] ? record_compute : record)(recorder->commands, recorder->first_stamp);
    recorder->spent_ns = thread_time_ns() - start_ns;
}

static void *recorder_run(void *recorder)
{
    while (pthread_barrier_wait(&barrier), !is_over) {
        record_timed(recorder);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static struct frames_cost run_frames(struct recorder *recorders, uint32_t threads, size_t count)
{
    static double record_ns[MOST_FRAMES];
    static double total_ns[MOST_FRAMES];
    VkCommandBuffer buffers[MOST_THREADS + 2] = {batch_edges[0].buffer};
    buffers[1 + threads] = batch_edges[1].buffer;
    for (size_t frame = 0; frame < count; frame++) {
        /* Not timed, since the layer resets its queries on a thread of its own. */
        if (stamps)
            gpu.ResetQueryPool(gpu.device, stamps, 0, times_passes ? threads * buffer_stamps() : 2);
        pthread_barrier_wait(&barrier);
        record_timed(&recorders[0]);
        pthread_barrier_wait(&barrier);
        record_ns[frame] = 0;
        for (uint32_t i = 0; i < threads; i++) {
            record_ns[frame] += recorders[i].spent_ns;
            buffers[1 + i] = recorders[i].commands.buffer;
        }
        const double start_ns = thread_time_ns();
        gpu_submit(&gpu, buffers + !times_submits, threads + 2 * times_submits);
        total_ns[frame] = record_ns[frame] + thread_time_ns() - start_ns;
        gpu_wait(&gpu);
    }
    return (struct frames_cost){median(record_ns, count), median(total_ns, count)};
}

int main(int argc, char **argv)
{
    const uint32_t threads = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS)
        bench_fail("usage: %s THREADS [VARIANT]", argv[0]);
    const char *const variant = argc > 2 ? argv[2] : "";
    const bool overlay = strcmp(variant, "overlay") == 0;
    times_submits = strcmp(variant, "time-submits") == 0;
    const bool times_runs = strcmp(variant, "time-runs") == 0;
    times_passes = times_runs || strcmp(variant, "time-passes") == 0;
    /* Mesa's overlay complains of each submit, as it reads its results only at a present. */
    if (overlay && !freopen("/dev/null", "w", stderr))
        return 1;
    heap_keep();
    gpu_open(&gpu, vkGetInstanceProcAddr, overlay ? "VK_LAYER_MESA_overlay" : NULL,
             strcmp(variant, "dynamic-rendering") == 0);
    if (times_runs || strcmp(variant, "compute") == 0)
        kernels_create();
    if (times_submits || times_passes)
        stamps = timestamps_create(&gpu, MOST_THREADS * buffer_stamps());
    if (times_submits)
        batch_edges_record();
    pass_create();
    pipeline_create();
    for (int i = 0; i < FRAME_LABELS; i++)
        snprintf(label_names[i], sizeof label_names[i], "material %d", i);
    struct recorder recorders[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, threads);
    for (uint32_t i = 0; i < threads; i++) {
        recorders[i].commands = commands_create(&gpu);
        recorders[i].first_stamp = i * buffer_stamps();
        if (i > 0 && pthread_create(&recorders[i].thread, NULL, recorder_run, &recorders[i]) != 0)
            bench_fail("cannot start a thread");
    }

    for (size_t count; read(STDIN_FILENO, &count, sizeof count) > 0 && count <= MOST_FRAMES;) {
        const struct frames_cost cost = run_frames(recorders, threads, count);
        if (write(STDIN_FILENO, &cost, sizeof cost) < 0)
            break;
    }

    is_over = true;
    pthread_barrier_wait(&barrier);
    for (uint32_t i = 0; i < threads; i++) {
        if (i > 0)
            pthread_join(recorders[i].thread, NULL);
        commands_destroy(&gpu, recorders[i].commands);
    }
    for (int i = 0; i < 2 && times_submits; i++)
        commands_destroy(&gpu, batch_edges[i]);
    gpu.DestroyQueryPool(gpu.device, stamps, NULL);
    gpu.DestroyPipeline(gpu.device, pipeline, NULL);
    for (int i = 0; i < 2; i++)
        gpu.DestroyPipeline(gpu.device, kernels[i], NULL);
    gpu.DestroyFramebuffer(gpu.device, framebuffer, NULL);
    gpu.DestroyRenderPass(gpu.device, pass, NULL);
    gpu_close(&gpu);
    return 0;
}
