/* The table of functions that the layer calls, as layer_interface.h describes it. */

#include "cpu/notice.h"
#include "cpu/polling.h"
#include "cpu/settings.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/opengl/lifetime.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/results.h"
#include "gpu/opengl/windows.h"

static const struct gl_engine table = {
    .change_begin = lifetime_change_begin,
    .change_end = lifetime_change_end,
    .enter = lifetime_enter,
    .leave = lifetime_leave,
    .destroy = lifetime_destroy,
    .created = lifetime_created,
    .unloaded = lifetime_unloaded,
    .cpu_zone_begin = thread_zone_begin,
    .cpu_zone_end = thread_zone_end,
    .before_call = call_before,
    .after_call = call_after,
    .window_swapped = window_swapped,
    .window_changing = window_changing,
    .window_changed = window_changed,
    .window_destroyed = window_destroyed,
    .first_draw_begin = first_draw_begin,
    .fence_polled = polling_note,
    .fence_made = polls_fence_made,
    .fence_signalled = polls_fence_signalled,
    .work_begin = work_begin,
    .work_end = work_end,
    .untimed_work_begin = untimed_work_begin,
    .block_open = block_open,
    .block_close = block_close,
    .list_called = list_called,
    .group_push = group_push,
    .group_pop = group_pop,
    .framebuffer_bound = framebuffer_bound,
    .read_framebuffer_bound = read_framebuffer_bound,
    .framebuffer_deleted = framebuffer_deleted,
    .framebuffer_labelled = framebuffer_labelled,
    .query_is_ours = query_is_ours,
    .query_name_wanted = results_yield_query,
    .disjoint_read = results_hand_back_disjoint,
};

const struct gl_engine *gpuzone_private_opengl_engine(const char *version)
{
    if (strcmp(version, GPUZONE_OPENGL_VERSION) != 0) {
        notice("the OpenGL layer is off: it is version %s, and the program's library is %s",
               version, GPUZONE_OPENGL_VERSION);
        return NULL;
    }
    /* Without GPUZONE=1 it was the program that loaded us, and it may call gpuzone_start(). */
    bool is_on =
        settings.start_at_load ? gpuzone_private_layer_is_on(GPU_API_OPENGL) : !settings.disabled;
    return is_on ? &table : NULL;
}
