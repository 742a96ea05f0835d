/* What a program calls itself: gpu_zone_begin(), gpu_zone_end() and gpuzone_opengl_collect(). */
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "gpu/engine.h"
#include "gpu/opengl/current.h"
#include "gpu/opengl/lifetime.h"
#include "gpu/opengl/lone_edges.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/zones.h"

#include <gpuzone/opengl.h>

/* Until there has been a zone to record, no context has a stack to keep in step. */
static atomic_bool has_recorded;

static inline bool is_idle(void)
{
    if (atomic_load_explicit(&has_recorded, memory_order_relaxed))
        return false;
    if (!session_is_recording())
        return true;
    has_recorded = true;
    return false;
}

static inline __attribute__((always_inline)) struct current_context
current_unless_idle(struct gl_thread *thread)
{
    struct gl_identity unknown;
    return !thread || is_idle() ? (struct current_context){NULL, 0}
                                : current_find(thread, NULL, &unknown);
}

/* For a zone that begins in no context that the engine knows. Counts the loss if it gives none. */
static __attribute__((noinline)) struct current_context
adopt(struct gl_thread *thread, const gpuzone_site *site, const struct gl_identity *unknown)
{
    static atomic_bool told;
    struct current_context current = {NULL, 0};
    if (!unknown->handle)
        loss_explain(LOSS_NO_CONTEXT, &told,
                     "gpu_zone_begin(GPUZONE_GL) was called with no EGL or GLX context current");
    else if ((current = current_adopt(thread, site, *unknown)).context)
        lifetime_watch_process();
    else
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    return current;
}

static inline void zone_begin(struct context *context, const char *text, gpuzone_site *place,
                              uint64_t now_ticks)
{
    passes_follow_capture(context);
    /* A name would be written to the trace, even while paused. */
    const uint32_t name = context->is_paused ? 0 : name_id(text);
    const uint32_t site = context->is_paused ? 0 : site_id(place);
    if (!begin_is_alone(context, now_ticks) ||
        !lone_begin(context, &(struct zone_start){.scope = SCOPE_ZONE, .name = name, .site = site},
                    now_ticks))
        named_zone_open(context,
                        &(struct zone_start){.scope = SCOPE_ZONE, .name = name, .site = site},
                        now_ticks);
}

void gpuzone_opengl_begin_v1(struct gpuzone_gl *target, const char *name, gpuzone_site *site)
{
    (void)target;
    struct gl_thread *thread = gl_thread();
    struct gl_identity unknown;
    struct current_context current = {NULL, 0};
    if (!thread)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    else if (!is_idle() && !(current = current_find(thread, site, &unknown)).context)
        current = adopt(thread, site, &unknown);
    if (current.context) {
        zone_begin(current.context, name, site, current.now_ticks);
    } else if (thread) {
        thread->zones_without_context++;
    }
}

void gpuzone_opengl_end_v1(struct gpuzone_gl *target)
{
    (void)target;
    struct gl_thread *thread = gl_thread();
    const struct current_context current = current_unless_idle(thread);
    struct context *context = current.context;
    if (thread && thread->zones_without_context && !(context && zone_is_open(context, SCOPE_ZONE)))
        thread->zones_without_context--;
    else if (!context)
        loss_count(LOSS_UNMATCHED_END, !session_is_paused());
    else if (!end_is_alone(context) || !lone_end(context, SCOPE_ZONE, current.now_ticks))
        named_zone_close(context, SCOPE_ZONE, current.now_ticks);
}

void gpuzone_opengl_collect(void)
{
    struct context *context = current_unless_idle(gl_thread()).context;
    if (context)
        poll_on_request(context);
}
