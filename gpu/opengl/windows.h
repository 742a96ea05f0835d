/* The wait for a window's next buffer, and the frames that its swaps end. The functions that take a
 * gl_hook_state are described in layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_WINDOWS_H
#define GPUZONE_GPU_OPENGL_WINDOWS_H

#include "gpu/opengl/context.h"

/* After a framebuffer was bound. */
void windows_update_hooks(struct context *context);

void window_changed(struct gl_hook_state *state);
void window_swapped(struct gl_hook_state *state, uint64_t window);
uint64_t first_draw_begin(struct gl_hook_state *state, enum gl_window_use use);

#endif
