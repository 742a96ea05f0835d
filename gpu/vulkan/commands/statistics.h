/* Pipeline statistics for a scope's innermost zone, if GPUZONE_PIPELINE_STATS asks for them. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_STATISTICS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_STATISTICS_H

#include "gpu/vulkan/commands/command_buffer.h"

/* This and command_buffer_end_statistics() lie within one subpass, or outside any pass. A zone's
 * counts are summed. */
void statistics_begin(struct command_buffer *buffer, enum mark_scope scope);

/* Notes that the zone loses its statistics. */
void statistics_skip(struct command_buffer *buffer, enum mark_scope scope);

#endif
