/* Naming draws and dispatches by their shaders. Used at draw detail only. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_SHADERS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_SHADERS_H

#include "gpu/vulkan/commands/command_buffer.h"
#include "gpu/vulkan/shaders/lookup.h"

/* Sets the name of the draws that follow from the shader objects that are bound. */
void shaders_name_draws(struct command_buffer *buffer);

#endif
