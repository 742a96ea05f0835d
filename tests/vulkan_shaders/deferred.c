/* Deferred creation of pipelines. No driver that runs here defers, so a stand-in beneath gpuzone
 * holds the call back, and makes it when the program joins. */
#include "tests/vulkan_shaders/kit.h"

#include <string.h>

enum { JOINED = 1, POLLED, NOT_DEFERRED };

static PFN_vkGetInstanceProcAddr real_instance_function;
static PFN_vkGetDeviceProcAddr real_device_function;

static struct {
    const VkRayTracingPipelineCreateInfoKHR *infos; /* NULL: nothing is held */
    VkPipeline *created;
    bool is_off;
} held;

static VkResult real_create(VkDevice device, VkDeferredOperationKHR operation,
                            const VkRayTracingPipelineCreateInfoKHR *infos, VkPipeline *created)
{
    return ((PFN_vkCreateRayTracingPipelinesKHR)real_device_function(
        device, "vkCreateRayTracingPipelinesKHR"))(device, operation, VK_NULL_HANDLE, 1, infos,
                                                   NULL, created);
}

static VkResult hold(VkDevice device, VkDeferredOperationKHR operation, VkPipelineCache cache,
                     uint32_t count, const VkRayTracingPipelineCreateInfoKHR *infos,
                     const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    RIG_REQUIRE(!cache && count == 1 && !allocator);
    if (held.is_off)
        return real_create(device, operation, infos, created);
    held.infos = infos;
    held.created = created;
    return VK_OPERATION_DEFERRED_KHR;
}

static VkResult join(VkDevice device, VkDeferredOperationKHR operation)
{
    (void)operation;
    RIG_OK(real_create(device, VK_NULL_HANDLE, held.infos, held.created));
    held.infos = NULL;
    return VK_SUCCESS;
}

static VkResult result_get(VkDevice device, VkDeferredOperationKHR operation)
{
    (void)device, (void)operation;
    return held.infos ? VK_NOT_READY : VK_SUCCESS;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
    if (strcmp(name, "vkCreateRayTracingPipelinesKHR") == 0)
        return (PFN_vkVoidFunction)hold;
    if (strcmp(name, "vkDeferredOperationJoinKHR") == 0)
        return (PFN_vkVoidFunction)join;
    if (strcmp(name, "vkGetDeferredOperationResultKHR") == 0)
        return (PFN_vkVoidFunction)result_get;
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : real_device_function(device, name);
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name)
{
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : real_instance_function(instance, name);
}

static const VkDeviceCreateInfo *enable_rays(VkDeviceCreateInfo *info)
{
    static const VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        S(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), .rayTracingPipeline = VK_TRUE};
    info->pNext = &rays;
    return info;
}

static void create(struct rig *r, VkDeferredOperationKHR operation, uint32_t tag)
{
    const VkPipelineShaderStageCreateInfo stage =
        stage_info(STAGE_BIT(RAYGEN_BIT_KHR), module_of(r, code_ray_generation, NULL), tag);
    const VkRayTracingPipelineCreateInfoKHR info = rays_info(r, 1, &stage);
    VkPipeline pipeline = VK_NULL_HANDLE;
    held.is_off = tag == NOT_DEFERRED;
    const VkResult result = CALL(r, CreateRayTracingPipelinesKHR)(
        r->device, operation, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    RIG_REQUIRE(held.is_off ? pipeline != VK_NULL_HANDLE : result == VK_OPERATION_DEFERRED_KHR);
    if (!held.is_off)
        RIG_REQUIRE(CALL(r, GetDeferredOperationResultKHR)(r->device, operation) == VK_NOT_READY);
    if (tag == JOINED)
        RIG_OK(CALL(r, DeferredOperationJoinKHR)(r->device, operation));
    if (tag == POLLED) {
        join(r->device, operation); /* as a driver's own thread might */
        RIG_OK(CALL(r, GetDeferredOperationResultKHR)(r->device, operation));
    }
    RIG_OWN(r, PIPELINE, pipeline);
    RIG_NAME(r, PIPELINE, pipeline, ((const char *[]){"joined", "polled", "at once"})[tag - 1]);
    modules_destroy(r);
}

static void deferred_creations(struct rig *untraced)
{
    real_instance_function = untraced->vk.GetInstanceProcAddr;
    real_device_function = untraced->vk.GetDeviceProcAddr;
    struct rig base = kit_wrap(untraced, instance_function);
    struct rig *r = rig_open_sibling(
        &base, &(struct rig_setup){.device_extensions = {"VK_KHR_ray_tracing_pipeline",
                                                         "VK_KHR_acceleration_structure",
                                                         "VK_KHR_deferred_host_operations"},
                                   .edit_device = enable_rays});
    VkDeferredOperationKHR operation;
    RIG_OK(CALL(r, CreateDeferredOperationKHR)(r->device, NULL, &operation));
    for (uint32_t tag = JOINED; tag <= NOT_DEFERRED; tag++)
        create(r, operation, tag);
    CALL(r, DestroyDeferredOperationKHR)(r->device, operation, NULL);
    kit_close(r);
    rig_close(r);
    base.vk.DestroyInstance(base.instance, NULL);
}

static void check_deferred(const struct rig_run *run)
{
    /* A name reaches a shader only if gpuzone has seen the pipeline's handle. */
    assert_string_equal(tagged_text(run, JOINED, "name"), "joined");
    assert_string_equal(tagged_text(run, POLLED, "name"), "polled");
    assert_string_equal(tagged_text(run, NOT_DEFERRED, "name"), "at once");
    for (uint32_t tag = JOINED; tag <= NOT_DEFERRED; tag++)
        assert_int_equal(tagged_integer(run, tag, "creation_count"), 1);
    yajl_val zone = timeline_only(&run->timeline, .name = "vkDeferredOperationJoinKHR");
    assert_string_equal(event_string(zone, "args.shader"), tagged_text(run, JOINED, "shader"));
}

static const struct rig_case cases[] = {
    {"a deferred pipeline is known once it is complete", deferred_creations, .doors = RIG_NO_DOOR,
     .prepare = use_current_stack, .check = check_deferred},
};

RIG_MAIN(cases)
