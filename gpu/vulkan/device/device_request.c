/* Enabling the extensions and features that the engine uses, on a copy of the program's request. */
#include "gpu/vulkan/device/device_request.h"

#include "cpu/settings.h"

#include <stdio.h>

/* Newer than some of the headers that we build with. */
#define KHR_CALIBRATION "VK_KHR_calibrated_timestamps"
#define EXT_CALIBRATION VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME

#define TYPE_FEATURES_2 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2
#define TYPE_VULKAN_1_2 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES
#define TYPE_HOST_RESET VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES
#define TYPE_TIMELINE VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES

/* What the physical device has, as far as this instance may use it. */
struct device_support {
    const struct instance *instance;
    VkPhysicalDevice handle;
    uint32_t api_version;
    VkExtensionProperties *extensions;
    uint32_t extension_count;
    PFN_vkGetPhysicalDeviceFeatures2 get_features; /* both NULL on a bare Vulkan 1.0 */
    PFN_vkGetPhysicalDeviceProperties2 get_properties;
};

static PFN_vkVoidFunction properties2_function(const struct device_support *support,
                                               const char *core_name, const char *extension_name)
{
    const struct instance *instance = support->instance;
    if (instance->has_properties2_extension)
        return instance->next_function(instance->handle, extension_name);
    return support->api_version >= VK_API_VERSION_1_1
               ? instance->next_function(instance->handle, core_name)
               : NULL;
}

static struct device_support support_get(const struct instance *instance, VkPhysicalDevice handle,
                                         uint32_t device_version)
{
    struct device_support support = {.instance = instance, .handle = handle};
    support.api_version =
        device_version < instance->api_version ? device_version : instance->api_version;
    support.get_features = (PFN_vkGetPhysicalDeviceFeatures2)properties2_function(
        &support, "vkGetPhysicalDeviceFeatures2", "vkGetPhysicalDeviceFeatures2KHR");
    support.get_properties = (PFN_vkGetPhysicalDeviceProperties2)properties2_function(
        &support, "vkGetPhysicalDeviceProperties2", "vkGetPhysicalDeviceProperties2KHR");

    /* Every extension that we add depends on properties2, so without that none counts. */
    if (support.get_features && support.get_properties)
        support.extensions = driver_extensions_list(instance, handle, &support.extension_count);
    return support;
}

static bool supports(const struct device_support *support, const char *extension)
{
    return extensions_contain(support->extensions, support->extension_count, extension);
}

static bool extension_add(struct device_request *request, const struct device_support *support,
                          const char *name)
{
    VkDeviceCreateInfo *info = &request->info;
    if (device_enables(info, name))
        return true;
    if (!supports(support, name) ||
        !names_append(&info->ppEnabledExtensionNames, &info->enabledExtensionCount, name,
                      &request->copies))
        return false;
    request->changed = true;
    return true;
}

static void *writable(struct device_request *request, VkStructureType type)
{
    void *copy = chain_make_writable(&request->info.pNext, type, &request->copies);
    request->changed |= copy != NULL;
    return copy;
}

/* A feature that an extension brought, in a structure of its own. */
struct extension_feature {
    const char *extension;
    VkStructureType type;
    size_t offset;        /* in that structure */
    size_t offset_in_1_2; /* in VkPhysicalDeviceVulkan12Features, or 0 if it is not there */
};

static const struct extension_feature host_query_reset = {
    VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, TYPE_HOST_RESET,
    offsetof(VkPhysicalDeviceHostQueryResetFeatures, hostQueryReset),
    offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset)};

static const struct extension_feature timeline_semaphore = {
    VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME, TYPE_TIMELINE,
    offsetof(VkPhysicalDeviceTimelineSemaphoreFeatures, timelineSemaphore),
    offsetof(VkPhysicalDeviceVulkan12Features, timelineSemaphore)};

static const struct extension_feature executable_info = {
    VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
    offsetof(VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR, pipelineExecutableInfo), 0};

#define FIRST_FEATURE(extension, type)                                                    \
    {                                                                                     \
        extension, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, sizeof(VkBaseInStructure), 0 \
    }

static const struct extension_feature
    present_id = FIRST_FEATURE("VK_KHR_present_id", PRESENT_ID_FEATURES_KHR),
    present_id2 = FIRST_FEATURE("VK_KHR_present_id2", PRESENT_ID_2_FEATURES_KHR),
    present_wait = FIRST_FEATURE("VK_KHR_present_wait", PRESENT_WAIT_FEATURES_KHR),
    present_wait2 = FIRST_FEATURE("VK_KHR_present_wait2", PRESENT_WAIT_2_FEATURES_KHR),
    present_timing = FIRST_FEATURE("VK_EXT_present_timing", PRESENT_TIMING_FEATURES_EXT);

static bool flag_is_set(const void *structure, size_t offset)
{
    return structure && offset && *(const VkBool32 *)((const char *)structure + offset);
}

static bool feature_is_on(const void *chain, const struct extension_feature *feature)
{
    return flag_is_set(chain_find(chain, TYPE_VULKAN_1_2), feature->offset_in_1_2) ||
           flag_is_set(chain_find(chain, feature->type), feature->offset);
}

/* `ours` is a zeroed structure of the feature's type. A program that has the feature on may still
 * have left out its extension. */
static void feature_add(struct device_request *request, const struct device_support *support,
                        const struct extension_feature *feature, void *ours)
{
    const bool is_core = feature->offset_in_1_2 && support->api_version >= VK_API_VERSION_1_2;
    if (!support->get_features || !(is_core || supports(support, feature->extension)))
        return;
    memcpy(ours, &feature->type, sizeof feature->type);
    support->get_features(support->handle,
                          &(VkPhysicalDeviceFeatures2){TYPE_FEATURES_2, .pNext = ours});
    if (!flag_is_set(ours, feature->offset) ||
        !(is_core || extension_add(request, support, feature->extension)) ||
        feature_is_on(request->info.pNext, feature))
        return;

    /* The feature may stand in a chain only once. */
    const bool has_1_2 = feature->offset_in_1_2 && chain_find(request->info.pNext, TYPE_VULKAN_1_2);
    if (has_1_2 || chain_find(request->info.pNext, feature->type)) {
        char *copy = writable(request, has_1_2 ? TYPE_VULKAN_1_2 : feature->type);
        if (copy)
            *(VkBool32 *)(copy + (has_1_2 ? feature->offset_in_1_2 : feature->offset)) = VK_TRUE;
    } else {
        memcpy((char *)ours + offsetof(VkBaseInStructure, pNext), &request->info.pNext,
               sizeof request->info.pNext);
        request->info.pNext = ours;
        request->changed = true;
    }
}

static bool feature_is_enabled(const VkDeviceCreateInfo *info,
                               const struct extension_feature *feature)
{
    return device_enables(info, feature->extension) && feature_is_on(info->pNext, feature);
}

/* Returns whether it is enabled. The structure of present timing is the largest, and its other
 * features stay off. */
static bool present_feature_add(struct device_request *request,
                                const struct device_support *support,
                                const struct extension_feature *feature)
{
    VkPhysicalDevicePresentTimingFeaturesEXT *ours =
        supports(support, feature->extension)
            ? chain_copy_bytes(&request->copies, NULL, 0, sizeof *ours)
            : NULL;
    if (ours) {
        feature_add(request, support, feature, ours);
        ours->presentAtAbsoluteTime = ours->presentAtRelativeTime = VK_FALSE;
    }
    return feature_is_enabled(&request->info, feature);
}

/* The means to learn when an image is shown: see gpu/vulkan/display/watch.c. The older present wait
 * serves where there is no newer, and for a program that has the older ids. */
static void present_features_add(struct device_request *request,
                                 const struct device_support *support)
{
    const struct present_policy *policy = &request->present_policy;
    bool has_wait2 = false;
    if (policy->may_time && support->instance->has_surface_capabilities2 &&
        present_feature_add(request, support, &present_id2)) {
        has_wait2 = policy->may_wait && present_feature_add(request, support, &present_wait2);
        if (supports(support, present_timing.extension) &&
            extension_add(request, support, KHR_CALIBRATION))
            present_feature_add(request, support, &present_timing);
    }
    if (policy->may_wait && (!has_wait2 || policy->program_has_id) &&
        supports(support, present_wait.extension) &&
        present_feature_add(request, support, &present_id))
        present_feature_add(request, support, &present_wait);
}

static void statistics_add(struct device_request *request, const struct device_support *support)
{
    VkPhysicalDeviceFeatures supported;
    support->instance->next.GetPhysicalDeviceFeatures(support->handle, &supported);
    if (!supported.pipelineStatisticsQuery)
        return;
    if (chain_find(request->info.pNext, TYPE_FEATURES_2)) {
        VkPhysicalDeviceFeatures2 *features = writable(request, TYPE_FEATURES_2);
        if (features)
            features->features.pipelineStatisticsQuery = VK_TRUE;
        return;
    }
    if (request->info.pEnabledFeatures)
        request->features = *request->info.pEnabledFeatures;
    request->features.pipelineStatisticsQuery = VK_TRUE;
    request->info.pEnabledFeatures = &request->features;
    request->changed = true;
}

static void driver_describe(struct device_request *request, const struct device_support *support)
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &driver};
    if (support->get_properties && (support->api_version >= VK_API_VERSION_1_2 ||
                                    supports(support, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)))
        support->get_properties(support->handle, &properties);
    request->driver_id = driver.driverID;
    if (driver.driverName[0])
        snprintf(request->driver, sizeof request->driver, "%s%s%s", driver.driverName,
                 driver.driverInfo[0] ? " " : "", driver.driverInfo);
    else
        snprintf(request->driver, sizeof request->driver, "version %#x",
                 request->properties.driverVersion);
}

/* An extension's queries of the physical device need it only to be supported, not enabled. */
static void hardware_describe(struct device_request *request, const struct device_support *support)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &pci};
    if (support->get_properties && supports(support, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
        support->get_properties(support->handle, &properties);
        snprintf(request->pci, sizeof request->pci, "%04x:%02x:%02x.%x", pci.pciDomain, pci.pciBus,
                 pci.pciDevice, pci.pciFunction);
    }
    if (supports(support, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
        request->get_budget = (PFN_vkGetPhysicalDeviceMemoryProperties2)properties2_function(
            support, "vkGetPhysicalDeviceMemoryProperties2",
            "vkGetPhysicalDeviceMemoryProperties2KHR");
}

void device_request_make(struct device_request *request, const struct instance *instance,
                         VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info)
{
    *request = (struct device_request){.info = *info};
    instance->next.GetPhysicalDeviceProperties(physical_device, &request->properties);
    struct device_support support =
        support_get(instance, physical_device, request->properties.apiVersion);
    request->api_version = support.api_version;
    driver_describe(request, &support);
    hardware_describe(request, &support);

    /* EXT even beside the program's KHR: a loader before 1.3.231 finds no KHR time domains. */
    if (!extension_add(request, &support, EXT_CALIBRATION))
        extension_add(request, &support, KHR_CALIBRATION);
    feature_add(request, &support, &host_query_reset, &request->host_query_reset);
    feature_add(request, &support, &timeline_semaphore, &request->timeline_semaphore);
    if (support.api_version < VK_API_VERSION_1_3)
        extension_add(request, &support, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME);
    if (settings.shaders)
        feature_add(request, &support, &executable_info, &request->executable_info);
    request->present_policy = present_policy_of(instance, physical_device, info);
    present_features_add(request, &support);
    if (settings.pipeline_statistics && !device_abilities_of(info).statistics)
        statistics_add(request, &support);
    free(support.extensions);
}

struct device_abilities device_abilities_of(const VkDeviceCreateInfo *info)
{
    const void *chain = info->pNext;
    const VkPhysicalDeviceFeatures2 *features2 = chain_find(chain, TYPE_FEATURES_2);
    const VkPhysicalDeviceFeatures *features =
        features2 ? &features2->features : info->pEnabledFeatures;
    const VkPhysicalDeviceVulkan13Features *v1_3 =
        chain_find(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    const VkPhysicalDeviceDynamicRenderingFeatures *dynamic =
        chain_find(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES);
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);

    /* A mesh draw is illegal while vertex shader invocations are being counted. */
    bool has_mesh_shaders = device_enables(info, "VK_EXT_mesh_shader") ||
                            device_enables(info, "VK_NV_mesh_shader") ||
                            device_enables(info, "VK_HUAWEI_cluster_culling_shader");
    const char *khr = device_enables(info, KHR_CALIBRATION) ? "KHR" : NULL;
    return (struct device_abilities){
        .dynamic_rendering =
            (v1_3 && v1_3->dynamicRendering) || (dynamic && dynamic->dynamicRendering),
        .host_query_reset = feature_is_on(chain, &host_query_reset),
        .timeline_semaphores = feature_is_on(chain, &timeline_semaphore),
        .statistics = features && features->pipelineStatisticsQuery && !has_mesh_shaders,
        .several_devices = group && group->physicalDeviceCount > 1,
        .tile_shading = device_enables(info, "VK_QCOM_tile_shading"),
        .performance_queries = device_enables(info, VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME),
        .creation_feedback = device_enables(info, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME),
        .executable_info = feature_is_enabled(info, &executable_info),
        .present_id = feature_is_enabled(info, &present_id),
        .present_id2 = feature_is_enabled(info, &present_id2),
        .present_wait = feature_is_enabled(info, &present_wait),
        .present_wait2 = feature_is_enabled(info, &present_wait2),
        .present_timing = feature_is_enabled(info, &present_timing),
        .google_display_timing = device_enables(info, VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME),
        .calibration_suffix = device_enables(info, EXT_CALIBRATION) ? "EXT" : khr,
    };
}
