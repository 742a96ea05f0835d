/* OpenGL's shader objects: the code of one stage, before it is linked. The functions that take a
 * gl_hook_state are described in layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_SHADER_OBJECTS_H
#define GPUZONE_GPU_OPENGL_SHADER_OBJECTS_H

#include "gpu/opengl/context.h"

/* In the order in which they run. */
enum gl_stage {
    GL_STAGE_TASK,
    GL_STAGE_MESH,
    GL_STAGE_VERTEX,
    GL_STAGE_CONTROL,
    GL_STAGE_EVALUATION,
    GL_STAGE_GEOMETRY,
    GL_STAGE_FRAGMENT,
    GL_STAGE_COMPUTE,
    GL_STAGE_UNKNOWN, /* as of a program's binary */
};

extern const struct gl_stage_facts {
    GLenum type;
    GLbitfield bit;
    const char *name;
} gl_stages[GL_STAGE_UNKNOWN];

/* Its texts last for good, and may be NULL. */
struct stage_code {
    enum gl_stage stage;
    uint64_t hash;                /* of the code alone */
    uint64_t specialization_hash; /* with the entry point */
    uint32_t kept;                /* from code_keep(), or 0 */
    bool size_may_vary;           /* each dispatch may give the workgroup size */
    const char *format, *file, *entry_point, *specialization;
};

struct gl_shader {
    struct shared_object object;
    struct stage_code given, compiled; /* new source has no effect until it is compiled */
    struct spirv_module *module;
    const struct name_entry *label;

    /* The time of a compile counts for the first program that is linked with it. */
    int64_t compile_ns;
    struct shader *first_program;
};

struct stage_code code_of_source(GLenum type, struct gl_source source);

void shader_created(struct gl_hook_state *state, unsigned name, unsigned type);
void shader_source_given(struct gl_hook_state *state, unsigned shader, struct gl_source source);
void shader_binary_given(struct gl_hook_state *state, unsigned shader, const void *binary,
                         size_t size);
void shader_compiled(struct gl_hook_state *state, struct gl_compile call, unsigned name,
                     const struct gl_specialization *specialization);
void shader_awaited(struct gl_hook_state *state, struct gl_compile call, unsigned name);

#endif
