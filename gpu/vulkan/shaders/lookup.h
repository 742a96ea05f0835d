/* Finding the shader of what a command buffer binds. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_LOOKUP_H
#define GPUZONE_GPU_VULKAN_SHADERS_LOOKUP_H

#include "gpu/vulkan/device/objects.h"
#include "gpu/vulkan/shaders/stage_sets.h"

#define GRAPHICS_STAGES \
    (VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT)

struct pipeline {
    struct object object;
    const struct shader *shader;           /* the set's, or NULL */
    const struct name_entry *_Atomic name; /* the program's, or NULL */
    struct stage_set *set;                 /* NULL if it has no stages, or they are unknown */
    bool is_unknown;
    VkPipeline twin; /* of a library: see capture.h */
    const struct device *device;
};

/* Either may be NULL. */
struct used_shader {
    const struct shader *shader;
    const struct name_entry *name; /* what its zones are called */
};

/* Takes no lock. */
static inline struct used_shader shader_of_pipeline(const struct device *device, uint64_t handle)
{
    const struct pipeline *pipeline = object_find(device, OBJECT_PIPELINE, handle);
    if (!pipeline)
        return (struct used_shader){NULL, NULL};
    struct used_shader used = {pipeline->shader, pipeline->name};
    if (!used.name && used.shader)
        used.name = used.shader->made_up_name;
    return used;
}

/* Takes up to 8 shader objects, with 0 for a stage that has none: one for compute, or those of
 * graphics by their stages' bits. Takes a lock only the first time that they are used together. */
struct used_shader shader_of_objects(struct device *device, const uint64_t *handles, size_t count);

/* These two take the name that the program gave the object, or NULL. */
void pipeline_set_name(const struct device *device, uint64_t handle, const struct name_entry *name);
void shader_object_set_name(const struct device *device, uint64_t handle,
                            const struct name_entry *name);

#endif
