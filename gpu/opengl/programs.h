/* OpenGL's programs, each of which becomes a shader of the trace when it is linked. The functions
 * that take a gl_hook_state are described in layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_PROGRAMS_H
#define GPUZONE_GPU_OPENGL_PROGRAMS_H

#include "gpu/opengl/shader_objects.h"

struct program_part {
    struct stage_code code;   /* as it was at the link */
    struct gl_shader *object; /* held for its label, which may come later; or NULL */
};

/* What a link made. */
struct executable {
    struct shader *shader;                 /* NULL: none */
    ARRAY(struct program_part) parts;      /* by stage */
    const struct name_entry *shader_label; /* the one that the trace was given as a hint */
    bool has_workgroup_size;               /* so it is no error to ask the driver for it */
};

struct gl_program {
    struct shared_object object;
    ARRAY(struct gl_shader *) attached;
    const struct name_entry *label;
    struct executable linked;
    struct executable previous; /* which stays in use if the link turns out to have failed */
    enum { LINK_UNASKED, LINK_SUCCEEDED, LINK_FAILED } status;
};

void program_created(struct gl_hook_state *state, unsigned program);
void program_attached(struct gl_hook_state *state, unsigned program, unsigned shader,
                      bool is_attached);
void program_made(struct gl_hook_state *state, struct gl_compile call, unsigned name, unsigned type,
                  struct gl_source source);
void program_or_shader_deleted(struct gl_hook_state *state, unsigned name);

/* The rest need the group's lock. */

/* `binary` is NULL, or takes the place of the attached shaders. */
void program_link(struct gl_program *program, struct gl_compile call, const void *binary,
                  size_t size);

/* Once for each link. */
void program_note_status(struct gl_program *program, struct gl_compile call, bool is_linked);

/* What the program runs, and under which name. Accepts NULL. */
struct program_use program_use_of(struct gl_program *program);

/* The same for draws with a pipeline, which has a program or NULL for each stage. */
struct program_use program_use_of_stages(struct gl_program *const programs[GL_STAGE_UNKNOWN]);

#endif
