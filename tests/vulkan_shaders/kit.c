/* Making pipelines, and finding them in a trace. */
#include "tests/vulkan_shaders/kit.h"

#include <gpuzone/vulkan.h>
#include <string.h>

static uint32_t tags[MOST_TAGS];
static VkSpecializationInfo values[MOST_TAGS];

__attribute__((constructor)) static void tags_fill(void)
{
    static const VkSpecializationMapEntry entry = {0, 0, sizeof *tags};
    for (uint32_t i = 0; i < MOST_TAGS; i++) {
        tags[i] = i;
        values[i] = (VkSpecializationInfo){1, &entry, sizeof *tags, &tags[i]};
    }
}

const VkSpecializationInfo *tag_values(uint32_t tag)
{
    RIG_REQUIRE(tag < MOST_TAGS);
    return tag ? &values[tag] : NULL;
}

VkShaderModuleCreateInfo module_info(struct spirv code)
{
    return (VkShaderModuleCreateInfo){S(SHADER_MODULE_CREATE_INFO), .codeSize = code.size,
                                      .pCode = code.words};
}

VkShaderModule module_create(struct rig *r, struct spirv code)
{
    const VkShaderModuleCreateInfo info = module_info(code);
    VkShaderModule module;
    RIG_OK(r->vk.CreateShaderModule(r->device, &info, NULL, &module));
    return module;
}

static VkShaderModule modules[64];
static uint32_t module_count;

VkShaderModule module_of(struct rig *r, struct spirv code, const char *name)
{
    RIG_REQUIRE(module_count < RIG_COUNT(modules));
    VkShaderModule module = modules[module_count++] = module_create(r, code);
    if (name)
        RIG_NAME(r, SHADER_MODULE, module, name);
    return module;
}

void modules_destroy(struct rig *r)
{
    while (module_count)
        r->vk.DestroyShaderModule(r->device, modules[--module_count], NULL);
}

static VkDescriptorSetLayout set;

VkPipelineLayout kit_layout(struct rig *r)
{
    if (r->layout)
        return r->layout;
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                  VK_SHADER_STAGE_ALL, NULL};
    const VkDescriptorSetLayoutCreateInfo set_info = {S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                      .bindingCount = 1, .pBindings = &binding};
    RIG_OK(CALL(r, CreateDescriptorSetLayout)(r->device, &set_info, NULL, &set));
    const VkPipelineLayoutCreateInfo info = {S(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                             .pSetLayouts = &set};
    RIG_OK(r->vk.CreatePipelineLayout(r->device, &info, NULL, &r->layout));
    RIG_OWN(r, PIPELINE_LAYOUT, r->layout);
    return r->layout;
}

void kit_close(struct rig *r)
{
    modules_destroy(r);
    CALL(r, DestroyDescriptorSetLayout)(r->device, set, NULL);
}

VkPipelineCache cache_create(struct rig *r)
{
    const VkPipelineCacheCreateInfo info = {S(PIPELINE_CACHE_CREATE_INFO)};
    VkPipelineCache cache;
    RIG_OK(CALL(r, CreatePipelineCache)(r->device, &info, NULL, &cache));
    return cache;
}

VkPipelineShaderStageCreateInfo stage_info(VkShaderStageFlagBits stage, VkShaderModule module,
                                           uint32_t tag)
{
    return (VkPipelineShaderStageCreateInfo){S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage,
                                             .module = module, .pName = "main",
                                             .pSpecializationInfo = tag_values(tag)};
}

VkComputePipelineCreateInfo compute_info(struct rig *r, VkShaderModule module, uint32_t tag)
{
    return (VkComputePipelineCreateInfo){S(COMPUTE_PIPELINE_CREATE_INFO),
                                         .stage = stage_info(STAGE_BIT(COMPUTE_BIT), module, tag),
                                         .layout = kit_layout(r)};
}

VkGraphicsPipelineCreateInfo graphics_info(struct rig *r, uint32_t count,
                                           const VkPipelineShaderStageCreateInfo *stages)
{
    static const VkPipelineVertexInputStateCreateInfo input = {
        S(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
    static const VkPipelineInputAssemblyStateCreateInfo assembly = {
        S(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    static const VkViewport viewport = {0, 0, RIG_WIDTH, RIG_HEIGHT, 0, 1};
    static const VkRect2D scissor = {.extent = {RIG_WIDTH, RIG_HEIGHT}};
    static const VkPipelineViewportStateCreateInfo view = {
        S(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1, &viewport, 1, &scissor};
    static const VkPipelineRasterizationStateCreateInfo raster = {
        S(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
    static const VkPipelineMultisampleStateCreateInfo samples = {
        S(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    static const VkPipelineColorBlendAttachmentState attachment = {.colorWriteMask = 0xf};
    static const VkPipelineColorBlendStateCreateInfo blend = {
        S(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
        .pAttachments = &attachment};
    return (VkGraphicsPipelineCreateInfo){S(GRAPHICS_PIPELINE_CREATE_INFO),
                                          .stageCount = count,
                                          .pStages = stages,
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &view,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pColorBlendState = &blend,
                                          .layout = kit_layout(r),
                                          .renderPass = rig_default_target(r)->pass};
}

VkPipeline compute_create(struct rig *r, VkPipelineCache cache, VkComputePipelineCreateInfo info)
{
    VkPipeline pipeline;
    RIG_OK(r->vk.CreateComputePipelines(r->device, cache, 1, &info, NULL, &pipeline));
    RIG_OWN(r, PIPELINE, pipeline);
    return pipeline;
}

VkPipeline graphics_create(struct rig *r, VkPipelineCache cache, VkGraphicsPipelineCreateInfo info)
{
    VkPipeline pipeline;
    RIG_OK(r->vk.CreateGraphicsPipelines(r->device, cache, 1, &info, NULL, &pipeline));
    RIG_OWN(r, PIPELINE, pipeline);
    return pipeline;
}

void libraries_create(struct rig *r, const VkPipelineShaderStageCreateInfo stages[2],
                      VkPipelineCreateFlags flags, VkPipeline libraries[4])
{
    /* By their bits: vertex input, pre-rasterization, fragment shader and fragment output. */
    for (uint32_t i = 0; i < 4; i++) {
        const VkGraphicsPipelineLibraryCreateInfoEXT part = {
            S(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), .flags = 1u << i};
        const bool has_stage = i == 1 || i == 2;
        VkGraphicsPipelineCreateInfo info =
            graphics_info(r, has_stage, has_stage ? &stages[i - 1] : NULL);
        info.pNext = &part;
        info.flags = flags | PIPELINE_FLAG(LIBRARY_BIT_KHR) |
                     PIPELINE_FLAG(RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT);
        libraries[i] = graphics_create(r, VK_NULL_HANDLE, info);
    }
}

VkPipeline libraries_link(struct rig *r, const VkPipeline libraries[4], VkPipelineCreateFlags flags,
                          const void *chain)
{
    const VkPipelineLibraryCreateInfoKHR list = {S(PIPELINE_LIBRARY_CREATE_INFO_KHR), chain, 4,
                                                 libraries};
    return graphics_create(r, VK_NULL_HANDLE,
                           (VkGraphicsPipelineCreateInfo){S(GRAPHICS_PIPELINE_CREATE_INFO), &list,
                                                          flags, .layout = kit_layout(r)});
}

VkRayTracingPipelineCreateInfoKHR rays_info(struct rig *r, uint32_t count,
                                            const VkPipelineShaderStageCreateInfo *stages)
{
    static VkRayTracingShaderGroupCreateInfoKHR groups[4];
    for (uint32_t i = 0; i < RIG_COUNT(groups); i++)
        groups[i] = (VkRayTracingShaderGroupCreateInfoKHR){
            S(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), .generalShader = i,
            .closestHitShader = VK_SHADER_UNUSED_KHR, .anyHitShader = VK_SHADER_UNUSED_KHR,
            .intersectionShader = VK_SHADER_UNUSED_KHR};
    return (VkRayTracingPipelineCreateInfoKHR){S(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                               .stageCount = count,
                                               .pStages = stages,
                                               .groupCount = count,
                                               .pGroups = groups,
                                               .maxPipelineRayRecursionDepth = 1,
                                               .layout = kit_layout(r)};
}

const void *feedback_request(struct feedback *feedback, uint32_t stage_count)
{
    *feedback = (struct feedback){.request = {S(PIPELINE_CREATION_FEEDBACK_CREATE_INFO), NULL,
                                              &feedback->whole, stage_count, feedback->stages}};
    return &feedback->request;
}

struct rig kit_wrap(const struct rig *untraced, PFN_vkGetInstanceProcAddr below)
{
    struct rig base = *untraced;
    const PFN_vkGetInstanceProcAddr find = gpuzone_vulkan_wrap(below);
    const VkApplicationInfo application = {S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {
        S(INSTANCE_CREATE_INFO), .pApplicationInfo = &application, .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){"VK_EXT_debug_utils"}};
    RIG_OK(((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &base.instance));
#define LOAD(name, suffix) base.vk.name = (PFN_vk##name)find(base.instance, "vk" #name);
    RIG_INSTANCE_FUNCTIONS(LOAD)
    RIG_OK(base.vk.EnumeratePhysicalDevices(base.instance, &(uint32_t){1}, &base.physical_device));
    return base;
}

void use_current_validation(struct command *command)
{
    if (sizeof(void *) != 8 || !file_exists(CURRENT_VULKAN "/.packages"))
        test_skip("there is no current Vulkan stack; see scripts/current-vulkan");
    /* The manifest names the library alone, so the system's own might be found instead. */
    const char *manifest = file_read(
        CURRENT_VULKAN "/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json", NULL);
    const char *library = strstr(manifest, "libVkLayer_khronos_validation.so");
    assert_non_null(library);
    manifest =
        test_format("%.*s%s/lib/%s", (int)(library - manifest), manifest, CURRENT_VULKAN, library);
    const char *folder = scratch_folder();
    file_write(test_format("%s/validation.json", folder), manifest, strlen(manifest));
    command_set(command, "VK_LAYER_PATH", folder);
}

void use_current_stack(struct command *command)
{
    const char *manifest = CURRENT_VULKAN "/share/vulkan/icd.d/lvp_icd.x86_64.json";
    use_current_validation(command);
    command_prepend(command, "LD_LIBRARY_PATH", CURRENT_VULKAN "/lib");
    command_set(command, "VK_ICD_FILENAMES", manifest);
    command_set(command, "VK_DRIVER_FILES", manifest);
}

static const char *text_or_empty(yajl_val event, const char *field)
{
    return event_field(event, field) ? event_string(event, field) : "";
}

yajl_val shader_tagged(const struct timeline *timeline, uint32_t tag)
{
    yajl_val found = NULL;
    timeline_each (shader, timeline, .type = "shader") {
        const char *list = test_format("%s,", text_or_empty(shader, "specialization"));
        if (!strstr(list, test_format("TAG=%u,", tag)) ||
            strcmp(event_string(shader, "kind"), "library") == 0)
            continue;
        if (found)
            test_fail("several shaders have the tag %u", tag);
        found = shader;
    }
    if (!found)
        test_fail("no shader has the tag %u", tag);
    return found;
}

const char *tagged_text(const struct rig_run *run, uint32_t tag, const char *field)
{
    return text_or_empty(shader_tagged(&run->timeline, tag), field);
}

int64_t tagged_integer(const struct rig_run *run, uint32_t tag, const char *field)
{
    return event_integer(shader_tagged(&run->timeline, tag), field);
}

void assert_hint(const struct rig_run *run, uint32_t tag, const char *hint)
{
    const char *id = tagged_text(run, tag, "shader");
    assert_string_equal(tagged_text(run, tag, "name"),
                        *hint ? test_format("%s %.6s", hint, id) : test_format("pipeline %s", id));
    assert_string_equal(tagged_text(run, tag, "hint"), hint);
    assert_false(event_flag(shader_tagged(&run->timeline, tag), "named"));
}

size_t count_of_shader(const struct timeline *timeline, const char *type, yajl_val shader)
{
    const char *field = strstr(type, "_zone") ? "args.shader" : "shader";
    size_t count = 0;
    timeline_each (event, timeline, .type = type)
        count += strcmp(text_or_empty(event, field), event_string(shader, "shader")) == 0;
    return count;
}
