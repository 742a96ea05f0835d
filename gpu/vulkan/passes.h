/* What a render pass means for the queries inside it. */
#ifndef GPUZONE_GPU_VULKAN_PASSES_H
#define GPUZONE_GPU_VULKAN_PASSES_H

#include "gpu/vulkan/command_buffer.h"

/* Opens a secondary that continues a pass. */
void pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *inherited);

#endif
