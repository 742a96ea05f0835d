/* Contexts, from their first binding to their end or the process's. The functions that the layer
 * calls are described in layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_LIFETIME_H
#define GPUZONE_GPU_OPENGL_LIFETIME_H

#include "gpu/opengl/context.h"

void lifetime_change_begin(void);
void lifetime_change_end(void);
struct gl_hook_state *lifetime_enter(struct gl_identity identity, bool has_surface);
void lifetime_leave(struct gl_hook_state *state);
void lifetime_destroy(struct gl_identity identity);
void lifetime_created(struct gl_identity identity);
void lifetime_unloaded(const struct gl_system *system, struct gl_hook_state *state);

/* Ties the engine to exit, fork and gpuzone_stop(). Call it for each new context. */
void lifetime_watch_process(void);

#endif
