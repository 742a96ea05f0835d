/* Functions that stand in for a command whose parameters we do not know. Each asks
 * trampoline_enter() where to go, and jumps there with the arguments as it found them. */
#ifndef GPUZONE_GPU_VULKAN_TRAMPOLINES_H
#define GPUZONE_GPU_VULKAN_TRAMPOLINES_H

#include <vulkan/vulkan_core.h>

#define TRAMPOLINE_COUNT 512

/* NULL past the last one, and on a machine for which there are none. */
PFN_vkVoidFunction trampoline_get(uint32_t index);

/* Their user defines this. `handle` is the command's first argument. */
PFN_vkVoidFunction trampoline_enter(VkCommandBuffer handle, uint32_t index);

#endif
