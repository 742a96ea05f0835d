/* The table of hooks, and the GetProcAddr functions that hand them out. */
#include "gpu/vulkan/hooks.h"

#include "cpu/settings.h"
#include "gpu/vulkan/doors.h"
#include "gpu/vulkan/frame_boundary.h"
#include "gpu/vulkan/unknown_commands.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define HOOK(name, when)                                       \
    {"vk" #name, (PFN_vkVoidFunction)hook_##name, WHEN_##when, \
     offsetof(struct device_functions, name)},
#define COMMAND(name, when, ...) HOOK(name, when)
#define CALL(name) {"vk" #name, NULL, WHEN_ALWAYS, offsetof(struct device_functions, name)},

static const struct hook hooks[] = {DEVICE_HOOKS(HOOK) VULKAN_COMMANDS(COMMAND) DEVICE_CALLS(CALL)};

static const struct alias {
    const char *name;
    const char *core_name;
    const char *extension; /* NULL: the name that a promotion gave to core_name */
} aliases[] = {
#define ALIAS(core_name, name, extension) {"vk" #name, "vk" #core_name, extension},
    VULKAN_ALIASES(ALIAS)};

static const struct hook *entry_find(const char *core_name)
{
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        if (strcmp(hooks[i].name, core_name) == 0)
            return &hooks[i];
    }
    return NULL;
}

const struct hook *hook_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcmp(aliases[i].name, name) == 0)
            name = aliases[i].core_name;
    }
    const struct hook *hook = entry_find(name);
    return hook && hook->function ? hook : NULL;
}

static bool is_wanted(const struct hook *hook, bool dynamic_rendering)
{
    switch (hook->condition) {
    case WHEN_PASSES:
        return settings.detail >= DETAIL_PASS;
    case WHEN_DRAWS:
        return settings.detail == DETAIL_DRAW;
    case WHEN_STATISTICS:
        /* The program's own queries are commands too. */
        return settings.pipeline_statistics || dynamic_rendering;
    case WHEN_COMMANDS:
        return dynamic_rendering;
    case WHEN_TIMED_COMMANDS:
        return dynamic_rendering || settings.detail == DETAIL_DRAW;
    default:
        return true;
    }
}

static PFN_vkVoidFunction next_get(const struct device *device, const struct hook *hook)
{
    PFN_vkVoidFunction function;
    memcpy(&function, (const char *)&device->next + hook->next_offset, sizeof function);
    return function;
}

PFN_vkVoidFunction hook_or_next(const struct hook *hook, const struct device *device)
{
    return is_wanted(hook, device->abilities.dynamic_rendering) ? hook->function
                                                                : next_get(device, hook);
}

static void next_set(struct device *device, const struct hook *hook, PFN_vkVoidFunction function)
{
    if (function)
        memcpy((char *)&device->next + hook->next_offset, &function, sizeof function);
}

void device_functions_load(struct device *device, PFN_vkGetDeviceProcAddr next_function,
                           const VkDeviceCreateInfo *info)
{
    const struct instance *instance = device->instance;
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        PFN_vkVoidFunction function = next_function(device->handle, hook->name);
        /* These belong to an instance extension, and not every layer lists them for a device. */
        if (!function && strstr(hook->name, "DebugUtils"))
            function = instance->next_function(instance->handle, hook->name);
        next_set(device, hook, function);
    }
    /* A core name may be answered for a version that the program may not use; an alias whose
     * extension is enabled is always right. */
    for (const struct alias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++) {
        const struct hook *hook = entry_find(alias->core_name);
        if (alias->extension ? names_contain(info->ppEnabledExtensionNames,
                                             info->enabledExtensionCount, alias->extension)
                             : !next_get(device, hook))
            next_set(device, hook, next_function(device->handle, alias->name));
    }
    device->next.GetDeviceProcAddr = next_function;
}

void unknown_device_load(const struct instance *instance)
{
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        if (!next_get(&unknown_device, hook))
            next_set(&unknown_device, hook, instance->next_function(instance->handle, hook->name));
    }
}

/* What the program gets for a function that lies below us as `next`. */
static PFN_vkVoidFunction function_choose(const char *name, PFN_vkVoidFunction next,
                                          bool dynamic_rendering)
{
    if (!next)
        return NULL;
    const struct hook *hook = hook_find(name);
    if (!hook)
        return unknown_command_wrap(name, next);
    return is_wanted(hook, dynamic_rendering) ? hook->function : next;
}

PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    const struct device *device = device_of(handle);
    PFN_vkVoidFunction next = device->next.GetDeviceProcAddr(handle, name);
    if (device->instance)
        return function_choose(name, next, device->abilities.dynamic_rendering);
    const bool has_state = device != &unknown_device;
    return has_state && strcmp(name, "vkDestroyDevice") == 0
               ? (PFN_vkVoidFunction)hook_DestroyDevice
               : next;
}

PFN_vkVoidFunction gpuzone_private_vulkan_device_function(VkDevice handle, const char *name)
{
    return hook_GetDeviceProcAddr(handle, name);
}

PFN_vkVoidFunction gpuzone_private_vulkan_instance_function(VkInstance handle, const char *name)
{
    const struct instance *instance = instance_of(handle);
    if (!instance)
        return NULL;
    if (strcmp(name, "vkDestroyInstance") == 0)
        return (PFN_vkVoidFunction)hook_DestroyInstance;
    PFN_vkVoidFunction next = instance->next_function(handle, name);
    if (instance->is_traced_above)
        return next;
    if (next && strcmp(name, "vkDestroySurfaceKHR") == 0)
        return (PFN_vkVoidFunction)hook_DestroySurfaceKHR;
    PFN_vkVoidFunction offer = instance->offers_frame_boundary ? frame_boundary_hook(name) : NULL;
    return next && offer ? offer : function_choose(name, next, true);
}
