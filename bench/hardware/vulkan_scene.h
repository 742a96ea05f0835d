/* The Vulkan device, and everything that the frames draw with and into. */
#ifndef BENCH_HARDWARE_VULKAN_SCENE_H
#define BENCH_HARDWARE_VULKAN_SCENE_H

#include "bench/hardware/workload.h"

#include <vulkan/vulkan_core.h>

void expect_success(VkResult result, const char *call);
#define MUST(call) expect_success(call, #call)

struct scene {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t family;
    VkQueue queue;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
    PFN_vkSetDebugUtilsObjectNameEXT set_name;
    PFN_vkCmdBeginRendering begin_rendering;
    PFN_vkCmdEndRendering end_rendering;
    PFN_vkGetCalibratedTimestampsEXT read_clock; /* NULL: there is none, or it is not needed */

    VkImage image;
    VkImageView view;
    VkRenderPass pass; /* null with dynamic rendering */
    VkFramebuffer framebuffer;
    VkBuffer buffer;
    VkDeviceMemory memory[2];
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet results;
    VkPipelineLayout layout;
    VkPipeline graphics;
    VkPipeline compute;
};

/* Takes the first device that is no software driver, or else the first. */
void scene_open_device(struct scene *scene, bool dynamic_rendering, bool self_timed,
                       struct device_facts *facts);
void scene_make_objects(struct scene *scene, bool dynamic_rendering);
/* Also the device and the instance. */
void scene_destroy(const struct scene *scene);

#endif
