/* What pipelines are called, what tells them apart, and what is kept of their code. */
#include "tests/support/vulkan_stack.h"
#include "tests/vulkan_shaders/kit.h"

#include <stdlib.h>
#include <string.h>

enum {
    NOTHING = 1,
    ENTRY_POINT,
    SOURCE,
    DEBUG_INFO,
    MODULE,
    PIPELINE,
    ARRAY,
    EQUAL_ARRAY,
    PATCHED_ARRAY,
    EDITED_ARRAY,
    CPP_ARRAY,
    REUSED_HANDLE,
    LAST_DISPATCHED = REUSED_HANDLE,
    LATE_MODULE,
    LATE_PIPELINE,
    LATE_SECOND_MODULE,
    SECOND_MODULE,
    TWO_SOURCES,
    NAMED_VERTEX,
};

static VkPipeline tagged(struct rig *r, uint32_t tag, VkShaderModule module, const char *entry)
{
    VkComputePipelineCreateInfo info = compute_info(r, module, tag);
    info.stage.pName = entry;
    return compute_create(r, VK_NULL_HANDLE, info);
}

/* A copy that repeats its first instruction, a capability. If `is_edited`, its constant has another
 * default too. */
static VkShaderModule patched_module(struct rig *r, struct spirv code, bool is_edited)
{
    enum { HEADER = 5, ADDED = 2, OP_SPEC_CONSTANT = 4 << 16 | 50 };
    uint32_t words[1024];
    RIG_REQUIRE(code.size < sizeof words / 2);
    memcpy(words + ADDED, code.words, code.size);
    memcpy(words, code.words, (HEADER + ADDED) * sizeof *words);
    for (uint32_t *at = words + HEADER; is_edited; at += *at >> 16) {
        is_edited = *at != OP_SPEC_CONSTANT;
        at[3] += !is_edited;
    }
    return module_of(r, (struct spirv){words, code.size + ADDED * sizeof *words}, NULL);
}

static void draw_pipeline(struct rig *r, uint32_t tag, VkShaderModule vertex)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage_info(STAGE_BIT(FRAGMENT_BIT), module_of(r, code_fragment_with_source, NULL), tag),
        stage_info(STAGE_BIT(VERTEX_BIT), vertex, 0)};
    graphics_create(r, VK_NULL_HANDLE, graphics_info(r, 2, stages));
}

static void name_late(struct rig *r)
{
    VkShaderModule module = module_of(r, code_plain, NULL);
    tagged(r, LATE_MODULE, module, "main");
    RIG_NAME(r, SHADER_MODULE, module, "first thought");
    RIG_NAME(r, SHADER_MODULE, module, "late module");

    VkShaderModule unnamed = module_of(r, code_plain, NULL);
    RIG_NAME(r, PIPELINE, tagged(r, LATE_PIPELINE, unnamed, "main"), "late pipeline");
    tagged(r, LATE_SECOND_MODULE, unnamed, "main");
    tagged(r, LATE_SECOND_MODULE, module = module_of(r, code_plain, NULL), "main");
    RIG_NAME(r, SHADER_MODULE, module, "late second");
    tagged(r, SECOND_MODULE, unnamed, "main");
    tagged(r, SECOND_MODULE, module_of(r, code_plain, "second"), "main");
}

static void every_source_of_a_name(struct rig *r)
{
    VkPipeline made[LAST_DISPATCHED + 1];
#define MAKE(tag, module, entry) made[tag] = tagged(r, tag, module, entry)
    MAKE(NOTHING, module_of(r, code_plain, NULL), "main");
    MAKE(ENTRY_POINT, module_of(r, code_with_entry_point, NULL), "blur_rows");
    MAKE(SOURCE, module_of(r, code_with_source, NULL), "blur_rows");
    MAKE(DEBUG_INFO, module_of(r, code_with_debug_info, NULL), "main");
    MAKE(ARRAY, module_of(r, code_exported, NULL), "main");
    MAKE(EQUAL_ARRAY, module_of(r, code_exported_again, NULL), "main");
    MAKE(PATCHED_ARRAY, patched_module(r, code_exported, false), "main");
    MAKE(EDITED_ARRAY, patched_module(r, code_exported, true), "main");
    MAKE(CPP_ARRAY, module_of(r, code_in_namespace, NULL), "main");
    VkShaderModule named = module_of(r, code_with_source, "say \"blur\"");
    MAKE(MODULE, named, "blur_rows");
    RIG_NAME(r, PIPELINE, MAKE(PIPELINE, named, "blur_rows"), "bloom");
    modules_destroy(r);
    MAKE(REUSED_HANDLE, module_of(r, code_plain, NULL), "main");
    name_late(r);
    draw_pipeline(r, TWO_SOURCES, module_of(r, code_vertex_with_source, NULL));
    draw_pipeline(r, NAMED_VERTEX, module_of(r, code_vertex, "skin"));
    modules_destroy(r);

    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (uint32_t tag = NOTHING; tag <= LAST_DISPATCHED; tag++)
        rig_dispatch(r, cmd, made[tag]);
    RIG_SUBMIT(r, rig_end(r, cmd));
    kit_close(r);
}

static void check_names(const struct rig_run *run)
{
    static const char *const hints[] = {[NOTHING] = "",
                                        [ENTRY_POINT] = "blur_rows",
                                        [SOURCE] = "tagged.comp",
                                        [DEBUG_INFO] = "tagged.comp",
                                        [MODULE] = "say \"blur\"",
                                        [ARRAY] = "exported_words",
                                        [EQUAL_ARRAY] = "exported_again_words",
                                        [PATCHED_ARRAY] = "exported_words",
                                        [EDITED_ARRAY] = "",
                                        [CPP_ARRAY] = "shaders::blur",
                                        [REUSED_HANDLE] = "",
                                        [LATE_MODULE] = "late module",
                                        [LATE_SECOND_MODULE] = "late second",
                                        [SECOND_MODULE] = "second",
                                        [TWO_SOURCES] = "tagged.frag",
                                        [NAMED_VERTEX] = "skin"};
    for (uint32_t tag = 0; tag < COUNT_OF(hints); tag++) {
        if (hints[tag])
            assert_hint(run, tag, hints[tag]);
    }
    assert_string_equal(tagged_text(run, PIPELINE, "name"), "bloom");
    assert_true(event_flag(shader_tagged(&run->timeline, PIPELINE), "named"));
    assert_string_equal(tagged_text(run, LATE_PIPELINE, "name"), "late pipeline");
    assert_string_equal(tagged_text(run, SOURCE, "entry_points"), "blur_rows");
    assert_string_equal(tagged_text(run, TWO_SOURCES, "stages"), "vertex, fragment");
    assert_string_equal(tagged_text(run, TWO_SOURCES, "specialization"),
                        test_format("fragment: TAG=%d", TWO_SOURCES));
    for (uint32_t tag = NOTHING; tag <= LAST_DISPATCHED; tag++)
        assert_string_equal(
            event_string(rig_zone(run, tagged_text(run, tag, "name")), "args.shader"),
            tagged_text(run, tag, "shader"));

    /* Nothing of the code is kept without being asked for. */
    assert_int_equal(timeline_count(&run->timeline, .type = "shader_code"), 0);
    assert_int_equal(timeline_count(&run->timeline, .type = "shader_statistic"), 0);
    size_t size;
    const char *trace = file_read(run->trace_path, &size);
    assert_non_null(memmem(trace, size, "late second", 11));
    assert_null(memmem(trace, size, "atomicAdd", 9));
}

enum { DEFAULTS = 1, BUILT_IN, IDS, TYPES, LITERAL };

#define ENTRY(id, index)                                 \
    {                                                    \
        id, (index) * sizeof(uint32_t), sizeof(uint32_t) \
    }

static VkPipeline specialized(struct rig *r, struct spirv code, const uint32_t data[4],
                              uint32_t count, const VkSpecializationMapEntry *entries)
{
    VkComputePipelineCreateInfo info = compute_info(r, module_of(r, code, NULL), 0);
    info.stage.pSpecializationInfo =
        &(VkSpecializationInfo){count, entries, 4 * sizeof *data, data};
    return compute_create(r, VK_NULL_HANDLE, info);
}

static void specializations(struct rig *r)
{
    static const VkSpecializationMapEntry sizes[] = {ENTRY(0, 0), ENTRY(10, 1), ENTRY(11, 2)};
    static const VkSpecializationMapEntry types[] = {ENTRY(0, 0), ENTRY(1, 1), ENTRY(2, 2),
                                                     ENTRY(3, 3)};
    /* The module has no constant 99. */
    static const VkSpecializationMapEntry shuffled[] = {ENTRY(3, 0), ENTRY(99, 1), ENTRY(2, 1),
                                                        ENTRY(1, 2), ENTRY(0, 3)};
    const uint32_t tenth = 0x3dcccccd;
    const VkPipeline made[] = {
        specialized(r, code_sized_by_built_in, (uint32_t[4]){DEFAULTS}, 1, sizes),
        specialized(r, code_sized_by_built_in, (uint32_t[4]){BUILT_IN, 8, 5}, 3, sizes),
        specialized(r, code_sized_by_ids, (uint32_t[4]){IDS, 7}, 2, sizes),
        specialized(r, code_sized_by_built_in, (uint32_t[]){TYPES, -3u, tenth, 1}, 4, types),
        specialized(r, code_with_debug_info, (uint32_t[4]){LITERAL}, 1, sizes)};
    specialized(r, code_sized_by_built_in, (uint32_t[]){1, tenth, -3u, TYPES}, 5, shuffled);
    modules_destroy(r);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (uint32_t i = 0; i < RIG_COUNT(made); i++)
        rig_dispatch(r, cmd, made[i]);
    RIG_SUBMIT(r, rig_end(r, cmd));
    kit_close(r);
}

/* The GPU's own count of invocations is the other witness. */
static void assert_size(const struct rig_run *run, uint32_t tag, int x, int y, int z)
{
    assert_string_equal(tagged_text(run, tag, "workgroup_size"), test_format("%dx%dx%d", x, y, z));
    yajl_val zone = rig_zone(run, tagged_text(run, tag, "name"));
    assert_int_equal(event_integer(zone, "args.compute_invocations"), x * y * z);
}

/* Runs the scenario again, on the system's driver, and now with --shaders. */
static void check_second_run(const struct rig_run *run)
{
    struct command command = {0};
    command_add_list(&command, run->command.arguments);
    command_use_driver(&command, "lavapipe");
    command_offer_layer(&command);
    const char *trace = command_record(&command);
    command_set(&command, "GPUZONE_SHADERS", "1");
    command_run_ok(&command);
    struct timeline second = timeline_load(trace);
    for (uint32_t tag = DEFAULTS; tag <= LITERAL; tag++) {
        yajl_val shader = shader_tagged(&second, tag);
        assert_string_equal(event_string(shader, "shader"), tagged_text(run, tag, "shader"));
        assert_int_equal(count_of_shader(&second, "shader_code", shader), 1);
    }
    timeline_free(&second);
    size_t size;
    const char *bytes = file_read(trace, &size);
    assert_non_null(memmem(bytes, size, code_sized_by_ids.words, code_sized_by_ids.size));
}

static void check_specializations(const struct rig_run *run)
{
    assert_int_equal(timeline_count(&run->timeline, .type = "shader"), LITERAL);
    assert_size(run, DEFAULTS, 2, 3, 2);
    assert_size(run, BUILT_IN, 8, 5, 2);
    assert_size(run, IDS, 7, 3, 2);
    assert_size(run, LITERAL, 4, 2, 1);
    assert_string_equal(tagged_text(run, BUILT_IN, "specialization"), "TAG=2, 10=8, 11=5");
    assert_string_equal(tagged_text(run, TYPES, "specialization"),
                        "TAG=4, OFFSET=-3, SCALE=0.1, FAST=true");
    assert_int_equal(tagged_integer(run, TYPES, "creation_count"), 2);
    check_second_run(run);
}

static const VkDeviceCreateInfo *allow_sizes_by_id(VkDeviceCreateInfo *info)
{
    static const VkPhysicalDeviceVulkan13Features features = {
        S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .maintenance4 = VK_TRUE};
    info->pNext = &features;
    return info;
}

static const struct rig_case cases[] = {
    {"a pipeline has the best name that there is", every_source_of_a_name, .doors = RIG_WRAP,
     .check = check_names},
    {"and so on a current stack", every_source_of_a_name, .doors = RIG_LAYER,
     .prepare = use_current_stack, .check = check_names},
    {"specialization makes the identity and the size", specializations,
     .setup.edit_device = allow_sizes_by_id, .doors = RIG_LAYER, .prepare = use_current_stack,
     .environment = {"GPUZONE_DETAIL=draw", "GPUZONE_PIPELINE_STATS=1"},
     .check = check_specializations},
};

RIG_MAIN(cases)
