/* What the tests of Vulkan's shaders add to the rig. Each gives its pipelines different values of
 * the specialization constant TAG, by which its check finds them in the trace. */
#ifndef GPUZONE_TESTS_VULKAN_SHADERS_KIT_H
#define GPUZONE_TESTS_VULKAN_SHADERS_KIT_H

#include "tests/vulkan/rig/case.h"
#include "tests/vulkan_shaders/code.h"

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define CALL(r, name) ((PFN_vk##name)(r)->vk.GetDeviceProcAddr((r)->device, "vk" #name))
#define STAGE_BIT(name) VK_SHADER_STAGE_##name
#define PIPELINE_FLAG(name) VK_PIPELINE_CREATE_##name

/* For scenarios. */

enum { MOST_TAGS = 64 };

/* Lasts for good. Any thread. */
const VkSpecializationInfo *tag_values(uint32_t tag);

VkShaderModuleCreateInfo module_info(struct spirv code);
/* The caller destroys it. Any thread. */
VkShaderModule module_create(struct rig *r, struct spirv code);
/* modules_destroy() destroys it. `name` may be NULL. */
VkShaderModule module_of(struct rig *r, struct spirv code, const char *name);
void modules_destroy(struct rig *r);

/* With one storage buffer. The first call makes it. */
VkPipelineLayout kit_layout(struct rig *r);
/* Ends a scenario: destroys the modules, and what the layout needs. */
void kit_close(struct rig *r);
/* The caller destroys it. */
VkPipelineCache cache_create(struct rig *r);

/* A tag of 0 is none. */
VkPipelineShaderStageCreateInfo stage_info(VkShaderStageFlagBits stage, VkShaderModule module,
                                           uint32_t tag);
VkComputePipelineCreateInfo compute_info(struct rig *r, VkShaderModule module, uint32_t tag);
/* For the default target. */
VkGraphicsPipelineCreateInfo graphics_info(struct rig *r, uint32_t count,
                                           const VkPipelineShaderStageCreateInfo *stages);

/* The rig owns what these make. */
VkPipeline compute_create(struct rig *r, VkPipelineCache cache, VkComputePipelineCreateInfo info);
VkPipeline graphics_create(struct rig *r, VkPipelineCache cache, VkGraphicsPipelineCreateInfo info);
/* Makes the four libraries of a pipeline, each with these flags besides those that it needs. */
void libraries_create(struct rig *r, const VkPipelineShaderStageCreateInfo stages[2],
                      VkPipelineCreateFlags flags, VkPipeline libraries[4]);
VkPipeline libraries_link(struct rig *r, const VkPipeline libraries[4], VkPipelineCreateFlags flags,
                          const void *chain);

/* Makes stages[i] the only one of groups[i]. */
VkRayTracingPipelineCreateInfoKHR rays_info(struct rig *r, uint32_t count,
                                            const VkPipelineShaderStageCreateInfo *stages);

/* Chained to a create info, this asks for the feedback of the pipeline. */
struct feedback {
    VkPipelineCreationFeedbackCreateInfo request;
    VkPipelineCreationFeedback whole, stages[2];
};

const void *feedback_request(struct feedback *feedback, uint32_t stage_count);

/* For rig_open_sibling(): an instance with gpuzone on top of `below`. The caller destroys it. */
struct rig kit_wrap(const struct rig *untraced, PFN_vkGetInstanceProcAddr below);

/* For cases and checks. */

/* A `prepare` that puts a current validation layer, and a current lavapipe, under the program. */
void use_current_validation(struct command *command);
void use_current_stack(struct command *command);

/* The only shader with that tag, libraries aside. */
yajl_val shader_tagged(const struct timeline *timeline, uint32_t tag);
const char *tagged_text(const struct rig_run *run, uint32_t tag, const char *field);
int64_t tagged_integer(const struct rig_run *run, uint32_t tag, const char *field);
/* That it has no name of the program's, and one made of the hint, which may be empty. */
void assert_hint(const struct rig_run *run, uint32_t tag, const char *hint);
/* The events of that type that point to the shader. */
size_t count_of_shader(const struct timeline *timeline, const char *type, yajl_val shader);

#endif
