/* Shader code, in all the forms in which a program may give it, and the stages made of it. Any
 * thread. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_MODULES_H
#define GPUZONE_GPU_VULKAN_SHADERS_MODULES_H

#include "gpu/vulkan/device/objects.h"
#include "gpu/vulkan/shaders/stage_sets.h"

/* In a hook: an address in the program's library that called it, whose exports may name its code.
 */
#define HOOK_CALLER __builtin_return_address(0)

/* Both are false if the code is unknown, or memory is out. `binaries_hash` stands for the code of a
 * pipeline that is made from binaries, and is 0 for any other. */
bool stage_of_pipeline(struct stage *stage, struct device *device,
                       const VkPipelineShaderStageCreateInfo *info, uint64_t binaries_hash,
                       const void *caller);
bool stage_of_object(struct stage *stage, struct device *device, const VkShaderCreateInfoEXT *info,
                     const void *caller);

/* Whether a compiler can work from the stage, which it cannot from an identifier. */
bool stage_has_code(const VkPipelineShaderStageCreateInfo *info);

/* Lets a name that a module gets later reach the set. Takes what stage_set_get() gave. */
void modules_note_set(struct stage_set *set, const struct stage *stages);

/* `name` may be NULL. */
void module_set_name(const struct device *device, uint64_t handle, const struct name_entry *name);

#endif
