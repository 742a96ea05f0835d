/* Reading pNext chains and lists of names, and changing them without writing to the program's. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_CHAIN_H
#define GPUZONE_GPU_VULKAN_DEVICE_CHAIN_H

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

static inline const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *each = chain;
    while (each && each->sType != type)
        each = each->pNext;
    return each;
}

/* False if the chain has a structure of that type, behind one that we do not know. */
bool chain_is_copyable(const void *chain, VkStructureType type);

/* A list that owns copied structures. Starts as NULL. */
struct chain_copy;

/* A copy of `size` bytes, followed by `extra` bytes of zeros. NULL if out of memory. */
void *chain_copy_bytes(struct chain_copy **copies, const void *bytes, size_t size, size_t extra);

bool names_contain(const char *const *names, uint32_t count, const char *name);

static inline bool device_enables(const VkDeviceCreateInfo *info, const char *extension)
{
    return names_contain(info->ppEnabledExtensionNames, info->enabledExtensionCount, extension);
}

/* Points *names at a copy with one more name. False, with nothing changed, if out of memory. */
bool names_append(const char *const **names, uint32_t *count, const char *name,
                  struct chain_copy **copies);

/* Points *chain at a copy of its start, up to the structure of the given type, and returns the copy
 * of that one. NULL, with *chain as it was, if a structure before it is unknown or memory is out.
 */
void *chain_make_writable(const void **chain, VkStructureType type, struct chain_copy **copies);

/* Takes the structure of that type out in the same way, or else leaves *chain as it was. */
void chain_remove(const void **chain, VkStructureType type, struct chain_copy **copies);

void chain_copies_free(struct chain_copy **copies);

#endif
