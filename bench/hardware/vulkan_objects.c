/* Makes the scene's image, buffer and pipelines, in the device's own memory. */
#include "bench/hardware/vulkan_scene.h"

#include "bench/measure.h"

#include "churn.comp.h"
#include "churn.frag.h"
#include "square.vert.h"

static const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;

static VkDeviceMemory allocate(const struct scene *scene, const VkMemoryRequirements *requirements)
{
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(scene->physical_device, &properties);
    for (uint32_t type = 0; type < properties.memoryTypeCount; type++) {
        if (!(requirements->memoryTypeBits >> type & 1) ||
            !(properties.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
            continue;
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                           requirements->size, type};
        VkDeviceMemory memory;
        MUST(vkAllocateMemory(scene->device, &info, NULL, &memory));
        return memory;
    }
    bench_fail("no device-local memory type suits");
}

static void make_target(struct scene *scene)
{
    const VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = format,
                                     .extent = {2 * MAX_SIDE, 2 * MAX_SIDE, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    MUST(vkCreateImage(scene->device, &image, NULL, &scene->image));
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(scene->device, scene->image, &requirements);
    scene->memory[0] = allocate(scene, &requirements);
    MUST(vkBindImageMemory(scene->device, scene->image, scene->memory[0], 0));
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = scene->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = format,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    MUST(vkCreateImageView(scene->device, &view, NULL, &scene->view));
}

static void make_render_pass(struct scene *scene)
{
    const VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    const VkAttachmentDescription attachment = {.format = format,
                                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                                .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                .initialLayout = layout,
                                                .finalLayout = layout};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                          .pColorAttachments = &(VkAttachmentReference){0, layout}};
    const VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .attachmentCount = 1,
                                         .pAttachments = &attachment,
                                         .subpassCount = 1,
                                         .pSubpasses = &subpass};
    MUST(vkCreateRenderPass(scene->device, &pass, NULL, &scene->pass));
    const VkFramebufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                          .width = 2 * MAX_SIDE,
                                          .height = 2 * MAX_SIDE,
                                          .layers = 1,
                                          .renderPass = scene->pass,
                                          .attachmentCount = 1,
                                          .pAttachments = &scene->view};
    MUST(vkCreateFramebuffer(scene->device, &info, NULL, &scene->framebuffer));
}

static void make_results(struct scene *scene)
{
    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = sizeof(float) * MAX_SIDE * MAX_SIDE,
                                       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    MUST(vkCreateBuffer(scene->device, &buffer, NULL, &scene->buffer));
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(scene->device, scene->buffer, &requirements);
    scene->memory[1] = allocate(scene, &requirements);
    MUST(vkBindBufferMemory(scene->device, scene->buffer, scene->memory[1], 0));

    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings =
            &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
    MUST(vkCreateDescriptorSetLayout(scene->device, &layout, NULL, &scene->set_layout));
    const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = 1,
                                             .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    MUST(vkCreateDescriptorPool(scene->device, &pool, NULL, &scene->descriptor_pool));
    const VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                             scene->descriptor_pool, 1, &scene->set_layout};
    MUST(vkAllocateDescriptorSets(scene->device, &set, &scene->results));
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = scene->results,
        .descriptorCount = 1,
        .descriptorType = type,
        .pBufferInfo = &(VkDescriptorBufferInfo){scene->buffer, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(scene->device, 1, &write, 0, NULL);
}

static VkPipelineShaderStageCreateInfo stage_of(VkDevice device, VkShaderStageFlagBits stage,
                                                const uint32_t *code, size_t size)
{
    VkShaderModule module;
    const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                           size, code};
    MUST(vkCreateShaderModule(device, &info, NULL, &module));
    return (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = stage, .module = module, .pName = "main"};
}

#define STATE(Name, NAME, ...)                                                      \
    &(const VkPipeline##Name##StateCreateInfo)                                      \
    {                                                                               \
        .sType = VK_STRUCTURE_TYPE_PIPELINE_##NAME##_STATE_CREATE_INFO, __VA_ARGS__ \
    }

static void make_graphics_pipeline(struct scene *scene)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage_of(scene->device, VK_SHADER_STAGE_VERTEX_BIT, square_vert, sizeof square_vert),
        stage_of(scene->device, VK_SHADER_STAGE_FRAGMENT_BIT, churn_frag, sizeof churn_frag)};
    /* Blended, so that no GPU can leave out what a later draw covers. */
    const VkPipelineColorBlendAttachmentState blend = {
        .blendEnable = VK_TRUE,
        .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
        .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .colorWriteMask = 0xf};
    const VkPipelineRenderingCreateInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &format};
    const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = scene->pass ? NULL : &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = STATE(VertexInput, VERTEX_INPUT, .flags = 0),
        .pInputAssemblyState =
            STATE(InputAssembly, INPUT_ASSEMBLY, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP),
        .pViewportState = STATE(Viewport, VIEWPORT, .viewportCount = 1, .scissorCount = 1),
        .pRasterizationState = STATE(Rasterization, RASTERIZATION, .lineWidth = 1),
        .pMultisampleState =
            STATE(Multisample, MULTISAMPLE, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
        .pColorBlendState =
            STATE(ColorBlend, COLOR_BLEND, .attachmentCount = 1, .pAttachments = &blend),
        .pDynamicState = STATE(Dynamic, DYNAMIC, .dynamicStateCount = 2, .pDynamicStates = dynamic),
        .layout = scene->layout,
        .renderPass = scene->pass};
    MUST(
        vkCreateGraphicsPipelines(scene->device, VK_NULL_HANDLE, 1, &info, NULL, &scene->graphics));
    vkDestroyShaderModule(scene->device, stages[0].module, NULL);
    vkDestroyShaderModule(scene->device, stages[1].module, NULL);
}

void scene_make_objects(struct scene *scene, bool dynamic_rendering)
{
    make_target(scene);
    if (!dynamic_rendering)
        make_render_pass(scene);
    make_results(scene);
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &scene->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t)}};
    MUST(vkCreatePipelineLayout(scene->device, &layout, NULL, &scene->layout));
    make_graphics_pipeline(scene);
    const VkComputePipelineCreateInfo compute = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage =
            stage_of(scene->device, VK_SHADER_STAGE_COMPUTE_BIT, churn_comp, sizeof churn_comp),
        .layout = scene->layout};
    MUST(vkCreateComputePipelines(scene->device, VK_NULL_HANDLE, 1, &compute, NULL,
                                  &scene->compute));
    vkDestroyShaderModule(scene->device, compute.stage.module, NULL);
}

void scene_destroy(const struct scene *scene)
{
    VkDevice device = scene->device;
    vkDestroyPipeline(device, scene->compute, NULL);
    vkDestroyPipeline(device, scene->graphics, NULL);
    vkDestroyPipelineLayout(device, scene->layout, NULL);
    vkDestroyDescriptorPool(device, scene->descriptor_pool, NULL);
    vkDestroyDescriptorSetLayout(device, scene->set_layout, NULL);
    vkDestroyBuffer(device, scene->buffer, NULL);
    vkDestroyFramebuffer(device, scene->framebuffer, NULL);
    vkDestroyRenderPass(device, scene->pass, NULL);
    vkDestroyImageView(device, scene->view, NULL);
    vkDestroyImage(device, scene->image, NULL);
    vkFreeMemory(device, scene->memory[0], NULL);
    vkFreeMemory(device, scene->memory[1], NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(scene->instance, NULL);
}
