/* The layer's way into the engine. Follows contexts as the layer reports them, and reads their last
 * results when they are destroyed, at gpuzone_stop() and at exit. */
#include "gpu/opengl/lifetime.h"

#include "cpu/losses.h"
#include "cpu/notice.h"
#include "cpu/polling.h"
#include "cpu/sandbox.h"
#include "cpu/settings.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/opengl/bindings.h"
#include "gpu/opengl/current.h"
#include "gpu/opengl/debug_groups.h"
#include "gpu/opengl/framebuffers.h"
#include "gpu/opengl/images.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/programs.h"
#include "gpu/opengl/queries.h"
#include "gpu/opengl/registry.h"
#include "gpu/opengl/windows.h"
#include "os/wait.h"

#define OTHER_THREADS_PAUSE_NS NS_PER_MS

static atomic_bool has_exited;

/* To read a released context, gpuzone_stop() borrows it: it makes it current for a moment. The
 * program must not bind or destroy a context meanwhile, so each side waits for the other. */
static atomic_uint changes_in_progress;
static atomic_bool stop_is_borrowing;

static void lifetime_change_begin(void)
{
    for (changes_in_progress++; stop_is_borrowing; changes_in_progress++) {
        changes_in_progress--;
        os_sleep_ns(OTHER_THREADS_PAUSE_NS);
    }
}

static void lifetime_change_end(void)
{
    registry_release_end();
    changes_in_progress--;
}

/* The calling thread's context, or NULL if the layer has seen none made current. */
static struct context *layer_context(void)
{
    const struct gl_thread *thread = thread_area_if_any(THREAD_AREA_OPENGL);
    return thread ? thread->layer_context : NULL;
}

static void forget_layer_context(void)
{
    if (layer_context())
        ((struct gl_thread *)thread_area_if_any(THREAD_AREA_OPENGL))->layer_context = NULL;
}

static struct gl_hook_state *lifetime_enter(struct gl_identity identity, const void *share_group,
                                            bool has_surface)
{
    struct gl_thread *thread = gl_thread();
    if (thread && thread->layer_context)
        return NULL;
    struct context *context = thread ? registry_bind(identity) : NULL;
    if (thread && !context && (context = registry_add(identity, true)))
        lifetime_watch_process();
    if (context && !context->shared && !(context->shared = share_group_join(share_group))) {
        registry_retire(context);
        context = NULL;
    }
    if (!context) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    opengl_swaps_are_traced = true;
    context->has_surface = has_surface;
    context->tid = 0;
    passes_update_hooks(context);
    thread->layer_context = context;
    return &context->hook_state;
}

/* A plug-in can call past a preloaded layer, and so bind another context unseen. */
static bool is_still_current(const struct context *context)
{
    return context->identity.system->current() == context->identity.handle;
}

static void finish_and_drain(struct context *context, int64_t deadline_ns)
{
    passes_pause(context, true);
    passes_finish(context);
    results_drain(context, deadline_ns);
}

static void lifetime_leave(struct gl_hook_state *state)
{
    struct context *context = context_of(state);
    forget_layer_context();
    bool usable = !context->can.untimed && is_still_current(context);
    if (usable) {
        passes_pause(context, context->can.flushes_on_release);
        poll_before_release(context);
    }
    if (!registry_release_begin(context))
        return;
    if (usable)
        results_drain(context, os_monotonic_ns() + DESTROY_WAIT_NS);
    registry_retire(context);
}

struct drain_request {
    struct context *context;
    int64_t deadline_ns;
};

static void drain_borrowed(void *argument)
{
    const struct drain_request *request = argument;
    results_drain(request->context, request->deadline_ns);
}

/* Most programs release a context before they destroy it. To wait at every release would hold up
 * those that release it every frame, so it is made current once more instead. */
static void drain_unbound(struct context *context, int64_t deadline_ns, bool exiting)
{
    const struct gl_system *system = context->identity.system;
    if (context->queries.read < context->queries.issued && session_is_recording() &&
        (context->can.be_borrowed || !system->borrows_only_from_mesa) &&
        sandbox_allows_any_call()) /* it takes a thread */
        system->borrow(context->identity, exiting, drain_borrowed,
                       &(struct drain_request){context, deadline_ns});
}

/* Ends every context that matches; one that is current lives on until it is released. `exists`: the
 * driver still has them, so that their results can be read. */
static void destroy_each(struct gl_identity identity, bool exists)
{
    for (;;) {
        lifetime_change_begin();
        struct context_use before;
        struct context *context = registry_destroy(identity, &before);
        lifetime_change_end();
        if (!context)
            return;
        if (exists && context == layer_context() && is_still_current(context))
            finish_and_drain(context, os_monotonic_ns() + DESTROY_WAIT_NS);
        if (exists && !before.is_bound && !before.releaser)
            drain_unbound(context, os_monotonic_ns() + DESTROY_WAIT_NS, false);
        if (!before.is_bound)
            registry_retire(context);
    }
}

static void lifetime_destroy(struct gl_identity identity)
{
    destroy_each(identity, true);
}

static void lifetime_created(struct gl_identity identity)
{
    destroy_each(identity, false);
}

static void lifetime_unloaded(const struct gl_system *system, struct gl_hook_state *state)
{
    if (state)
        forget_layer_context();
    if (has_exited)
        return;
    if (state)
        registry_retire(context_of(state));
    destroy_each((struct gl_identity){.system = system}, false);
}

/* The registry is asked first, since session_is_recording() would start a recording in a forked
 * child. */
static bool has_contexts_to_record(void)
{
    return !registry_is_empty() && session_is_recording();
}

/* The calling thread's context, if it can still be used. */
static struct context *usable_current(void)
{
    struct gl_thread *thread = has_contexts_to_record() ? gl_thread() : NULL;
    struct gl_identity unknown;
    struct context *context = thread ? current_find(thread, NULL, &unknown).context : NULL;
    /* Another thread may have closed its display, or unloaded its driver. */
    return context && !registry_is_destroyed(context) && is_still_current(context) ? context : NULL;
}

static void drain_current(int64_t deadline_ns)
{
    struct context *context = usable_current();
    if (context)
        finish_and_drain(context, deadline_ns);
}

/* Only the thread that has a context can read its results. During a stop it does so in every hooked
 * call. */
static void await_other_threads(int64_t deadline_ns)
{
    const struct context *own = usable_current();
    while (os_monotonic_ns() < deadline_ns && registry_others_have_unread(own))
        os_sleep_ns(OTHER_THREADS_PAUSE_NS);
}

static void drain_released(int64_t deadline_ns)
{
    if (atomic_exchange(&stop_is_borrowing, true))
        return;
    bool is_clear;
    while (!(is_clear = changes_in_progress == 0) && os_monotonic_ns() < deadline_ns)
        os_sleep_ns(OTHER_THREADS_PAUSE_NS);
    for (struct context *context = NULL; is_clear && (context = registry_next_unbound(context));) {
        passes_finish(context);
        drain_unbound(context, deadline_ns, false);
    }
    stop_is_borrowing = false;
}

static void await_work(int64_t deadline_ns)
{
    if (!has_contexts_to_record())
        return;
    stops_in_progress++;
    drain_current(deadline_ns);
    drain_released(deadline_ns);
    await_other_threads(deadline_ns);
    drain_released(deadline_ns);
    stops_in_progress--;
}

static void poll_before_stop(void)
{
    struct context *context = usable_current();
    if (context)
        poll_on_request(context);
}

static void at_exit(void)
{
    if (atomic_exchange(&has_exited, true))
        return;
    int64_t deadline_ns = os_monotonic_ns() + EXIT_WAIT_NS;
    drain_current(deadline_ns);
    for (struct context *context; (context = registry_take_unbound());) {
        drain_unbound(context, deadline_ns, true);
        registry_retire(context);
    }
}

/* A child must not call the driver about its parent's contexts, nor add to their tracks. The layer
 * forgets its own pointer. */
static void in_child(void)
{
    struct gl_thread *thread = thread_area_if_any(THREAD_AREA_OPENGL);
    if (thread)
        thread->layer_context = thread->guessed = NULL;
    stops_in_progress = changes_in_progress = 0;
    stop_is_borrowing = false;
    registry_reset_in_child();
}

void lifetime_watch_process(void)
{
    static struct engine engine = {.await_work = await_work,
                                   .before_stop = poll_before_stop,
                                   .at_exit = at_exit,
                                   .in_child = in_child};
    engine_watch_process(&engine);
}

static const struct gl_engine table = {
    .change_begin = lifetime_change_begin,
    .change_end = lifetime_change_end,
    .enter = lifetime_enter,
    .leave = lifetime_leave,
    .destroy = lifetime_destroy,
    .created = lifetime_created,
    .share_group_ended = share_group_ended,
    .unloaded = lifetime_unloaded,
    .now_ns = os_monotonic_ns,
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
    .barrier_made = barrier_made,
    .untimed_work_begin = untimed_work_begin,
    .block_open = block_open,
    .block_close = block_close,
    .list_called = list_called,
    .group_push = group_push,
    .group_pop = group_pop,
    .framebuffer_bound = framebuffer_bound,
    .framebuffer_deleted = framebuffer_deleted,
    .framebuffer_attached = framebuffer_attached,
    .framebuffer_draws_to = framebuffer_draws_to,
    .framebuffer_cleared = framebuffer_cleared,
    .framebuffer_invalidated = framebuffer_invalidated,
    .object_labelled = object_labelled,
    .texture_unit_chosen = texture_unit_chosen,
    .image_bound = image_bound,
    .texture_bound_to_unit = texture_bound_to_unit,
    .texture_created = texture_created,
    .image_defined = image_defined,
    .texture_viewed = texture_viewed,
    .image_deleted = image_deleted,
    .attributes_pushed = attributes_pushed,
    .attributes_popped = attributes_popped,
    .shader_created = shader_created,
    .shader_source_given = shader_source_given,
    .shader_binary_given = shader_binary_given,
    .shader_compiled = shader_compiled,
    .shader_awaited = shader_awaited,
    .program_created = program_created,
    .program_attached = program_attached,
    .program_linked = program_linked,
    .program_made = program_made,
    .program_awaited = program_awaited,
    .program_or_shader_deleted = program_or_shader_deleted,
    .program_used = program_used,
    .pipeline_bound = pipeline_bound,
    .pipeline_stages_set = pipeline_stages_set,
    .pipeline_deleted = pipeline_deleted,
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
