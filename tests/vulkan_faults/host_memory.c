/* Stands in front of the allocator, which may be a sanitizer's, and looks at who calls. */
#include "tests/vulkan_faults/host_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* These run before a sanitizer has set itself up. */
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

static _Atomic int64_t calls_left;
static atomic_bool armed;
static atomic_bool repeating;
static atomic_size_t failures;

void host_memory_fail(int64_t first, bool repeats)
{
    calls_left = first;
    repeating = repeats;
    armed = first > 0;
}

size_t host_memory_failures(void)
{
    return failures;
}

EARLY static bool fails(void *caller)
{
    struct dl_find_object found;
    if (!armed || _dl_find_object(caller, &found) != 0)
        return false;
    const char *name = strrchr(found.dlfo_link_map->l_name, '/');
    if (!name || !strstr(name, "gpuzone"))
        return false;
    int64_t left = --calls_left;
    if (left > 0 || (left < 0 && !repeating))
        return false;
    failures++;
    errno = ENOMEM;
    return true;
}

#define INTERPOSE(name, parameters, arguments)                                                \
    EARLY                                                                                     \
    __attribute__((visibility("default"))) void *interposed_##name parameters __asm__(#name); \
    void *interposed_##name parameters                                                        \
    {                                                                                         \
        static __typeof__(interposed_##name) *_Atomic found;                                  \
        if (!found)                                                                           \
            found = dlsym(RTLD_NEXT, #name);                                                  \
        __typeof__(interposed_##name) *next = found;                                          \
        return fails(__builtin_return_address(0)) ? NULL : next arguments;                    \
    }

INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, (void *old, size_t size), (old, size))
INTERPOSE(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
INTERPOSE(strdup, (const char *text), (text))
INTERPOSE(strndup, (const char *text, size_t limit), (text, limit))
