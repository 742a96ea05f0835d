/* A device with one queue, and command buffers for one thread each. Any failure ends the run. */
#ifndef BENCH_VULKAN_GPU_H
#define BENCH_VULKAN_GPU_H

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

/* clang-format off */
#define GPU_FUNCTIONS(X) \
    X(GetDeviceQueue) X(DestroyDevice) X(CreateCommandPool) X(DestroyCommandPool) \
    X(ResetCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) \
    X(QueueSubmit) X(CreateFence) X(DestroyFence) X(WaitForFences) X(ResetFences) \
    X(CreateQueryPool) X(DestroyQueryPool) X(CmdResetQueryPool) X(CmdWriteTimestamp) \
    X(CreateRenderPass) X(DestroyRenderPass) X(CreateFramebuffer) X(DestroyFramebuffer) \
    X(CreateShaderModule) X(DestroyShaderModule) X(CreatePipelineLayout) \
    X(DestroyPipelineLayout) X(CreateGraphicsPipelines) X(DestroyPipeline) \
    X(CmdBeginRenderPass) X(CmdEndRenderPass) X(CmdBindPipeline) X(CmdDraw) \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) \
    X(CreateComputePipelines) X(CmdDispatch) X(CmdPipelineBarrier) \
    X(CreateSemaphore) X(DestroySemaphore) X(SignalSemaphore) X(ResetQueryPool)
/* clang-format on */

struct gpu {
    PFN_vkGetInstanceProcAddr get_function;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    uint32_t family;
    VkFence fence;
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
#define GPU_FUNCTION_FIELD(name) PFN_vk##name name;
    GPU_FUNCTIONS(GPU_FUNCTION_FIELD)
};

struct commands {
    VkCommandPool pool;
    VkCommandBuffer buffer;
};

#ifndef __cplusplus

void expect_success(VkResult result, const char *call);
#define MUST(call) expect_success(call, #call)

/* Else a software driver's heap shrinks and grows each frame, and page faults hide all else. */
void heap_keep(void);

/* `layer` is an explicit one, or NULL. */
void gpu_open(struct gpu *gpu, PFN_vkGetInstanceProcAddr get_function, const char *layer,
              bool dynamic_rendering);
void gpu_close(struct gpu *gpu);

/* The caller destroys it. */
VkQueryPool timestamps_create(const struct gpu *gpu, uint32_t count);

struct commands commands_create(const struct gpu *gpu);
void commands_destroy(const struct gpu *gpu, struct commands commands);
/* Resets the pool, and begins the buffer for one submit. */
void commands_begin(const struct gpu *gpu, struct commands commands);

/* With the fence, as programs do. */
void gpu_submit(const struct gpu *gpu, const VkCommandBuffer *buffers, uint32_t count);
void gpu_wait(const struct gpu *gpu);

#endif

#endif
