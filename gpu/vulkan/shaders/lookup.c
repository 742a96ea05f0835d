/* A pipeline's name. Shader objects are found in shader_objects.c. */
#include "gpu/vulkan/shaders/lookup.h"

void pipeline_set_name(const struct device *device, uint64_t handle, const struct name_entry *name)
{
    struct pipeline *pipeline = object_find(device, OBJECT_PIPELINE, handle);
    if (!pipeline)
        return;
    pipeline->name = name;
    if (name && pipeline->set)
        shader_note_name(pipeline->set->shader, name->id);
}
