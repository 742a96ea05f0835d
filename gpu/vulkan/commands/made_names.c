/* Spelling out made-up names, and keeping them among a device's objects. */
#include "gpu/vulkan/commands/made_names.h"

#include <inttypes.h>

void constant_spell(struct short_text *text, const char *separator, const char *name,
                    uint64_t value)
{
    if (name)
        short_text_add(text, separator, "%s", name);
    else
        short_text_add(text, separator, "%" PRIu64, value);
}

const struct name_entry *made_name_add(struct device *device, uint64_t key,
                                       const struct short_text *text)
{
    const struct name_entry *entry = name_find_by_text(text->bytes);
    if (!entry)
        return NULL;
    /* Whole before it is added, since another thread may be looking for it. */
    struct made_name *name = calloc(1, sizeof *name);
    if (name)
        name->entry = entry;
    object_adopt(device, OBJECT_MADE_NAME, key | 1, name ? &name->object : NULL);
    return entry;
}
