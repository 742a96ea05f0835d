/* A context's framebuffers: their attachments, and the clears and invalidations that stand for load
 * and store operations. The functions that take a gl_hook_state are described in
 * layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_FRAMEBUFFERS_H
#define GPUZONE_GPU_OPENGL_FRAMEBUFFERS_H

#include "gpu/opengl/context.h"

/* Neither calls the driver. */
void framebuffers_init(struct context *context);
void framebuffers_free(struct context *context);

void framebuffer_bound(struct gl_hook_state *state, unsigned target, unsigned name);
void framebuffer_deleted(struct gl_hook_state *state, unsigned name);
void framebuffer_attached(struct gl_hook_state *state, struct gl_target target,
                          const struct gl_attach_call *call);
void framebuffer_draws_to(struct gl_hook_state *state, struct gl_target target, int count,
                          const unsigned *buffers);
void framebuffer_cleared(struct gl_hook_state *state, struct gl_target target, unsigned buffer,
                         int draw_buffer);
void framebuffer_invalidated(struct gl_hook_state *state, struct gl_target target, int count,
                             const unsigned *attachments);
void image_deleted(struct gl_hook_state *state, bool is_renderbuffer, unsigned name);
void attributes_pushed(struct gl_hook_state *state, unsigned mask);
void attributes_popped(struct gl_hook_state *state);
void object_labelled(struct gl_hook_state *state, enum gl_labelled type, unsigned object,
                     const char *text, int length);

#endif
