/* A program of today's Vulkan, on a current lavapipe, loader and validation layer. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpuzone.h>
#include <stdlib.h>
#include <string.h>

/* The rig has arrays of the same names. */
#define idle_comp compute_code
#define triangle_vert vertex_code
#include "blank.frag.h"
#include "idle.comp.h"
#include "idle.rgen.h"
#include "triangle.vert.h"

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define CALL(r, name) ((PFN_vk##name)(r)->vk.GetDeviceProcAddr((r)->device, "vk" #name))

static void use_current_stack(struct command *command)
{
    const char *manifest = CURRENT_VULKAN "/share/vulkan/icd.d/lvp_icd.x86_64.json";
    command_set(command, "VK_ICD_FILENAMES", manifest);
    command_set(command, "VK_DRIVER_FILES", manifest);
    command_set(command, "VK_LAYER_PATH", CURRENT_VULKAN "/share/vulkan/explicit_layer.d");
    command_prepend(command, "LD_LIBRARY_PATH", CURRENT_VULKAN "/lib");
}

/* The core features come last, so gpuzone must copy all the newer structures to change them. */
static const VkDeviceCreateInfo *enable_features(VkDeviceCreateInfo *info)
{
    static VkPhysicalDeviceFeatures2 core = {S(PHYSICAL_DEVICE_FEATURES_2)};
    static VkPhysicalDeviceVulkan12Features v1_2 = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &core,
                                                    .bufferDeviceAddress = VK_TRUE};
    static VkPhysicalDeviceVulkan13Features v1_3 = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &v1_2,
                                                    .dynamicRendering = VK_TRUE};
    static VkPhysicalDeviceVulkan14Features v1_4 = {S(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES), &v1_3,
                                                    .maintenance5 = VK_TRUE};
    static VkPhysicalDeviceShaderObjectFeaturesEXT shaders = {
        S(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT), &v1_4, VK_TRUE};
    static VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT generated = {
        S(PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT), &shaders, VK_TRUE, VK_FALSE};
    info->pNext = &generated;
    return info;
}

/* Mapped, with an address. */
struct buffer {
    uint32_t *words;
    VkDeviceAddress address;
};

static struct buffer buffer_create(struct rig *r, VkDeviceSize size, VkBufferUsageFlags2 usage)
{
    const VkBufferUsageFlags2CreateInfo flags = {
        S(BUFFER_USAGE_FLAGS_2_CREATE_INFO),
        .usage = usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkBuffer handle;
    RIG_OK(r->vk.CreateBuffer(r->device,
                              &(VkBufferCreateInfo){S(BUFFER_CREATE_INFO), &flags, .size = size},
                              NULL, &handle));
    VkMemoryRequirements needs;
    r->vk.GetBufferMemoryRequirements(r->device, handle, &needs);
    const VkMemoryAllocateFlagsInfo addressed = {S(MEMORY_ALLOCATE_FLAGS_INFO),
                                                 .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info = {S(MEMORY_ALLOCATE_INFO), &addressed, needs.size, 0};
    VkDeviceMemory memory;
    RIG_OK(r->vk.AllocateMemory(r->device, &info, NULL, &memory));
    RIG_OWN(r, DEVICE_MEMORY, memory);
    RIG_OWN(r, BUFFER, handle);
    RIG_OK(r->vk.BindBufferMemory(r->device, handle, memory, 0));
    struct buffer buffer;
    RIG_OK(r->vk.MapMemory(r->device, memory, 0, size, 0, (void **)&buffer.words));
    memset(buffer.words, 0, size);
    buffer.address = CALL(r, GetBufferDeviceAddress)(
        r->device, &(VkBufferDeviceAddressInfo){S(BUFFER_DEVICE_ADDRESS_INFO), .buffer = handle});
    return buffer;
}

enum { COMPUTE, VERTEX, FRAGMENT, SHADER_COUNT };
static const VkShaderStageFlagBits stages[] = {
    VK_SHADER_STAGE_COMPUTE_BIT, VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT};
static VkShaderEXT shaders[SHADER_COUNT];

static void shaders_create(struct rig *r)
{
#define SHADER(index, code, next)                                                                \
    {                                                                                            \
        S(SHADER_CREATE_INFO_EXT), .stage = stages[index], .nextStage = (next), .pName = "main", \
                                   .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,                    \
                                   .codeSize = sizeof(code), .pCode = (code)                     \
    }
    const VkShaderCreateInfoEXT infos[] = {
        SHADER(COMPUTE, compute_code, 0), SHADER(VERTEX, vertex_code, VK_SHADER_STAGE_FRAGMENT_BIT),
        SHADER(FRAGMENT, blank_frag, 0)};
    RIG_OK(CALL(r, CreateShadersEXT)(r->device, SHADER_COUNT, infos, NULL, shaders));
}

static void shaders_destroy(struct rig *r)
{
    rig_wait(r);
    for (int i = 0; i < SHADER_COUNT; i++)
        CALL(r, DestroyShaderEXT)(r->device, shaders[i], NULL);
}

static void shader_bind(struct rig *r, VkCommandBuffer cmd, int index)
{
    CALL(r, CmdBindShadersEXT)(cmd, 1, &stages[index], &shaders[index]);
}

/* The least state that a draw with shader objects needs. */
static void draw(struct rig *r, VkCommandBuffer cmd)
{
    CALL(r, CmdSetRasterizerDiscardEnable)(cmd, VK_TRUE);
    CALL(r, CmdSetViewportWithCount)(cmd, 1, &(VkViewport){.width = 1, .height = 1});
    CALL(r, CmdSetScissorWithCount)(cmd, 1, &(VkRect2D){0});
    CALL(r, CmdSetPrimitiveTopology)(cmd, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    CALL(r, CmdSetPrimitiveRestartEnable)(cmd, VK_FALSE);
    CALL(r, CmdSetVertexInputEXT)(cmd, 0, NULL, 0, NULL);
    r->vk.CmdDraw(cmd, 3, 1, 0, 0);
}

static void shader_objects(struct rig *r)
{
    shaders_create(r);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, rig_compute_pipeline(r));
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    shader_bind(r, cmd, COMPUTE);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    RIG_NAME(r, SHADER_EXT, shaders[COMPUTE], "blur");
    shader_bind(r, cmd, COMPUTE);
    r->vk.CmdDispatch(cmd, 1, 1, 1);

    VkPipeline pipeline = rig_graphics_pipeline(r, (struct rig_pipeline_setup){0});
    rig_begin_rendering(r, cmd, 0, 0);
    shader_bind(r, cmd, FRAGMENT);
    rig_draw(r, cmd, pipeline);
    shader_bind(r, cmd, VERTEX);
    CALL(r, CmdBindShadersEXT)(cmd, 1, &stages[FRAGMENT], NULL);
    draw(r, cmd);
    shader_bind(r, cmd, FRAGMENT);
    draw(r, cmd);
    RIG_NAME(r, SHADER_EXT, shaders[FRAGMENT], "lit");
    shader_bind(r, cmd, FRAGMENT);
    draw(r, cmd);
    RIG_NAME(r, SHADER_EXT, shaders[VERTEX], "skin");
    shader_bind(r, cmd, VERTEX);
    draw(r, cmd);
    r->vk.CmdEndRendering(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
    shaders_destroy(r);
}

static const char *nth_name(const struct rig_run *run, const char *kind, size_t index)
{
    return event_string(timeline_nth(&run->timeline, index, .kind = kind), "name");
}

static void check_shader_names(const struct rig_run *run)
{
    /* The same code has the same name, in a pipeline or not. */
    assert_contains(nth_name(run, "dispatch", 0), "pipeline ");
    assert_string_equal(nth_name(run, "dispatch", 1), nth_name(run, "dispatch", 0));
    assert_string_equal(nth_name(run, "dispatch", 2), "blur");
    assert_contains(nth_name(run, "draw", 0), "pipeline ");
    assert_string_equal(nth_name(run, "draw", 1), nth_name(run, "draw", 0));
    assert_string_not_equal(nth_name(run, "draw", 2), nth_name(run, "draw", 0));
    assert_string_equal(nth_name(run, "draw", 3),
                        test_format("lit + %s", nth_name(run, "draw", 2)));
    assert_string_equal(nth_name(run, "draw", 4), "skin + lit");
}

/* The pipeline and the object have the same code, and so share a run until one is named. */
static void check_runs_and_pass(const struct rig_run *run)
{
    assert_int_equal(
        event_integer(timeline_nth(&run->timeline, 0, .kind = "dispatch"), "args.dispatches"), 2);
    assert_string_equal(nth_name(run, "dispatch", 1), "blur");
    yajl_val pass = timeline_only(&run->timeline, .kind = "pass");
    assert_int_equal(event_integer(pass, "args.pipeline_binds"), 7);
    assert_int_equal(event_integer(pass, "args.shader_count"), 2);
}

/* Records three generated draws with the pipeline, or else dispatches with the compute shader. The
 * caller destroys the layout. */
static VkIndirectCommandsLayoutEXT generate(struct rig *r, VkCommandBuffer cmd, VkPipeline pipeline)
{
    const int shader = pipeline ? VERTEX : COMPUTE;
    const VkIndirectCommandsLayoutTokenEXT token = {
        S(INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT),
        .type = shader == COMPUTE ? VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT
                                  : VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_EXT};
    const VkIndirectCommandsLayoutCreateInfoEXT layout_info = {
        S(INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT), .shaderStages = stages[shader],
        .indirectStride = 16, .tokenCount = 1, .pTokens = &token};
    VkIndirectCommandsLayoutEXT layout;
    RIG_OK(CALL(r, CreateIndirectCommandsLayoutEXT)(r->device, &layout_info, NULL, &layout));
    VkGeneratedCommandsShaderInfoEXT shader_used = {S(GENERATED_COMMANDS_SHADER_INFO_EXT), NULL, 1,
                                                    &shaders[shader]};
    VkGeneratedCommandsPipelineInfoEXT pipeline_used = {S(GENERATED_COMMANDS_PIPELINE_INFO_EXT),
                                                        NULL, pipeline};
    void *used = pipeline ? (void *)&pipeline_used : &shader_used;
    const VkGeneratedCommandsMemoryRequirementsInfoEXT question = {
        S(GENERATED_COMMANDS_MEMORY_REQUIREMENTS_INFO_EXT), used, .indirectCommandsLayout = layout,
        .maxSequenceCount = 3};
    VkMemoryRequirements2 needs = {S(MEMORY_REQUIREMENTS_2)};
    CALL(r, GetGeneratedCommandsMemoryRequirementsEXT)(r->device, &question, &needs);
    const VkDeviceSize size = needs.memoryRequirements.size;
    const VkGeneratedCommandsInfoEXT info = {
        S(GENERATED_COMMANDS_INFO_EXT),
        used,
        .shaderStages = stages[shader],
        .indirectCommandsLayout = layout,
        .indirectAddress = buffer_create(r, 48, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT).address,
        .indirectAddressSize = 48,
        .preprocessAddress =
            buffer_create(r, size + 4, VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT).address,
        .preprocessSize = size,
        .maxSequenceCount = 3};
    CALL(r, CmdExecuteGeneratedCommandsEXT)(cmd, VK_FALSE, &info);
    return layout;
}

static void generated_commands(struct rig *r)
{
    shaders_create(r);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_label(r, cmd, "first");
    shader_bind(r, cmd, COMPUTE);
    VkIndirectCommandsLayoutEXT dispatches = generate(r, cmd, VK_NULL_HANDLE);
    rig_label_end(r, cmd);
    rig_begin_rendering(r, cmd, 0, 0);
    VkPipeline pipeline = rig_graphics_pipeline(r, (struct rig_pipeline_setup){0});
    rig_draw(r, cmd, pipeline);
    VkIndirectCommandsLayoutEXT draws = generate(r, cmd, pipeline);
    r->vk.CmdEndRendering(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
    shaders_destroy(r);
    CALL(r, DestroyIndirectCommandsLayoutEXT)(r->device, dispatches, NULL);
    CALL(r, DestroyIndirectCommandsLayoutEXT)(r->device, draws, NULL);
}

static void check_generated_zones(const struct rig_run *run)
{
    const char *name = "vkCmdExecuteGeneratedCommandsEXT";
    yajl_val dispatch = timeline_only(&run->timeline, .kind = "dispatch", .name = name);
    assert_int_equal(event_integer(dispatch, "args.maxSequenceCount"), 3);
    assert_true(event_encloses(rig_zone(run, "first"), dispatch));
    timeline_only(&run->timeline, .kind = "draw", .name = name);
}

/* A label that is taken to hold no command has one timestamp for both edges. */
static void check_label_has_length(const struct rig_run *run)
{
    assert_true(event_duration_ns(rig_zone(run, "first")) > 0);
}

static void counted_dispatch(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, rig_compute_pipeline(r));
    r->vk.CmdDispatch(cmd, 5, 1, 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_invocations(const struct rig_run *run)
{
    yajl_val dispatch = timeline_only(&run->timeline, .kind = "dispatch");
    assert_int_equal(event_integer(dispatch, "args.compute_invocations"), 20);
}

static const VkDeviceCreateInfo *enable_rays(VkDeviceCreateInfo *info)
{
    static VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        S(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), .rayTracingPipeline = VK_TRUE};
    rays.pNext = (void *)enable_features(info)->pNext;
    info->pNext = &rays;
    return info;
}

static VkPipeline ray_pipeline(struct rig *r)
{
    const VkShaderModuleCreateInfo code = {S(SHADER_MODULE_CREATE_INFO),
                                           .codeSize = sizeof idle_rgen, idle_rgen};
    const VkPipelineShaderStageCreateInfo stage = {S(PIPELINE_SHADER_STAGE_CREATE_INFO), &code,
                                                   .stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
                                                   .pName = "main"};
    const VkRayTracingShaderGroupCreateInfoKHR group = {S(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR),
                                                        .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                        VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR};
    const VkRayTracingPipelineCreateInfoKHR info = {S(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                                    .stageCount = 1,
                                                    &stage,
                                                    1,
                                                    &group,
                                                    .layout = r->layout};
    VkPipeline pipeline;
    RIG_OK(CALL(r, CreateRayTracingPipelinesKHR)(r->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                 &info, NULL, &pipeline));
    RIG_OWN(r, PIPELINE, pipeline);
    RIG_NAME(r, PIPELINE, pipeline, "rays");
    return pipeline;
}

/* Both pipelines stay bound, so no bind shows that a run has ended. */
static void rays_around_a_dispatch(struct rig *r)
{
    enum { HANDLE_SIZE = 32 };
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, rig_compute_pipeline(r));
    VkPipeline rays = ray_pipeline(r);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, rays);
    const struct buffer table =
        buffer_create(r, HANDLE_SIZE, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR);
    RIG_OK(CALL(r, GetRayTracingShaderGroupHandlesKHR)(r->device, rays, 0, 1, HANDLE_SIZE,
                                                       table.words));
    const VkStridedDeviceAddressRegionKHR first = {table.address, HANDLE_SIZE, HANDLE_SIZE},
                                          none = {0};
    for (int i = 0; i < 3; i++) {
        if (i == 2)
            r->vk.CmdDispatch(cmd, 1, 1, 1);
        CALL(r, CmdTraceRaysKHR)(cmd, &first, &none, &none, &none, 1, 1, 1);
    }
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_rays(const struct rig_run *run)
{
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(
            event_integer(timeline_nth(&run->timeline, i, .kind = "dispatch", .name = "rays"),
                          "args.dispatches"),
            2 - i);
}

/* It is newer than these headers, and than this validation layer. */
typedef void (*fill_memory_fn)(VkCommandBuffer cmd, const VkDeviceAddress range[2], VkFlags flags,
                               uint32_t data);

static void fill_by_address(struct rig *r)
{
    const struct buffer buffer = buffer_create(r, 16, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    ((fill_memory_fn)r->vk.GetDeviceProcAddr(r->device, "vkCmdFillMemoryKHR"))(
        cmd, (VkDeviceAddress[]){buffer.address + 4, 4}, 0, 77);
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);
    RIG_REQUIRE(buffer.words[0] == 0 && buffer.words[1] == 77 && buffer.words[2] == 0);
}

static void stop(void)
{
    RIG_REQUIRE(gpuzone_stop() == GPUZONE_OK);
}

/* Registered this early, it runs once validation's static objects are gone. */
static const VkInstanceCreateInfo *stop_at_exit(VkInstanceCreateInfo *info)
{
    RIG_REQUIRE(atexit(stop) == 0);
    return info;
}

static void exit_with_device_alive(struct rig *r)
{
    RIG_SUBMIT(r, rig_record(r, "a", 0));
    rig_wait(r);
    exit(0);
}

#define CURRENT(...)                                                                            \
    .prepare = use_current_stack,                                                               \
    .setup = {VK_API_VERSION_1_4,                                                               \
              .device_extensions = {"VK_EXT_shader_object", "VK_EXT_device_generated_commands", \
                                    __VA_ARGS__},                                               \
              .edit_device = enable_features}

static const struct rig_case cases[] = {
    {"shader objects name their draws and dispatches", shader_objects, CURRENT(NULL),
     .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=1 command_buffer=1 pass=1 draw=5 dispatch=3", .check = check_shader_names},
    {"shader objects have runs, and count in their pass", shader_objects, CURRENT(NULL),
     .doors = RIG_LAYER, .zones = "submit=1 command_buffer=1 pass=1 dispatch=2",
     .check = check_runs_and_pass},
    {"generated commands are a dispatch or a draw", generated_commands, CURRENT(NULL),
     .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=1 command_buffer=1 pass=1 label=1 draw=2 dispatch=1",
     .check = check_generated_zones},
    {"a label covers generated commands", generated_commands, CURRENT(NULL), .doors = RIG_LAYER,
     .zones = "submit=1 command_buffer=1 pass=1 label=1", .check = check_label_has_length},
    {"a feature is turned on behind Vulkan 1.4's", counted_dispatch, CURRENT(NULL),
     .doors = RIG_LAYER, .environment = {"GPUZONE_DETAIL=draw", "GPUZONE_PIPELINE_STATS=1"},
     .check = check_invocations},
    {"ray traces have runs", rays_around_a_dispatch, .prepare = use_current_stack,
     .setup = {VK_API_VERSION_1_4,
               .device_extensions = {"VK_EXT_shader_object", "VK_EXT_device_generated_commands",
                                     "VK_KHR_ray_tracing_pipeline", "VK_KHR_acceleration_structure",
                                     "VK_KHR_deferred_host_operations"},
               .edit_device = enable_rays},
     .doors = RIG_LAYER, .zones = "submit=1 command_buffer=1 dispatch=3", .check = check_rays},
    {"a fill by device address is timed", fill_by_address,
     CURRENT("VK_KHR_device_address_commands"), .no_validation = true,
     .environment = {"GPUZONE_DETAIL=draw"}, .zones = "submit=1 command_buffer=1 transfer=1"},
    {"a stop in an exit handler leaves the driver alone", exit_with_device_alive,
     .setup.edit_instance = stop_at_exit, .prepare = use_current_stack, .doors = RIG_LAYER,
     .environment = {"MALLOC_PERTURB_=165", "ASAN_OPTIONS=detect_leaks=0"},
     .zones = "submit=1 command_buffer=1 label=1"},
};

RIG_MAIN(cases)
