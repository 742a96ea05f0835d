/* Naming draws and dispatches by their shaders. Used at draw detail only. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_SHADERS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_SHADERS_H

#include "format/hash.h"
#include "gpu/vulkan/commands/command_buffer.h"

#define GRAPHICS_STAGES \
    (VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT)

/* A shader module, a shader object or a pipeline. */
struct hashed_code {
    struct object object;
    uint64_t hash;            /* of code alone, so it is the same in every run */
    uint32_t hash_name;       /* 0 for a graphics shader object: those are named together */
    const char *_Atomic text; /* a shader object's object.name, or NULL */
};

/* The name that the program gave a pipeline or a compute shader, or else its hash's. 0 if unknown.
 */
static inline uint32_t code_name(const struct device *device, enum object_type type,
                                 uint64_t handle)
{
    const struct hashed_code *code = object_find(device, type, handle);
    const uint32_t name = code ? code->object.name : 0;
    return name || !code ? name : code->hash_name;
}

static inline uint64_t entry_point_hash(uint64_t code_hash, const char *entry_point)
{
    return hash_bytes(code_hash, entry_point, entry_point ? strlen(entry_point) : 0);
}

/* The name of unnamed shaders, given the sum of their entry points' hashes. It is the same whether
 * they are a pipeline's or shader objects. */
struct hash_name {
    char text[32];
};
struct hash_name hash_name(uint64_t hash);

/* An empty name takes the old one away. */
void shader_set_name(const struct device *device, uint64_t handle, const char *name);

/* Sets the name of the draws that follow from the shader objects that are bound. */
void shaders_name_draws(struct command_buffer *buffer);

/* Call when a graphics pipeline is bound, which replaces all shader objects of its stages. */
static inline void shaders_unbind(struct command_buffer *buffer)
{
    memset(buffer->state.shaders, 0, sizeof buffer->state.shaders);
    buffer->state.shaders_changed = false;
}

#endif
