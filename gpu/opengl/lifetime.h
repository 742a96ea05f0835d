/* Which contexts there are and where they are current, up to their end or the process's.
 * The functions that take a gl_identity or a gl_watch are described in door.h. */
#ifndef GPUZONE_GPU_OPENGL_LIFETIME_H
#define GPUZONE_GPU_OPENGL_LIFETIME_H

#include "gpu/opengl/context.h"

void lifetime_change_begin(void);
void lifetime_change_end(void);
struct gl_watch *lifetime_enter(struct gl_identity identity, bool has_surface);
void lifetime_leave(struct gl_watch *watch);
void lifetime_destroy(struct gl_identity identity);
void lifetime_created(struct gl_identity identity);
void lifetime_unloaded(const struct gl_system *system, struct gl_watch *watch);

/* Ties the engine to exit, fork and gpuzone_stop(). Call it for each new context. */
void lifetime_watch_process(void);

#endif
