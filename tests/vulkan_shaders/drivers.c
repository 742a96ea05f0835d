/* --shaders on the compilers of RADV, NVK, Turnip and Asahi. The scenario runs twice: traced, and
 * then untraced as a program that asks the driver itself. */
#include "format/hash.h"
#include "tests/support/hardware_driver.h"
#include "tests/support/vulkan_stack.h"
#include "tests/vulkan_shaders/kit.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIRECT_VARIABLE "ASK_THE_DRIVER"
#define CAPTURE_FLAGS                            \
    (PIPELINE_FLAG(CAPTURE_STATISTICS_BIT_KHR) | \
     PIPELINE_FLAG(CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR))
#define ONLY_FROM_CACHE PIPELINE_FLAG(FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)

enum { LIGHT = 1, WHOLE, QUICK_LINK, OPTIMIZED_LINK, RAYS, NEVER_MADE, BINARY, HEAVY = 24 };
/* A case's parameter. */
enum { HAS_BINARIES = 1, HAS_RAYS = 2, LIBRARIES_KEEP_EXECUTABLES = 4 };

static bool is_direct(void)
{
    return getenv(DIRECT_VARIABLE) != NULL;
}

/* A user's driver has a cache on disk, where our compile could meet the program's. */
static const VkInstanceCreateInfo *allow_disk_cache(VkInstanceCreateInfo *info)
{
    if (!is_direct())
        unsetenv("MESA_SHADER_CACHE_DISABLE");
    return info;
}

static void require(VkDeviceCreateInfo *info, const char *extension, void *features)
{
    static const char *extensions[12];
    extensions[info->enabledExtensionCount++] = extension;
    info->ppEnabledExtensionNames = extensions;
    if (features) {
        ((VkBaseInStructure *)features)->pNext = info->pNext;
        info->pNext = features;
    }
}

static const VkDeviceCreateInfo *enable_features(VkDeviceCreateInfo *info)
{
#define REQUIRE(extension, type, structure, member)                                             \
    do {                                                                                        \
        static VkPhysicalDevice##type features = {S(PHYSICAL_DEVICE_##structure), .member = 1}; \
        require(info, extension, &features);                                                    \
    } while (0)
    static const VkPhysicalDeviceVulkan13Features core = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                                          .pipelineCreationCacheControl = VK_TRUE};
    info->pNext = &core;
    require(info, "VK_KHR_pipeline_library", NULL);
    REQUIRE("VK_KHR_maintenance5", Maintenance5Features, MAINTENANCE_5_FEATURES, maintenance5);
    REQUIRE("VK_EXT_graphics_pipeline_library", GraphicsPipelineLibraryFeaturesEXT,
            GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, graphicsPipelineLibrary);
    REQUIRE("VK_EXT_shader_module_identifier", ShaderModuleIdentifierFeaturesEXT,
            SHADER_MODULE_IDENTIFIER_FEATURES_EXT, shaderModuleIdentifier);
    if (rig_parameter & HAS_BINARIES)
        REQUIRE("VK_KHR_pipeline_binary", PipelineBinaryFeaturesKHR, PIPELINE_BINARY_FEATURES_KHR,
                pipelineBinaries);
    if (rig_parameter & HAS_RAYS) {
        require(info, "VK_KHR_acceleration_structure", NULL);
        require(info, "VK_KHR_deferred_host_operations", NULL);
        REQUIRE("VK_KHR_ray_tracing_pipeline", RayTracingPipelineFeaturesKHR,
                RAY_TRACING_PIPELINE_FEATURES_KHR, rayTracingPipeline);
    }
    if (is_direct())
        REQUIRE("VK_KHR_pipeline_executable_properties", PipelineExecutablePropertiesFeaturesKHR,
                PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, pipelineExecutableInfo);
    return info;
}

static const char *first_stage(VkShaderStageFlags stages)
{
    static const char *const names[] = {
        [0] = "vertex", [4] = "fragment", [5] = "compute", [8] = "ray generation", [11] = "miss"};
    return stages ? names[__builtin_ctz(stages)] : "";
}

static void print_statistics(struct rig *r, const VkPipelineExecutableInfoKHR *info,
                             const char *start)
{
    VkPipelineExecutableStatisticKHR items[64];
    uint32_t count = RIG_COUNT(items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (VkPipelineExecutableStatisticKHR){S(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
    RIG_OK(CALL(r, GetPipelineExecutableStatisticsKHR)(r->device, info, &count, items));
    for (uint32_t i = 0; i < count; i++) {
        const VkPipelineExecutableStatisticValueKHR value = items[i].value;
        const double by_format[] = {value.b32, (double)value.i64, (double)value.u64, value.f64};
        printf("statistic %s|%s|%.15g\n", start, items[i].name, by_format[items[i].format]);
    }
}

/* Leaves out Turnip's count of the shaders that it has compiled so far, as in "prog 19/1". */
static uint64_t text_hash(const char *text, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++) {
        if (i >= 6 && memcmp(text + i - 6, " prog ", 6) == 0)
            i += strspn(text + i, "0123456789");
        hash = hash_word(hash, (uint8_t)text[i]);
    }
    return hash;
}

static void print_texts(struct rig *r, const VkPipelineExecutableInfoKHR *info, const char *start)
{
    static char texts[8][1 << 20];
    VkPipelineExecutableInternalRepresentationKHR items[RIG_COUNT(texts)];
    uint32_t count = RIG_COUNT(items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (VkPipelineExecutableInternalRepresentationKHR){
            S(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR), .dataSize = sizeof texts[i],
            .pData = texts[i]};
    RIG_OK(
        CALL(r, GetPipelineExecutableInternalRepresentationsKHR)(r->device, info, &count, items));
    for (uint32_t i = 0; i < count; i++) {
        const size_t size = strnlen(texts[i], items[i].dataSize);
        if (size)
            printf("text %s|%s|%zu\nhash %" PRIx64 "\n", start, items[i].name, size,
                   text_hash(texts[i], size));
    }
}

static void print_executables(struct rig *r, uint32_t tag, VkPipeline pipeline)
{
    if (!is_direct())
        return;
    VkPipelineExecutablePropertiesKHR all[16];
    uint32_t count = RIG_COUNT(all);
    for (uint32_t i = 0; i < count; i++)
        all[i] = (VkPipelineExecutablePropertiesKHR){S(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
    RIG_OK(CALL(r, GetPipelineExecutablePropertiesKHR)(
        r->device, &(VkPipelineInfoKHR){S(PIPELINE_INFO_KHR), NULL, pipeline}, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        const VkPipelineExecutableInfoKHR info = {S(PIPELINE_EXECUTABLE_INFO_KHR), NULL, pipeline,
                                                  i};
        char start[64];
        snprintf(start, sizeof start, "%u|%.4s", tag, first_stage(all[i].stages));
        if (all[i].subgroupSize)
            printf("statistic %s|Subgroup size|%u\n", start, all[i].subgroupSize);
        print_statistics(r, &info, start);
        print_texts(r, &info, start);
    }
}

/* Misses, hits, and what can only hit. Tells what the cache then holds. */
static void use_cache(struct rig *r)
{
    VkPipelineCache cache = cache_create(r);
    VkShaderModule module = module_of(r, code_heavy, "heavy");
    struct feedback feedback;
    VkComputePipelineCreateInfo info = compute_info(r, module, LIGHT);
    info.pNext = feedback_request(&feedback, 1);
    compute_create(r, cache, info);
    rig_tell("own ns", (int64_t)feedback.whole.duration);

    VkShaderModuleIdentifierEXT identifier = {S(SHADER_MODULE_IDENTIFIER_EXT)};
    CALL(r, GetShaderModuleIdentifierEXT)(r->device, module, &identifier);
    VkComputePipelineCreateInfo infos[] = {compute_info(r, module, NEVER_MADE),
                                           compute_info(r, module, LIGHT)};
    infos[0].flags = infos[1].flags = ONLY_FROM_CACHE;
    VkPipeline made[2];
    RIG_REQUIRE(r->vk.CreateComputePipelines(r->device, cache, 2, infos, NULL, made) ==
                VK_PIPELINE_COMPILE_REQUIRED);
    RIG_REQUIRE(!made[0] && made[1]);
    RIG_OWN(r, PIPELINE, made[1]);

    modules_destroy(r);
    infos[1].stage.module = VK_NULL_HANDLE;
    infos[1].stage.pNext = &(VkPipelineShaderStageModuleIdentifierCreateInfoEXT){
        S(PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT), NULL, identifier.identifierSize,
        identifier.identifier};
    compute_create(r, cache, infos[1]);

    static char data[1 << 20];
    size_t size = sizeof data;
    RIG_OK(CALL(r, GetPipelineCacheData)(r->device, cache, &size, data));
    rig_tell("cache size", (int64_t)size);
    rig_tell("cache hash", (int64_t)(hash_bytes(0, data, size) >> 1));
    CALL(r, DestroyPipelineCache)(r->device, cache, NULL);
}

static void use_binaries(struct rig *r)
{
    VkComputePipelineCreateInfo info = compute_info(r, module_of(r, code_heavy, NULL), BINARY);
    info.pNext = &(VkPipelineCreateFlags2CreateInfo){S(PIPELINE_CREATE_FLAGS_2_CREATE_INFO), NULL,
                                                     VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    const VkPipelineBinaryCreateInfoKHR from = {
        S(PIPELINE_BINARY_CREATE_INFO_KHR), .pipeline = compute_create(r, VK_NULL_HANDLE, info)};
    VkPipelineBinaryKHR binaries[4];
    VkPipelineBinaryHandlesInfoKHR handles = {S(PIPELINE_BINARY_HANDLES_INFO_KHR), NULL,
                                              RIG_COUNT(binaries), binaries};
    RIG_OK(CALL(r, CreatePipelineBinariesKHR)(r->device, &from, NULL, &handles));
    info.pNext = &(VkPipelineBinaryInfoKHR){S(PIPELINE_BINARY_INFO_KHR), NULL,
                                            handles.pipelineBinaryCount, binaries};
    info.stage.module = VK_NULL_HANDLE;
    RIG_NAME(r, PIPELINE, compute_create(r, VK_NULL_HANDLE, info), "from binaries");
    for (uint32_t i = 0; i < handles.pipelineBinaryCount; i++)
        CALL(r, DestroyPipelineBinaryKHR)(r->device, binaries[i], NULL);
}

static void compile_graphics(struct rig *r, VkPipelineCreateFlags flags)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        stage_info(STAGE_BIT(VERTEX_BIT), module_of(r, code_vertex, NULL), 0),
        stage_info(STAGE_BIT(FRAGMENT_BIT), module_of(r, code_fragment, NULL), WHOLE)};
    VkGraphicsPipelineCreateInfo info = graphics_info(r, 2, stages);
    info.flags = flags;
    print_executables(r, WHOLE, graphics_create(r, VK_NULL_HANDLE, info));

    VkPipeline libraries[4];
    stages[1].pSpecializationInfo = tag_values(QUICK_LINK);
    libraries_create(r, stages, flags, libraries);
    VkPipeline linked = libraries_link(r, libraries, flags, NULL);
    if (!(rig_parameter & LIBRARIES_KEEP_EXECUTABLES))
        print_executables(r, QUICK_LINK, linked);
    for (int i = 0; rig_parameter & LIBRARIES_KEEP_EXECUTABLES && i < 4; i++)
        print_executables(r, QUICK_LINK, libraries[i]);

    /* The optimized build's figures replace those of a quick one, and stay. */
    stages[1].pSpecializationInfo = tag_values(OPTIMIZED_LINK);
    libraries_create(r, stages, flags, libraries);
    modules_destroy(r);
    libraries_link(r, libraries, flags, NULL);
    print_executables(
        r, OPTIMIZED_LINK,
        libraries_link(r, libraries, flags | PIPELINE_FLAG(LINK_TIME_OPTIMIZATION_BIT_EXT), NULL));
    libraries_link(r, libraries, flags, NULL);
}

static void compile_rays(struct rig *r, VkPipelineCreateFlags flags)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage_info(STAGE_BIT(RAYGEN_BIT_KHR), module_of(r, code_ray_generation, NULL), RAYS),
        stage_info(STAGE_BIT(MISS_BIT_KHR), module_of(r, code_miss, NULL), 0)};
    VkRayTracingPipelineCreateInfoKHR info = rays_info(r, 2, stages);
    info.flags = flags;
    VkPipeline pipeline;
    RIG_OK(CALL(r, CreateRayTracingPipelinesKHR)(r->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                 &info, NULL, &pipeline));
    RIG_OWN(r, PIPELINE, pipeline);
    print_executables(r, RAYS, pipeline);
}

/* Nothing is submitted. And over the stand-in for its kernel, whose waits return at once, RADV's
 * own wait can crash. */
static VkResult wait_for_nothing(VkDevice device)
{
    (void)device;
    return VK_SUCCESS;
}

/* The loader goes on without a layer that it cannot load. */
static bool is_validated(struct rig *r)
{
    VkPhysicalDeviceToolProperties tool = {S(PHYSICAL_DEVICE_TOOL_PROPERTIES)};
    ((PFN_vkGetPhysicalDeviceToolProperties)r->vk.GetInstanceProcAddr(
        r->instance, "vkGetPhysicalDeviceToolProperties"))(r->physical_device, &(uint32_t){1},
                                                           &tool);
    return tool.purposes & VK_TOOL_PURPOSE_VALIDATION_BIT;
}

static void compile_all(struct rig *r)
{
    RIG_REQUIRE(is_validated(r) != is_direct());
    r->vk.DeviceWaitIdle = wait_for_nothing;
    const VkPipelineCreateFlags flags = is_direct() ? CAPTURE_FLAGS : 0;
    use_cache(r);
    for (uint32_t tag = is_direct() ? LIGHT : HEAVY; tag <= HEAVY; tag += HEAVY - LIGHT) {
        VkComputePipelineCreateInfo info = compute_info(r, module_of(r, code_heavy, NULL), tag);
        info.flags = flags;
        print_executables(r, tag, compute_create(r, VK_NULL_HANDLE, info));
    }
    compile_graphics(r, flags);
    if (rig_parameter & HAS_RAYS)
        compile_rays(r, flags);
    if (rig_parameter & HAS_BINARIES)
        use_binaries(r);
    kit_close(r);
}

/* Takes one such line out of the list. */
static void line_take(char *lines, const char *line)
{
    char *found = strstr(lines, test_format("\n%s\n", line));
    if (!found)
        test_fail("the driver did not say: %s", line);
    memset(found + 1, '-', strlen(line));
}

static void take_events(char *lines, const struct rig_run *run, uint32_t tag)
{
    const char *id = tagged_text(run, tag, "shader");
    timeline_each (each, &run->timeline, .type = "shader_statistic") {
        if (strcmp(event_string(each, "shader"), id) == 0)
            line_take(lines,
                      test_format("statistic %u|%.4s|%s|%.15g", tag, event_string(each, "part"),
                                  event_string(each, "name"), event_number(each, "value")));
    }
    timeline_each (each, &run->timeline, .type = "shader_code") {
        const char *format = event_string(each, "format");
        if (strcmp(event_string(each, "shader"), id) == 0 && strcmp(format, "spirv") != 0)
            line_take(lines,
                      test_format("text %u|%.4s|%s|%" PRId64, tag, event_string(each, "part"),
                                  format, event_integer(each, "size")));
    }
}

/* Each text that the driver gave is among the dumped files. */
static void assert_texts_dumped(const struct rig_run *run, const char *lines)
{
    const char *folder = scratch_path("dump"), *hashes = "";
    assert_int_equal(run_gpuzone("shaders", run->trace_path, "--dump", folder).status, 0);
    glob_t files;
    assert_int_equal(glob(test_format("%s/*", folder), 0, NULL, &files), 0);
    for (size_t i = 0, size; i < files.gl_pathc; i++) {
        const char *text = file_read(files.gl_pathv[i], &size);
        hashes = test_format("%shash %" PRIx64 "\n", hashes, text_hash(text, size));
    }
    globfree(&files);
    for (const char *at = lines; (at = strstr(at, "\nhash ")); at++)
        assert_contains(hashes, test_format("%.*s", (int)strcspn(at + 1, "\n"), at + 1));
}

static void check_cache(const struct rig_run *run, const struct rig_run *direct)
{
    assert_int_equal(rig_note(run, "cache size"), rig_note(direct, "cache size"));
    assert_int_equal(rig_note(run, "cache hash"), rig_note(direct, "cache hash"));
    assert_hint(run, LIGHT, "heavy");
    assert_int_equal(tagged_integer(run, LIGHT, "creation_count"), 3);
    assert_int_equal(tagged_integer(run, LIGHT, "cache_miss_count"), 1);
    assert_int_equal(tagged_integer(run, LIGHT, "creation_ns"), rig_note(run, "own ns"));
    timeline_each (shader, &run->timeline, .type = "shader")
        assert_true(event_integer(shader, "creation_count") > 0);

    /* Our own compile lies outside the program's, and happens once. */
    yajl_val calls[3];
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        calls[i] = timeline_nth(&run->timeline, i, .name = "vkCreateComputePipelines");
        assert_string_equal(event_string(calls[i], "args.cache"), i ? "hit" : "miss");
    }
    yajl_val first = timeline_nth(&run->timeline, 0, .name = "gpuzone --shaders");
    yajl_val second = timeline_nth(&run->timeline, 1, .name = "gpuzone --shaders");
    assert_true(event_integer(first, "start_ns") >= event_integer(calls[0], "end_ns"));
    assert_true(event_integer(second, "start_ns") >= event_integer(calls[2], "end_ns"));
}

static void check_against_driver(const struct rig_run *run)
{
    /* The stand-ins for the kernel print, so the rig cannot demand silence. */
    assert_no_validation_message(&run->outcome);
    struct rig_run direct = {.command = run->command};
    command_set(&direct.command, "GPUZONE_DISABLE", "1");
    command_set(&direct.command, "VK_INSTANCE_LAYERS", NULL);
    command_set(&direct.command, DIRECT_VARIABLE, "1");
    direct.outcome = command_run_ok(&direct.command);
    check_cache(run, &direct);

    char *lines = (char *)test_format("\n%s", direct.outcome.out);
    const uint32_t last = run->test->parameter & HAS_RAYS ? RAYS : OPTIMIZED_LINK;
    for (uint32_t tag = LIGHT; tag <= HEAVY; tag = tag == last ? HEAVY : tag + 1) {
        assert_contains(lines, test_format("\nstatistic %u|", tag));
        take_events(lines, run, tag);
    }
    assert_contains(direct.outcome.out, test_format("statistic %d|frag|", QUICK_LINK));
    const char *left = strstr(lines, "\nstatistic ");
    if (left || (left = strstr(lines, "\ntext ")))
        test_fail("the trace lacks:%.2000s", left);
    assert_texts_dumped(run, lines);
    if (!(run->test->parameter & HAS_BINARIES))
        return;
    const struct timeline *timeline = &run->timeline;
    assert_true(count_of_shader(timeline, "shader_statistic", shader_tagged(timeline, BINARY)) > 0);
    yajl_val loaded = timeline_only(timeline, .type = "shader", .name = "from binaries");
    assert_int_equal(count_of_shader(timeline, "shader_statistic", loaded), 0);
}

static void use_driver(struct command *command, const char *name)
{
    use_current_validation(command);
    /* The drivers keep memory for good, and are unloaded before a suppression could name them. */
    command_set(command, "ASAN_OPTIONS", "detect_leaks=0");
    command_set(command, "MESA_SHADER_CACHE_DIR", scratch_folder());
    command_use_hardware_driver(command, name);
}

#define PREPARE(name)                               \
    static void use_##name(struct command *command) \
    {                                               \
        use_driver(command, #name);                 \
    }

PREPARE(radv)
PREPARE(nvk)
PREPARE(turnip)
PREPARE(asahi)

#define CASE(name, abilities)                                                             \
    {                                                                                     \
        "statistics and assembly are " #name "'s own", compile_all,                       \
            .setup = {.edit_instance = allow_disk_cache, .edit_device = enable_features}, \
            .parameter = (abilities), .doors = RIG_LAYER, .prepare = use_##name,          \
            .message = "cache hash", .environment = {"GPUZONE_SHADERS=1"},                \
            .check = check_against_driver                                                 \
    }

static const struct rig_case cases[] = {
    CASE(radv, HAS_BINARIES | HAS_RAYS),
    CASE(nvk, HAS_BINARIES),
    CASE(turnip, LIBRARIES_KEEP_EXECUTABLES),
    CASE(asahi, HAS_BINARIES),
};

RIG_MAIN(cases)
