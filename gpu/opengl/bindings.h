/* Which program a context draws and dispatches with: the one in use, or else those of its program
 * pipeline. The functions that take a gl_hook_state are described in layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_BINDINGS_H
#define GPUZONE_GPU_OPENGL_BINDINGS_H

#include "gpu/opengl/context.h"

struct program_use bindings_for_draws(struct context *context);
struct program_use bindings_for_dispatch(struct context *context);

/* Counts the draws since the last call for the open pass. Call before a change to what they use. */
void bindings_charge(struct context *context);

/* A display list may have put any program in use. */
void bindings_forget_program(struct context *context);

/* Calls no driver. */
void bindings_free(struct context *context);

void program_used(struct gl_hook_state *state, unsigned name);
void program_linked(struct gl_hook_state *state, struct gl_compile call, unsigned name,
                    const void *binary, size_t size);
void program_awaited(struct gl_hook_state *state, struct gl_compile call, unsigned name,
                     bool is_linked);
void pipeline_bound(struct gl_hook_state *state, unsigned name);
void pipeline_stages_set(struct gl_hook_state *state, unsigned name, unsigned stages,
                         unsigned program);
void pipeline_deleted(struct gl_hook_state *state, unsigned name);

/* `type` is that of a shader, a program or a pipeline. A NULL label removes one. */
void bindings_label(struct context *context, enum gl_labelled type, unsigned name,
                    const struct name_entry *label);

#endif
