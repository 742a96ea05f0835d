/* A Vulkan program with one unnamed compute shader: light.comp, or with an argument heavy.comp. */
#include <stdint.h>

#include "heavy.comp.h"
#include "light.comp.h"

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define MUST(call) ((call) == VK_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))
#define INFO(type, name, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__})

enum { SUBMIT_COUNT = 10, BUFFER_SIZE = 1 << 16 };

static void run(VkDevice device, VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set)
{
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    vkGetDeviceQueue(device, 0, 0, &queue);
    MUST(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, ),
                             NULL, &pool));
    MUST(vkAllocateCommandBuffers(device,
                                  INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                       .commandPool = pool, .commandBufferCount = 1),
                                  &commands));
    MUST(vkBeginCommandBuffer(commands,
                              INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, )));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 4, 1, 1);
    vkCmdDispatch(commands, 4, 1, 1);
    MUST(vkEndCommandBuffer(commands));
    for (int i = 0; i < SUBMIT_COUNT; i++) {
        MUST(vkQueueSubmit(
            queue, 1,
            INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
            VK_NULL_HANDLE));
        MUST(vkQueueWaitIdle(queue));
    }
    vkDestroyCommandPool(device, pool, NULL);
}

static void run_with_buffer(VkDevice device, VkPipeline pipeline, VkPipelineLayout layout,
                            VkDescriptorSetLayout set_layout)
{
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    MUST(vkCreateBuffer(device,
                        INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_SIZE,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                        NULL, &buffer));
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    MUST(vkAllocateMemory(device,
                          INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                               .allocationSize = needs.size,
                               .memoryTypeIndex = (uint32_t)__builtin_ctz(needs.memoryTypeBits)),
                          NULL, &memory));
    MUST(vkBindBufferMemory(device, buffer, memory, 0));
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    MUST(vkCreateDescriptorPool(device,
                                INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                     .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size),
                                NULL, &pool));
    MUST(vkAllocateDescriptorSets(device,
                                  INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = pool, .descriptorSetCount = 1,
                                       .pSetLayouts = &set_layout),
                                  &set));
    const VkDescriptorBufferInfo range = {buffer, 0, BUFFER_SIZE};
    vkUpdateDescriptorSets(device, 1,
                           INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
                                .descriptorCount = 1, .descriptorType = size.type,
                                .pBufferInfo = &range),
                           0, NULL);
    run(device, pipeline, layout, set);
    vkDestroyDescriptorPool(device, pool, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
}

static void run_code(VkDevice device, const uint32_t *code, size_t size)
{
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkShaderModule module;
    VkPipeline pipeline;
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                  VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    MUST(vkCreateDescriptorSetLayout(device,
                                     INFO(VkDescriptorSetLayoutCreateInfo,
                                          DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
                                          .pBindings = &binding),
                                     NULL, &set_layout));
    MUST(vkCreatePipelineLayout(device,
                                INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                                     .setLayoutCount = 1, .pSetLayouts = &set_layout),
                                NULL, &layout));
    MUST(vkCreateShaderModule(
        device,
        INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code),
        NULL, &module));
    const VkPipelineShaderStageCreateInfo stage =
        *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
              .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main");
    MUST(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
                                  INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                       .stage = stage, .layout = layout),
                                  NULL, &pipeline));
    run_with_buffer(device, pipeline, layout, set_layout);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyShaderModule(device, module, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
}

int main(int argc, char **argv)
{
    (void)argv;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    const VkApplicationInfo *application =
        INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1);
    MUST(vkCreateInstance(
        INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL,
        &instance));
    if (vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical_device) < 0)
        return 1;
    const VkDeviceQueueCreateInfo *queue = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                                .queueCount = 1, .pQueuePriorities = &(float){1});
    MUST(vkCreateDevice(physical_device,
                        INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = queue),
                        NULL, &device));
    run_code(device, argc > 1 ? heavy_comp : light_comp,
             argc > 1 ? sizeof heavy_comp : sizeof light_comp);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
