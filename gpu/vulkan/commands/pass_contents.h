/* What a pass holds: its shaders and its counts of commands, and the name that follows from them.
 * All this is known only at its end. Used from pass detail on. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_PASS_CONTENTS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_PASS_CONTENTS_H

#include "gpu/vulkan/commands/command_buffer.h"

/* Call before a pass begins or resumes. `has_inline`: the command buffer itself may draw in it. */
void pass_contents_begin(struct command_buffer *buffer, const struct pass_target *target,
                         bool resumes, bool has_inline);

/* Describes the pass's zone, if a part of it is open. `is_last`: the pass ends here, and does not
 * go on in another command buffer. */
void pass_contents_end(struct command_buffer *buffer, bool is_last);

#endif
