/* A stack of objects that wait to be used again, which knows those that have waited long. */
#ifndef GPUZONE_GPU_VULKAN_QUERIES_IDLE_LIST_H
#define GPUZONE_GPU_VULKAN_QUERIES_IDLE_LIST_H

#include <stddef.h>

/* The first member of each object. */
struct idle_link {
    struct idle_link *next;
};

/* Starts as zero. Its owner has a lock for it. */
struct idle_list {
    struct idle_link *top;
    size_t count;
    size_t stale_count; /* at the bottom: untouched since idle_list_take_stale() */
};

static inline void idle_list_push(struct idle_list *list, struct idle_link *link)
{
    link->next = list->top;
    list->top = link;
    list->count++;
}

/* The one pushed last, so that a steady loop stays with a few, whatever a burst has left. */
static inline void *idle_list_pop(struct idle_list *list)
{
    struct idle_link *link = list->top;
    if (!link)
        return NULL;
    list->top = link->next;
    if (--list->count < list->stale_count)
        list->stale_count = list->count;
    return link;
}

/* Moves those that have waited since the last call to a list of their own. */
static inline struct idle_list idle_list_take_stale(struct idle_list *list)
{
    struct idle_link **cut = &list->top;
    list->count -= list->stale_count;
    for (size_t i = 0; i < list->count; i++)
        cut = &(*cut)->next;
    const struct idle_list stale = {.top = *cut, .count = list->stale_count};
    *cut = NULL;
    list->stale_count = list->count;
    return stale;
}

#endif
