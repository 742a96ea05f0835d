/* A context's windows: their frames, and the command that may wait for their next buffer.
 * The functions that take a gl_hook_state are described in layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_WINDOWS_H
#define GPUZONE_GPU_OPENGL_WINDOWS_H

#include "gpu/opengl/context.h"

/* Tells the layer whether the next draw may wait, after a change of framebuffers. */
void windows_update_hooks(struct context *context);

void window_after_swap(struct context *context);
void window_swapped(struct gl_hook_state *state, uint64_t window);
void window_changed(struct gl_hook_state *state);
uint64_t first_draw_begin(struct gl_hook_state *state, enum gl_window_use use);
void read_framebuffer_bound(struct gl_hook_state *state, unsigned framebuffer);

#endif
