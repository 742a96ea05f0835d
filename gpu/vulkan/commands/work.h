/* What every hook of a command does, around passing it on. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_WORK_H
#define GPUZONE_GPU_VULKAN_COMMANDS_WORK_H

#include "gpu/fixed_name.h"
#include "gpu/vulkan/commands/command_buffer.h"

/* In place of a scope, for the commands that never have a zone. */
#define SCOPE_UNTIMED SCOPE_COUNT
#define SCOPE_NO_WORK ((enum mark_scope)(SCOPE_COUNT + 1))

static inline bool scope_ends_run(enum mark_scope scope)
{
    return scope != SCOPE_NO_WORK && scope != SCOPE_BARRIER;
}

static inline bool kind_has_runs(enum pipeline_kind kind)
{
    return kind == PIPELINE_COMPUTE || kind == PIPELINE_RAY_TRACING;
}

static inline void command_count(struct recording_state *state, enum mark_scope scope)
{
    if (scope == SCOPE_DRAW)
        state->counts.draws++;
    else if (scope == SCOPE_DISPATCH)
        state->counts.dispatches++;
    else if (scope == SCOPE_BARRIER)
        state->counts.barriers++;
}

/* Below draw detail most commands only need counting. This does that and returns true, or does
 * nothing. `buffer` is from command_buffer_remembered(). */
static inline __attribute__((always_inline)) bool
command_passes_by(struct command_buffer *buffer, enum mark_scope scope, enum pipeline_kind kind)
{
    if (!buffer)
        return false;
    struct recording_state *state = &buffer->state;
    const bool may_join_run = kind_has_runs(kind);
    if (!may_join_run || state->run.continued_by != kind) {
        const bool needs_shader = may_join_run || scope == SCOPE_DRAW;
        if (state->detail >= (needs_shader ? DETAIL_PASS : DETAIL_DRAW) ||
            state->place == PLACE_LEADING ||
            (state->place == PLACE_IN_RUN && scope_ends_run(scope)))
            return false;
        state->stamp_is_fresh = false;
    }
    command_count(state, scope);
    return true;
}

struct work_command {
    struct fixed_name *name;
    enum mark_scope scope;
    enum pipeline_kind pipeline; /* whose shader it runs */
    /* For its zone at draw detail. There is room for one more. */
    struct zone_argument *arguments;
    size_t argument_count;
};

/* For any other command, but for a dispatch in a run. Returns whether it has a zone of its own,
 * which command_end() ends. `buffer` may be NULL. */
bool command_begin(struct command_buffer *buffer, const struct work_command *command);
void command_end(struct command_buffer *buffer, enum mark_scope scope);

#endif
