/* The sizes and formats of textures and renderbuffers. The functions are described in
 * layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_IMAGES_H
#define GPUZONE_GPU_OPENGL_IMAGES_H

#include "gpu/opengl/context.h"

/* With the group's lock. A program may attach an image before it defines it. NULL for the name 0,
 * or if out of memory. */
struct gl_image *image_get(struct share_group *group, bool is_renderbuffer, unsigned name);

void texture_unit_chosen(struct gl_hook_state *state, unsigned unit);
void image_bound(struct gl_hook_state *state, unsigned unit, unsigned target, unsigned name);
void texture_bound_to_unit(struct gl_hook_state *state, unsigned unit, unsigned name);
void texture_created(struct gl_hook_state *state, unsigned target, unsigned name);
void image_defined(struct gl_hook_state *state, const struct gl_image_call *call);
void texture_viewed(struct gl_hook_state *state, unsigned view, unsigned texture, unsigned format,
                    unsigned level);

#endif
