/* Which shaders a command buffer has bound. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_BINDS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_BINDS_H

#include "gpu/vulkan/commands/command_buffer.h"

void binds_join_objects(struct command_buffer *buffer);

/* Shader objects are often bound stage by stage. This takes those that are bound as one shader. */
static inline void binds_settle(struct command_buffer *buffer)
{
    if (buffer->state.bound.changed_stages)
        binds_join_objects(buffer);
}

#endif
