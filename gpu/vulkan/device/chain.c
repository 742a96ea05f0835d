/* Copying the start of a chain, of VkDeviceCreateInfo or of what is given to a queue, and other
 * arguments that we change. */
#include "gpu/vulkan/device/chain.h"

#include "vulkan_registry.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

struct chain_copy {
    struct chain_copy *next;
    max_align_t structure[];
};

/* 0 if the type is unknown. */
static size_t structure_size(VkStructureType type)
{
#define CASE(number, structure) \
    case number:                \
        return sizeof(structure);
    switch ((uint32_t)type) {
        VULKAN_EXTENSION_STRUCTS(CASE) /* NOLINT(bugprone-branch-clone) */
        CASE(VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VkLayerDeviceCreateInfo)
    }
    return 0;
}

bool chain_is_copyable(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *wanted = chain_find(chain, type);
    for (const VkBaseInStructure *each = chain; wanted && each != wanted; each = each->pNext) {
        if (!structure_size(each->sType))
            return false;
    }
    return true;
}

void *chain_copy_bytes(struct chain_copy **copies, const void *bytes, size_t size, size_t extra)
{
    struct chain_copy *copy = calloc(1, sizeof *copy + size + extra);
    if (!copy)
        return NULL;
    copy->next = *copies;
    *copies = copy;
    return size ? memcpy(copy->structure, bytes, size) : copy->structure;
}

bool names_contain(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}

bool names_append(const char *const **names, uint32_t *count, const char *name,
                  struct chain_copy **copies)
{
    const char **longer = chain_copy_bytes(copies, *names, *count * sizeof name, sizeof name);
    if (longer) {
        longer[(*count)++] = name;
        *names = longer;
    }
    return longer != NULL;
}

void *chain_make_writable(const void **chain, VkStructureType type, struct chain_copy **copies)
{
    VkBaseInStructure head = {.pNext = *chain};
    for (VkBaseInStructure *last = &head; last->pNext;) {
        size_t size = structure_size(last->pNext->sType);
        VkBaseInStructure *structure = size ? chain_copy_bytes(copies, last->pNext, size, 0) : NULL;
        if (!structure)
            break;
        last->pNext = structure;
        last = structure;
        if (last->sType == type) {
            *chain = head.pNext;
            return last;
        }
    }
    return NULL;
}

void chain_remove(const void **chain, VkStructureType type, struct chain_copy **copies)
{
    const VkBaseInStructure *unwanted = chain_find(*chain, type);
    if (!unwanted)
        return;
    if (unwanted == *chain) {
        *chain = unwanted->pNext;
    } else if ((unwanted = chain_make_writable(chain, type, copies))) {
        VkBaseInStructure *before = (VkBaseInStructure *)*chain;
        while (before->pNext != unwanted)
            before = (VkBaseInStructure *)before->pNext;
        before->pNext = unwanted->pNext;
    }
}

void chain_copies_free(struct chain_copy **copies)
{
    while (*copies) {
        struct chain_copy *copy = *copies;
        *copies = copy->next;
        free(copy);
    }
}
