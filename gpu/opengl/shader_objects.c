/* Hashes each shader's code as it is given, and keeps the code itself only on request. */
#include "gpu/opengl/shader_objects.h"

#include "cpu/losses.h"
#include "format/hash.h"
#include "gpu/opengl/glsl.h"
#include "gpu/specialization.h"

/* The numbers are those of GL_*_SHADER and GL_*_SHADER_BIT, which are newer than our headers. */
const struct gl_stage_facts gl_stages[GL_STAGE_UNKNOWN] = {
    [GL_STAGE_TASK] = {0x955A, 0x80, "task"},
    [GL_STAGE_MESH] = {0x9559, 0x40, "mesh"},
    [GL_STAGE_VERTEX] = {0x8B31, 0x01, "vertex"},
    [GL_STAGE_CONTROL] = {0x8E88, 0x08, "tessellation control"},
    [GL_STAGE_EVALUATION] = {0x8E87, 0x10, "tessellation evaluation"},
    [GL_STAGE_GEOMETRY] = {0x8DD9, 0x04, "geometry"},
    [GL_STAGE_FRAGMENT] = {0x8B30, 0x02, "fragment"},
    [GL_STAGE_COMPUTE] = {0x91B9, 0x20, "compute"},
};

static enum gl_stage stage_of(GLenum type)
{
    enum gl_stage stage = 0;
    while (stage < GL_STAGE_UNKNOWN && gl_stages[stage].type != type)
        stage++;
    return stage;
}

static const char *text_keep(const char *text)
{
    const struct name_entry *entry = text && *text ? name_find(text) : NULL;
    return entry ? entry->bytes : NULL;
}

static struct stage_code code_of(enum gl_stage stage, const char *format, const void *bytes,
                                 size_t size)
{
    return (struct stage_code){stage, hash_bytes(0, bytes, size), .format = format,
                               .kept = settings.shaders && format ? code_keep(bytes, size) : 0};
}

/* Some programs count the zero at the end of a string. */
static size_t piece_size(struct gl_source source, int i)
{
    const bool has_length = source.lengths && source.lengths[i] >= 0;
    if (!source.strings[i])
        return 0;
    return has_length ? strnlen(source.strings[i], (size_t)source.lengths[i])
                      : strlen(source.strings[i]);
}

struct stage_code code_of_source(GLenum type, struct gl_source source)
{
    ARRAY(char) text = {0};
    bool is_whole = array_reserve(&text, 1);
    for (int i = 0; is_whole && source.strings && i < source.count; i++) {
        const size_t size = piece_size(source, i);
        if (size && (is_whole = array_reserve(&text, size + 1))) {
            memcpy(text.items + text.count, source.strings[i], size);
            text.count += size;
        }
    }
    struct stage_code code = {.stage = stage_of(type)};
    if (is_whole) {
        char file[GLSL_NAME_SIZE];
        text.items[text.count] = '\0';
        code = code_of(code.stage, "glsl", text.items, text.count);
        code.size_may_vary = strstr(text.items, "local_size_variable") != NULL;
        code.file = glsl_find_name(text.items, file) ? text_keep(file) : NULL;
    } else {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    }
    free(text.items);
    return code;
}

static void shader_empty(struct shared_object *object)
{
    spirv_free(((struct gl_shader *)object)->module);
}

void shader_created(struct gl_hook_state *state, unsigned name, unsigned type)
{
    struct share_group *group = shared_lock(context_of(state));
    struct gl_shader *shader = shared_create(group, SHARED_SHADER, name, sizeof *shader);
    if (shader) {
        shader->object.empty = shader_empty;
        shader->given.stage = shader->compiled.stage = stage_of(type);
    }
    os_unlock(&group->lock);
}

/* Takes the module. A vendor's binary needs no compile. */
static void code_give(struct context *context, unsigned name, struct stage_code code,
                      struct spirv_module *module, bool is_compiled)
{
    struct share_group *group = shared_lock(context);
    struct gl_shader *shader = shared_find(group, SHARED_SHADER, name);
    spirv_free(shader ? shader->module : module);
    if (shader) {
        code.stage = shader->given.stage;
        shader->given = code;
        shader->module = module;
        if (is_compiled)
            shader->compiled = code;
    }
    os_unlock(&group->lock);
}

/* A call that names no shader fails before it reads its arrays, which then need not exist. */
static bool shader_exists(const struct context *context, unsigned name)
{
    struct share_group *group = shared_lock(context);
    const bool exists = shared_find(group, SHARED_SHADER, name) != NULL;
    os_unlock(&group->lock);
    return exists;
}

void shader_source_given(struct gl_hook_state *state, unsigned shader, struct gl_source source)
{
    if (source.count >= 0 && shader_exists(context_of(state), shader))
        code_give(context_of(state), shader, code_of_source(0, source), NULL, false);
}

void shader_binary_given(struct gl_hook_state *state, unsigned shader, const void *binary,
                         size_t size)
{
    if (!shader_exists(context_of(state), shader))
        return;
    struct spirv_module *module = spirv_read(binary, size);
    struct stage_code code = code_of(GL_STAGE_UNKNOWN, module ? "spirv" : NULL, binary, size);
    code.file = text_keep(spirv_source_name(module));
    code_give(context_of(state), shader, code, module, !module);
}

static void specialize(struct gl_shader *shader, const struct gl_specialization *given)
{
    const size_t count = given->ids && given->values ? given->count : 0;
    struct spirv_value *values = calloc(count + 1, sizeof *values);
    if (!values) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = (struct spirv_value){given->ids[i], given->values[i]};
    struct short_text text = {0};
    const char *entry_point = given->entry_point ? given->entry_point : "";
    shader->compiled.specialization_hash =
        hash_bytes(specialization_describe(shader->module, values, count, &text), entry_point,
                   strlen(entry_point));
    shader->compiled.entry_point = text_keep(entry_point);
    shader->compiled.specialization = text_keep(text.bytes);
    free(values);
}

void shader_compiled(struct gl_hook_state *state, struct gl_compile call, unsigned name,
                     const struct gl_specialization *specialization)
{
    struct share_group *group = shared_lock(context_of(state));
    struct gl_shader *shader = shared_find(group, SHARED_SHADER, name);
    if (shader) {
        shader->compiled = shader->given;
        shader->compile_ns = call.duration_ns;
        shader->first_program = NULL;
        if (specialization)
            specialize(shader, specialization);
    }
    os_unlock(&group->lock);
}

void shader_awaited(struct gl_hook_state *state, struct gl_compile call, unsigned name)
{
    struct share_group *group = shared_lock(context_of(state));
    struct gl_shader *shader = shared_find(group, SHARED_SHADER, name);
    if (shader) {
        shader->compile_ns += call.duration_ns;
        shader_extend_creation(shader->first_program, call.duration_ns);
    }
    os_unlock(&group->lock);
}
