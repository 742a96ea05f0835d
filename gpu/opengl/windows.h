/* A context's windows: their frames, and the command that may wait for their next buffer.
 * The functions that take a gl_watch are described in door.h. */
#ifndef GPUZONE_GPU_OPENGL_WINDOWS_H
#define GPUZONE_GPU_OPENGL_WINDOWS_H

#include "gpu/opengl/context.h"

/* Tells the layer whether the next draw may wait, after a change of framebuffers. */
void windows_arm(struct context *context);

void window_swapped(struct gl_watch *watch, uint64_t window);
void window_changed(struct gl_watch *watch);
uint64_t first_draw_begin(struct gl_watch *watch, enum gl_window_use use);
void read_framebuffer_bound(struct gl_watch *watch, unsigned framebuffer);

#endif
