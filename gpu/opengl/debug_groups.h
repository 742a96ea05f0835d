/* The zones of debug groups and markers, and the texts by which a program names things. */
#ifndef GPUZONE_GPU_OPENGL_DEBUG_GROUPS_H
#define GPUZONE_GPU_OPENGL_DEBUG_GROUPS_H

#include "gpu/opengl/context.h"

/* A negative length: the text ends in a zero. */
const struct name_entry *text_name(const char *text, int length);

/* As in layer_interface.h. */
void group_push(struct gl_hook_state *state, enum mark_scope scope, const char *text, int length);
void group_pop(struct gl_hook_state *state, enum mark_scope scope);

#endif
