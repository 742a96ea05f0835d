/* The table of hooks, and the GetProcAddr functions that hand them out. */
#include "gpu/vulkan/hooks.h"

#include "cpu/settings.h"
#include "gpu/unknown_command.h"
#include "gpu/vulkan/commands/command_buffer.h"
#include "gpu/vulkan/device/frame_boundary.h"
#include "gpu/vulkan/display/connection.h"
#include "gpu/vulkan/exports.h"

/* A function is hooked only where that has a use, since every hook costs the program time. Only
 * a command in a command buffer can depend on the detail, which may rise later. */
enum hook_condition {
    WHEN_ALWAYS,
    WHEN_PASSES,
    WHEN_DRAWS,
    WHEN_STATISTICS,
    /* A command may end a run of dispatches, and a buffer's first shows that no pass resumes. */
    WHEN_COMMANDS,
};

#define HOOK(name, when) {(PFN_vkVoidFunction)hook_##name, WHEN_##when},
#define COMMAND(name, when, ...) HOOK(name, when)

/* In the order of struct device_functions, where the hooked functions come first. */
static const struct device_hook {
    PFN_vkVoidFunction function;
    enum hook_condition condition;
} hooks[] = {DEVICE_HOOKS(HOOK) VULKAN_COMMANDS(COMMAND)};

const struct device_hook *hook_find(const char *name)
{
    const size_t index = device_function_index(name);
    return index < sizeof hooks / sizeof hooks[0] ? &hooks[index] : NULL;
}

static bool has_use(const struct device_hook *hook)
{
    return hook->condition != WHEN_STATISTICS || settings.pipeline_statistics;
}

static enum detail least_detail(const struct device_hook *hook, bool dynamic_rendering)
{
    switch (hook->condition) {
    case WHEN_PASSES:
        return DETAIL_PASS;
    case WHEN_DRAWS:
        return DETAIL_DRAW;
    case WHEN_COMMANDS:
        return dynamic_rendering ? DETAIL_SUBMIT : DETAIL_PASS;
    default:
        return DETAIL_SUBMIT;
    }
}

PFN_vkVoidFunction hook_or_next(const struct device_hook *hook, const struct device *device)
{
    return has_use(hook) && gates_detail >= least_detail(hook, device->abilities.dynamic_rendering)
               ? hook->function
               : device_function_at(device, (size_t)(hook - hooks));
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Commands that set state must not pass for work, even new ones: they are legal between a suspended
 * pass and its resumption, where the timestamp that work may bring is not. */
static bool may_do_work(const char *name)
{
#define NAME(name) "vk" #name,
    static const char *const idle[] = {VULKAN_IDLE_COMMANDS(NAME)};
    if (!starts_with(name, "vkCmd") || starts_with(name, "vkCmdSet") ||
        starts_with(name, "vkCmdBind") || starts_with(name, "vkCmdPush"))
        return false;
    for (size_t i = 0; i < sizeof idle / sizeof idle[0]; i++) {
        if (strcmp(name, idle[i]) == 0)
            return false;
    }
    return true;
}

/* A command that is newer than gpuzone, or provisional, can have no zone. We see to it that the
 * zones around it cover its work, and count the loss. */
static bool unknown_command_note(void *handle, const char *name)
{
    struct command_buffer *buffer = command_buffer_recall(handle);
    if (!buffer)
        return false;
    command_buffer_note_command(buffer);
    /* As a zone with no times, the command is counted once for each execution. */
    struct marks *marks = &buffer->recording->marks;
    marks_begin(marks, EDGE_LOST(LOSS_UNKNOWN_COMMAND),
                &(struct zone_start){.scope = SCOPE_DISPATCH, .name = name_id(name)});
    marks_end(marks, EDGE_LOST(LOSS_UNKNOWN_COMMAND), SCOPE_DISPATCH);
    return true;
}

/* What the program gets for a function that lies below us as `next`. */
static PFN_vkVoidFunction function_choose(const char *name, PFN_vkVoidFunction next,
                                          bool dynamic_rendering)
{
    if (!next)
        return NULL;
    const struct device_hook *hook = hook_find(name);
    if (!hook)
        return may_do_work(name) ? unknown_command_watch(name, next, unknown_command_note) : next;
    if (!has_use(hook))
        return next;
    const enum detail least = least_detail(hook, dynamic_rendering);
    return least == DETAIL_SUBMIT ? hook->function : gate_get(next, hook->function, least);
}

PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    const struct device *device = device_of(handle);
    if (present_policy_hides(&device->present_policy, name))
        return NULL;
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
    if (next && strcmp(name, "vkCreateWaylandSurfaceKHR") == 0)
        return (PFN_vkVoidFunction)hook_CreateWaylandSurfaceKHR;
    PFN_vkVoidFunction offer = instance->offers_frame_boundary ? frame_boundary_hook(name) : NULL;
    return next && offer ? offer : function_choose(name, next, true);
}
