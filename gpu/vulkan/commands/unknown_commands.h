/* Commands that are newer than gpuzone, or provisional. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_UNKNOWN_COMMANDS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_UNKNOWN_COMMANDS_H

#include <vulkan/vulkan_core.h>

/* For a function that has no hook, and lies below us as `next`. Returns `next`, unless it is a
 * command that may do work: then, a function that notes each call and goes on to `next`. */
PFN_vkVoidFunction unknown_command_wrap(const char *name, PFN_vkVoidFunction next);

#endif
