/* Adding to and removing from a handle map. */
#include "gpu/handle_map.h"

#include <stdlib.h>

static struct handle_node *unused_node(struct handle_node *_Atomic *bucket)
{
    struct handle_node *node = *bucket;
    while (node && node->handle)
        node = node->next;
    if (!node && (node = calloc(1, sizeof *node))) {
        node->next = *bucket;
        *bucket = node;
    }
    return node;
}

/* On the heap, where a leak checker in the program sees that the values are still in use. */
static bool buckets_provide(struct handle_map *map)
{
    if (!map->buckets)
        __atomic_store_n(&map->buckets, calloc(map->mask + 1, sizeof *map->buckets),
                         __ATOMIC_RELEASE);
    return map->buckets != NULL;
}

void *handle_map_add(struct handle_map *map, unsigned type, uint64_t handle, void *value)
{
    os_lock(&map->lock);
    const bool has_buckets = buckets_provide(map);
    struct handle_node *node = has_buckets ? handle_map_node(map, type, handle) : NULL;
    if (has_buckets && !node && handle &&
        (node = unused_node(handle_map_bucket(map, type, handle)))) {
        node->value = value;
        node->handle = handle;
    }
    value = node ? node->value : NULL;
    os_unlock(&map->lock);
    return value;
}

void *handle_map_remove(struct handle_map *map, unsigned type, uint64_t handle)
{
    struct handle_node *node = handle_map_node(map, type, handle);
    if (!node)
        return NULL;
    void *value = node->value;
    node->handle = 0;
    return value;
}

void handle_map_clear(struct handle_map *map, void (*release)(void *value))
{
    for (size_t i = 0; i <= map->mask; i++) {
        struct handle_node *node = atomic_exchange(&map->buckets[i], NULL);
        while (node) {
            struct handle_node *next = node->next;
            if (node->handle)
                release(node->value);
            free(node);
            node = next;
        }
    }
}
