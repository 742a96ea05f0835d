/* The hooks that bind pipelines and shader objects. Below draw detail, where draws are not seen, a
 * bind in a pass counts as one use. */
#include "gpu/vulkan/commands/binds.h"

static void shader_bind(struct command_buffer *buffer, enum pipeline_kind kind,
                        struct used_shader used)
{
    struct recording_state *state = &buffer->state;
    state->bound.used[kind] = used;
    if (kind == state->run.continued_by)
        state->run.continued_by = PIPELINE_NONE;
    if (kind != PIPELINE_GRAPHICS)
        return;
    state->bound.is_for_next_pass = !state->in_pass;
    state->bound.formats = state->pass.target.attachments.formats;
    if (state->in_pass && state->detail != DETAIL_DRAW)
        tally_add(&buffer->tally, used, 1);
}

void binds_join_objects(struct command_buffer *buffer)
{
    struct bound_shaders *bound = &buffer->state.bound;
    const size_t count = sizeof bound->objects / sizeof bound->objects[0];
    bound->changed_stages = 0;
    bound->has_objects = false;
    for (size_t i = 0; i < count; i++)
        bound->has_objects |= bound->objects[i] != 0;
    /* Nothing can be drawn without one of these. */
    if (bound->objects[__builtin_ctz(VK_SHADER_STAGE_VERTEX_BIT)] ||
        bound->objects[__builtin_ctz(VK_SHADER_STAGE_MESH_BIT_EXT)])
        shader_bind(buffer, PIPELINE_GRAPHICS,
                    shader_of_objects(buffer->device, bound->objects, count));
    else
        bound->used[PIPELINE_GRAPHICS] = (struct used_shader){0};
}

/* Call before these stages are bound. Unseen draws may have used what that replaces. */
static void stages_replace(struct command_buffer *buffer, uint32_t stages)
{
    if (buffer->state.bound.changed_stages & stages && buffer->state.in_pass &&
        buffer->state.detail != DETAIL_DRAW)
        binds_join_objects(buffer);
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

static void pipeline_bind(struct command_buffer *buffer, enum pipeline_kind kind, uint64_t pipeline)
{
    struct bound_shaders *bound = &buffer->state.bound;
    buffer->state.counts.pipeline_binds++;
    /* It replaces all shader objects of its stages. */
    if (kind == PIPELINE_GRAPHICS && (bound->has_objects || bound->changed_stages)) {
        stages_replace(buffer, GRAPHICS_STAGES);
        memset(bound->objects, 0, sizeof bound->objects);
        bound->changed_stages = 0;
        bound->has_objects = false;
    }
    if (kind != PIPELINE_NONE)
        shader_bind(buffer, kind, shader_of_pipeline(buffer->device, pipeline));
}

/* A gate may lead here for another command buffer's sake. */
static bool follows_binds(const struct command_buffer *buffer)
{
    return buffer && buffer->state.detail != DETAIL_SUBMIT;
}

void hook_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint bind_point, VkPipeline bound)
{
    struct command_buffer *buffer = command_buffer_recall(handle);
    if (follows_binds(buffer))
        pipeline_bind(buffer, kind_of(bind_point), HANDLE_BITS(bound));
    command_buffer_device(buffer, handle)->next.CmdBindPipeline(handle, bind_point, bound);
}

static void objects_bind(struct command_buffer *buffer, uint32_t count,
                         const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    struct bound_shaders *bound = &buffer->state.bound;
    uint32_t graphics_stages = 0;
    for (uint32_t i = 0; i < count; i++)
        graphics_stages |= stages[i] & GRAPHICS_STAGES;
    stages_replace(buffer, graphics_stages);
    bound->changed_stages |= graphics_stages;
    buffer->state.counts.pipeline_binds++;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t shader = shaders ? HANDLE_BITS(shaders[i]) : 0;
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
            shader_bind(buffer, PIPELINE_COMPUTE, shader_of_objects(buffer->device, &shader, 1));
        else if (stages[i] & GRAPHICS_STAGES)
            bound->objects[__builtin_ctz(stages[i] & GRAPHICS_STAGES)] = shader;
    }
}

void hook_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                            const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    struct command_buffer *buffer = command_buffer_recall(handle);
    if (follows_binds(buffer))
        objects_bind(buffer, count, stages, shaders);
    command_buffer_device(buffer, handle)->next.CmdBindShadersEXT(handle, count, stages, shaders);
}
