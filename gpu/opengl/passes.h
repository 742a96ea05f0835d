/* The zones that the layer finds by itself: frames, passes, runs of dispatches and
 * single commands. The functions that take a gl_hook_state are described in
 * layer_interface.h. */
#ifndef GPUZONE_GPU_OPENGL_PASSES_H
#define GPUZONE_GPU_OPENGL_PASSES_H

#include "gpu/opengl/polls.h"
#include "gpu/opengl/zones.h"

/* Takes on a pause, a resume or another detail. The pass or run that is open ends. */
__attribute__((cold)) void passes_change_capture(struct context *context, uint32_t capture);

/* Call before a zone may begin, with the group empty. */
static inline void passes_follow_capture(struct context *context)
{
    const uint32_t capture = capture_state();
    if (context->capture != capture)
        passes_change_capture(context, capture);
}

/* Begins or ends a zone that the program names, and writes that to the track. */
void named_zone_open(struct context *context, const struct zone_start *zone, uint64_t now_ticks);
void named_zone_close(struct context *context, enum mark_scope scope, uint64_t now_ticks);

static inline bool pass_is_current(const struct context *context)
{
    return zone_is_open(context, SCOPE_PASS) && context->pass_framebuffer == context->framebuffer;
}

static inline bool run_is_open(const struct context *context)
{
    return zone_is_open(context, SCOPE_DISPATCH) && context->detail == DETAIL_PASS;
}

/* These two say whether a zone's end or begin comes with nothing else: no edge of a frame, pass or
 * run, no news for the hooks, and no poll. */

static inline bool end_is_alone(const struct context *context)
{
    return (!zone_is_open(context, SCOPE_PASS) || pass_is_current(context)) &&
           !zone_is_open(context, SCOPE_DISPATCH) &&
           context->stamps_at_flush_record != context->queries.issued;
}

static inline bool begin_is_alone(const struct context *context, uint64_t now_ticks)
{
    return end_is_alone(context) && (!context->has_layer || zone_is_open(context, SCOPE_SUBMIT)) &&
           !poll_is_overdue(context, now_ticks);
}

/* Ends the pass, and stamps the end of the work so far, since no more may follow. `will_flush`:
 * the driver is about to hand that work to the GPU. */
void passes_pause(struct context *context, bool will_flush);

/* Ends the frame at the last stamp. Needs no current context. */
void passes_finish(struct context *context);

/* Tells the layer which commands would begin a zone. */
void passes_update_hooks(struct context *context);

void call_before(struct gl_hook_state *state, enum gl_call call);
void call_after(struct gl_hook_state *state, enum gl_call call);
bool work_begin(struct gl_hook_state *state, const struct gl_command *command,
                const uint64_t *values);
void work_end(struct gl_hook_state *state, const struct gl_command *command);
void barrier_made(struct gl_hook_state *state);
void untimed_work_begin(struct gl_hook_state *state);
void window_changing(struct gl_hook_state *state);
void block_open(struct gl_hook_state *state, enum gl_block block);
void block_close(struct gl_hook_state *state, enum gl_block block);
void list_called(struct gl_hook_state *state);

#endif
