/* The hooks of the commands that do work, generated from the registry. Draws, dispatches and
 * transfers get zones at draw detail. */
#include "cpu/settings.h"
#include "gpu/fixed_name.h"
#include "gpu/vulkan/commands/shaders.h"
#include "gpu/vulkan/commands/statistics.h"

static void command_begin(struct command_buffer *buffer, struct fixed_name *command,
                          enum mark_scope scope, enum pipeline_kind pipeline,
                          const struct zone_argument *arguments, size_t count)
{
    if (pipeline == PIPELINE_GRAPHICS && buffer->state.shaders_changed)
        shaders_name_draws(buffer);
    uint32_t name = buffer->state.pipeline_names[pipeline];
    command_buffer_zone_begin(buffer,
                              (struct zone_start){.scope = scope,
                                                  .name = name ? name : fixed_name_id(command),
                                                  .arguments = arguments,
                                                  .argument_count = count});
    if (pipeline == PIPELINE_COMPUTE && !buffer->state.statistics.count)
        statistics_begin(buffer, scope);
}

static void command_end(struct command_buffer *buffer, enum mark_scope scope)
{
    if (buffer->state.statistics_scope == scope)
        statistics_end(buffer);
    command_buffer_zone_end(buffer, scope);
}

/* Returns whether the command is to be timed. */
static inline bool command_note(struct command_buffer *buffer, enum mark_scope scope)
{
    if (buffer)
        command_buffer_note_command(buffer);
    return buffer && scope != SCOPE_COUNT && settings.detail == DETAIL_DRAW;
}

/* The scope of generated commands, which may be draws, dispatches or ray traces. */
static inline enum mark_scope scope_of_stages(VkShaderStageFlags stages)
{
    return stages & GRAPHICS_STAGES ? SCOPE_DRAW : SCOPE_DISPATCH;
}

static inline enum mark_scope scope_of_bind_point(VkPipelineBindPoint bind_point)
{
    return bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS ? SCOPE_DRAW : SCOPE_DISPATCH;
}

#define COUNT(key, value) zone_argument_uint(FIXED_NAME(key), value),

/* Below draw detail only a buffer's first command matters, and the rest pass by a jump.
 * The local names must differ from those of Vulkan's parameters. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists. */
#define COMMAND_HOOK(name, when, parameters, arguments, scope, pipeline_kind, counts)       \
    static __attribute__((noinline)) void any_##name parameters                             \
    {                                                                                       \
        struct command_buffer *ours = command_buffer_recall(commandBuffer);                 \
        const enum mark_scope our_scope = scope;                                            \
        const bool is_timed = command_note(ours, our_scope);                                \
        if (is_timed) {                                                                     \
            static struct fixed_name our_name = {"vk" #name, 0};                            \
            const struct zone_argument our_counts[] = {counts{0}};                          \
            const size_t our_count = sizeof our_counts / sizeof our_counts[0] - 1;          \
            command_begin(ours, &our_name, our_scope, pipeline_kind, our_counts,            \
                          our_count < ZONE_MAX_ARGUMENTS ? our_count : ZONE_MAX_ARGUMENTS); \
        }                                                                                   \
        command_buffer_device(ours, commandBuffer)->next.name arguments;                    \
        if (is_timed)                                                                       \
            command_end(ours, our_scope);                                                   \
    }                                                                                       \
    void hook_##name parameters                                                             \
    {                                                                                       \
        const struct command_buffer *ours = command_buffer_remembered(commandBuffer);       \
        if (ours && ours->state.place != PLACE_LEADING && settings.detail != DETAIL_DRAW)   \
            ours->device->next.name arguments;                                              \
        else                                                                                \
            any_##name arguments;                                                           \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

VULKAN_COMMANDS(COMMAND_HOOK)
