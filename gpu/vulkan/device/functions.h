/* The Vulkan functions that the engine hooks or calls, by their core names.
 * registry/generate.py reads these lists, and adds the aliases and the other commands of the
 * registry. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_FUNCTIONS_H
#define GPUZONE_GPU_VULKAN_DEVICE_FUNCTIONS_H

#include "gpu/vulkan/device/present_declarations.h"
#include "vulkan_registry.h"

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

/* clang-format off */

/* X(name, when it is hooked): see enum hook_condition. */
#define DEVICE_HOOKS(X) \
    X(GetDeviceProcAddr, ALWAYS) X(DestroyDevice, ALWAYS) \
    X(CreateCommandPool, ALWAYS) X(ResetCommandPool, ALWAYS) X(DestroyCommandPool, ALWAYS) \
    X(AllocateCommandBuffers, ALWAYS) X(FreeCommandBuffers, ALWAYS) X(ResetCommandBuffer, ALWAYS) \
    X(BeginCommandBuffer, ALWAYS) X(EndCommandBuffer, ALWAYS) X(CmdExecuteCommands, ALWAYS) \
    X(CreateRenderPass, ALWAYS) X(CreateRenderPass2, ALWAYS) X(DestroyRenderPass, ALWAYS) \
    X(CmdBeginRenderPass, ALWAYS) X(CmdNextSubpass, ALWAYS) X(CmdEndRenderPass, ALWAYS) \
    X(CmdBeginRenderPass2, ALWAYS) X(CmdNextSubpass2, ALWAYS) X(CmdEndRenderPass2, ALWAYS) \
    X(CmdBeginRendering, ALWAYS) X(CmdEndRendering, ALWAYS) \
    X(CmdBeginDebugUtilsLabelEXT, ALWAYS) X(CmdEndDebugUtilsLabelEXT, ALWAYS) \
    X(CmdInsertDebugUtilsLabelEXT, ALWAYS) X(QueueInsertDebugUtilsLabelEXT, ALWAYS) \
    X(QueueBeginDebugUtilsLabelEXT, ALWAYS) X(QueueEndDebugUtilsLabelEXT, ALWAYS) \
    X(CmdDebugMarkerBeginEXT, ALWAYS) X(CmdDebugMarkerEndEXT, ALWAYS) \
    X(CmdDebugMarkerInsertEXT, ALWAYS) \
    X(SetDebugUtilsObjectNameEXT, ALWAYS) X(DebugMarkerSetObjectNameEXT, ALWAYS) \
    X(CreateFramebuffer, ALWAYS) X(DestroyFramebuffer, ALWAYS) \
    X(CreateImage, ALWAYS) X(DestroyImage, ALWAYS) \
    X(CreateImageView, ALWAYS) X(DestroyImageView, ALWAYS) \
    X(CmdPipelineBarrier, COMMANDS) X(CmdPipelineBarrier2, COMMANDS) \
    X(CmdWaitEvents, COMMANDS) X(CmdWaitEvents2, COMMANDS) \
    X(CreateShaderModule, ALWAYS) X(DestroyShaderModule, ALWAYS) \
    X(GetShaderModuleIdentifierEXT, ALWAYS) X(GetShaderModuleCreateInfoIdentifierEXT, ALWAYS) \
    X(DeferredOperationJoinKHR, ALWAYS) X(GetDeferredOperationResultKHR, ALWAYS) \
    X(GetDeferredOperationMaxConcurrencyKHR, ALWAYS) \
    X(CreateGraphicsPipelines, ALWAYS) X(CreateComputePipelines, ALWAYS) \
    X(CreateRayTracingPipelinesKHR, ALWAYS) X(CreateRayTracingPipelinesNV, ALWAYS) \
    X(DestroyPipeline, ALWAYS) X(CmdBindPipeline, PASSES) \
    X(CreateQueryPool, STATISTICS) X(DestroyQueryPool, STATISTICS) \
    X(CmdBeginQuery, COMMANDS) X(CmdBeginQueryIndexedEXT, COMMANDS) \
    X(CmdEndQuery, COMMANDS) X(CmdEndQueryIndexedEXT, COMMANDS) \
    X(QueueSubmit, ALWAYS) X(QueueSubmit2, ALWAYS) X(QueueBindSparse, ALWAYS) \
    X(CreateSemaphore, ALWAYS) X(DestroySemaphore, ALWAYS) X(SignalSemaphore, ALWAYS) \
    X(ResetFences, ALWAYS) X(DestroyFence, ALWAYS) X(GetFenceStatus, ALWAYS) \
    X(ImportFenceFdKHR, ALWAYS) \
    X(WaitForFences, ALWAYS) X(WaitSemaphores, ALWAYS) X(QueueWaitIdle, ALWAYS) \
    X(DeviceWaitIdle, ALWAYS) X(GetQueryPoolResults, ALWAYS) X(GetSemaphoreCounterValue, ALWAYS) \
    X(CreateSwapchainKHR, ALWAYS) X(AcquireNextImageKHR, ALWAYS) X(AcquireNextImage2KHR, ALWAYS) \
    X(QueuePresentKHR, ALWAYS) X(WaitForPresentKHR, ALWAYS) X(DestroySwapchainKHR, ALWAYS) \
    X(AllocateMemory, ALWAYS) X(FreeMemory, ALWAYS) \
    X(CmdEndRendering2EXT, ALWAYS) X(CmdEndRendering2KHR, ALWAYS) \
    X(CreateShadersEXT, ALWAYS) X(DestroyShaderEXT, ALWAYS) X(CmdBindShadersEXT, PASSES) \
    X(WaitForPresent2KHR, ALWAYS) X(GetPastPresentationTimingEXT, ALWAYS)

/* Called and not hooked. The commands that the engine records come with VULKAN_COMMANDS. */
#define DEVICE_CALLS(X) \
    X(GetPipelineExecutablePropertiesKHR) X(GetPipelineExecutableStatisticsKHR) \
    X(GetPipelineExecutableInternalRepresentationsKHR) \
    X(SetSwapchainPresentTimingQueueSizeEXT) X(GetSwapchainTimingPropertiesEXT) \
    X(GetSwapchainTimeDomainPropertiesEXT) \
    X(GetDeviceQueue) X(GetDeviceQueue2) X(CreateFence) X(ResetQueryPool) X(CreateBuffer) \
    X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) X(MapMemory)

#define INSTANCE_CALLS(X) \
    X(DestroyInstance) X(CreateDevice) X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceFeatures) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceFeatures2KHR) X(DestroySurfaceKHR) \
    X(GetPhysicalDeviceSurfaceCapabilities2KHR)

/* clang-format on */

/* Functions that may be newer than the headers, and that the engine must see all the same.
 * generate.py defines VULKAN_LACKS_ for each one that is. */
#ifdef VULKAN_LACKS_CmdEndRendering2EXT
typedef struct VkRenderingEndInfoEXT VkRenderingEndInfoEXT;
typedef void(VKAPI_PTR *PFN_vkCmdEndRendering2EXT)(VkCommandBuffer, const VkRenderingEndInfoEXT *);
#endif
#ifdef VULKAN_LACKS_CmdEndRendering2KHR
typedef PFN_vkCmdEndRendering2EXT PFN_vkCmdEndRendering2KHR;
#endif
#ifdef VULKAN_LACKS_CreateShadersEXT
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
#define VK_OBJECT_TYPE_SHADER_EXT ((VkObjectType)1000482000)
typedef struct VkShaderCreateInfoEXT {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    uint32_t codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;
typedef void(VKAPI_PTR *PFN_vkDestroyShaderEXT)(VkDevice, VkShaderEXT,
                                                const VkAllocationCallbacks *);
typedef VkResult(VKAPI_PTR *PFN_vkCreateShadersEXT)(VkDevice, uint32_t,
                                                    const VkShaderCreateInfoEXT *,
                                                    const VkAllocationCallbacks *, VkShaderEXT *);
typedef void(VKAPI_PTR *PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t,
                                                 const VkShaderStageFlagBits *,
                                                 const VkShaderEXT *);
#endif

#define FUNCTION_MEMBER(name) PFN_vk##name name;
#define HOOK_MEMBER(name, ...) PFN_vk##name name;

/* The functions of the next layer, or of the driver. One member serves a function and its aliases.
 */
struct device_functions {
    DEVICE_HOOKS(HOOK_MEMBER)
    VULKAN_COMMANDS(HOOK_MEMBER)
    DEVICE_CALLS(FUNCTION_MEMBER)
};

struct instance_functions {
    INSTANCE_CALLS(FUNCTION_MEMBER)
};

/* Every hook is declared with its function's own type, so that the compiler checks the definition.
 * Only the table in hooks.c refers to them. */
#define HOOK_DECLARATION(name, ...) __typeof__(*(PFN_vk##name)0) hook_##name;
DEVICE_HOOKS(HOOK_DECLARATION)
VULKAN_COMMANDS(HOOK_DECLARATION)
HOOK_DECLARATION(DestroyInstance, ALWAYS)
HOOK_DECLARATION(DestroySurfaceKHR, ALWAYS)

#endif
