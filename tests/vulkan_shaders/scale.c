/* What very many pipelines cost. A stand-in beneath gpuzone makes them, so the time and the memory
 * are all ours. */
#include "tests/vulkan_shaders/kit.h"

#include <malloc.h>
#include <string.h>
#include <time.h>

static PFN_vkGetInstanceProcAddr real_instance_function;
static PFN_vkGetDeviceProcAddr real_device_function;

static VkResult handles_make_up(uint32_t count, VkPipeline *created)
{
    static uint64_t last;
    for (uint32_t i = 0; i < count; i++) {
        last += 64;
        memcpy(&created[i], &last, sizeof last);
    }
    return VK_SUCCESS;
}

static VkResult create_compute(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos,
                               const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    (void)device, (void)cache, (void)infos, (void)allocator;
    return handles_make_up(count, created);
}

static VkResult create_rays(VkDevice device, VkDeferredOperationKHR operation,
                            VkPipelineCache cache, uint32_t count,
                            const VkRayTracingPipelineCreateInfoKHR *infos,
                            const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    (void)device, (void)operation, (void)cache, (void)infos, (void)allocator;
    return handles_make_up(count, created);
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
    if (strcmp(name, "vkCreateComputePipelines") == 0)
        return (PFN_vkVoidFunction)create_compute;
    if (strcmp(name, "vkCreateRayTracingPipelinesKHR") == 0)
        return (PFN_vkVoidFunction)create_rays;
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : real_device_function(device, name);
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name)
{
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : real_instance_function(instance, name);
}

static void on_stand_in(struct rig *untraced, void (*scenario)(struct rig *r))
{
    real_instance_function = untraced->vk.GetInstanceProcAddr;
    real_device_function = untraced->vk.GetDeviceProcAddr;
    struct rig base = kit_wrap(untraced, instance_function);
    struct rig *r = rig_open_sibling(&base, &(struct rig_setup){0});
    scenario(r);
    kit_close(r);
    rig_close(r);
    base.vk.DestroyInstance(base.instance, NULL);
}

enum { BATCH = 1000 };

/* A batch with the tags from `first` on, which lasts until the next call. */
static const VkPipelineShaderStageCreateInfo *stages_tag(VkShaderStageFlagBits bit,
                                                         VkShaderModule module, uint32_t first)
{
    static const VkSpecializationMapEntry entry = {0, 0, sizeof(uint32_t)};
    static uint32_t tags[BATCH];
    static VkSpecializationInfo values[BATCH];
    static VkPipelineShaderStageCreateInfo stages[BATCH];
    for (uint32_t i = 0; i < BATCH; i++) {
        tags[i] = first + i;
        values[i] = (VkSpecializationInfo){1, &entry, sizeof *tags, &tags[i]};
        stages[i] = stage_info(bit, module, 0);
        stages[i].pSpecializationInfo = &values[i];
    }
    return stages;
}

static int64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

enum { VARIANTS = 30 * BATCH };

/* As a game does when its settings change. */
static void make_variants_twice(struct rig *r)
{
    static VkComputePipelineCreateInfo infos[BATCH];
    static VkPipeline made[BATCH];
    VkShaderModule module = module_of(r, code_plain, NULL);
    for (int round = 0; round < 2; round++) {
        const int64_t start_ns = cpu_ns();
        for (uint32_t first = 0; first < VARIANTS; first += BATCH) {
            const VkPipelineShaderStageCreateInfo *stages =
                stages_tag(STAGE_BIT(COMPUTE_BIT), module, first);
            for (uint32_t i = 0; i < BATCH; i++) {
                infos[i] = compute_info(r, module, 0);
                infos[i].stage = stages[i];
            }
            RIG_OK(
                r->vk.CreateComputePipelines(r->device, VK_NULL_HANDLE, BATCH, infos, NULL, made));
        }
        rig_tell(round ? "again ns" : "first ns", cpu_ns() - start_ns);
    }
    RIG_NAME(r, SHADER_MODULE, module, "uber");
}

static void variants(struct rig *untraced)
{
    on_stand_in(untraced, make_variants_twice);
}

static void check_variants(const struct rig_run *run)
{
    assert_in_range(rig_note(run, "again ns"), 0, 3 * rig_note(run, "first ns"));
    size_t named = 0;
    timeline_each (shader, &run->timeline, .type = "shader")
        named += strncmp(event_string(shader, "name"), "uber ", 5) == 0;
    assert_int_equal(named, VARIANTS);
}

enum { LINKS = 50 };

/* As a game does whenever a material is loaded. */
static void link_again_and_again(struct rig *r)
{
    const PFN_vkCreateRayTracingPipelinesKHR create = CALL(r, CreateRayTracingPipelinesKHR);
    VkPipeline library, linked;
    VkRayTracingPipelineCreateInfoKHR info =
        rays_info(r, BATCH, stages_tag(STAGE_BIT(MISS_BIT_KHR), module_of(r, code_plain, NULL), 0));
    info.flags = PIPELINE_FLAG(LIBRARY_BIT_KHR);
    RIG_OK(create(r->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &library));
    VkShaderModule camera = module_of(r, code_plain, NULL);
    const size_t before = mallinfo2().uordblks;
    for (uint32_t tag = 1; tag <= LINKS; tag++) {
        const VkPipelineShaderStageCreateInfo stage =
            stage_info(STAGE_BIT(RAYGEN_BIT_KHR), camera, tag);
        info = rays_info(r, 1, &stage);
        info.pLibraryInfo = &(VkPipelineLibraryCreateInfoKHR){S(PIPELINE_LIBRARY_CREATE_INFO_KHR),
                                                              NULL, 1, &library};
        for (int again = 0; again < 2; again++)
            RIG_OK(create(r->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &linked));
    }
    rig_tell("bytes a link", (int64_t)(mallinfo2().uordblks - before) / LINKS);
    RIG_NAME(r, SHADER_MODULE, camera, "camera");
}

static void links(struct rig *untraced)
{
    on_stand_in(untraced, link_again_and_again);
}

static void check_links(const struct rig_run *run)
{
    assert_in_range(rig_note(run, "bytes a link"), 0, 8192);
    assert_int_equal(timeline_count(&run->timeline, .type = "shader", .kind = "pipeline"), LINKS);
    timeline_each (shader, &run->timeline, .type = "shader", .kind = "pipeline") {
        assert_string_equal(event_string(shader, "hint"), "camera");
        assert_int_equal(event_integer(shader, "creation_count"), 2);
    }
}

static const struct rig_case cases[] = {
    {"a module's other pipelines do not slow the next", variants, .doors = RIG_NO_DOOR,
     .check = check_variants},
    {"a linked pipeline does not keep its libraries' many stages", links, .doors = RIG_NO_DOOR,
     .check = check_links},
};

RIG_MAIN(cases)
