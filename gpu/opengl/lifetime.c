/* Follows contexts as the layer tells of them, and reads their last results at every kind of end.
 */
#include "gpu/opengl/lifetime.h"

#include "cpu/losses.h"
#include "cpu/sandbox.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/opengl/current.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/registry.h"
#include "gpu/opengl/results.h"

#define OTHER_THREADS_PAUSE_NS NS_PER_MS

static atomic_bool has_exited;

/* A stop borrows contexts that the program may still want, so each keeps clear of the other. */
static atomic_uint changes_in_progress;
static atomic_bool stop_is_borrowing;

void lifetime_change_begin(void)
{
    for (changes_in_progress++; stop_is_borrowing; changes_in_progress++) {
        changes_in_progress--;
        os_sleep_ns(OTHER_THREADS_PAUSE_NS);
    }
}

void lifetime_change_end(void)
{
    const uint32_t self = thread_own_id();
    os_lock(&registry.lock);
    for (struct context *each = registry.first; each; each = each->next)
        each->releaser = each->releaser == self ? 0 : each->releaser;
    os_unlock(&registry.lock);
    changes_in_progress--;
}

/* NULL if the layer has seen none made current. */
static struct context *watched_context(void)
{
    const struct gl_thread *thread = thread_area_if_any(THREAD_AREA_OPENGL);
    return thread ? thread->watched : NULL;
}

static void unwatch(void)
{
    if (watched_context())
        ((struct gl_thread *)thread_area_if_any(THREAD_AREA_OPENGL))->watched = NULL;
}

struct gl_watch *lifetime_enter(struct gl_identity identity, bool has_surface)
{
    struct gl_thread *thread = gl_thread();
    if (thread && thread->watched)
        return NULL;
    os_lock(&registry.lock);
    struct context *context = thread ? registry_find(identity) : NULL;
    if (context)
        context->bound = true;
    os_unlock(&registry.lock);
    if (!thread || (!context && !(context = registry_add(identity, true)))) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    opengl_swaps_are_traced = true;
    context->has_surface = has_surface;
    passes_arm(context);
    thread->watched = context;
    return &context->watch;
}

/* A plug-in can get past a preloaded layer, and bind another. */
static bool is_still_current(const struct context *context)
{
    return context->identity.system->current() == context->identity.handle;
}

static void wind_up(struct context *context, int64_t deadline_ns)
{
    passes_pause(context, true);
    passes_finish(context);
    results_drain(context, deadline_ns);
}

void lifetime_leave(struct gl_watch *watch)
{
    struct context *context = context_of(watch);
    unwatch();
    bool usable = !context->can.untimed && is_still_current(context);
    if (usable) {
        passes_pause(context, context->can.flushes_on_release);
        poll_before_release(context);
    }
    os_lock(&registry.lock);
    bool doomed = context->doomed;
    context->bound = doomed;
    context->releaser = thread_own_id();
    os_unlock(&registry.lock);
    if (doomed && usable)
        results_drain(context, os_monotonic_ns() + DESTROY_WAIT_NS);
    if (doomed)
        registry_retire(context);
}

struct loan {
    struct context *context;
    int64_t deadline_ns;
};

static void drain_loan(void *argument)
{
    const struct loan *loan = argument;
    results_drain(loan->context, loan->deadline_ns);
}

/* Most programs release a context before they destroy it. To wait at every release would hold up
 * those that release it every frame, so it is made current once more instead. */
static void drain_unbound(struct loan loan, bool exiting)
{
    const struct context *context = loan.context;
    const struct gl_system *system = context->identity.system;
    if (context->queries.read < context->queries.issued && session_is_recording() &&
        (context->can.be_borrowed || !system->borrows_only_from_mesa) &&
        sandbox_allows_any_call()) /* it takes a thread */
        system->borrow(context->identity, exiting, drain_loan, &loan);
}

/* A context that is current lives on until it is released. */
static void destroy_each(struct gl_identity identity, bool exists)
{
    for (;;) {
        lifetime_change_begin();
        os_lock(&registry.lock);
        struct context *context = registry_find(identity);
        bool bound = context && context->bound;
        const bool can_be_bound = exists && context && !bound && !context->releaser;
        if (context)
            context->doomed = context->bound = true;
        os_unlock(&registry.lock);
        lifetime_change_end();
        if (!context)
            return;
        if (exists && context == watched_context() && is_still_current(context))
            wind_up(context, os_monotonic_ns() + DESTROY_WAIT_NS);
        if (can_be_bound)
            drain_unbound((struct loan){context, os_monotonic_ns() + DESTROY_WAIT_NS}, false);
        if (!bound)
            registry_retire(context);
    }
}

void lifetime_destroy(struct gl_identity identity)
{
    destroy_each(identity, true);
}

void lifetime_created(struct gl_identity identity)
{
    destroy_each(identity, false);
}

void lifetime_unloaded(const struct gl_system *system, struct gl_watch *watch)
{
    if (watch)
        unwatch();
    if (has_exited)
        return;
    if (watch)
        registry_retire(context_of(watch));
    destroy_each((struct gl_identity){.system = system}, false);
}

/* Contexts come first, since asking in a forked child would start its recording. */
static bool has_contexts_to_record(void)
{
    os_lock(&registry.lock);
    const bool any = registry.first != NULL;
    os_unlock(&registry.lock);
    return any && session_is_recording();
}

/* The calling thread's, if it can still be used. */
static struct context *usable_current(void)
{
    struct gl_thread *thread = has_contexts_to_record() ? gl_thread() : NULL;
    enum loss_cause cause;
    struct context *context = thread ? context_current(thread, NULL, &cause).context : NULL;
    /* Another thread may have closed its display, or unloaded its driver. */
    os_lock(&registry.lock);
    const bool is_alive = context && !context->doomed;
    os_unlock(&registry.lock);
    return is_alive && is_still_current(context) ? context : NULL;
}

static void wind_up_current(int64_t deadline_ns)
{
    struct context *context = usable_current();
    if (context)
        wind_up(context, deadline_ns);
}

/* Only its own thread can read a context's results, and that does at each call while we wait. */
static void await_other_threads(int64_t deadline_ns)
{
    const struct context *own = usable_current();
    for (bool is_waiting = true; is_waiting && os_monotonic_ns() < deadline_ns;) {
        is_waiting = false;
        os_lock(&registry.lock);
        for (const struct context *each = registry.first; each; each = each->next)
            is_waiting |= each != own && each->has_unread && each->bound &&
                          (each->watched || (each->user && each->user != thread_own_id()));
        os_unlock(&registry.lock);
        if (is_waiting)
            os_sleep_ns(OTHER_THREADS_PAUSE_NS);
    }
}

/* Needs every change to be held up. NULL after the last. */
static struct context *next_released(const struct context *last)
{
    os_lock(&registry.lock);
    struct context *context = last ? last->next : registry.first;
    while (context && context->bound)
        context = context->next;
    os_unlock(&registry.lock);
    return context;
}

static void wind_up_released(int64_t deadline_ns)
{
    if (atomic_exchange(&stop_is_borrowing, true))
        return;
    bool is_clear;
    while (!(is_clear = changes_in_progress == 0) && os_monotonic_ns() < deadline_ns)
        os_sleep_ns(OTHER_THREADS_PAUSE_NS);
    for (struct context *context = NULL; is_clear && (context = next_released(context));) {
        passes_finish(context);
        drain_unbound((struct loan){context, deadline_ns}, false);
    }
    stop_is_borrowing = false;
}

static void await_work(int64_t deadline_ns)
{
    if (!has_contexts_to_record())
        return;
    stops_in_progress++;
    wind_up_current(deadline_ns);
    wind_up_released(deadline_ns);
    await_other_threads(deadline_ns);
    wind_up_released(deadline_ns);
    stops_in_progress--;
}

static void hand_in(void)
{
    struct context *context = usable_current();
    if (context)
        poll_on_request(context);
}

static struct context *take_unbound(void)
{
    os_lock(&registry.lock);
    struct context *context = registry.first;
    while (context && context->bound)
        context = context->next;
    if (context)
        registry_unlist(context);
    os_unlock(&registry.lock);
    return context;
}

static void at_exit(void)
{
    if (atomic_exchange(&has_exited, true))
        return;
    int64_t deadline_ns = os_monotonic_ns() + EXIT_WAIT_NS;
    wind_up_current(deadline_ns);
    for (struct context *context; (context = take_unbound());) {
        drain_unbound((struct loan){context, deadline_ns}, true);
        registry_retire(context);
    }
}

/* A child must not call the driver about its parent's contexts, nor add to their tracks. The layer
 * forgets its own pointer. */
static void in_child(void)
{
    struct gl_thread *thread = thread_area_if_any(THREAD_AREA_OPENGL);
    if (thread)
        thread->watched = thread->guessed = NULL;
    stops_in_progress = changes_in_progress = 0;
    stop_is_borrowing = false;
    registry_reset_in_child();
    systems_reset_in_child();
}

void lifetime_watch_process(void)
{
    static struct engine engine = {
        .await_work = await_work, .before_stop = hand_in, .at_exit = at_exit, .in_child = in_child};
    engine_watch_process(&engine);
}
