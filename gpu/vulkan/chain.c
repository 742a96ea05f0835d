/* Copying the start of a chain of VkDeviceCreateInfo, or of what is given to a queue. */
#include "gpu/vulkan/chain.h"

#include "vulkan_registry.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

struct chain_copy {
    struct chain_copy *next;
    max_align_t structure[];
};

struct structure_size {
    uint32_t type;
    uint32_t size;
};

static int compare_types(const void *a, const void *b)
{
    const struct structure_size *first = a, *second = b;
    return (first->type > second->type) - (first->type < second->type);
}

/* 0 if it is unknown. */
static size_t structure_size(VkStructureType type)
{
#define ROW(type, structure) {type, sizeof(structure)},
    static const struct structure_size sizes[] = {VULKAN_EXTENSION_STRUCTS(ROW)};
    if (type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
        return sizeof(VkLayerDeviceCreateInfo);
    const struct structure_size *found =
        bsearch(&(struct structure_size){.type = (uint32_t)type}, sizes,
                sizeof sizes / sizeof sizes[0], sizeof sizes[0], compare_types);
    return found ? found->size : 0;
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
