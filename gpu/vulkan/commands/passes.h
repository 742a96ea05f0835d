/* What a render pass means for the queries inside it. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_PASSES_H
#define GPUZONE_GPU_VULKAN_COMMANDS_PASSES_H

#include "gpu/vulkan/commands/command_buffer.h"

/* Call from vkBeginCommandBuffer for a secondary that continues a pass. */
void pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *inherited);

#endif
