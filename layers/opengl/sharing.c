/* The list of contexts with their share groups. */
#include "layers/opengl/sharing.h"

#include <pthread.h>
#include <stdlib.h>

struct sharing_member {
    struct sharing_member *next;
    struct gl_identity context;
    unsigned *group; /* its count of members */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sharing_member *first;

static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void unlock_after_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

/* These three need the lock. */

static struct sharing_member **link_of(struct gl_identity context)
{
    struct sharing_member **link = &first;
    for (; *link; link = &(*link)->next) {
        const struct gl_identity each = (*link)->context;
        if (each.system == context.system &&
            (context.handle ? each.handle == context.handle
                            : !context.display || each.display == context.display))
            break;
    }
    return link;
}

static unsigned *member_add(struct gl_identity context, unsigned *group)
{
    struct sharing_member *member = malloc(sizeof *member);
    if (!member || (!group && !(group = calloc(1, sizeof *group)))) {
        free(member);
        return NULL;
    }
    ++*group;
    *member = (struct sharing_member){first, context, group};
    first = member;
    return group;
}

/* A context may have been created by a call that has no hook. */
static unsigned *group_of(struct gl_identity context)
{
    const struct sharing_member *member = *link_of(context);
    return member ? member->group : member_add(context, NULL);
}

void sharing_add(struct gl_identity context, void *share)
{
    const struct gl_identity other = {context.system, context.display, share};
    pthread_mutex_lock(&lock);
    member_add(context, share ? group_of(other) : NULL);
    pthread_mutex_unlock(&lock);
}

const void *sharing_group(struct gl_identity context)
{
    pthread_mutex_lock(&lock);
    const unsigned *group = group_of(context);
    pthread_mutex_unlock(&lock);
    return group;
}

void sharing_remove(struct gl_identity context, const struct gl_engine *told)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        struct sharing_member **link = link_of(context), *member = *link;
        if (member)
            *link = member->next;
        unsigned *ended = member && --*member->group == 0 ? member->group : NULL;
        pthread_mutex_unlock(&lock);
        if (!member)
            return;
        if (ended && told)
            told->share_group_ended(ended);
        free(ended);
        free(member);
    }
}
