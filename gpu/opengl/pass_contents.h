/* What a pass, a run of dispatches or a frame holds, which is told at its end. Calls no driver. */
#ifndef GPUZONE_GPU_OPENGL_PASS_CONTENTS_H
#define GPUZONE_GPU_OPENGL_PASS_CONTENTS_H

#include "gpu/opengl/zones.h"

/* How many draws the open pass has had since the last call. They go to contents_add_draws(). */
uint64_t contents_take_draws(struct context *context);
void contents_add_draws(struct context *context, struct program_use use, uint64_t draws);

/* The rest need all draws to have been taken. */

/* Starts a pass on the framebuffer that is bound, and returns its name until it ends. */
uint32_t contents_begin_pass(struct context *context);
void contents_begin_run(struct context *context, struct program_use use);
void contents_begin_frame(struct context *context);

/* Before the end of the scope's open zone. */
void contents_describe(struct context *context, enum mark_scope scope);

/* A name for the bits of a glMemoryBarrier(). */
uint32_t contents_barrier_bits(struct context *context, uint32_t bits);

#endif
