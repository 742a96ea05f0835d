/* The hooks of the commands that do work, generated from the registry. At draw detail each draw,
 * dispatch and transfer gets a zone, and at pass detail each run of dispatches. */
#include "gpu/vulkan/commands/work.h"

#include "cpu/settings.h"
#include "gpu/vulkan/commands/binds.h"
#include "gpu/vulkan/commands/statistics.h"

static void zone_begin(struct command_buffer *buffer, const struct work_command *command)
{
    const struct used_shader used = buffer->state.bound.used[command->pipeline];
    size_t count = command->argument_count;
    if (count >= ZONE_MAX_ARGUMENTS)
        count = ZONE_MAX_ARGUMENTS - 1;
    if (used.shader)
        command->arguments[count++] = zone_argument_shader(used.shader);
    command_buffer_command_begin(
        buffer,
        (struct zone_start){.scope = command->scope,
                            .name = used.name ? used.name->id : fixed_name_id(command->name),
                            .arguments = command->arguments,
                            .argument_count = count});
    if (command->pipeline == PIPELINE_COMPUTE && !buffer->state.statistics.count)
        statistics_begin(buffer, command->scope);
}

/* Has a dispatch join the run, or begin one. Pipelines that have the same shader and the same name
 * could not be told apart, so they share a run. */
static inline __attribute__((always_inline)) void
run_extend(struct command_buffer *buffer, enum pipeline_kind kind, struct fixed_name *name)
{
    struct recording_state *state = &buffer->state;
    const struct used_shader used = state->bound.used[kind];
    if (state->place != PLACE_IN_RUN || used.shader != state->run.used.shader ||
        used.name != state->run.used.name) {
        command_buffer_begin_run(buffer, used, used.name ? used.name->id : fixed_name_id(name));
        if (settings.pipeline_statistics && kind == PIPELINE_COMPUTE) {
            command_buffer_mark_run(buffer);
            statistics_begin(buffer, SCOPE_DISPATCH);
        }
    }
    state->run.continued_by = kind;
    state->counts.dispatches++;
}

static inline bool belongs_in_run(const struct command_buffer *buffer, enum pipeline_kind kind)
{
    return kind_has_runs(kind) && buffer && buffer->state.detail == DETAIL_PASS &&
           !buffer->state.in_pass && buffer->state.place != PLACE_SUSPENDED;
}

bool command_begin(struct command_buffer *buffer, const struct work_command *command)
{
    if (!buffer)
        return false;
    struct recording_state *state = &buffer->state;
    const bool is_timed = state->detail == DETAIL_DRAW && command->scope < SCOPE_COUNT;
    /* Generated draws may bind any pipeline, and so they count as an unknown one's. */
    if (command->scope == SCOPE_DRAW && state->in_pass) {
        binds_settle(buffer);
        tally_add(&buffer->tally, state->bound.used[command->pipeline], 1);
    }
    if (is_timed) {
        command_buffer_prepare(buffer);
        zone_begin(buffer, command);
    } else if (state->place != PLACE_IN_RUN || scope_ends_run(command->scope)) {
        command_buffer_note_command(buffer);
    }
    command_count(state, command->scope);
    return is_timed;
}

void command_end(struct command_buffer *buffer, enum mark_scope scope)
{
    if (buffer->state.statistics_scope == scope)
        command_buffer_end_statistics(buffer);
    command_buffer_zone_end(buffer, scope);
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

/* Below draw detail a draw must count for nothing, whether or not its gate leads here. */
#define IS_UNSEEN_DRAWS(buffer) ((buffer) && (buffer)->state.detail != DETAIL_DRAW)
#define IS_UNSEEN_COMMANDS(buffer) false

/* The local names must differ from those of Vulkan's parameters. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists. */
#define COMMAND_HOOK(name, when, parameters, arguments, our_scope, pipeline_kind, counts)         \
    static __attribute__((noinline)) void any_##name parameters                                   \
    {                                                                                             \
        static struct fixed_name our_name = {"vk" #name, 0};                                      \
        struct command_buffer *ours = command_buffer_recall(commandBuffer);                       \
        if (IS_UNSEEN_##when(ours)) {                                                             \
            ours->device->next.name arguments;                                                    \
            return;                                                                               \
        }                                                                                         \
        if (belongs_in_run(ours, pipeline_kind)) {                                                \
            run_extend(ours, pipeline_kind, &our_name);                                           \
            ours->device->next.name arguments;                                                    \
            return;                                                                               \
        }                                                                                         \
        struct zone_argument our_counts[] = {counts{0}};                                          \
        const struct work_command our_command = {&our_name, our_scope, pipeline_kind, our_counts, \
                                                 sizeof our_counts / sizeof our_counts[0] - 1};   \
        const bool is_timed = command_begin(ours, &our_command);                                  \
        command_buffer_device(ours, commandBuffer)->next.name arguments;                          \
        if (is_timed)                                                                             \
            command_end(ours, our_command.scope);                                                 \
    }                                                                                             \
    void hook_##name parameters                                                                   \
    {                                                                                             \
        struct command_buffer *ours = command_buffer_remembered(commandBuffer);                   \
        if (IS_UNSEEN_##when(ours) || command_passes_by(ours, our_scope, pipeline_kind))          \
            ours->device->next.name arguments;                                                    \
        else                                                                                      \
            any_##name arguments;                                                                 \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

VULKAN_COMMANDS(COMMAND_HOOK)
