/* A hash map that keeps the order of adding. Its values start with `struct map_entry entry`, belong
 * to the map, and never move. One map has one sort of key: an owner and a number, or a number and
 * a name. */
#ifndef GPUZONE_BASE_MAP_H
#define GPUZONE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct map_entry {
    union {
        const void *owner; /* any address, or NULL; it is only compared */
        const char *name;  /* the map's own copy */
    };
    uint64_t number;
    uint32_t index; /* how many values the map had when this one was added */
    UT_hash_handle hh;
};

/* Starts as zeros. */
struct map {
    struct map_entry *head;
};

/* NULL if there is no such value. */
void *map_find(const struct map *map, const void *owner, uint64_t number);
void *map_find_named(const struct map *map, uint64_t number, const char *name);

/* Find the value, or add one of `size` bytes, zero but for its entry. NULL if out of memory. */
void *map_get(struct map *map, const void *owner, uint64_t number, size_t size);
void *map_get_named(struct map *map, uint64_t number, const char *name, size_t size);

/* These free the values. A cleared map can be used again. */
void map_remove(struct map *map, void *value);
void map_clear(struct map *map);

/* Changes the order of the values, but not their indices. `compare` gets two values. Stable. */
void map_sort(struct map *map, int (*compare)(const void *, const void *));

static inline size_t map_count(const struct map *map)
{
    return HASH_COUNT(map->head);
}

/* These two are NULL at the end. */
static inline void *map_first(const struct map *map)
{
    return map->head;
}

static inline void *map_next(const void *value)
{
    return ((const struct map_entry *)value)->hh.next;
}

/* The head of a for loop over the values, which must not remove the current one. */
#define MAP_EACH(type, value, map)         \
    struct type *(value) = map_first(map); \
    (value);                               \
    (value) = map_next(value)

#endif
