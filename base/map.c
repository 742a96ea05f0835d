/* The one place where uthash's macros are expanded. */

/* In place of a key's length, uthash is given its sort. */
enum { KEY_BY_OWNER, KEY_BY_NAME };
#define HASH_KEYCMP(entry, key, sort) key_differs(entry, key, sort)

#include "base/map.h"

#include "format/hash.h"

#include <stdbool.h>

struct map_key {
    const void *owner_or_name;
    uint64_t number;
    unsigned hash;
};

/* Its address starts every hash, so that an input cannot choose keys that collide. */
static const char seed;

static struct map_key key_by_owner(const void *owner, uint64_t number)
{
    const uint64_t hash = hash_word(hash_word((uintptr_t)&seed, number), (uintptr_t)owner);
    return (struct map_key){owner, number, (unsigned)hash_word(hash, 0)};
}

static struct map_key key_by_name(const char *name, uint64_t number)
{
    const uint64_t hash = hash_bytes(hash_word((uintptr_t)&seed, number), name, strlen(name));
    return (struct map_key){name, number, (unsigned)hash_word(hash, 0)};
}

static inline bool key_differs(const struct map_entry *entry, const struct map_key *key,
                               unsigned sort)
{
    return entry->number != key->number ||
           (sort == KEY_BY_NAME ? strcmp(entry->name, key->owner_or_name) != 0
                                : entry->owner != key->owner_or_name);
}

static inline void *find(const struct map *map, struct map_key key, unsigned sort)
{
    struct map_entry *entry;
    HASH_FIND_BYHASHVALUE(hh, map->head, &key, sort, key.hash, entry);
    return entry;
}

/* A name is copied to just after the value. */
static void *add(struct map *map, struct map_key key, unsigned sort, size_t size)
{
    const size_t name_size = sort == KEY_BY_NAME ? strlen(key.owner_or_name) + 1 : 0;
    struct map_entry *entry = calloc(1, size + name_size);
    if (!entry)
        return NULL;
    if (name_size)
        entry->name = memcpy((char *)entry + size, key.owner_or_name, name_size);
    else
        entry->owner = key.owner_or_name;
    entry->number = key.number;
    entry->index = (uint32_t)map_count(map);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->head, entry, sort, key.hash, entry);
    if (entry->hh.tbl)
        return entry;
    free(entry);
    return NULL;
}

void *map_find(const struct map *map, const void *owner, uint64_t number)
{
    return find(map, key_by_owner(owner, number), KEY_BY_OWNER);
}

void *map_find_named(const struct map *map, uint64_t number, const char *name)
{
    return find(map, key_by_name(name, number), KEY_BY_NAME);
}

void *map_get(struct map *map, const void *owner, uint64_t number, size_t size)
{
    const struct map_key key = key_by_owner(owner, number);
    void *value = find(map, key, KEY_BY_OWNER);
    return value ? value : add(map, key, KEY_BY_OWNER, size);
}

void *map_get_named(struct map *map, uint64_t number, const char *name, size_t size)
{
    const struct map_key key = key_by_name(name, number);
    void *value = find(map, key, KEY_BY_NAME);
    return value ? value : add(map, key, KEY_BY_NAME, size);
}

void map_remove(struct map *map, void *value)
{
    struct map_entry *entry = value;
    HASH_DELETE(hh, map->head, entry);
    free(entry);
}

void map_clear(struct map *map)
{
    struct map_entry *entry = map->head;
    HASH_CLEAR(hh, map->head);
    while (entry) {
        struct map_entry *next = map_next(entry);
        free(entry);
        entry = next;
    }
}

void map_sort(struct map *map, int (*compare)(const void *, const void *))
{
    HASH_SRT(hh, map->head, compare);
}
