/* A device's table of functions, and command buffers of our own. */
#include "gpu/vulkan/device/device.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static struct handle_node *_Atomic no_objects[32];
struct device unknown_device = {.objects = HANDLE_MAP_INIT(no_objects)};

bool device_create_command_pool(const struct device *device, uint32_t family, VkCommandPool *pool)
{
    const VkCommandPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = family,
    };
    if (device->next.CreateCommandPool(device->handle, &info, NULL, pool) != VK_SUCCESS)
        *pool = VK_NULL_HANDLE;
    return *pool != VK_NULL_HANDLE;
}

bool device_allocate_command_buffer(const struct device *device, VkCommandPool pool,
                                    VkCommandBuffer *buffer)
{
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    if (device->next.AllocateCommandBuffers(device->handle, &info, buffer) != VK_SUCCESS ||
        (device->set_loader_data && device->set_loader_data(device->handle, *buffer) != VK_SUCCESS))
        *buffer = NULL;
    return *buffer != NULL;
}

#define CALL_NAME(name) "vk" #name,
#define HOOK_NAME(name, ...) "vk" #name,

/* In the order of struct device_functions. */
static const char *const names[] = {DEVICE_HOOKS(HOOK_NAME) VULKAN_COMMANDS(HOOK_NAME)
                                        DEVICE_CALLS(CALL_NAME)};
_Static_assert(sizeof(struct device_functions) == COUNT_OF(names) * sizeof(PFN_vkVoidFunction),
               "a name for each member");

static const struct function_alias {
    const char *name;
    size_t index;
    const char *extension; /* NULL: the alias is the name that a promotion to the core gave */
} aliases[] = {
#define ALIAS(member, name, extension) \
    {"vk" #name, offsetof(struct device_functions, member) / sizeof(PFN_vkVoidFunction), extension},
    VULKAN_ALIASES(ALIAS)};

size_t device_function_index(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcmp(aliases[i].name, name) == 0)
            return aliases[i].index;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(names[i], name) == 0)
            return i;
    }
    return SIZE_MAX;
}

PFN_vkVoidFunction device_function_at(const struct device *device, size_t index)
{
    PFN_vkVoidFunction function;
    memcpy(&function, (const char *)&device->next + index * sizeof function, sizeof function);
    return function;
}

static void function_set(struct device *device, size_t index, PFN_vkVoidFunction function)
{
    if (function)
        memcpy((char *)&device->next + index * sizeof function, &function, sizeof function);
}

void device_load_functions(struct device *device, PFN_vkGetDeviceProcAddr next_function,
                           const VkDeviceCreateInfo *info)
{
    const struct instance *instance = device->instance;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        PFN_vkVoidFunction function = next_function(device->handle, names[i]);
        /* These belong to an instance extension, and not every layer lists them for a device. */
        if (!function && strstr(names[i], "DebugUtils"))
            function = instance->next_function(instance->handle, names[i]);
        function_set(device, i, function);
    }
    /* A core name may be answered for a version that the program may not use; an alias whose
     * extension is enabled is always right. */
    for (const struct function_alias *alias = aliases; alias < aliases + COUNT_OF(aliases);
         alias++) {
        if (alias->extension ? names_contain(info->ppEnabledExtensionNames,
                                             info->enabledExtensionCount, alias->extension)
                             : !device_function_at(device, alias->index))
            function_set(device, alias->index, next_function(device->handle, alias->name));
    }
    device->next.GetDeviceProcAddr = next_function;
}

void unknown_device_load(const struct instance *instance)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!device_function_at(&unknown_device, i))
            function_set(&unknown_device, i, instance->next_function(instance->handle, names[i]));
    }
}
