/* Adding, finding and removing contexts. */
#include "gpu/opengl/registry.h"

#include "cpu/thread.h"
#include "gpu/opengl/lifetime.h"
#include "gpu/opengl/passes.h"

struct registry registry = {.lock = OS_MUTEX_INIT};

/* Never used; kept so that they do not look leaked. */
static struct context *inherited;

struct context *registry_find(struct gl_identity identity)
{
    struct context *each = registry.first;
    while (each &&
           (each->doomed || each->identity.system != identity.system ||
            (identity.handle ? each->identity.handle != identity.handle
                             : identity.display && each->identity.display != identity.display)))
        each = each->next;
    return each;
}

static bool number_is_taken(unsigned number)
{
    const struct context *each = registry.first;
    while (each && each->number != number)
        each = each->next;
    return each != NULL;
}

void registry_unlist(const struct context *context)
{
    struct context **link = &registry.first;
    while (*link && *link != context)
        link = &(*link)->next;
    if (*link)
        *link = context->next;
    registry.handovers++;
}

struct context *registry_add(struct gl_identity identity, bool watched)
{
    struct context *context = context_create(identity, watched);
    if (!context)
        return NULL;
    os_lock(&registry.lock);
    unsigned number = 1;
    while (number_is_taken(number))
        number++;
    context->number = number;
    context->bound = true;
    context->user = watched ? 0 : thread_own_id();
    context->next = registry.first;
    registry.first = context;
    os_unlock(&registry.lock);
    context_describe(context);
    lifetime_watch_process();
    return context;
}

void registry_retire(struct context *context)
{
    os_lock(&registry.lock);
    registry_unlist(context);
    os_unlock(&registry.lock);
    passes_finish(context);
    context_free(context);
}

void registry_reset_in_child(void)
{
    os_mutex_init(&registry.lock);
    struct context **end = &inherited;
    while (*end)
        end = &(*end)->next;
    *end = registry.first;
    registry.first = NULL;
}
