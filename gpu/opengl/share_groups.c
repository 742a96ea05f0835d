/* The list of share groups, and the lives of their objects. */
#include "gpu/opengl/share_groups.h"

#include "cpu/losses.h"

#include <stdlib.h>

static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

/* The list holds a reference, as a group lives on in contexts that were never made current. */
static struct share_group *first;

static struct share_group **link_of(const void *key)
{
    struct share_group **link = &first;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

struct share_group *share_group_join(const void *key)
{
    os_lock(&lock);
    struct share_group **link = link_of(key), *group = *link;
    if (!group && (group = calloc(1, sizeof *group))) {
        os_mutex_init(&group->lock);
        group->objects = (struct handle_map)HANDLE_MAP_INIT(group->buckets);
        group->key = key;
        group->references = key != NULL;
        *link = key ? group : NULL;
    }
    if (group)
        group->references++;
    os_unlock(&lock);
    return group;
}

void share_group_leave(struct share_group *group)
{
    if (!group)
        return;
    os_lock(&lock);
    const bool was_last = --group->references == 0;
    os_unlock(&lock);
    if (!was_last)
        return;
    /* Objects take each other off the map as they go, which handle_map_clear() does not allow. */
    for (size_t i = 0; i <= group->objects.mask; i++) {
        for (const struct handle_node *node = group->buckets[i]; node; node = node->next)
            shared_delete(node->handle ? node->value : NULL);
    }
    handle_map_clear(&group->objects, free);
    free(group);
}

void share_group_ended(const void *key)
{
    os_lock(&lock);
    struct share_group **link = link_of(key), *group = *link;
    if (group)
        *link = group->next;
    os_unlock(&lock);
    share_group_leave(group);
}

static void name_give_up(const struct shared_object *object)
{
    if (shared_find(object->group, object->type, object->name) == object)
        handle_map_remove(&object->group->objects, object->type, object->name);
}

void *shared_create(struct share_group *group, enum shared_type type, unsigned name, size_t size)
{
    if (!name)
        return NULL;
    shared_delete(handle_map_remove(&group->objects, type, name));
    struct shared_object *object = calloc(1, size);
    if (!object || !handle_map_add(&group->objects, type, name, object)) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        free(object);
        return NULL;
    }
    *object = (struct shared_object){group, .type = type, .name = name, .references = 1};
    return object;
}

void *shared_hold(void *object)
{
    if (object)
        ((struct shared_object *)object)->references++;
    return object;
}

void shared_release(void *object)
{
    struct shared_object *shared = object;
    if (!shared || --shared->references)
        return;
    name_give_up(shared);
    if (shared->empty)
        shared->empty(shared);
    free(shared);
}

void shared_delete(void *object)
{
    struct shared_object *shared = object;
    if (!shared || shared->is_deleted)
        return;
    shared->is_deleted = true;
    if (shared->type == SHARED_TEXTURE || shared->type == SHARED_RENDERBUFFER)
        name_give_up(shared);
    shared_release(shared);
}
