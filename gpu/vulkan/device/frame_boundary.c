/* VK_EXT_frame_boundary is newer than some of the headers that we build with, so it is declared
 * here. */
#include "gpu/vulkan/device/frame_boundary.h"

#define EXTENSION "VK_EXT_frame_boundary"
#define TYPE_FEATURES ((VkStructureType)1000375000)
#define TYPE_BOUNDARY ((VkStructureType)1000375001)
#define FRAME_END_BIT 1u

/* VkPhysicalDeviceFrameBoundaryFeaturesEXT */
struct frame_boundary_features {
    VkBaseOutStructure base;
    VkBool32 frame_boundary;
};

/* The start of VkFrameBoundaryEXT. */
struct frame_boundary {
    VkBaseInStructure base;
    VkFlags flags;
    uint64_t frame_id;
};

/* Also true if the driver's list cannot be had: standing in for the driver is always safe. */
static bool driver_lacks_extension(const struct instance *instance, VkPhysicalDevice handle)
{
    uint32_t count = 0;
    VkExtensionProperties *list = driver_extensions_list(instance, handle, &count);
    const bool lacks = !extensions_contain(list, count, EXTENSION);
    free(list);
    return lacks;
}

/* The loader has taken these hooks before a static copy above can make us step aside. That copy
 * must see the driver as it is, since it will be the one to stand in. */
static VkResult enumerate_extensions(VkPhysicalDevice handle, const char *layer, uint32_t *count,
                                     VkExtensionProperties *list)
{
    const struct instance *instance = instance_of(handle);
    const uint32_t room = list ? *count : UINT32_MAX;
    const VkResult result =
        instance->next.EnumerateDeviceExtensionProperties(handle, layer, count, list);
    if (result != VK_SUCCESS || (layer && *layer) || instance->is_traced_above ||
        (list ? extensions_contain(list, *count, EXTENSION)
              : !driver_lacks_extension(instance, handle)))
        return result;
    if (*count == room)
        return VK_INCOMPLETE;
    if (list)
        list[*count] = (VkExtensionProperties){EXTENSION, 1};
    ++*count;
    return VK_SUCCESS;
}

/* This chain is for output, and so writable: the feature is unlinked in place for the call. */
static void features_get(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *all,
                         PFN_vkGetPhysicalDeviceFeatures2 next)
{
    const struct instance *instance = instance_of(handle);
    VkBaseOutStructure *before = (VkBaseOutStructure *)all;
    while (before->pNext && before->pNext->sType != TYPE_FEATURES)
        before = before->pNext;
    VkBaseOutStructure *ours =
        before->pNext && !instance->is_traced_above && driver_lacks_extension(instance, handle)
            ? before->pNext
            : NULL;
    if (ours)
        before->pNext = ours->pNext;
    next(handle, all);
    if (ours) {
        before->pNext = ours;
        ((struct frame_boundary_features *)ours)->frame_boundary = VK_TRUE;
    }
}

static void features_get_core(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *all)
{
    features_get(handle, all, instance_of(handle)->next.GetPhysicalDeviceFeatures2);
}

static void features_get_khr(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *all)
{
    features_get(handle, all, instance_of(handle)->next.GetPhysicalDeviceFeatures2KHR);
}

PFN_vkVoidFunction frame_boundary_hook(const char *name)
{
    if (strcmp(name, "vkEnumerateDeviceExtensionProperties") == 0)
        return (PFN_vkVoidFunction)enumerate_extensions;
    if (strcmp(name, "vkGetPhysicalDeviceFeatures2") == 0)
        return (PFN_vkVoidFunction)features_get_core;
    if (strcmp(name, "vkGetPhysicalDeviceFeatures2KHR") == 0)
        return (PFN_vkVoidFunction)features_get_khr;
    return NULL;
}

bool frame_boundary_hide(VkDeviceCreateInfo *info, const struct instance *instance,
                         VkPhysicalDevice physical_device, struct chain_copy **copies)
{
    const bool is_enabled =
        names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount, EXTENSION);
    if (!instance->offers_frame_boundary ||
        !(is_enabled || chain_find(info->pNext, TYPE_FEATURES)) ||
        !driver_lacks_extension(instance, physical_device))
        return false;
    chain_remove(&info->pNext, TYPE_FEATURES, copies);
    const char **names =
        is_enabled ? chain_copy_bytes(copies, NULL, 0, info->enabledExtensionCount * sizeof *names)
                   : NULL;
    if (!names)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (strcmp(info->ppEnabledExtensionNames[i], EXTENSION) != 0)
            names[count++] = info->ppEnabledExtensionNames[i];
    }
    info->ppEnabledExtensionNames = names;
    info->enabledExtensionCount = count;
    return true;
}

/* The pNext of one of an array of Vulkan structures. */
static const void **chain_at(const void *infos, size_t index, size_t size)
{
    return (const void **)((const char *)infos + index * size + offsetof(VkSubmitInfo, pNext));
}

/* A mark that cannot be taken out does no harm: a driver must skip what it does not know. */
const void *frame_marks_take(struct frame_marks *marks, const struct device *device,
                             const void *infos, uint32_t count, size_t size)
{
    *marks = (struct frame_marks){.is_marked = false};
    for (uint32_t i = 0; i < count; i++) {
        const struct frame_boundary *mark = chain_find(*chain_at(infos, i, size), TYPE_BOUNDARY);
        marks->is_marked |= mark != NULL;
        if (mark && mark->flags & FRAME_END_BIT) {
            marks->ends++;
            marks->frame_id = mark->frame_id;
        }
    }
    void *copy = marks->is_marked && device->emulates_frame_boundary
                     ? chain_copy_bytes(&marks->copies, infos, count * size, 0)
                     : NULL;
    for (uint32_t i = 0; copy && i < count; i++)
        chain_remove(chain_at(copy, i, size), TYPE_BOUNDARY, &marks->copies);
    return copy ? copy : infos;
}
