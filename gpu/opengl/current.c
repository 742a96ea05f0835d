/* Without the layer, nothing says when a context is bound or destroyed. So the window system is
 * asked at each edge, and contexts that no thread seems to use are forgotten, the oldest first. */
#include "gpu/opengl/current.h"

#include "cpu/thread.h"
#include "gpu/opengl/legacy.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/queries.h"
#include "gpu/opengl/registry.h"

/* No driver destroys a context, makes another and binds it in less. */
#define QUICKEST_REPLACEMENT_NS (NS_PER_MS / 10)

/* To forget a context that lives would lose its unread results, so more of those are kept. */
#define FIRST_IDLE_LIMIT 8u
#define UNREAD_LIMIT_FACTOR 16u

/* Under the registry's lock. */
static struct {
    unsigned idle_limit; /* doubles whenever a context that was forgotten turns up */
    unsigned count;
    /* Entry n is every 2^(n+1)th, so that one lasts however many contexts a program goes through.
     */
    struct ghost {
        const void *handle;
        GLuint fingerprint[FINGERPRINT_NAMES];
    } ghosts[16];
} forgotten = {.idle_limit = FIRST_IDLE_LIMIT};

#define GHOST_COUNT (sizeof forgotten.ghosts / sizeof *forgotten.ghosts)

/* A thread gives up the context that it had, and takes the new one from whichever had that. */
static struct context *guess(struct gl_thread *thread, struct gl_identity identity)
{
    if (thread->guessed && thread->handovers == registry.handovers &&
        thread->guessed_handle == identity.handle)
        return thread->guessed;
    const uint32_t self = thread_own_id();
    os_lock(&registry.lock);
    for (struct context *each = registry.first; each; each = each->next)
        each->user = each->user == self ? 0 : each->user;
    struct context *context = registry_find(identity);
    if (context && context->user)
        registry.handovers++;
    if (context)
        context->user = self;
    thread->handovers = registry.handovers;
    thread->guessed_handle = identity.handle;
    os_unlock(&registry.lock);
    return context;
}

static bool may_be_replaced(const struct gl_thread *thread, uint64_t used_ticks, uint64_t now_ticks)
{
    return now_ticks - used_ticks >= thread->replacement_ticks;
}

/* Checking the fingerprint waits for glthread, so Mesa's threads answer where they can. None of
 * them need be this context's, so the fingerprint still has the last word before a poll. */
static bool is_replaced(const struct gl_thread *thread, struct context *context, bool begins_zone)
{
    const uint64_t now_ticks = clock_ticks();
    const bool will_poll = begins_zone && poll_is_overdue(context, now_ticks);
    return may_be_replaced(thread, context->used_ticks, now_ticks) &&
           (will_poll || !glthreads_vouch(&context->glthreads)) &&
           !fingerprint_matches(context, context->queries.fingerprint);
}

/* Needs the lock. NULL unless there are too many of its kind. */
static struct context *oldest_idle(bool has_unread)
{
    const unsigned limit = forgotten.idle_limit * (has_unread ? UNREAD_LIMIT_FACTOR : 1);
    struct context *oldest = NULL;
    unsigned count = 0;
    for (struct context *each = registry.first; each; each = each->next) {
        if (each->watched || each->has_unread != has_unread ||
            (each->user && thread_exists(each->user)))
            continue;
        count++;
        if (!oldest || each->used_ticks < oldest->used_ticks)
            oldest = each;
    }
    return count > limit ? oldest : NULL;
}

static void forget_one_if_too_many(void)
{
    os_lock(&registry.lock);
    struct context *context = oldest_idle(false);
    if (context || (context = oldest_idle(true))) {
        registry_unlist(context);
        const unsigned entry = (unsigned)__builtin_ctz(++forgotten.count | 1u << (GHOST_COUNT - 1));
        forgotten.ghosts[entry].handle = context->identity.handle;
        memcpy(forgotten.ghosts[entry].fingerprint, context->queries.fingerprint,
               sizeof context->queries.fingerprint);
    }
    os_unlock(&registry.lock);
    if (context)
        registry_retire(context);
}

static void learn_if_forgotten(const struct context *context)
{
    for (size_t i = 0; i < GHOST_COUNT; i++) {
        os_lock(&registry.lock);
        const struct ghost ghost = forgotten.ghosts[i];
        if (ghost.handle == context->identity.handle)
            forgotten.ghosts[i].handle = NULL;
        os_unlock(&registry.lock);
        if (ghost.handle != context->identity.handle || context->can.untimed ||
            !ghost.fingerprint[0] || !fingerprint_matches(context, ghost.fingerprint))
            continue;
        os_lock(&registry.lock);
        forgotten.idle_limit *= forgotten.idle_limit < UINT16_MAX ? 2 : 1;
        os_unlock(&registry.lock);
    }
}

static __attribute__((noinline)) struct context *ask_for_current(struct gl_thread *thread,
                                                                 bool adopt, enum loss_cause *cause)
{
    struct gl_identity identity = systems_current(thread);
    thread->replacement_ticks = clock_ticks_in(QUICKEST_REPLACEMENT_NS);
    *cause = identity.handle ? LOSS_OUT_OF_MEMORY : LOSS_NO_CONTEXT;
    struct context *context = identity.handle ? guess(thread, identity) : NULL;
    if (context && is_replaced(thread, context, adopt)) {
        registry_retire(context);
        context = NULL;
    }
    if (!context && identity.handle && adopt && (context = registry_add(identity, false))) {
        learn_if_forgotten(context);
        forget_one_if_too_many();
    }
    return context;
}

struct current_context context_current(struct gl_thread *thread, const gpuzone_site *begin,
                                       enum loss_cause *cause)
{
    uint64_t now_ticks = clock_ticks();
    if (thread->watched)
        return (struct current_context){thread->watched, now_ticks};
    if (!thread->guessed || thread->handovers != registry.handovers ||
        may_be_replaced(thread, thread->used_ticks, now_ticks) ||
        !systems_current_is_unchanged(thread)) {
        thread->guessed = ask_for_current(thread, begin != NULL, cause);
        now_ticks = clock_ticks();
    }
    struct context *context = thread->guessed;
    if (!context)
        return (struct current_context){NULL, now_ticks};
    context->used_ticks = thread->used_ticks = now_ticks;
    if (context->can.legacy)
        legacy_prepare(context, begin && !__atomic_load_n(&begin->id, __ATOMIC_RELAXED));
    if (!context->queries.fingerprint[0] && !context->in_list)
        fingerprint_leave(context);
    return (struct current_context){context, now_ticks};
}
