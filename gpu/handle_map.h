/* Finds our state for an API's handle without a lock, since that happens in every hooked call.
 * Any thread; the API's own rules keep a handle from being removed while it is in use. */
#ifndef GPUZONE_GPU_HANDLE_MAP_H
#define GPUZONE_GPU_HANDLE_MAP_H

#include "os/locks.h"

/* A node stays in its bucket for the life of the map, and is reused there. */
struct handle_node {
    _Atomic uint64_t handle; /* 0: unused */
    void *value;
    struct handle_node *next;
};

struct handle_map {
    struct handle_node *_Atomic *buckets;
    size_t mask;
    os_mutex lock;
};

/* `array` has a power of two of empty buckets, more than there are types. */
#define HANDLE_MAP_INIT(array)                                         \
    {                                                                  \
        (array), sizeof(array) / sizeof((array)[0]) - 1, OS_MUTEX_INIT \
    }

/* For a map that most programs never use: the first handle_map_add() brings its buckets. Search it
 * with handle_map_find_if_used(). */
#define HANDLE_MAP_ON_FIRST_USE(bucket_count) \
    {                                         \
        NULL, (bucket_count)-1, OS_MUTEX_INIT \
    }

/* Equal handles of different types never share a bucket, so a node need not hold the type. */
static inline struct handle_node *_Atomic *handle_map_bucket(const struct handle_map *map,
                                                             unsigned type, uint64_t handle)
{
    return &map->buckets[((handle * 0x9e3779b97f4a7c15u >> 40) + type) & map->mask];
}

static inline struct handle_node *handle_map_node(const struct handle_map *map, unsigned type,
                                                  uint64_t handle)
{
    /* Both loads pair with the stores in handle_map_add(). */
    struct handle_node *node =
        atomic_load_explicit(handle_map_bucket(map, type, handle), memory_order_acquire);
    while (node && atomic_load_explicit(&node->handle, memory_order_acquire) != handle)
        node = node->next;
    return handle ? node : NULL;
}

static inline void *handle_map_find(const struct handle_map *map, unsigned type, uint64_t handle)
{
    const struct handle_node *node = handle_map_node(map, type, handle);
    return node ? node->value : NULL;
}

static inline void *handle_map_find_if_used(const struct handle_map *map, unsigned type,
                                            uint64_t handle)
{
    /* Pairs with the release in buckets_provide(). */
    return __atomic_load_n(&map->buckets, __ATOMIC_ACQUIRE) ? handle_map_find(map, type, handle)
                                                            : NULL;
}

/* Returns what the handle now stands for: `value`, or an earlier one. NULL if out of memory. */
void *handle_map_add(struct handle_map *map, unsigned type, uint64_t handle, void *value);

/* Returns what the handle stood for, or NULL. */
void *handle_map_remove(struct handle_map *map, unsigned type, uint64_t handle);

/* Hands over every value, and frees the nodes. No other thread may be using the map. */
void handle_map_clear(struct handle_map *map, void (*release)(void *value));

#endif
