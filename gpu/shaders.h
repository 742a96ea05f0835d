/* Describes shaders to the trace, for any graphics API. A shader is what a draw or a dispatch runs:
 * a pipeline, a set of shader objects, a program or a kernel. Any thread. */
#ifndef GPUZONE_GPU_SHADERS_H
#define GPUZONE_GPU_SHADERS_H

#include "gpu/fixed_name.h"
#include "gpu/marks.h"

/* It lasts for good, and all objects with the same hash share it. */
struct shader {
    uint32_t id; /* a name: the hash as 12 hex digits */
    /* For the zones of an object that the program has not named. Never NULL. */
    const struct name_entry *_Atomic made_up_name;
    uint64_t hash;
    struct shader_record record; /* under the definitions' lock */
};

/* Texts are copied, and any but the kind may be NULL. Lists are joined by ", ". */
struct shader_description {
    uint64_t hash; /* of the code, entry points and specialization, so the same in every run */
    enum gpu_api api;
    const char *kind;           /* "pipeline", "library", "shader objects", "program" or "kernel" */
    const char *hint;           /* the name of a module, source file or entry point */
    const char *stages;         /* such as "vertex, fragment" */
    const char *entry_points;   /* in the order of the stages */
    const char *stage_hashes;   /* likewise: 8 hex digits of each one's code */
    const char *specialization; /* such as "0=64, 1=true", or a kernel's build options */
    uint32_t workgroup_size[3]; /* zeros if it has none */
};

/* Finds the shader with that hash, or else adds it. NULL if it cannot be kept, which is counted as
 * a loss. The functions below accept NULL. */
struct shader *shader_define(const struct shader_description *description);

/* Tells the trace the name that the program gave one of the shader's objects. */
void shader_note_name(struct shader *shader, uint32_t name);

/* Replaces the hint, for a name that came after the shader was defined. */
void shader_set_hint(struct shader *shader, const char *hint);

/* Call for each object that is made of the shader. `start_ns` is of os_monotonic_ns(). */
void shader_note_creation(struct shader *shader, int64_t start_ns, int64_t duration_ns,
                          enum shader_cache cache);

/* Adds to the latest creation, for a driver that finishes compiling in a later call. */
void shader_extend_creation(struct shader *shader, int64_t duration_ns);

/* For a size that the driver tells only after the shader was defined. */
void shader_note_workgroup_size(struct shader *shader, const uint32_t size[3]);

/* Says in the thread's innermost zone, that of a call that compiled, what it compiled. */
void shader_describe_call(const struct shader *shader, enum shader_cache cache);

/* The argument by which a GPU zone points to its shader, which must not be NULL. */
#define zone_argument_shader(shader) zone_argument_name(FIXED_NAME("shader"), (shader)->id)

/* Use the rest only with settings.shaders. A part is a stage, or whatever the driver compiles as
 * one. A later statistic or code replaces an earlier one of the same part and name. */

/* The value is a VALUE_UINT, VALUE_INT or VALUE_DOUBLE. */
void shader_add_statistic(const struct shader *shader, const char *part, const char *name,
                          struct typed_value value);

/* Copies code into the trace, once however often it is given. Returns its id, or 0 if it cannot be
 * kept, which is counted as a loss. */
uint32_t code_keep(const void *bytes, size_t size);

/* `format` is "spirv", "glsl", "opencl_c", or the driver's name for a text that it gave. `code` is
 * from code_keep(), and may be 0. */
void shader_add_code(const struct shader *shader, const char *part, const char *format,
                     uint32_t code);

#endif
