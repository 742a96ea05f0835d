/* Makes a scenario's Vulkan objects, and destroys them at its end. */
#include "tests/vulkan/rig/scenario.h"

#include <stdlib.h>
#include <string.h>

#include "idle.comp.h"
#include "other.frag.h"
#include "ramp.frag.h"
#include "triangle.vert.h"

enum { BUFFER_SIZE = 65536, LAYERS = 4 };
static const VkFormat target_format = VK_FORMAT_R8G8B8A8_UNORM;

struct rig_object {
    struct rig_object *next;
    VkObjectType type;
    uint64_t handle;
};

void rig_own(struct rig *r, VkObjectType type, uint64_t handle)
{
    struct rig_object *object = malloc(sizeof *object);
    RIG_REQUIRE(object);
    *object = (struct rig_object){r->objects, type, handle};
    r->objects = object;
}

static void destroy(struct rig *r, const struct rig_object *object)
{
    switch (object->type) {
#define DESTROY(constant, name)                                         \
    case VK_OBJECT_TYPE_##constant:                                     \
        r->vk.Destroy##name(r->device, (Vk##name)object->handle, NULL); \
        break
        DESTROY(BUFFER, Buffer);
        DESTROY(COMMAND_POOL, CommandPool);
        DESTROY(EVENT, Event);
        DESTROY(FENCE, Fence);
        DESTROY(FRAMEBUFFER, Framebuffer);
        DESTROY(IMAGE, Image);
        DESTROY(IMAGE_VIEW, ImageView);
        DESTROY(PIPELINE, Pipeline);
        DESTROY(PIPELINE_LAYOUT, PipelineLayout);
        DESTROY(QUERY_POOL, QueryPool);
        DESTROY(RENDER_PASS, RenderPass);
        DESTROY(SEMAPHORE, Semaphore);
    default:
        RIG_REQUIRE(object->type == VK_OBJECT_TYPE_DEVICE_MEMORY);
        r->vk.FreeMemory(r->device, (VkDeviceMemory)object->handle, NULL);
    }
}

void rig_destroy_objects(struct rig *r)
{
    while (r->objects) {
        struct rig_object *object = r->objects;
        r->objects = object->next;
        destroy(r, object);
        free(object);
    }
}

void rig_name(struct rig *r, VkObjectType type, uint64_t handle, const char *name)
{
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                                NULL, type, handle, name};
    RIG_OK(r->vk.SetDebugUtilsObjectNameEXT(r->device, &info));
}

static VkPhysicalDeviceMemoryProperties memory_properties(const struct rig *r)
{
    VkPhysicalDeviceMemoryProperties properties;
    r->vk.GetPhysicalDeviceMemoryProperties(r->physical_device, &properties);
    return properties;
}

static uint32_t memory_type(const struct rig *r, const VkMemoryRequirements *requirements,
                            VkMemoryPropertyFlags flags)
{
    const VkPhysicalDeviceMemoryProperties properties = memory_properties(r);
    for (uint32_t type = 0;; type++) {
        RIG_REQUIRE(type < properties.memoryTypeCount);
        if (requirements->memoryTypeBits >> type & 1 &&
            (properties.memoryTypes[type].propertyFlags & flags) == flags)
            return type;
    }
}

static VkDeviceMemory allocate(struct rig *r, VkDeviceSize size, uint32_t type)
{
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = size,
                                       .memoryTypeIndex = type};
    VkDeviceMemory memory;
    RIG_OK(r->vk.AllocateMemory(r->device, &info, NULL, &memory));
    RIG_OWN(r, DEVICE_MEMORY, memory);
    return memory;
}

void rig_make_buffer(struct rig *r)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = BUFFER_SIZE,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
    RIG_OK(r->vk.CreateBuffer(r->device, &info, NULL, &r->buffer));
    VkMemoryRequirements requirements;
    r->vk.GetBufferMemoryRequirements(r->device, r->buffer, &requirements);
    r->memory_type =
        memory_type(r, &requirements,
                    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    r->heap = memory_properties(r).memoryTypes[r->memory_type].heapIndex;
    VkDeviceMemory memory = allocate(r, requirements.size, r->memory_type);
    RIG_OWN(r, BUFFER, r->buffer);
    RIG_OK(r->vk.BindBufferMemory(r->device, r->buffer, memory, 0));
    RIG_OK(r->vk.MapMemory(r->device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&r->words));
    memset(r->words, 0, BUFFER_SIZE);
}

VkCommandPool rig_pool(struct rig *r, uint32_t family)
{
    const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                          VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    VkCommandPool pool;
    RIG_OK(r->vk.CreateCommandPool(r->device, &info, NULL, &pool));
    RIG_OWN(r, COMMAND_POOL, pool);
    return pool;
}

VkFence rig_fence(struct rig *r)
{
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    RIG_OK(r->vk.CreateFence(r->device, &info, NULL, &fence));
    RIG_OWN(r, FENCE, fence);
    return fence;
}

VkSemaphore rig_semaphore(struct rig *r, VkSemaphoreType type)
{
    const VkSemaphoreTypeCreateInfo type_info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, .semaphoreType = type};
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                        .pNext =
                                            type == VK_SEMAPHORE_TYPE_BINARY ? NULL : &type_info};
    VkSemaphore semaphore;
    RIG_OK(r->vk.CreateSemaphore(r->device, &info, NULL, &semaphore));
    RIG_OWN(r, SEMAPHORE, semaphore);
    return semaphore;
}

VkQueryPool rig_query_pool(struct rig *r, uint32_t count, VkQueryPipelineStatisticFlags statistics)
{
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = statistics ? VK_QUERY_TYPE_PIPELINE_STATISTICS
                                                                : VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = count,
                                        .pipelineStatistics = statistics};
    VkQueryPool pool;
    RIG_OK(r->vk.CreateQueryPool(r->device, &info, NULL, &pool));
    RIG_OWN(r, QUERY_POOL, pool);
    return pool;
}

struct rig_target rig_attachment_at_level(struct rig *r, VkFormat format,
                                          VkSampleCountFlagBits samples, uint32_t layers,
                                          uint32_t level)
{
    struct rig_target target = {0};
    const bool is_color = format != VK_FORMAT_D32_SFLOAT_S8_UINT;
    const VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = format,
                                     .extent = {RIG_WIDTH, RIG_HEIGHT, 1},
                                     .mipLevels = level + 1,
                                     .arrayLayers = layers,
                                     .samples = samples,
                                     .usage = is_color
                                                  ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                                                  : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    RIG_OK(r->vk.CreateImage(r->device, &image, NULL, &target.image));
    VkMemoryRequirements requirements;
    r->vk.GetImageMemoryRequirements(r->device, target.image, &requirements);
    const uint32_t type = memory_type(r, &requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    RIG_OK(r->vk.BindImageMemory(r->device, target.image, allocate(r, requirements.size, type), 0));
    RIG_OWN(r, IMAGE, target.image);

    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = target.image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .format = format,
        .subresourceRange = {is_color ? VK_IMAGE_ASPECT_COLOR_BIT
                                      : VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT,
                             level, 1, 0, layers}};
    RIG_OK(r->vk.CreateImageView(r->device, &view, NULL, &target.view));
    RIG_OWN(r, IMAGE_VIEW, target.view);
    return target;
}

/* The two versions' structures share these members. Each subpass waits for the writes before it. */
#define ATTACHMENT                                             \
    .format = target_format, .samples = VK_SAMPLE_COUNT_1_BIT, \
    .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL
#define DEPENDENCY(from, to)                                       \
    .srcSubpass = (from), .dstSubpass = (to),                      \
    .srcStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, \
    .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, \
    .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,         \
    .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT
#define PASS(count)                                                             \
    .attachmentCount = 1, .pAttachments = &attachment, .subpassCount = (count), \
    .pSubpasses = subpasses, .dependencyCount = (count), .pDependencies = dependencies

static void make_pass(struct rig *r, struct rig_target *target, uint32_t count)
{
    const VkAttachmentDescription attachment = {ATTACHMENT};
    const VkAttachmentReference color = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &color};
    const VkSubpassDescription subpasses[] = {subpass, subpass};
    const VkSubpassDependency dependencies[] = {{DEPENDENCY(VK_SUBPASS_EXTERNAL, 0)},
                                                {DEPENDENCY(0, 1)}};
    const VkRenderPassMultiviewCreateInfo multiview = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
        .subpassCount = count,
        .pViewMasks = target->view_masks};
    const VkRenderPassCreateInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .pNext = target->view_masks[0] ? &multiview : NULL,
                                         PASS(count)};
    RIG_OK(r->vk.CreateRenderPass(r->device, &info, NULL, &target->pass));
}

static void make_pass2(struct rig *r, struct rig_target *target, uint32_t count)
{
    const VkAttachmentDescription2 attachment = {
        .sType = VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2, ATTACHMENT};
    const VkAttachmentReference2 color = {.sType = VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2,
                                          .layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription2 subpasses[2];
    for (uint32_t i = 0; i < 2; i++)
        subpasses[i] = (VkSubpassDescription2){.sType = VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
                                               .viewMask = target->view_masks[i],
                                               .colorAttachmentCount = 1,
                                               .pColorAttachments = &color};
    const VkSubpassDependency2 dependencies[] = {
        {.sType = VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2, DEPENDENCY(VK_SUBPASS_EXTERNAL, 0)},
        {.sType = VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2, DEPENDENCY(0, 1)}};
    const VkRenderPassCreateInfo2 info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2,
                                          PASS(count)};
    RIG_OK(r->vk.CreateRenderPass2(r->device, &info, NULL, &target->pass));
}

struct rig_target rig_target(struct rig *r, struct rig_target_setup setup)
{
    struct rig_target target = rig_attachment(r, target_format, VK_SAMPLE_COUNT_1_BIT, LAYERS);
    memcpy(target.view_masks, setup.view_masks, sizeof target.view_masks);
    (setup.version2 ? make_pass2 : make_pass)(r, &target, setup.two_subpasses ? 2 : 1);
    RIG_OWN(r, RENDER_PASS, target.pass);

    const VkFramebufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                          .renderPass = target.pass,
                                          .attachmentCount = 1,
                                          .pAttachments = &target.view,
                                          .width = RIG_WIDTH,
                                          .height = RIG_HEIGHT,
                                          .layers = 1};
    RIG_OK(r->vk.CreateFramebuffer(r->device, &info, NULL, &target.framebuffer));
    RIG_OWN(r, FRAMEBUFFER, target.framebuffer);
    return target;
}

const struct rig_target *rig_default_target(struct rig *r)
{
    if (!r->default_target.pass)
        r->default_target = rig_target(r, (struct rig_target_setup){0});
    return &r->default_target;
}

static VkPipelineLayout empty_layout(struct rig *r)
{
    const VkPipelineLayoutCreateInfo info = {.sType =
                                                 VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    if (!r->layout) {
        RIG_OK(r->vk.CreatePipelineLayout(r->device, &info, NULL, &r->layout));
        RIG_OWN(r, PIPELINE_LAYOUT, r->layout);
    }
    return r->layout;
}

#define STAGE(r, stage, code) make_stage(r, VK_SHADER_STAGE_##stage##_BIT, code, sizeof(code))

/* The caller destroys the module, as programs do, so that its handle gets reused. */
static VkPipelineShaderStageCreateInfo make_stage(struct rig *r, VkShaderStageFlagBits stage,
                                                  const uint32_t *code, size_t size)
{
    const VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
    VkPipelineShaderStageCreateInfo info = {.sType =
                                                VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = stage,
                                            .pName = "main"};
    RIG_OK(r->vk.CreateShaderModule(r->device, &module, NULL, &info.module));
    return info;
}

static const VkPipelineVertexInputStateCreateInfo vertex_input = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
static const VkPipelineInputAssemblyStateCreateInfo assembly = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
static const VkPipelineViewportStateCreateInfo viewport = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
    .viewportCount = 1,
    .pViewports = &(const VkViewport){0, 0, RIG_WIDTH, RIG_HEIGHT, 0, 1},
    .scissorCount = 1,
    .pScissors = &(const VkRect2D){.extent = {RIG_WIDTH, RIG_HEIGHT}}};
static const VkPipelineRasterizationStateCreateInfo rasterization = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
static const VkPipelineMultisampleStateCreateInfo multisample = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};

VkPipeline rig_graphics_pipeline(struct rig *r, struct rig_pipeline_setup setup)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        STAGE(r, VERTEX, triangle_vert),
        setup.other_shader ? STAGE(r, FRAGMENT, other_frag) : STAGE(r, FRAGMENT, ramp_frag)};
    const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = setup.target ? 1 : 0,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}};
    const VkPipelineRenderingCreateInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, .viewMask = setup.view_mask};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = setup.target ? NULL : &rendering,
        .stageCount = setup.target ? 2 : 1, /* a colour needs an attachment */
        .pStages = stages,
        .pVertexInputState = &vertex_input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &multisample,
        .pColorBlendState = &blend,
        .layout = empty_layout(r),
        .renderPass = setup.target ? setup.target->pass : VK_NULL_HANDLE,
        .subpass = setup.subpass};
    VkPipeline pipeline;
    RIG_OK(r->vk.CreateGraphicsPipelines(r->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    RIG_OWN(r, PIPELINE, pipeline);
    for (uint32_t i = 0; i < RIG_COUNT(stages); i++)
        r->vk.DestroyShaderModule(r->device, stages[i].module, NULL);
    return pipeline;
}

VkPipeline rig_compute_pipeline(struct rig *r)
{
    const VkComputePipelineCreateInfo info = {.sType =
                                                  VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = STAGE(r, COMPUTE, idle_comp),
                                              .layout = empty_layout(r)};
    VkPipeline pipeline;
    RIG_OK(r->vk.CreateComputePipelines(r->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    RIG_OWN(r, PIPELINE, pipeline);
    r->vk.DestroyShaderModule(r->device, info.stage.module, NULL);
    return pipeline;
}
