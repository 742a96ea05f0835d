/* A context is handed between threads under one lock, which is never held across a driver's call.
 */
#include "gpu/opengl/lifetime.h"

#include "cpu/losses.h"
#include "gpu/engine.h"
#include "gpu/opengl/legacy.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/results.h"
#include "gpu/opengl/systems.h"
#include "gpu/opengl/zones.h"

/* No driver destroys a context, makes another and binds it in less. */
#define QUICKEST_REPLACEMENT_NS (NS_PER_MS / 10)

static struct {
    os_mutex lock;
    struct context *first;
    struct context *inherited; /* never used; kept so that they do not look leaked */
} contexts = {.lock = OS_MUTEX_INIT};

/* Read at every edge, so it has a cache line apart from the lock, which other threads take. */
static struct {
    _Alignas(64) atomic_uint count;
} removals;

static __thread struct {
    struct context *watched;
    struct context *guessed; /* without the layer; valid while there are no more removals */
    unsigned removals;
    uint64_t used_ticks;
    uint64_t replacement_ticks; /* QUICKEST_REPLACEMENT_NS */
} current;

static atomic_bool has_exited;

static void before_stop(void);
static void at_exit(void);
static void in_child(void);

static struct engine engine = {
    .before_stop = before_stop, .at_exit = at_exit, .in_child = in_child};

/* These three need the lock. */

static struct context *find(struct gl_identity identity)
{
    struct context *each = contexts.first;
    while (each &&
           (each->doomed || each->identity.system != identity.system ||
            (identity.handle ? each->identity.handle != identity.handle
                             : identity.display && each->identity.display != identity.display)))
        each = each->next;
    return each;
}

static bool number_is_taken(unsigned number)
{
    const struct context *each = contexts.first;
    while (each && each->number != number)
        each = each->next;
    return each != NULL;
}

static void unlist(const struct context *context)
{
    struct context **link = &contexts.first;
    while (*link && *link != context)
        link = &(*link)->next;
    if (*link)
        *link = context->next;
    removals.count++;
}

static struct context *add(struct gl_identity identity, bool watched)
{
    struct context *context = context_create(identity, watched);
    if (!context)
        return NULL;
    os_lock(&contexts.lock);
    unsigned number = 1;
    while (number_is_taken(number))
        number++;
    context->number = number;
    context->bound = true;
    context->next = contexts.first;
    contexts.first = context;
    os_unlock(&contexts.lock);
    context_describe(context);
    engine_watch_process(&engine);
    return context;
}

/* What is still pending shows as never finished. */
static void retire(struct context *context)
{
    os_lock(&contexts.lock);
    unlist(context);
    os_unlock(&contexts.lock);
    passes_finish(context);
    context_free(context);
}

struct gl_watch *lifetime_enter(struct gl_identity identity, bool has_surface)
{
    if (current.watched)
        return NULL;
    os_lock(&contexts.lock);
    struct context *context = find(identity);
    if (context)
        context->bound = true;
    os_unlock(&contexts.lock);
    if (!context && !(context = add(identity, true))) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    opengl_swaps_are_traced = true;
    context->has_surface = has_surface;
    passes_arm(context);
    current.watched = context;
    return &context->watch;
}

/* Closing its X display takes a context away with no call that we see. */
static bool is_still_current(const struct context *context)
{
    return context->identity.system->current() == context->identity.handle;
}

static void wind_up(struct context *context, int64_t patience_ns)
{
    passes_pause(context, true);
    passes_finish(context);
    results_drain(context, os_monotonic_ns() + patience_ns);
}

void lifetime_leave(struct gl_watch *watch)
{
    struct context *context = context_of(watch);
    current.watched = NULL;
    bool usable = !context->can.untimed && is_still_current(context);
    if (usable) {
        passes_pause(context, context->can.flushes_on_release);
        poll_before_release(context);
    }
    os_lock(&contexts.lock);
    bool doomed = context->doomed;
    context->bound = doomed;
    os_unlock(&contexts.lock);
    if (doomed && usable)
        results_drain(context, os_monotonic_ns() + DESTROY_WAIT_NS);
    if (doomed)
        retire(context);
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
        (context->can.be_borrowed || !system->borrows_only_from_mesa))
        system->borrow(context->identity, exiting, drain_loan, &loan);
}

/* A context that is current lives on until it is released. */
static void destroy_each(struct gl_identity identity, bool exists)
{
    for (;;) {
        os_lock(&contexts.lock);
        struct context *context = find(identity);
        bool bound = context && context->bound;
        if (context)
            context->doomed = context->bound = true;
        os_unlock(&contexts.lock);
        if (!context)
            return;
        if (exists && context == current.watched && is_still_current(context))
            wind_up(context, DESTROY_WAIT_NS);
        if (exists && !bound)
            drain_unbound((struct loan){context, os_monotonic_ns() + DESTROY_WAIT_NS}, false);
        if (!bound)
            retire(context);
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
        current.watched = NULL;
    if (has_exited)
        return;
    if (watch)
        retire(context_of(watch));
    destroy_each((struct gl_identity){.system = system}, false);
}

static struct context *guess(struct gl_identity identity)
{
    struct context *context = current.guessed;
    if (context && current.removals == removals.count &&
        context->identity.handle == identity.handle)
        return context;
    os_lock(&contexts.lock);
    current.removals = removals.count;
    current.guessed = find(identity);
    os_unlock(&contexts.lock);
    return current.guessed;
}

static bool may_be_replaced(uint64_t used_ticks, uint64_t now_ticks)
{
    return now_ticks - used_ticks >= current.replacement_ticks;
}

/* Checking the fingerprint waits for glthread, so Mesa's threads answer where they can. None of
 * them need be this context's, so the fingerprint still has the last word before a poll. */
static bool is_replaced(struct context *context, bool begins_zone)
{
    const uint64_t now_ticks = clock_ticks();
    const bool will_poll = begins_zone && now_ticks >= context->polls.overdue_ticks;
    return may_be_replaced(context->used_ticks, now_ticks) &&
           (will_poll || !glthreads_vouch(&context->glthreads)) && !fingerprint_matches(context);
}

static __attribute__((noinline)) struct context *ask_for_current(bool adopt, enum loss_cause *cause)
{
    struct gl_identity identity = systems_current();
    current.replacement_ticks = clock_ticks_in(QUICKEST_REPLACEMENT_NS);
    *cause = identity.handle ? LOSS_OUT_OF_MEMORY : LOSS_NO_CONTEXT;
    struct context *context = identity.handle ? guess(identity) : NULL;
    if (context && is_replaced(context, adopt)) {
        retire(context);
        context = NULL;
    }
    return !context && identity.handle && adopt ? add(identity, false) : context;
}

struct current_context context_current(const gpuzone_site *begin, enum loss_cause *cause)
{
    uint64_t now_ticks = clock_ticks();
    if (current.watched)
        return (struct current_context){current.watched, now_ticks};
    if (!current.guessed || current.removals != removals.count ||
        may_be_replaced(current.used_ticks, now_ticks) || !systems_current_is_unchanged()) {
        current.guessed = ask_for_current(begin != NULL, cause);
        now_ticks = clock_ticks();
    }
    struct context *context = current.guessed;
    if (!context)
        return (struct current_context){NULL, now_ticks};
    context->used_ticks = current.used_ticks = now_ticks;
    if (context->can.legacy)
        legacy_prepare(context, begin && !__atomic_load_n(&begin->id, __ATOMIC_RELAXED));
    if (!context->queries.fingerprint[0] && !context->in_list)
        fingerprint_leave(context);
    return (struct current_context){context, now_ticks};
}

static void wind_up_current(int64_t patience_ns)
{
    os_lock(&contexts.lock);
    bool any = contexts.first != NULL;
    os_unlock(&contexts.lock);
    enum loss_cause cause;
    struct context *context =
        any && session_is_recording() ? context_current(NULL, &cause).context : NULL;
    if (context && is_still_current(context))
        wind_up(context, patience_ns);
}

/* The stamp that ends the frame is only issued now, so it gets a moment. */
static void before_stop(void)
{
    wind_up_current(EXIT_WAIT_NS);
}

static struct context *take_unbound(void)
{
    os_lock(&contexts.lock);
    struct context *context = contexts.first;
    while (context && context->bound)
        context = context->next;
    if (context)
        unlist(context);
    os_unlock(&contexts.lock);
    return context;
}

static void at_exit(void)
{
    if (atomic_exchange(&has_exited, true))
        return;
    int64_t deadline_ns = os_monotonic_ns() + EXIT_WAIT_NS;
    wind_up_current(EXIT_WAIT_NS);
    for (struct context *context; (context = take_unbound());) {
        drain_unbound((struct loan){context, deadline_ns}, true);
        retire(context);
    }
}

/* A child must not call the driver about its parent's contexts, nor add to their tracks. The layer
 * forgets its own pointer. */
static void in_child(void)
{
    os_mutex_init(&contexts.lock);
    struct context **end = &contexts.inherited;
    while (*end)
        end = &(*end)->next;
    *end = contexts.first;
    contexts.first = NULL;
    current.watched = current.guessed = NULL;
    systems_reset_in_child();
}
