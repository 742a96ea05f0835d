/* The Vulkan back end's lasting objects: the device, queues, targets, pipelines and swapchains. */
#ifndef TESTS_ORACLE_SUBJECT_VULKAN_OBJECTS_H
#define TESTS_ORACLE_SUBJECT_VULKAN_OBJECTS_H

#include "tests/oracle/subject/back_end.h"

#include <vulkan/vulkan.h>

#define VK(call) NEED((call) >= VK_SUCCESS)
/* The address of a structure of that type, whose sType is VK_STRUCTURE_TYPE_ and that suffix. */
#define INFO(type, suffix, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##suffix, __VA_ARGS__})

enum { TARGET_SIZE = 64, MAX_IMAGES = 16 };

struct queue {
    VkQueue handle;
    VkCommandPool pool;
};

struct target {
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkFramebuffer framebuffer;
    VkPipeline pipeline; /* alone, if the plan dispatches */
};

struct window {
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkImage images[MAX_IMAGES];
};

extern struct vulkan {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    struct queue main, background;
    struct {
        VkBuffer buffer;
        VkDeviceMemory memory;
        VkDescriptorSetLayout layout;
        VkDescriptorPool pool;
        VkDescriptorSet set;
    } results; /* of dispatches, without which a compiler would leave out their work */
    VkPipelineLayout layout;
    VkPipelineCache cache; /* or null */
    VkShaderModule compute_shader;
    VkPipeline background_pipeline;
    VkRenderPass render_pass;
    struct target targets[MAX_PASSES];
    struct window windows[MAX_WINDOWS];
} vulkan;

#define VULKAN_FUNCTION(name) ((PFN_##name)vkGetInstanceProcAddr(vulkan.instance, #name))

void vulkan_create(void);
void vulkan_destroy(void);

/* Any thread. */
VkPipeline compute_pipeline_create(uint32_t variant);

#endif
