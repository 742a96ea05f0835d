/* A stray is a secondary with queries whose parent, for want of memory, does not list it. It is not
 * timed, but its queries still have to be reset. Having queries, it is in just one parent at a
 * time, so it keeps the link itself, and nothing here allocates. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_STRAYS_H
#define GPUZONE_GPU_VULKAN_STRAYS_H

#include "gpu/vulkan/batches.h"
#include "gpu/vulkan/command_buffer.h"

/* Call for each secondary of vkCmdExecuteCommands, known or not, before any stray_add() of it. With
 * no parent, call for a command buffer whose contents are discarded. */
void strays_follow(struct device *device, VkCommandBuffer handle, VkCommandBuffer parent);

void stray_add(struct command_buffer *secondary, VkCommandBuffer parent);

/* Resets those that the batches run. Needs the submit lock. */
VkResult strays_reset(struct queue *queue, const struct batches *batches);

#endif
