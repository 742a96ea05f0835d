/* Without the layer, nothing says when a context is bound or destroyed. So EGL or GLX is asked at
 * each begin and end of a zone, and contexts that no thread seems to use are forgotten, the oldest
 * first. */
#include "gpu/opengl/current.h"

#include "gpu/opengl/polls.h"
#include "gpu/opengl/queries.h"
#include "gpu/opengl/registry.h"
#include "os/libraries.h"

/* No driver destroys a context, makes another and binds it in less. */
#define QUICKEST_REPLACEMENT_NS (NS_PER_MS / 10)

/* To forget a context that lives would lose its unread results, so more of those are kept. */
#define FIRST_IDLE_LIMIT 8u
#define UNREAD_LIMIT_FACTOR 16u

#define FORGOTTEN_KEPT 16
#define ATTRIB_STACK_SIZE 16 /* the least that OpenGL allows */

/* The lock is for `forgotten`, and for filling in `systems`. */
static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

static struct {
    atomic_uint idle_limit; /* doubles whenever a context that was forgotten turns up */
    unsigned count;
    /* Entry n takes every 2^(n+1)th context, so that some stay known however many follow. */
    struct forgotten_context {
        const void *handle;
        GLuint fingerprint[FINGERPRINT_NAMES];
    } contexts[FORGOTTEN_KEPT];
} forgotten = {.idle_limit = FIRST_IDLE_LIMIT};

#define SYSTEM_COUNT 2

static struct window_system {
    const char *libraries[2];
    const char *current_name;
    const char *function_name;
    struct gl_system system;
    atomic_bool found; /* publishes `system` */
} systems[SYSTEM_COUNT] = {
    {.libraries = {"libEGL.so.1", "libEGL.so"},
     .current_name = "eglGetCurrentContext",
     .function_name = "eglGetProcAddress"},
    {.libraries = {"libGLX.so.0", "libGL.so.1"},
     .current_name = "glXGetCurrentContext",
     .function_name = "glXGetProcAddressARB"},
};

void *(*_Atomic mesa_current_context)(void);

static void system_look_in(struct window_system *each, const char *library)
{
    const struct gl_system system = {
        .function = (gl_function(*)(const char *))os_loaded_function(library, each->function_name),
        .current = (void *(*)(void))os_loaded_function(library, each->current_name),
    };
    if (!system.function || !system.current)
        return;
    os_lock(&lock);
    if (!each->found) {
        each->system = system;
        each->found = true;
    }
    os_unlock(&lock);
    os_function mesa = os_loaded_function("libglapi.so.0", "_glapi_get_context");
    if (mesa)
        mesa_current_context = (void *(*)(void))mesa;
}

static struct gl_identity ask_those_found(struct gl_thread *thread)
{
    thread->last_mesa_context = mesa_current_context ? atomic_load(&mesa_current_context)() : NULL;
    for (unsigned i = 0; i < SYSTEM_COUNT; i++) {
        unsigned index = (thread->last_system + i) % SYSTEM_COUNT;
        void *handle = systems[index].found ? systems[index].system.current() : NULL;
        if (handle) {
            thread->last_system = index;
            return (struct gl_identity){.system = &systems[index].system, .handle = handle};
        }
    }
    return (struct gl_identity){.handle = NULL};
}

/* Loads no library that the program has not, but keeps EGL and GLX loaded. */
static struct gl_identity systems_current(struct gl_thread *thread)
{
    struct gl_identity identity = ask_those_found(thread);
    if (identity.handle)
        return identity;
    for (struct window_system *each = systems; each < systems + SYSTEM_COUNT; each++) {
        for (size_t i = 0; i < 2 && !each->found; i++)
            system_look_in(each, each->libraries[i]);
    }
    return ask_those_found(thread);
}

static bool may_be_replaced(const struct gl_thread *thread, uint64_t used_ticks, uint64_t now_ticks)
{
    return now_ticks - used_ticks >= thread->replacement_ticks;
}

/* Whether the context was destroyed, and its handle given to another. Checking the fingerprint
 * waits for glthread, so that is skipped while Mesa's threads are unchanged. They need not be this
 * context's, so it is never skipped before a poll. */
static bool is_replaced(const struct gl_thread *thread, struct context *context, bool begins_zone)
{
    const uint64_t now_ticks = clock_ticks();
    const bool will_poll = begins_zone && poll_is_overdue(context, now_ticks);
    return may_be_replaced(thread, context->used_ticks, now_ticks) &&
           (will_poll || !glthreads_are_unchanged(&context->glthreads)) &&
           !fingerprint_matches(context, context->queries.fingerprint);
}

static void forget_one_if_too_many(void)
{
    const unsigned limit = forgotten.idle_limit;
    struct context *context = registry_take_oldest_idle(false, limit);
    if (!context && !(context = registry_take_oldest_idle(true, limit * UNREAD_LIMIT_FACTOR)))
        return;
    os_lock(&lock);
    struct forgotten_context *entry =
        &forgotten.contexts[__builtin_ctz(++forgotten.count | 1u << (FORGOTTEN_KEPT - 1))];
    entry->handle = context->identity.handle;
    memcpy(entry->fingerprint, context->queries.fingerprint, sizeof entry->fingerprint);
    os_unlock(&lock);
    registry_retire(context);
}

static void raise_limit_if_forgotten(const struct context *context)
{
    for (size_t i = 0; i < FORGOTTEN_KEPT; i++) {
        os_lock(&lock);
        const struct forgotten_context entry = forgotten.contexts[i];
        if (entry.handle == context->identity.handle)
            forgotten.contexts[i].handle = NULL;
        os_unlock(&lock);
        if (entry.handle == context->identity.handle && !context->can.untimed &&
            entry.fingerprint[0] && fingerprint_matches(context, entry.fingerprint))
            forgotten.idle_limit *= forgotten.idle_limit < UINT16_MAX ? 2u : 1u;
    }
}

static __attribute__((noinline)) struct context *guess(struct gl_thread *thread, bool begins_zone,
                                                       struct gl_identity *identity)
{
    *identity = systems_current(thread);
    thread->replacement_ticks = clock_ticks_in(QUICKEST_REPLACEMENT_NS);
    if (!identity->handle)
        return NULL;
    struct context *context = thread->guessed;
    if (!context || thread->handovers != registry_handovers.count ||
        thread->guessed_handle != identity->handle) {
        context = registry_take_over(*identity, &thread->handovers);
        thread->guessed_handle = identity->handle;
        if (context)
            context->tid = 0;
    }
    if (!context || !is_replaced(thread, context, begins_zone))
        return context;
    registry_retire(context);
    return NULL;
}

/* Finds out whether a display list is being compiled. glGet(GL_LIST_INDEX) waits for Mesa's
 * glthread, but a question about the attribute stack does not. So an empty glPushAttrib() serves as
 * the test: it does not deepen the stack if it only goes into a list. That leaves two calls in the
 * list, so it is used only where no list is expected. */
static void detect_display_list(struct context *context, bool is_new_site)
{
    const bool is_first = !context->queries.fingerprint[0];
    const bool must_ask =
        is_first || is_new_site || context->has_zones_in_lists || !context_may_miss_lists(context);
    const GLint depth = must_ask ? 0 : context_integer(context, GL_ATTRIB_STACK_DEPTH);
    if (must_ask || depth >= ATTRIB_STACK_SIZE) {
        context->in_list = context_integer(context, GL_LIST_INDEX) != 0;
    } else {
        /* If our pop drew the held vertices, Mesa 22 would forget that the program's pop has a
         * colour to restore. */
        context_draw_held_vertices(context);
        context->gl.PushAttrib(0);
        context->in_list = context_integer(context, GL_ATTRIB_STACK_DEPTH) == depth;
        context->gl.PopAttrib();
    }
    context->has_zones_in_lists |= context->in_list;
}

static inline struct current_context use_guess(struct gl_thread *thread, const gpuzone_site *begin,
                                               uint64_t now_ticks)
{
    struct context *context = thread->guessed;
    if (!context)
        return (struct current_context){NULL, now_ticks};
    context->used_ticks = thread->used_ticks = now_ticks;
    if (context->can.legacy)
        detect_display_list(context, begin && !__atomic_load_n(&begin->id, __ATOMIC_RELAXED));
    if (!context->queries.fingerprint[0] && !context->in_list)
        fingerprint_leave(context);
    thread->guess_is_plain = !context->can.legacy && context->queries.fingerprint[0];
    return (struct current_context){context, now_ticks};
}

struct current_context current_ask(struct gl_thread *thread, const gpuzone_site *begin,
                                   struct gl_identity *unknown, uint64_t now_ticks)
{
    if (!guess_holds(thread, now_ticks)) {
        thread->guessed = guess(thread, begin != NULL, unknown);
        now_ticks = clock_ticks();
    }
    return use_guess(thread, begin, now_ticks);
}

struct current_context current_adopt(struct gl_thread *thread, const gpuzone_site *begin,
                                     struct gl_identity unknown)
{
    thread->guessed = registry_add(unknown, false);
    if (thread->guessed) {
        raise_limit_if_forgotten(thread->guessed);
        forget_one_if_too_many();
    }
    return use_guess(thread, begin, clock_ticks());
}
