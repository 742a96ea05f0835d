/* A program is described at its link, with no question to the driver, which may be compiling on
 * other threads. So one that fails to link is described too. */
#include "gpu/opengl/programs.h"

#include "cpu/losses.h"
#include "format/hash.h"
#include "gpu/short_text.h"

#include <inttypes.h>
#include <stdio.h>

static void executable_free(struct executable *executable)
{
    for (size_t i = 0; i < executable->parts.count; i++)
        shared_release(executable->parts.items[i].object);
    free(executable->parts.items);
    *executable = (struct executable){0};
}

static void program_empty(struct shared_object *object)
{
    struct gl_program *program = (struct gl_program *)object;
    for (size_t i = 0; i < program->attached.count; i++)
        shared_release(program->attached.items[i]);
    free(program->attached.items);
    executable_free(&program->linked);
    executable_free(&program->previous);
}

static struct gl_program *program_create(struct share_group *group, unsigned name)
{
    struct gl_program *program = shared_create(group, SHARED_PROGRAM, name, sizeof *program);
    if (program)
        program->object.empty = program_empty;
    return program;
}

void program_created(struct gl_hook_state *state, unsigned program)
{
    struct share_group *group = shared_lock(context_of(state));
    program_create(group, program);
    os_unlock(&group->lock);
}

void program_or_shader_deleted(struct gl_hook_state *state, unsigned name)
{
    struct share_group *group = shared_lock(context_of(state));
    shared_delete(shared_find(group, SHARED_SHADER, name));
    shared_delete(shared_find(group, SHARED_PROGRAM, name));
    os_unlock(&group->lock);
}

static void attach(struct gl_program *program, struct gl_shader *shader, bool is_attached)
{
    size_t i = 0;
    while (i < program->attached.count && program->attached.items[i] != shader)
        i++;
    if (i < program->attached.count && !is_attached) {
        program->attached.items[i] = program->attached.items[--program->attached.count];
        shared_release(shader);
    } else if (i == program->attached.count && is_attached) {
        if (array_push(&program->attached, shader))
            shared_hold(shader);
        else
            loss_count(LOSS_OUT_OF_MEMORY, 1);
    }
}

void program_attached(struct gl_hook_state *state, unsigned program_name, unsigned shader_name,
                      bool is_attached)
{
    struct share_group *group = shared_lock(context_of(state));
    struct gl_program *program = shared_find(group, SHARED_PROGRAM, program_name);
    struct gl_shader *shader = shared_find(group, SHARED_SHADER, shader_name);
    if (program && shader)
        attach(program, shader, is_attached);
    os_unlock(&group->lock);
}

static void part_add(struct executable *executable, struct stage_code code,
                     struct gl_shader *object)
{
    if (array_push(&executable->parts, (struct program_part){code, object}))
        shared_hold(object);
    else
        loss_count(LOSS_OUT_OF_MEMORY, 1);
}

/* The order of attaching does not change a program. */
static int compare_parts(const void *a, const void *b)
{
    const struct stage_code *left = a, *right = b;
    return left->stage != right->stage ? COMPARE(left->stage, right->stage)
                                       : COMPARE(left->hash, right->hash);
}

/* A later stage says more of what a program does, here and in file_of(). */
static const struct name_entry *shader_label_of(const struct executable *executable)
{
    for (size_t i = executable->parts.count; i--;) {
        const struct gl_shader *object = executable->parts.items[i].object;
        if (object && object->label)
            return object->label;
    }
    return NULL;
}

static const char *file_of(const struct executable *executable)
{
    for (size_t i = executable->parts.count; i--;) {
        const struct stage_code *code = &executable->parts.items[i].code;
        if (code->file)
            return code->file;
        if (code->entry_point && strcmp(code->entry_point, "main") != 0)
            return code->entry_point;
    }
    return NULL;
}

static void add_code(const struct executable *executable)
{
    unsigned counts[GL_STAGE_UNKNOWN] = {0};
    for (size_t i = 0; i < executable->parts.count; i++) {
        const struct stage_code *code = &executable->parts.items[i].code;
        if (!code->kept || code->stage == GL_STAGE_UNKNOWN)
            continue;
        char numbered[48];
        const char *stage = gl_stages[code->stage].name;
        snprintf(numbered, sizeof numbered, "%s %u", stage, ++counts[code->stage]);
        shader_add_code(executable->shader, counts[code->stage] > 1 ? numbered : stage,
                        code->format, code->kept);
    }
}

static void executable_define(struct executable *executable)
{
    struct short_text stages = {0}, entry_points = {0}, hashes = {0}, specialization = {0};
    uint64_t hash = hash_word(0, GPU_API_OPENGL), stage_hash = 0;
    bool computes = false, size_may_vary = false;
    array_sort(&executable->parts, compare_parts);
    for (size_t i = 0; i < executable->parts.count; i++) {
        const struct stage_code *code = &executable->parts.items[i].code;
        hash = hash_word(hash_word(hash_word(hash, code->stage), code->hash),
                         code->specialization_hash);
        stage_hash = hash_word(stage_hash, code->hash);
        computes |= code->stage == GL_STAGE_COMPUTE;
        size_may_vary |= code->size_may_vary;
        if (code->specialization)
            short_text_add(&specialization, ", ", "%s", code->specialization);
        const bool ends_stage = i + 1 == executable->parts.count ||
                                executable->parts.items[i + 1].code.stage != code->stage;
        if (!ends_stage || code->stage == GL_STAGE_UNKNOWN)
            continue;
        short_text_add(&stages, ", ", "%s", gl_stages[code->stage].name);
        short_text_add(&entry_points, ", ", "%s", code->entry_point ? code->entry_point : "main");
        short_text_add(&hashes, ", ", "%08" PRIx64, stage_hash >> 32);
        stage_hash = 0;
    }
    executable->has_workgroup_size = computes && !size_may_vary;
    executable->shader_label = shader_label_of(executable);
    executable->shader = shader_define(&(struct shader_description){
        .hash = hash,
        .api = GPU_API_OPENGL,
        .kind = "program",
        .hint = executable->shader_label ? executable->shader_label->bytes : file_of(executable),
        .stages = stages.bytes,
        .entry_points = entry_points.bytes,
        .stage_hashes = hashes.bytes,
        .specialization = specialization.bytes,
    });
    add_code(executable);
}

/* Takes an executable that has only its parts. */
static void link_finish(struct gl_program *program, struct gl_compile call, struct executable made)
{
    if (made.parts.count)
        executable_define(&made);
    for (size_t i = 0; i < made.parts.count; i++) {
        struct gl_shader *object = made.parts.items[i].object;
        if (object && !object->first_program) {
            object->first_program = made.shader;
            call.duration_ns += object->compile_ns;
        }
    }
    shader_note_creation(made.shader, call.start_ns, call.duration_ns, SHADER_CACHE_UNKNOWN);
    if (program->label)
        shader_note_name(made.shader, program->label->id);
    if (call.has_zone)
        shader_describe_call(made.shader, SHADER_CACHE_UNKNOWN);
    executable_free(&program->previous);
    program->previous = program->linked;
    program->linked = made;
    program->status = LINK_UNASKED;
    program->object.group->changes++;
}

void program_link(struct gl_program *program, struct gl_compile call, const void *binary,
                  size_t size)
{
    struct executable made = {0};
    if (binary)
        part_add(&made, (struct stage_code){GL_STAGE_UNKNOWN, .hash = hash_bytes(0, binary, size)},
                 NULL);
    for (size_t i = 0; !binary && i < program->attached.count; i++)
        part_add(&made, program->attached.items[i]->compiled, program->attached.items[i]);
    link_finish(program, call, made);
}

void program_made(struct gl_hook_state *state, struct gl_compile call, unsigned name, unsigned type,
                  struct gl_source source)
{
    if (!name)
        return;
    const struct stage_code code = code_of_source(type, source);
    struct share_group *group = shared_lock(context_of(state));
    struct gl_program *program = program_create(group, name);
    if (program) {
        struct executable made = {0};
        part_add(&made, code, NULL);
        link_finish(program, call, made);
    }
    os_unlock(&group->lock);
}

void program_note_status(struct gl_program *program, struct gl_compile call, bool is_linked)
{
    shader_extend_creation(program->linked.shader, call.duration_ns);
    if (call.has_zone)
        shader_describe_call(program->linked.shader, SHADER_CACHE_UNKNOWN);
    program->status = is_linked ? LINK_SUCCEEDED : LINK_FAILED;
    if (is_linked) {
        executable_free(&program->previous);
        return;
    }
    executable_free(&program->linked);
    program->linked = program->previous;
    program->previous = (struct executable){0};
    program->object.group->changes++;
}

static struct program_use use_of(struct executable *executable, const struct name_entry *label)
{
    struct shader *shader = executable->shader;
    if (!shader)
        return (struct program_use){0};
    const struct name_entry *shader_label = shader_label_of(executable);
    if (shader_label && shader_label != executable->shader_label) {
        executable->shader_label = shader_label;
        shader_set_hint(shader, shader_label->bytes);
    }
    return (struct program_use){shader, label ? label : shader->made_up_name};
}

struct program_use program_use_of(struct gl_program *program)
{
    return program ? use_of(&program->linked, program->label) : (struct program_use){0};
}

/* A pipeline gets the id that one program of the same shaders would have. */
struct program_use program_use_of_stages(struct gl_program *const programs[GL_STAGE_UNKNOWN])
{
    struct executable joined = {0};
    struct gl_program *last = NULL;
    const struct name_entry *label = NULL;
    bool is_one_program = true;
    for (enum gl_stage stage = 0; stage < GL_STAGE_COMPUTE; stage++) {
        struct gl_program *program = programs[stage];
        for (size_t i = 0; program && i < program->linked.parts.count; i++) {
            const struct program_part *part = &program->linked.parts.items[i];
            /* A binary may hold any stage, and so counts once. */
            if (part->code.stage == GL_STAGE_UNKNOWN ? program == last : part->code.stage != stage)
                continue;
            part_add(&joined, part->code, part->object);
            is_one_program &= !last || last == program;
            last = program;
            label = program->label ? program->label : label;
        }
    }
    struct program_use use = {0};
    if (last && is_one_program && joined.parts.count == last->linked.parts.count) {
        use = program_use_of(last);
    } else if (last) {
        executable_define(&joined);
        if (label || joined.shader_label)
            shader_set_hint(joined.shader, (label ? label : joined.shader_label)->bytes);
        use = use_of(&joined, NULL);
    }
    executable_free(&joined);
    return use;
}
