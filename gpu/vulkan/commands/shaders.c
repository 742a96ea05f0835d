/* Shader objects: a CPU zone for making them, and at draw detail their names. */
#include "gpu/vulkan/commands/shaders.h"

#include "cpu/settings.h"

#include <inttypes.h>
#include <stdio.h>

struct hash_name hash_name(uint64_t hash)
{
    struct hash_name name;
    snprintf(name.text, sizeof name.text, "pipeline %012" PRIx64, hash >> 16);
    return name;
}

static void shader_add(struct device *device, VkShaderEXT handle, const VkShaderCreateInfoEXT *info)
{
    struct hashed_code *shader =
        object_create(device, OBJECT_SHADER, HANDLE_BITS(handle), sizeof *shader);
    if (!shader)
        return;
    shader->hash = entry_point_hash(hash_bytes(0, info->pCode, info->codeSize), info->pName);
    if (info->stage == VK_SHADER_STAGE_COMPUTE_BIT)
        shader->hash_name = name_id(hash_name(shader->hash).text);
}

VkResult hook_CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                               const VkAllocationCallbacks *allocator, VkShaderEXT *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateShadersEXT",
             result = device->next.CreateShadersEXT(handle, count, infos, allocator, created));
    /* After a failure, the shaders that were not made are null, and the others are valid. */
    for (uint32_t i = 0; settings.detail == DETAIL_DRAW && i < count; i++)
        shader_add(device, created[i], &infos[i]);
    return result;
}

void shader_set_name(const struct device *device, uint64_t handle, const char *name)
{
    struct hashed_code *shader = object_find(device, OBJECT_SHADER, handle);
    if (!shader)
        return;
    const struct name_entry *kept = name_find(name && *name ? name : NULL);
    shader->object.name = kept ? kept->id : 0;
    shader->text = kept ? kept->bytes : NULL;
}

void hook_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                            const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    struct command_buffer *buffer = command_buffer_recall(handle);
    for (uint32_t i = 0; buffer && i < count; i++) {
        struct recording_state *state = &buffer->state;
        const uint64_t shader = shaders ? HANDLE_BITS(shaders[i]) : 0;
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT) {
            state->pipeline_names[PIPELINE_COMPUTE] =
                code_name(buffer->device, OBJECT_SHADER, shader);
        } else if (stages[i] & GRAPHICS_STAGES) {
            /* Stages are often bound one by one, so the name waits for a draw. */
            state->shaders[__builtin_ctz(stages[i] & GRAPHICS_STAGES)] = shader;
            state->shaders_changed = true;
        }
    }
    command_buffer_device(buffer, handle)->next.CmdBindShadersEXT(handle, count, stages, shaders);
}

/* One byte over the limit, so that name_id() counts a cut. */
struct joined_name {
    char text[NAME_MAX_SIZE + 2];
    size_t size;
};

static void name_append(struct joined_name *name, const char *text)
{
    const size_t size = strnlen(text, sizeof name->text - 1 - name->size);
    memcpy(name->text + name->size, text, size);
    name->size += size;
    name->text[name->size] = 0;
}

static void name_join(struct joined_name *name, const char *text)
{
    if (name->size)
        name_append(name, " + ");
    name_append(name, text);
}

void shaders_name_draws(struct command_buffer *buffer)
{
    /* The stages' bits in the order of the pipeline: task and mesh come before fragment. */
    static const uint8_t order[] = {0, 1, 2, 3, 6, 7, 4};
    struct joined_name name;
    name.size = 0;
    const char *previous = NULL;
    uint64_t hash = 0;
    bool has_unnamed = false;
    for (size_t i = 0; i < sizeof order; i++) {
        const uint64_t handle = buffer->state.shaders[order[i]];
        const struct hashed_code *shader =
            handle ? object_find(buffer->device, OBJECT_SHADER, handle) : NULL;
        if (!shader)
            continue;
        const char *text = shader->text;
        hash += shader->hash;
        has_unnamed |= !text;
        if (text && text != previous)
            name_join(&name, previous = text);
    }
    if (has_unnamed)
        name_join(&name, hash_name(hash).text);
    buffer->state.pipeline_names[PIPELINE_GRAPHICS] = name.size ? name_id(name.text) : 0;
    buffer->state.shaders_changed = false;
}
