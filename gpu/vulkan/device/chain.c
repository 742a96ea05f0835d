/* Copying the start of a chain of VkDeviceCreateInfo, or of what is given to a queue. */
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

void *chain_make_writable(const void **chain, VkStructureType type, struct chain_copy **copies)
{
    VkBaseInStructure head = {.pNext = *chain};
    for (VkBaseInStructure *last = &head; last->pNext;) {
        size_t size = structure_size(last->pNext->sType);
        struct chain_copy *copy = size ? malloc(sizeof *copy + size) : NULL;
        if (!copy)
            break;
        copy->next = *copies;
        *copies = copy;
        VkBaseInStructure *structure = memcpy(copy->structure, last->pNext, size);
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
