/* The hooks only count draws. They are put down to a program when that is about to change. */
#include "gpu/opengl/bindings.h"

#include "gpu/opengl/pass_contents.h"
#include "gpu/opengl/programs.h"

#define COMPUTE_WORK_GROUP_SIZE 0x8267

/* Belongs to one context, and needs the lock of its share group. */
struct gl_pipeline {
    struct gl_program *programs[GL_STAGE_UNKNOWN];
    const struct name_entry *label;
    struct program_use for_draws, for_dispatch;
    uint64_t changes_seen; /* the group's when those were found, plus 1; 0: they are out of date */
};

static struct program_use labelled_by(const struct gl_pipeline *pipeline, struct program_use use)
{
    if (pipeline->label && use.shader) {
        use.name = pipeline->label;
        shader_note_name(use.shader, use.name->id);
    }
    return use;
}

/* Finds what the pipeline runs, if that may have changed. */
static const struct gl_pipeline *pipeline_update(struct context *context)
{
    struct gl_pipeline *pipeline = context->programs.pipeline;
    struct share_group *group = shared_lock(context);
    if (pipeline->changes_seen != group->changes + 1) {
        pipeline->changes_seen = group->changes + 1;
        pipeline->for_draws = labelled_by(pipeline, program_use_of_stages(pipeline->programs));
        pipeline->for_dispatch =
            labelled_by(pipeline, program_use_of(pipeline->programs[GL_STAGE_COMPUTE]));
    }
    os_unlock(&group->lock);
    return pipeline;
}

struct program_use bindings_for_draws(struct context *context)
{
    const struct program_bindings *bound = &context->programs;
    return bound->has_program || !bound->pipeline ? bound->use
                                                  : pipeline_update(context)->for_draws;
}

struct program_use bindings_for_dispatch(struct context *context)
{
    struct program_bindings *bound = &context->programs;
    bound->have_changed = false;
    return bound->has_program || !bound->pipeline ? bound->use
                                                  : pipeline_update(context)->for_dispatch;
}

void bindings_charge(struct context *context)
{
    const uint64_t draws = contents_take_draws(context);
    if (draws)
        contents_add_draws(context, bindings_for_draws(context), draws);
}

/* This and change_end() go around whatever may change the program or its name. */
static struct share_group *change_begin(struct context *context)
{
    bindings_charge(context);
    return shared_lock(context);
}

static void note_change(struct context *context)
{
    struct program_bindings *bound = &context->programs;
    bound->use = bound->current ? bound->current->use : (struct program_use){0};
    bound->have_changed = true;
    if (context->detail == DETAIL_PASS)
        context->hook_state.wanted_work |= WORK_BIT(SCOPE_DISPATCH);
}

static void change_end(struct context *context)
{
    struct recent_program *current = context->programs.current;
    if (current) {
        current->use = program_use_of(current->program);
        /* Its name may now be another program's, or one that can no longer be put in use. */
        if (!current->program || current->program->object.is_deleted ||
            current->program->status == LINK_FAILED)
            current->name = 0;
        current->changes_seen = context->shared->changes;
    }
    os_unlock(&context->shared->lock);
    note_change(context);
}

static void program_replace(struct gl_program **held, struct gl_program *program)
{
    shared_hold(program);
    shared_release(*held);
    *held = program;
}

void program_used(struct gl_hook_state *state, unsigned name)
{
    struct context *context = context_of(state);
    if (context->in_list)
        context->shared->lists_use_programs = true;
    if (context_only_compiles(context))
        return;
    bindings_charge(context);
    context->contents.binds += name != 0;
    struct program_bindings *bound = &context->programs;
    struct recent_program *recent = name ? &bound->recent[name % RECENT_PROGRAMS] : NULL;
    if (!recent || (recent->name == name && recent->changes_seen == context->shared->changes)) {
        bound->current = recent;
        bound->has_program = name != 0;
        note_change(context);
        return;
    }
    struct gl_program *program = shared_find(shared_lock(context), SHARED_PROGRAM, name);
    if (program && program->status == LINK_FAILED) {
        os_unlock(&context->shared->lock);
        return;
    }
    program_replace(&recent->program, program);
    recent->name = name;
    bound->current = recent;
    bound->has_program = true;
    change_end(context);
}

void bindings_forget_program(struct context *context)
{
    bindings_charge(context);
    context->programs.current = NULL;
    context->programs.has_program = true;
    note_change(context);
}

void program_linked(struct gl_hook_state *state, struct gl_compile call, unsigned name,
                    const void *binary, size_t size)
{
    struct context *context = context_of(state);
    struct gl_program *program = shared_find(change_begin(context), SHARED_PROGRAM, name);
    if (program)
        program_link(program, call, binary, size);
    change_end(context);
}

/* The program's own question has just waited for the link and for glthread, so ours need not. */
void program_awaited(struct gl_hook_state *state, struct gl_compile call, unsigned name,
                     bool is_linked)
{
    struct context *context = context_of(state);
    if (context->in_primitive)
        return;
    struct gl_program *program = shared_find(change_begin(context), SHARED_PROGRAM, name);
    const bool is_news = program && program->status == LINK_UNASKED;
    if (is_news)
        program_note_status(program, call, is_linked);
    struct shader *sized =
        is_news && is_linked && program->linked.has_workgroup_size ? program->linked.shader : NULL;
    change_end(context);
    if (!sized)
        return;
    GLint size[3] = {0};
    context->gl.GetProgramiv(name, COMPUTE_WORK_GROUP_SIZE, size);
    shader_note_workgroup_size(
        sized, (const uint32_t[]){(uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2]});
}

static struct gl_pipeline *pipeline_get(struct context *context, unsigned name)
{
    return container_get(&context->programs.pipelines, name, sizeof(struct gl_pipeline));
}

static void pipeline_free(void *value)
{
    struct gl_pipeline *pipeline = value;
    for (enum gl_stage stage = 0; pipeline && stage < GL_STAGE_UNKNOWN; stage++)
        shared_release(pipeline->programs[stage]);
    free(pipeline);
}

void pipeline_bound(struct gl_hook_state *state, unsigned name)
{
    struct context *context = context_of(state);
    change_begin(context);
    context->programs.pipeline = pipeline_get(context, name);
    context->contents.binds += name != 0;
    change_end(context);
}

void pipeline_stages_set(struct gl_hook_state *state, unsigned name, unsigned stages,
                         unsigned program_name)
{
    struct context *context = context_of(state);
    struct gl_program *program = shared_find(change_begin(context), SHARED_PROGRAM, program_name);
    struct gl_pipeline *pipeline = pipeline_get(context, name);
    for (enum gl_stage stage = 0; pipeline && stage < GL_STAGE_UNKNOWN; stage++) {
        if (stages & gl_stages[stage].bit)
            program_replace(&pipeline->programs[stage], program);
        pipeline->changes_seen = 0;
    }
    context->contents.binds += program && pipeline == context->programs.pipeline;
    change_end(context);
}

void pipeline_deleted(struct gl_hook_state *state, unsigned name)
{
    struct context *context = context_of(state);
    change_begin(context);
    struct gl_pipeline *pipeline = handle_map_remove(&context->programs.pipelines.map, 0, name);
    if (pipeline == context->programs.pipeline)
        context->programs.pipeline = NULL;
    pipeline_free(pipeline);
    change_end(context);
}

void bindings_label(struct context *context, enum gl_labelled type, unsigned name,
                    const struct name_entry *label)
{
    struct share_group *group = change_begin(context);
    struct gl_shader *shader = shared_find(group, SHARED_SHADER, name);
    struct gl_program *program = shared_find(group, SHARED_PROGRAM, name);
    struct gl_pipeline *pipeline =
        type == GL_LABELLED_PIPELINE ? pipeline_get(context, name) : NULL;
    if (pipeline) {
        pipeline->label = label;
    } else if (type == GL_LABELLED_SHADER && shader) {
        shader->label = label;
    } else if (type == GL_LABELLED_PROGRAM && program) {
        program->label = label;
        shader_note_name(program->linked.shader, label ? label->id : 0);
    }
    group->changes++;
    change_end(context);
}

void bindings_free(struct context *context)
{
    struct share_group *group = shared_lock(context);
    for (size_t i = 0; i < RECENT_PROGRAMS; i++)
        shared_release(context->programs.recent[i].program);
    handle_map_clear(&context->programs.pipelines.map, pipeline_free);
    os_unlock(&group->lock);
}
