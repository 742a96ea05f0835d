/* Names that the engine makes up from numbers, such as a pass's from its formats. Each is spelt out
 * once, and then found by a hash of those numbers, without a lock. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_MADE_NAMES_H
#define GPUZONE_GPU_VULKAN_COMMANDS_MADE_NAMES_H

#include "cpu/definitions.h"
#include "format/hash.h"
#include "gpu/short_text.h"
#include "gpu/vulkan/device/objects.h"

/* A key's hash starts with one of these. */
enum made_name_kind { MADE_FORMATS = 1, MADE_ATTACHMENTS, MADE_PASS, MADE_STAGES, MADE_LAYOUTS };

struct made_name {
    struct object object;
    const struct name_entry *entry;
};

/* Adds the name of a constant, or its number if that is newer than the headers and `name` NULL. */
void constant_spell(struct short_text *text, const char *separator, const char *name,
                    uint64_t value);

static inline const struct name_entry *made_name_find(const struct device *device, uint64_t key)
{
    const struct made_name *name = object_find(device, OBJECT_MADE_NAME, key | 1);
    return name ? name->entry : NULL;
}

/* NULL if the name cannot be kept, which is counted as a loss. */
const struct name_entry *made_name_add(struct device *device, uint64_t key,
                                       const struct short_text *text);

static inline uint32_t name_entry_id(const struct name_entry *entry)
{
    return entry ? entry->id : 0;
}

#endif
