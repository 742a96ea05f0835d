/* The Vulkan functions that scenarios call, in a table, so that any door can supply them. */
#ifndef GPUZONE_TESTS_VULKAN_RIG_FUNCTIONS_H
#define GPUZONE_TESTS_VULKAN_RIG_FUNCTIONS_H

#include <vulkan/vulkan_core.h>

/* The loader has a prototype for these. X(name without vk, the suffix of its alias) */
/* clang-format off */
#define RIG_INSTANCE_FUNCTIONS(X) \
    X(CreateDevice, ) X(DestroyInstance, ) X(EnumeratePhysicalDevices, ) X(GetDeviceProcAddr, ) \
    X(GetPhysicalDeviceMemoryProperties, ) X(GetPhysicalDeviceProperties, ) \
    X(GetPhysicalDeviceQueueFamilyProperties, ) X(GetPhysicalDeviceFeatures, ) \
    X(DestroySurfaceKHR, ) X(EnumerateDeviceExtensionProperties, ) X(GetPhysicalDeviceFeatures2, )

#define RIG_DEVICE_FUNCTIONS(X) \
    X(AllocateCommandBuffers, ) X(AllocateMemory, ) X(BeginCommandBuffer, ) X(BindBufferMemory, ) \
    X(BindImageMemory, ) X(CmdBeginQuery, ) X(CmdBeginRenderPass, ) X(CmdBeginRenderPass2, KHR) \
    X(CmdBeginRendering, KHR) X(CmdBindIndexBuffer, ) X(CmdBindPipeline, ) \
    X(CmdClearAttachments, ) X(CmdCopyBuffer, ) X(CmdCopyBuffer2, KHR) X(CmdDispatch, ) \
    X(CmdDispatchBase, KHR) X(CmdDraw, ) X(CmdDrawIndexed, ) X(CmdDrawIndirect, ) \
    X(CmdEndQuery, ) X(CmdEndRenderPass, ) X(CmdEndRenderPass2, KHR) X(CmdEndRendering, KHR) \
    X(CmdExecuteCommands, ) X(CmdFillBuffer, ) X(CmdNextSubpass, ) X(CmdNextSubpass2, KHR) \
    X(CmdPipelineBarrier, ) X(CmdResetQueryPool, ) X(CmdSetLineWidth, ) X(CmdUpdateBuffer, ) \
    X(CmdWriteTimestamp, ) X(CreateBuffer, ) X(CreateCommandPool, ) X(CreateComputePipelines, ) \
    X(CreateFence, ) X(CreateFramebuffer, ) X(CreateGraphicsPipelines, ) X(CreateImage, ) \
    X(CreateImageView, ) X(CreatePipelineLayout, ) X(CreateQueryPool, ) X(CreateRenderPass, ) \
    X(CreateRenderPass2, KHR) X(CreateSemaphore, ) X(CreateShaderModule, ) X(DestroyBuffer, ) \
    X(DestroyCommandPool, ) X(DestroyDevice, ) X(DestroyFence, ) X(DestroyFramebuffer, ) \
    X(DestroyImage, ) X(DestroyImageView, ) X(DestroyPipeline, ) X(DestroyPipelineLayout, ) \
    X(DestroyQueryPool, ) X(DestroyRenderPass, ) X(DestroySemaphore, ) X(DestroyShaderModule, ) \
    X(DeviceWaitIdle, ) X(EndCommandBuffer, ) X(FreeCommandBuffers, ) X(FreeMemory, ) \
    X(GetBufferMemoryRequirements, ) X(GetDeviceQueue, ) X(GetDeviceQueue2, ) \
    X(GetFenceStatus, ) X(GetImageMemoryRequirements, ) X(GetQueryPoolResults, ) X(MapMemory, ) \
    X(QueueSubmit, ) X(QueueSubmit2, KHR) X(QueueWaitIdle, ) X(ResetCommandBuffer, ) \
    X(ResetCommandPool, ) X(ResetFences, ) X(ResetQueryPool, EXT) X(SignalSemaphore, KHR) \
    X(WaitForFences, ) X(WaitSemaphores, KHR) X(GetSemaphoreCounterValue, KHR) X(QueueBindSparse, ) \
    X(AcquireNextImageKHR, ) X(CreateSwapchainKHR, ) X(DestroySwapchainKHR, ) \
    X(GetSwapchainImagesKHR, ) X(QueuePresentKHR, ) X(CmdPipelineBarrier2, KHR) X(CreateEvent, ) \
    X(DestroyEvent, ) X(CmdSetEvent, ) X(CmdSetEvent2, KHR) X(CmdWaitEvents, ) X(CmdWaitEvents2, KHR) \
    X(CmdDispatchIndirect, )

/* Every program has to ask for these by name. */
#define RIG_INSTANCE_EXTENSION_FUNCTIONS(X) X(CreateHeadlessSurfaceEXT, )

#define RIG_DEVICE_EXTENSION_FUNCTIONS(X) \
    X(CmdBeginDebugUtilsLabelEXT, ) X(CmdEndDebugUtilsLabelEXT, ) \
    X(CmdInsertDebugUtilsLabelEXT, ) X(QueueBeginDebugUtilsLabelEXT, ) \
    X(QueueEndDebugUtilsLabelEXT, ) X(QueueInsertDebugUtilsLabelEXT, ) \
    X(SetDebugUtilsObjectNameEXT, ) X(CmdDebugMarkerBeginEXT, ) X(CmdDebugMarkerEndEXT, ) \
    X(CmdDebugMarkerInsertEXT, ) X(DebugMarkerSetObjectNameEXT, )
/* clang-format on */

/* What the device does not have is NULL. */
struct rig_functions {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkCreateInstance CreateInstance;
#define RIG_MEMBER(name, suffix) PFN_vk##name name;
    RIG_INSTANCE_FUNCTIONS(RIG_MEMBER)
    RIG_DEVICE_FUNCTIONS(RIG_MEMBER)
    RIG_INSTANCE_EXTENSION_FUNCTIONS(RIG_MEMBER)
    RIG_DEVICE_EXTENSION_FUNCTIONS(RIG_MEMBER)
#undef RIG_MEMBER
};

/* Fills in the prototypes, as a library that links gpuzone::vulkan sees them. */
__attribute__((visibility("default"))) void rig_load_prototypes(struct rig_functions *vk);

#endif
