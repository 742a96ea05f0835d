/* Binding pipelines and shader objects. */
#include "gpu/vulkan/commands/shaders.h"

static uint32_t name_of(struct used_shader used)
{
    return used.name ? used.name->id : 0;
}

static enum pipeline_kind kind_of(VkPipelineBindPoint bind_point)
{
    switch (bind_point) {
    case VK_PIPELINE_BIND_POINT_GRAPHICS:
        return PIPELINE_GRAPHICS;
    case VK_PIPELINE_BIND_POINT_COMPUTE:
        return PIPELINE_COMPUTE;
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR:
        return PIPELINE_RAY_TRACING;
    default:
        return PIPELINE_NONE;
    }
}

void hook_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint bind_point, VkPipeline bound)
{
    const struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(device, handle);
    const enum pipeline_kind kind = kind_of(bind_point);
    if (buffer && kind != PIPELINE_NONE)
        buffer->state.pipeline_names[kind] =
            name_of(shader_of_pipeline(device, HANDLE_BITS(bound)));
    if (buffer && bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
        memset(buffer->state.shaders, 0, sizeof buffer->state.shaders);
        buffer->state.shaders_changed = false;
    }
    device->next.CmdBindPipeline(handle, bind_point, bound);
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
                name_of(shader_of_objects(buffer->device, &shader, 1));
        } else if (stages[i] & GRAPHICS_STAGES) {
            /* Stages are often bound one by one, so the name waits for a draw. */
            state->shaders[__builtin_ctz(stages[i] & GRAPHICS_STAGES)] = shader;
            state->shaders_changed = true;
        }
    }
    command_buffer_device(buffer, handle)->next.CmdBindShadersEXT(handle, count, stages, shaders);
}

void shaders_name_draws(struct command_buffer *buffer)
{
    buffer->state.pipeline_names[PIPELINE_GRAPHICS] =
        name_of(shader_of_objects(buffer->device, buffer->state.shaders, 8));
    buffer->state.shaders_changed = false;
}
