/* What a program calls itself: gpu_zone_begin(), gpu_zone_end() and gpuzone_opengl_collect(). */
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "gpu/engine.h"
#include "gpu/opengl/current.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/zones.h"

#include <gpuzone/opengl.h>

/* Until there has been a zone to record, no context has a stack to keep in step. */
static atomic_bool has_recorded;

static bool is_idle(void)
{
    if (atomic_load_explicit(&has_recorded, memory_order_relaxed))
        return false;
    if (!session_is_recording())
        return true;
    has_recorded = true;
    return false;
}

static struct current_context current_unless_idle(struct gl_thread *thread,
                                                  const gpuzone_site *begin, enum loss_cause *cause)
{
    return !thread || is_idle() ? (struct current_context){NULL, 0}
                                : context_current(thread, begin, cause);
}

void gpuzone_opengl_begin_v1(struct gpuzone_gl *target, const char *name, gpuzone_site *site)
{
    static atomic_bool told;
    (void)target;
    struct gl_thread *thread = gl_thread();
    enum loss_cause cause = thread ? LOSS_NONE : LOSS_OUT_OF_MEMORY;
    const struct current_context current = current_unless_idle(thread, site, &cause);
    if (current.context) {
        const struct zone_start zone = {.scope = SCOPE_ZONE,
                                        .name = name_id_cached(&current.context->zone_names, name),
                                        .site = site_id(site)};
        named_zone_open(current.context, &zone, current.now_ticks);
        return;
    }
    if (thread)
        thread->homeless_zones++;
    if (cause == LOSS_NO_CONTEXT)
        loss_explain(cause, &told,
                     "gpu_zone_begin(GPUZONE_GL) was called with no EGL or GLX context current");
    else if (cause)
        loss_count(cause, 1);
}

void gpuzone_opengl_end_v1(struct gpuzone_gl *target)
{
    (void)target;
    struct gl_thread *thread = gl_thread();
    enum loss_cause cause;
    const struct current_context current = current_unless_idle(thread, NULL, &cause);
    struct context *context = current.context;
    if (thread && thread->homeless_zones && !(context && zone_is_open(context, SCOPE_ZONE)))
        thread->homeless_zones--;
    else if (context)
        named_zone_close(context, SCOPE_ZONE, current.now_ticks);
    else
        loss_count(LOSS_UNMATCHED_END, 1);
}

void gpuzone_opengl_collect(void)
{
    enum loss_cause cause;
    struct context *context = current_unless_idle(gl_thread(), NULL, &cause).context;
    if (context)
        poll_on_request(context);
}
