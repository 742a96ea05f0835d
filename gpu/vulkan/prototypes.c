/* gpuzone::vulkan: stands in for those of the loader's prototypes that the engine hooks. The
 * symbols are hidden, so they serve the module that they are linked into and nothing else. */
#define VK_NO_PROTOTYPES
#include "gpu/vulkan/prototypes_abi.h"
#include "vulkan_registry.h"

/* What the linker is told to look for, so that the order of the libraries does not matter. */
const char gpuzone_vulkan_prototypes = 0;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
#define PROTOTYPE(name, type, return_, handle, parameters, arguments)            \
    VKAPI_ATTR type VKAPI_CALL vk##name parameters                               \
    {                                                                            \
        static struct prototype_site site = {"vk" #name, {NULL, NULL}};          \
        return_((PFN_vk##name)gpuzone_vulkan_route_v1(&site, handle)) arguments; \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

VULKAN_PROTOTYPES(PROTOTYPE)
