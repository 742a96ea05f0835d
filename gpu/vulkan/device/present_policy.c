/* A validation or capture layer sees every call, and may replace every handle with its own.
 *
 * If it is older than present timing, it passes those calls on with its own handle for the
 * swapchain, and the driver crashes. Present wait is no good under any such layer: validation
 * reports our thread's legal waits as races, and a capture would record each of them. */
#include "gpu/vulkan/device/present_policy.h"

#include "cpu/settings.h"
#include "os/process.h"
#include "os/stacks.h"

#include <stdlib.h>
#include <string.h>

#define MOST_TOOLS 16u

static PFN_vkVoidFunction function_below(const struct instance *instance, const char *name)
{
    return instance->next_function(instance->handle, name);
}

static bool has_tool(const struct instance *instance, VkPhysicalDevice physical_device)
{
    const PFN_vkGetPhysicalDeviceToolPropertiesEXT list =
        (PFN_vkGetPhysicalDeviceToolPropertiesEXT)function_below(
            instance, "vkGetPhysicalDeviceToolPropertiesEXT");
    VkPhysicalDeviceToolPropertiesEXT *tools = calloc(MOST_TOOLS, sizeof *tools);
    uint32_t count = MOST_TOOLS;
    VkToolPurposeFlagsEXT purposes = 0;
    for (uint32_t i = 0; tools && i < count; i++)
        tools[i].sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES_EXT;
    if (list && tools && list(physical_device, &count, tools) >= 0) {
        for (uint32_t i = 0; i < count; i++)
            purposes |= tools[i].purposes;
    }
    free(tools);
    return purposes & (VK_TOOL_PURPOSE_VALIDATION_BIT_EXT | VK_TOOL_PURPOSE_TRACING_BIT_EXT);
}

/* Only a layer that intercepts all that it knows has a use for vkGetRenderAreaGranularity. Above
 * the loader this cannot be told, since every function is the loader's own. */
static bool tool_knows_timing(const struct instance *instance)
{
    const uintptr_t known = (uintptr_t)function_below(instance, "vkGetRenderAreaGranularity");
    const uintptr_t timing = (uintptr_t)function_below(instance, "vkGetPastPresentationTimingEXT");
    struct os_module tool;
    return instance->through_layer && os_module_find((const void *)known, &tool) &&
           timing - tool.start < tool.size;
}

/* No display shows such a swapchain. Mesa has offered present wait without implementing it there,
 * so that a wait calls a null pointer. */
static bool may_be_headless(const struct instance *instance)
{
    const char *is_forced = os_variable("MESA_VK_WSI_HEADLESS_SWAPCHAIN");
    return instance->has_headless_surface || (is_forced && strcmp(is_forced, "0") != 0);
}

struct present_policy present_policy_of(const struct instance *instance,
                                        VkPhysicalDevice physical_device,
                                        const VkDeviceCreateInfo *info)
{
    const VkPhysicalDevicePresentIdFeaturesKHR *id =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR);
    struct present_policy policy = {
        .program_has_id = id && id->presentId,
        .program_has_wait = device_enables(info, "VK_KHR_present_wait"),
        .program_has_wait2 = device_enables(info, "VK_KHR_present_wait2"),
        .program_has_timing = device_enables(info, "VK_EXT_present_timing"),
    };
    if (device_enables(info, VK_KHR_SWAPCHAIN_EXTENSION_NAME) && !settings.no_display_timing) {
        const bool is_under_tool = has_tool(instance, physical_device);
        /* vkCreateSharedSwapchainsKHR, which we do not see, can retire a swapchain under a wait. */
        policy.may_wait = !is_under_tool && !may_be_headless(instance) &&
                          !device_enables(info, VK_KHR_DISPLAY_SWAPCHAIN_EXTENSION_NAME);
        policy.may_time = !is_under_tool || tool_knows_timing(instance);
    }
    return policy;
}

bool present_policy_hides(const struct present_policy *policy, const char *name)
{
    if (strcmp(name, "vkWaitForPresentKHR") == 0)
        return policy->may_wait && !policy->program_has_wait;
    if (strcmp(name, "vkWaitForPresent2KHR") == 0)
        return policy->may_wait && !policy->program_has_wait2;
    return policy->may_time && !policy->program_has_timing &&
           (strcmp(name, "vkGetPastPresentationTimingEXT") == 0 ||
            strcmp(name, "vkSetSwapchainPresentTimingQueueSizeEXT") == 0 ||
            strcmp(name, "vkGetSwapchainTimingPropertiesEXT") == 0 ||
            strcmp(name, "vkGetSwapchainTimeDomainPropertiesEXT") == 0);
}
