/* Every form in which today's Vulkan takes a shader, on a current lavapipe and validation layer. */
#include "tests/vulkan_shaders/kit.h"

#include <string.h>

enum { INLINE = 1, CHAINED_NAME, FLAGS_2, LINKED, NAMED_LIBRARY, MESH, RAYS, ALONE, PAIR };

static const VkDeviceCreateInfo *enable_features(VkDeviceCreateInfo *info)
{
    static VkPhysicalDeviceVulkan13Features v1_3 = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                                    .dynamicRendering = VK_TRUE,
                                                    .subgroupSizeControl = VK_TRUE};
    static VkPhysicalDeviceVulkan14Features v1_4 = {S(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES), &v1_3,
                                                    .maintenance5 = VK_TRUE};
    static VkPhysicalDeviceShaderObjectFeaturesEXT objects = {
        S(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT), &v1_4, VK_TRUE};
    static VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
        S(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), &objects, VK_TRUE};
    static VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {
        S(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT), &libraries, .meshShader = VK_TRUE};
    static VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        S(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), &mesh, .rayTracingPipeline = VK_TRUE};
    info->pNext = &rays;
    return info;
}

static void inline_code(struct rig *r)
{
    const VkShaderModuleCreateInfo code = module_info(code_with_debug_info);
    VkComputePipelineCreateInfo info = compute_info(r, VK_NULL_HANDLE, INLINE);
    info.stage.pNext = &code;
    compute_create(r, VK_NULL_HANDLE, info);
    compute_create(r, VK_NULL_HANDLE,
                   compute_info(r, module_of(r, code_with_debug_info, NULL), INLINE));

    info.stage.pSpecializationInfo = tag_values(CHAINED_NAME);
    info.stage.pNext = &(VkDebugUtilsObjectNameInfoEXT){S(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), &code,
                                                        VK_OBJECT_TYPE_SHADER_MODULE, 0, "chained"};
    compute_create(r, VK_NULL_HANDLE, info);

    /* Beside the newer flags, the older ones are ignored. */
    info = compute_info(r, module_of(r, code_plain, NULL), FLAGS_2);
    info.pNext = &(VkPipelineCreateFlags2CreateInfo){S(PIPELINE_CREATE_FLAGS_2_CREATE_INFO), NULL,
                                                     VK_PIPELINE_CREATE_2_ALLOW_DERIVATIVES_BIT};
    info.flags = PIPELINE_FLAG(LIBRARY_BIT_KHR);
    compute_create(r, VK_NULL_HANDLE, info);
}

static void libraries(struct rig *r)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        stage_info(STAGE_BIT(VERTEX_BIT), module_of(r, code_vertex, NULL), 0),
        stage_info(STAGE_BIT(FRAGMENT_BIT), module_of(r, code_fragment_with_source, NULL), LINKED)};
    VkPipeline parts[4], named_parts[4];
    libraries_create(r, stages, 0, parts);
    struct feedback feedback;
    VkPipeline linked = libraries_link(r, parts, 0, feedback_request(&feedback, 0));
    rig_tell("link ns", (int64_t)feedback.whole.duration);
    graphics_create(r, VK_NULL_HANDLE, graphics_info(r, 2, stages));

    stages[1].pSpecializationInfo = tag_values(NAMED_LIBRARY);
    libraries_create(r, stages, 0, named_parts);
    modules_destroy(r);
    RIG_NAME(r, PIPELINE, named_parts[2], "water");
    libraries_link(r, named_parts, PIPELINE_FLAG(LINK_TIME_OPTIMIZATION_BIT_EXT), NULL);

    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    rig_draw(r, cmd, linked);
    r->vk.CmdEndRenderPass(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void mesh_and_rays(struct rig *r)
{
    const VkPipelineShaderStageCreateInfo meshed[] = {
        stage_info(STAGE_BIT(FRAGMENT_BIT), module_of(r, code_fragment, NULL), MESH),
        stage_info(STAGE_BIT(MESH_BIT_EXT), module_of(r, code_mesh, NULL), 0)};
    graphics_create(r, VK_NULL_HANDLE, graphics_info(r, 2, meshed));

    VkShaderModule miss = module_of(r, code_miss, NULL);
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage_info(STAGE_BIT(MISS_BIT_KHR), miss, 0),
        stage_info(STAGE_BIT(RAYGEN_BIT_KHR), module_of(r, code_ray_generation, "camera"), RAYS),
        stage_info(STAGE_BIT(MISS_BIT_KHR), miss, 0)};
    const VkRayTracingPipelineInterfaceCreateInfoKHR interface = {
        S(RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR)};
    VkPipeline made[2];
    VkRayTracingPipelineCreateInfoKHR infos[] = {rays_info(r, 1, stages),
                                                 rays_info(r, 2, stages + 1)};
    infos[0].flags = PIPELINE_FLAG(LIBRARY_BIT_KHR);
    infos[1].pLibraryInfo =
        &(VkPipelineLibraryCreateInfoKHR){S(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 1, made};
    for (int i = 0; i < 2; i++) {
        infos[i].pLibraryInterface = &interface;
        RIG_OK(CALL(r, CreateRayTracingPipelinesKHR)(r->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                     &infos[i], NULL, &made[i]));
        RIG_OWN(r, PIPELINE, made[i]);
    }
}

static VkShaderCreateInfoEXT object_info(VkShaderStageFlagBits stage, struct spirv code,
                                         uint32_t tag)
{
    return (VkShaderCreateInfoEXT){
        S(SHADER_CREATE_INFO_EXT),
        .flags = stage == STAGE_BIT(COMPUTE_BIT) ? 0 : VK_SHADER_CREATE_LINK_STAGE_BIT_EXT,
        .stage = stage,
        .nextStage = stage == STAGE_BIT(VERTEX_BIT) ? STAGE_BIT(FRAGMENT_BIT) : 0,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = code.size,
        .pCode = code.words,
        .pName = "main",
        .pSpecializationInfo = tag_values(tag)};
}

static void shader_objects(struct rig *r)
{
    VkShaderCreateInfoEXT infos[] = {
        object_info(STAGE_BIT(COMPUTE_BIT), code_with_debug_info, ALONE),
        object_info(STAGE_BIT(VERTEX_BIT), code_vertex, 0),
        object_info(STAGE_BIT(FRAGMENT_BIT), code_fragment_with_source, PAIR)};
    VkShaderEXT made[4];
    RIG_OK(CALL(r, CreateShadersEXT)(r->device, 3, infos, NULL, made));

    static _Alignas(16) char binary[1 << 16];
    size_t size = sizeof binary;
    RIG_OK(CALL(r, GetShaderBinaryDataEXT)(r->device, made[0], &size, binary));
    infos[0] = object_info(STAGE_BIT(COMPUTE_BIT), (struct spirv){(void *)binary, size}, 0);
    infos[0].codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    RIG_OK(CALL(r, CreateShadersEXT)(r->device, 1, infos, NULL, &made[3]));
    RIG_NAME(r, SHADER_EXT, made[3], "from a binary");

    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (int i = 0; i < 4; i += 3) {
        CALL(r, CmdBindShadersEXT)(cmd, 1, &infos[0].stage, &made[i]);
        r->vk.CmdDispatch(cmd, 1, 1, 1);
    }
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);
    for (int i = 0; i < 4; i++)
        CALL(r, DestroyShaderEXT)(r->device, made[i], NULL);
}

static void every_form(struct rig *r)
{
    inline_code(r);
    libraries(r);
    mesh_and_rays(r);
    shader_objects(r);
    kit_close(r);
}

static size_t tagged_count(const struct rig_run *run, uint32_t tag, const char *type)
{
    return count_of_shader(&run->timeline, type, shader_tagged(&run->timeline, tag));
}

static void check_libraries(const struct rig_run *run)
{
    /* Linked or whole, it is one shader, whose first creation is only the link. */
    assert_hint(run, LINKED, "tagged.frag");
    assert_int_equal(tagged_integer(run, LINKED, "creation_count"), 2);
    assert_int_equal(tagged_integer(run, LINKED, "creation_ns"), rig_note(run, "link ns"));
    assert_string_equal(tagged_text(run, LINKED, "stages"), "vertex, fragment");
    assert_int_equal(tagged_count(run, LINKED, "shader_code"), 2);
    assert_string_equal(event_string(timeline_only(&run->timeline, .kind = "pass"), "args.shader"),
                        tagged_text(run, LINKED, "shader"));
    assert_hint(run, NAMED_LIBRARY, "water");
    assert_string_equal(rig_tally(run, "stages", .type = "shader", .kind = "library"),
                        "fragment=2 miss=1 vertex=1");
}

static void check_objects(const struct rig_run *run)
{
    assert_hint(run, ALONE, "tagged.comp");
    assert_string_equal(tagged_text(run, ALONE, "kind"), "shader objects");
    assert_string_equal(tagged_text(run, ALONE, "workgroup_size"), "4x2x1");
    assert_int_equal(tagged_count(run, ALONE, "gpu_zone"), 1);
    assert_hint(run, PAIR, "tagged.frag");
    assert_int_equal(tagged_integer(run, PAIR, "creation_count"), 1);
    assert_int_equal(tagged_count(run, PAIR, "shader_code"), 2);
    yajl_val binary = timeline_only(&run->timeline, .type = "shader", .name = "from a binary");
    assert_int_equal(count_of_shader(&run->timeline, "gpu_zone", binary), 1);
    assert_int_equal(count_of_shader(&run->timeline, "shader_code", binary), 0);
}

static void check_forms(const struct rig_run *run)
{
    assert_hint(run, INLINE, "tagged.comp");
    assert_int_equal(tagged_integer(run, INLINE, "creation_count"), 2);
    assert_hint(run, CHAINED_NAME, "chained");
    assert_string_equal(tagged_text(run, FLAGS_2, "kind"), "pipeline");
    assert_string_equal(tagged_text(run, MESH, "stages"), "mesh, fragment");
    assert_string_equal(tagged_text(run, MESH, "workgroup_size"), "8x4x1");
    assert_hint(run, RAYS, "camera");
    assert_string_equal(tagged_text(run, RAYS, "stages"), "ray generation, miss, miss");
    assert_int_equal(tagged_count(run, RAYS, "shader_code"), 3);
    check_libraries(run);
    check_objects(run);
}

static const struct rig_case cases[] = {
    {"every form of shader is described", every_form,
     .setup = {VK_API_VERSION_1_4,
               .device_extensions = {"VK_EXT_shader_object", "VK_KHR_pipeline_library",
                                     "VK_EXT_graphics_pipeline_library", "VK_EXT_mesh_shader",
                                     "VK_KHR_ray_tracing_pipeline", "VK_KHR_acceleration_structure",
                                     "VK_KHR_deferred_host_operations"},
               .edit_device = enable_features},
     .doors = RIG_LAYER, .prepare = use_current_stack, .environment = {"GPUZONE_SHADERS=1"},
     .check = check_forms},
};

RIG_MAIN(cases)
