/* Reading glibc's ld.so.cache. `record` and a relay must find a vendor in it alike. */
#ifndef GPUZONE_FORMAT_LOADER_CACHE_H
#define GPUZONE_FORMAT_LOADER_CACHE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LOADER_CACHE_PATH "/etc/ld.so.cache"
#define LOADER_CACHE_MAGIC "glibc-ld.so.cache1.1"
#define LOADER_CACHE_HEADER_SIZE 48

/* The strings are offsets from the header. */
struct loader_cache_entry {
    uint32_t flags, name, path, unused;
    uint64_t hardware;
};

struct loader_cache {
    const char *header;
    size_t size;
    uint32_t count;
};

/* Has no entries if the file, which may be NULL, is cut or of another kind. */
static inline struct loader_cache loader_cache_in(const char *file, size_t size)
{
    const size_t magic_size = strlen(LOADER_CACHE_MAGIC);
    const char *header = file ? memmem(file, size, LOADER_CACHE_MAGIC, magic_size) : NULL;
    struct loader_cache cache = {header, header ? size - (size_t)(header - file) : 0, 0};
    if (cache.size < LOADER_CACHE_HEADER_SIZE)
        return cache;
    memcpy(&cache.count, header + magic_size, sizeof cache.count);
    if (cache.count > (cache.size - LOADER_CACHE_HEADER_SIZE) / sizeof(struct loader_cache_entry))
        cache.count = 0;
    return cache;
}

static inline const char *loader_cache_text(const struct loader_cache *cache, uint32_t offset)
{
    const bool is_whole =
        offset < cache->size && memchr(cache->header + offset, '\0', cache->size - offset);
    return is_whole ? cache->header + offset : NULL;
}

/* Gives an entry's name and path. False if it is damaged, or only for certain hardware. */
static inline bool loader_cache_at(const struct loader_cache *cache, uint32_t index,
                                   const char **name, const char **path)
{
    struct loader_cache_entry entry;
    memcpy(&entry, cache->header + LOADER_CACHE_HEADER_SIZE + index * sizeof entry, sizeof entry);
    *name = loader_cache_text(cache, entry.name);
    *path = loader_cache_text(cache, entry.path);
    return !entry.hardware && *name && *path;
}

#endif
