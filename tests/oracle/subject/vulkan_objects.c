/* Creates and destroys them. */
#define VK_USE_PLATFORM_XCB_KHR
#include "tests/oracle/subject/vulkan_objects.h"

#include "tests/oracle/subject/display.h"

#include "burn.comp.h"
#include "burn.frag.h"
#include "cover.vert.h"

#define TARGET_FORMAT VK_FORMAT_R8G8B8A8_UNORM

struct vulkan vulkan;

static void name_object(VkObjectType type, uint64_t handle, const char *format, unsigned pass)
{
    char name[32];
    snprintf(name, sizeof name, format, pass_names[pass]);
    if (names_objects())
        VK(VULKAN_FUNCTION(vkSetDebugUtilsObjectNameEXT)(
            vulkan.device, INFO(VkDebugUtilsObjectNameInfoEXT, DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                .objectType = type, .objectHandle = handle, .pObjectName = name)));
}

static VkShaderModule shader_create(const uint32_t *code, size_t size)
{
    VkShaderModule shader;
    VK(vkCreateShaderModule(
        vulkan.device,
        INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code),
        NULL, &shader));
    return shader;
}

/* SwiftShader offers one queue, but makes and runs as many as it is asked for. */
static void device_create(void)
{
    const char *extension = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    const VkDeviceQueueCreateInfo *queues = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                                 .queueCount = plan.background_queue ? 2 : 1,
                                                 .pQueuePriorities = (const float[]){1, 1});
    VK(vkCreateDevice(vulkan.physical,
                      INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                           .pQueueCreateInfos = queues, .enabledExtensionCount = 1,
                           .ppEnabledExtensionNames = &extension),
                      NULL, &vulkan.device));
}

static VkDeviceMemory allocate(const VkMemoryRequirements *needs)
{
    VkDeviceMemory memory;
    VK(vkAllocateMemory(vulkan.device,
                        INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                             .allocationSize = needs->size,
                             .memoryTypeIndex = (uint32_t)__builtin_ctz(needs->memoryTypeBits)),
                        NULL, &memory));
    return memory;
}

static void results_create(void)
{
    VkDevice device = vulkan.device;
    VK(vkCreateBuffer(device,
                      INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = 64 * sizeof(float),
                           .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                      NULL, &vulkan.results.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, vulkan.results.buffer, &needs);
    vulkan.results.memory = allocate(&needs);
    VK(vkBindBufferMemory(device, vulkan.results.buffer, vulkan.results.memory, 0));

    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VK(vkCreateDescriptorSetLayout(device,
                                   INFO(VkDescriptorSetLayoutCreateInfo,
                                        DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
                                        .pBindings = &binding),
                                   NULL, &vulkan.results.layout));
    const VkDescriptorPoolSize size = {type, 1};
    VK(vkCreateDescriptorPool(device,
                              INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                   .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size),
                              NULL, &vulkan.results.pool));
    VK(vkAllocateDescriptorSets(device,
                                INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                     .descriptorPool = vulkan.results.pool, .descriptorSetCount = 1,
                                     .pSetLayouts = &vulkan.results.layout),
                                &vulkan.results.set));
    const VkDescriptorBufferInfo buffer = {vulkan.results.buffer, 0, VK_WHOLE_SIZE};
    vkUpdateDescriptorSets(device, 1,
                           INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET,
                                .dstSet = vulkan.results.set, .descriptorCount = 1,
                                .descriptorType = type, .pBufferInfo = &buffer),
                           0, NULL);
}

static void layout_create(void)
{
    const VkPushConstantRange rounds = {VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t)};
    VK(vkCreatePipelineLayout(vulkan.device,
                              INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                                   .setLayoutCount = 1, .pSetLayouts = &vulkan.results.layout,
                                   .pushConstantRangeCount = 1, .pPushConstantRanges = &rounds),
                              NULL, &vulkan.layout));
}

static struct queue queue_create(uint32_t index)
{
    struct queue queue;
    vkGetDeviceQueue(vulkan.device, 0, index, &queue.handle);
    VK(vkCreateCommandPool(vulkan.device,
                           INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0),
                           NULL, &queue.pool));
    return queue;
}

static VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, VkShaderModule shader)
{
    return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind,
                 .module = shader, .pName = "main");
}

#define SPECIALIZATION(variant)                                                       \
    (&(VkSpecializationInfo){1, &(VkSpecializationMapEntry){.size = sizeof(variant)}, \
                             sizeof(variant), &(variant)})

VkPipeline compute_pipeline_create(uint32_t variant)
{
    VkComputePipelineCreateInfo *info =
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
             .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, vulkan.compute_shader),
             .layout = vulkan.layout);
    info->stage.pSpecializationInfo = SPECIALIZATION(variant);
    VkPipeline pipeline;
    VK(vkCreateComputePipelines(vulkan.device, vulkan.cache, 1, info, NULL, &pipeline));
    return pipeline;
}

static VkPipeline graphics_pipeline_create(uint32_t variant)
{
    VkDevice device = vulkan.device;
    VkPipelineShaderStageCreateInfo stages[] = {
        stage(VK_SHADER_STAGE_VERTEX_BIT, shader_create(cover_vert, sizeof cover_vert)),
        stage(VK_SHADER_STAGE_FRAGMENT_BIT, shader_create(burn_frag, sizeof burn_frag))};
    stages[1].pSpecializationInfo = SPECIALIZATION(variant);
    const VkViewport viewport = {0, 0, TARGET_SIZE, TARGET_SIZE, 0, 1};
    const VkRect2D scissor = {.extent = {TARGET_SIZE, TARGET_SIZE}};
    /* Blending keeps a driver from leaving out a draw that a later one covers. */
    const VkPipelineColorBlendAttachmentState blend = {.blendEnable = VK_TRUE,
                                                       .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                                       .dstColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                                       .colorWriteMask = 0xf};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = INFO(VkPipelineVertexInputStateCreateInfo,
                                  PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .flags = 0),
        .pInputAssemblyState =
            INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                 .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        .pViewportState = INFO(VkPipelineViewportStateCreateInfo,
                               PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                               .pViewports = &viewport, .scissorCount = 1, .pScissors = &scissor),
        .pRasterizationState = INFO(VkPipelineRasterizationStateCreateInfo,
                                    PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
        .pMultisampleState =
            INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                 .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
        .pColorBlendState =
            INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                 .attachmentCount = 1, .pAttachments = &blend),
        .layout = vulkan.layout,
        .renderPass = vulkan.render_pass,
    };
    VkPipeline pipeline;
    VK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, stages[0].module, NULL);
    vkDestroyShaderModule(device, stages[1].module, NULL);
    return pipeline;
}

static void render_pass_create(void)
{
    const VkAttachmentDescription color = {.format = TARGET_FORMAT,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                          .pColorAttachments =
                                              &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}};
    VK(vkCreateRenderPass(vulkan.device,
                          INFO(VkRenderPassCreateInfo, RENDER_PASS_CREATE_INFO,
                               .attachmentCount = 1, .pAttachments = &color, .subpassCount = 1,
                               .pSubpasses = &subpass),
                          NULL, &vulkan.render_pass));
}

static void framebuffer_create(struct target *target)
{
    VkDevice device = vulkan.device;
    VK(vkCreateImage(device,
                     INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                          .format = TARGET_FORMAT, .extent = {TARGET_SIZE, TARGET_SIZE, 1},
                          .mipLevels = 1, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
                          .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT),
                     NULL, &target->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, target->image, &needs);
    target->memory = allocate(&needs);
    VK(vkBindImageMemory(device, target->image, target->memory, 0));
    VK(vkCreateImageView(device,
                         INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = target->image,
                              .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = TARGET_FORMAT,
                              .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}),
                         NULL, &target->view));
    VK(vkCreateFramebuffer(device,
                           INFO(VkFramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO,
                                .renderPass = vulkan.render_pass, .attachmentCount = 1,
                                .pAttachments = &target->view, .width = TARGET_SIZE,
                                .height = TARGET_SIZE, .layers = 1),
                           NULL, &target->framebuffer));
}

static void target_create(unsigned pass)
{
    struct target *target = &vulkan.targets[pass];
    if (plan.dispatches) {
        target->pipeline = compute_pipeline_create(pass);
    } else {
        target->pipeline = graphics_pipeline_create(pass);
        framebuffer_create(target);
        name_object(VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)target->framebuffer, "%s", pass);
    }
    name_object(VK_OBJECT_TYPE_PIPELINE, (uint64_t)target->pipeline, "%s pipeline", pass);
}

static void window_create(unsigned index)
{
    struct window *window = &vulkan.windows[index];
    VK(vkCreateXcbSurfaceKHR(vulkan.instance,
                             INFO(VkXcbSurfaceCreateInfoKHR, XCB_SURFACE_CREATE_INFO_KHR,
                                  .connection = display.connection,
                                  .window = display.windows[index]),
                             NULL, &window->surface));
    VkSurfaceCapabilitiesKHR offer;
    VK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(vulkan.physical, window->surface, &offer));
    const VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = window->surface,
        .minImageCount = offer.minImageCount,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = offer.currentExtent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = offer.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    VK(vkCreateSwapchainKHR(vulkan.device, &info, NULL, &window->swapchain));
    VK(vkGetSwapchainImagesKHR(vulkan.device, window->swapchain, &(uint32_t){MAX_IMAGES},
                               window->images));
}

void vulkan_create(void)
{
    const char *extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_KHR_SURFACE_EXTENSION_NAME,
                                VK_KHR_XCB_SURFACE_EXTENSION_NAME};
    VK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .enabledExtensionCount = 3,
                             .ppEnabledExtensionNames = extensions),
                        NULL, &vulkan.instance));
    VK(vkEnumeratePhysicalDevices(vulkan.instance, &(uint32_t){1}, &vulkan.physical));
    device_create();
    if (plan.extras[CACHE_MISS])
        VK(vkCreatePipelineCache(
            vulkan.device, INFO(VkPipelineCacheCreateInfo, PIPELINE_CACHE_CREATE_INFO, .flags = 0),
            NULL, &vulkan.cache));
    results_create();
    layout_create();
    vulkan.compute_shader = shader_create(burn_comp, sizeof burn_comp);
    vulkan.main = queue_create(0);
    if (plan.background_queue) {
        vulkan.background = queue_create(1);
        vulkan.background_pipeline = compute_pipeline_create(MAX_PASSES);
    }
    render_pass_create();
    for (unsigned i = 0; i < plan.passes; i++)
        target_create(i);
    for (unsigned i = 0; i < plan.windows; i++)
        window_create(i);
}

void vulkan_destroy(void)
{
    VkDevice device = vulkan.device;
    for (unsigned i = 0; i < plan.windows; i++) {
        vkDestroySwapchainKHR(device, vulkan.windows[i].swapchain, NULL);
        vkDestroySurfaceKHR(vulkan.instance, vulkan.windows[i].surface, NULL);
    }
    for (const struct target *target = vulkan.targets; target < vulkan.targets + plan.passes;
         target++) {
        vkDestroyPipeline(device, target->pipeline, NULL);
        vkDestroyFramebuffer(device, target->framebuffer, NULL);
        vkDestroyImageView(device, target->view, NULL);
        vkDestroyImage(device, target->image, NULL);
        vkFreeMemory(device, target->memory, NULL);
    }
    vkDestroyRenderPass(device, vulkan.render_pass, NULL);
    vkDestroyPipeline(device, vulkan.background_pipeline, NULL);
    vkDestroyShaderModule(device, vulkan.compute_shader, NULL);
    vkDestroyPipelineCache(device, vulkan.cache, NULL);
    vkDestroyPipelineLayout(device, vulkan.layout, NULL);
    vkDestroyDescriptorPool(device, vulkan.results.pool, NULL);
    vkDestroyDescriptorSetLayout(device, vulkan.results.layout, NULL);
    vkDestroyBuffer(device, vulkan.results.buffer, NULL);
    vkFreeMemory(device, vulkan.results.memory, NULL);
    vkDestroyCommandPool(device, vulkan.background.pool, NULL);
    vkDestroyCommandPool(device, vulkan.main.pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(vulkan.instance, NULL);
}
