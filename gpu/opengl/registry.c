/* The list of contexts, and every change to their `use`. */
#include "gpu/opengl/registry.h"

#include "cpu/thread.h"
#include "gpu/opengl/bindings.h"
#include "gpu/opengl/framebuffers.h"
#include "gpu/opengl/passes.h"

#include <stdio.h>

struct handover_counter registry_handovers;

static os_mutex lock = OS_MUTEX_INIT;
static struct context *first; /* the newest */

/* A forked child's copies of its parent's contexts. Only kept so that they do not look leaked. */
static struct context *inherited;

/* These three need the lock. */

static struct context *find(struct gl_identity identity)
{
    struct context *each = first;
    while (each &&
           (each->use.is_destroyed || each->identity.system != identity.system ||
            (identity.handle ? each->identity.handle != identity.handle
                             : identity.display && each->identity.display != identity.display)))
        each = each->next;
    return each;
}

static bool number_is_taken(unsigned number)
{
    const struct context *each = first;
    while (each && each->number != number)
        each = each->next;
    return each != NULL;
}

static void unlist(const struct context *context)
{
    struct context **link = &first;
    while (*link && *link != context)
        link = &(*link)->next;
    if (*link)
        *link = context->next;
    registry_handovers.count++;
}

struct context *registry_add(struct gl_identity identity, bool has_layer)
{
    struct context *context = context_create(identity, has_layer);
    if (!context)
        return NULL;
    framebuffers_init(context);
    os_lock(&lock);
    for (context->number = 1; number_is_taken(context->number);)
        context->number++;
    context->use = (struct context_use){.user = has_layer ? 0 : thread_own_id(), .is_bound = true};
    context->next = first;
    first = context;
    os_unlock(&lock);
    char name[48];
    snprintf(name, sizeof name, "OpenGL%s context %u", context->can.es ? " ES" : "",
             context->number);
    track_rename(&context->track, name_id(name));
    return context;
}

void registry_retire(struct context *context)
{
    os_lock(&lock);
    unlist(context);
    os_unlock(&lock);
    passes_finish(context);
    if (context->shared) {
        bindings_free(context);
        framebuffers_free(context);
    }
    context_free(context);
}

struct context *registry_bind(struct gl_identity identity)
{
    os_lock(&lock);
    struct context *context = find(identity);
    if (context)
        context->use.is_bound = true;
    os_unlock(&lock);
    return context;
}

bool registry_release_begin(struct context *context)
{
    os_lock(&lock);
    const bool is_destroyed = context->use.is_bound = context->use.is_destroyed;
    context->use.releaser = thread_own_id();
    os_unlock(&lock);
    return is_destroyed;
}

void registry_release_end(void)
{
    const uint32_t self = thread_own_id();
    os_lock(&lock);
    for (struct context *each = first; each; each = each->next)
        each->use.releaser = each->use.releaser == self ? 0 : each->use.releaser;
    os_unlock(&lock);
}

struct context *registry_destroy(struct gl_identity identity, struct context_use *before)
{
    os_lock(&lock);
    struct context *context = find(identity);
    if (context) {
        *before = context->use;
        context->use.is_destroyed = context->use.is_bound = true;
    }
    os_unlock(&lock);
    return context;
}

bool registry_is_destroyed(const struct context *context)
{
    os_lock(&lock);
    const bool is_destroyed = context->use.is_destroyed;
    os_unlock(&lock);
    return is_destroyed;
}

bool registry_is_empty(void)
{
    os_lock(&lock);
    const bool is_empty = !first;
    os_unlock(&lock);
    return is_empty;
}

bool registry_others_have_unread(const struct context *own)
{
    bool any = false;
    os_lock(&lock);
    for (const struct context *each = first; each; each = each->next)
        any |= each != own && each->has_unread && each->use.is_bound &&
               (each->has_layer || (each->use.user && each->use.user != thread_own_id()));
    os_unlock(&lock);
    return any;
}

static struct context *unbound_from(struct context *context)
{
    while (context && context->use.is_bound)
        context = context->next;
    return context;
}

struct context *registry_next_unbound(const struct context *last)
{
    os_lock(&lock);
    struct context *context = unbound_from(last ? last->next : first);
    os_unlock(&lock);
    return context;
}

struct context *registry_take_unbound(void)
{
    os_lock(&lock);
    struct context *context = unbound_from(first);
    if (context)
        unlist(context);
    os_unlock(&lock);
    return context;
}

struct context *registry_take_over(struct gl_identity identity, unsigned *handovers)
{
    const uint32_t self = thread_own_id();
    os_lock(&lock);
    for (struct context *each = first; each; each = each->next)
        each->use.user = each->use.user == self ? 0 : each->use.user;
    struct context *context = find(identity);
    if (context && context->use.user)
        registry_handovers.count++;
    if (context)
        context->use.user = self;
    *handovers = registry_handovers.count;
    os_unlock(&lock);
    return context;
}

struct context *registry_take_oldest_idle(bool has_unread, unsigned limit)
{
    struct context *oldest = NULL;
    unsigned count = 0;
    os_lock(&lock);
    for (struct context *each = first; each; each = each->next) {
        if (each->has_layer || each->has_unread != has_unread ||
            (each->use.user && os_thread_exists(each->use.user)))
            continue;
        count++;
        if (!oldest || each->used_ticks < oldest->used_ticks)
            oldest = each;
    }
    if (count > limit)
        unlist(oldest);
    os_unlock(&lock);
    return count > limit ? oldest : NULL;
}

void registry_reset_in_child(void)
{
    os_mutex_init(&lock);
    struct context **end = &inherited;
    while (*end)
        end = &(*end)->next;
    *end = first;
    first = NULL;
}
