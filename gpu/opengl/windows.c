/* A swap may return at once, and leave the wait for vsync to the first command that needs a buffer
 * of the window. Mesa fetches one as soon as the window is either framebuffer of a command, and
 * other drivers need not until it is drawn into, so the first of each gets a zone. */
#include "gpu/opengl/windows.h"

#include "cpu/thread.h"

void windows_update_hooks(struct context *context)
{
    context->hook_state.may_wait_for_window =
        (context->window_is_undrawn && context->framebuffer == 0) ||
        (context->window_is_unread && context->read_framebuffer == 0);
}

void window_swapped(struct gl_hook_state *state, uint64_t window)
{
    static const char no_context;
    if (state)
        frame_presented(window, context_of(state), context_of(state)->track.id);
    else
        frame_presented(window, &no_context, 0);
}

void window_changed(struct gl_hook_state *state)
{
    struct context *context = context_of(state);
    context->window_is_undrawn = context->window_is_unread =
        context->has_swapped && context->has_surface;
    windows_update_hooks(context);
}

uint64_t first_draw_begin(struct gl_hook_state *state, enum gl_window_use use)
{
    static gpuzone_site site = API_SITE("first draw after swap");
    struct context *context = context_of(state);
    if (!context->window_is_undrawn || context_only_compiles(context))
        return 0;
    context->window_is_undrawn = use == GL_WINDOW_IF_BOUND && context->framebuffer != 0;
    context->window_is_unread = false;
    windows_update_hooks(context);
    return thread_zone_begin(&site);
}
