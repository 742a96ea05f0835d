/* gpuzone::vulkan: stands in for those of the loader's prototypes that the engine hooks. The
 * symbols are hidden, so they serve the module that they are linked into and nothing else. */
#define VK_NO_PROTOTYPES
#include "gpu/vulkan/route.h"
#include "vulkan_registry.h"

/* What the linker is told to look for, so that the order of the libraries does not matter. */
const char gpuzone_vulkan_prototypes = 0;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
#define PROTOTYPE(name, type, return_, handle, parameters, arguments)             \
    VKAPI_ATTR type VKAPI_CALL vk##name parameters                                \
    {                                                                             \
        static struct gpuzone_vulkan_route route = {"vk" #name, {NULL, NULL}};    \
        return_((PFN_vk##name)gpuzone_vulkan_route_v1(&route, handle)) arguments; \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

VULKAN_PROTOTYPES(PROTOTYPE)

/* clang-format off */
PROTOTYPE(GetInstanceProcAddr, PFN_vkVoidFunction, return, NULL,
          (VkInstance instance, const char *pName), (instance, pName))
PROTOTYPE(CreateInstance, VkResult, return, NULL,
          (const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *instance),
          (info, allocator, instance))
PROTOTYPE(DestroyInstance, void, , instance,
          (VkInstance instance, const VkAllocationCallbacks *allocator), (instance, allocator))
PROTOTYPE(CreateDevice, VkResult, return, physical_device,
          (VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
           const VkAllocationCallbacks *allocator, VkDevice *device),
          (physical_device, info, allocator, device))
PROTOTYPE(DestroySurfaceKHR, void, , instance,
          (VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks *allocator),
          (instance, surface, allocator))
PROTOTYPE(EnumerateDeviceExtensionProperties, VkResult, return, physical_device,
          (VkPhysicalDevice physical_device, const char *layer, uint32_t *count,
           VkExtensionProperties *extensions),
          (physical_device, layer, count, extensions))
PROTOTYPE(GetPhysicalDeviceFeatures2, void, , physical_device,
          (VkPhysicalDevice physical_device, VkPhysicalDeviceFeatures2 *features),
          (physical_device, features))
/* clang-format on */
