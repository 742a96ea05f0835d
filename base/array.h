/* A growable array that reports a failed allocation instead of ending the program. */
#ifndef GPUZONE_BASE_ARRAY_H
#define GPUZONE_BASE_ARRAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Starts as zero. free() its items. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* These three are false, with nothing changed, if out of memory. They may move the items. */
#define array_fit(array, total)      \
    ((array)->capacity >= (total) || \
     array_grow(&(array)->items, &(array)->capacity, (total), sizeof *(array)->items))
#define array_reserve(array, extra) array_fit(array, (array)->count + (extra))
#define array_push(array, ...) \
    (array_reserve(array, 1) ? ((array)->items[(array)->count++] = (__VA_ARGS__), true) : false)

/* qsort(), which must not be given the NULL of an empty array. */
#define array_sort(array, compare)                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                    : (void)0)

/* For qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline bool array_grow(void *items_pointer, size_t *capacity, size_t wanted,
                              size_t item_size)
{
    if (wanted <= *capacity)
        return true;
    if (wanted > SIZE_MAX / 2 / item_size)
        return false;
    const size_t larger = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    /* realloc() may call mremap(), which the program's seccomp filter need not allow. */
    void *old, *items = malloc(larger * item_size);
    if (!items)
        return false;
    memcpy(&old, items_pointer, sizeof old);
    if (old)
        memcpy(items, old, *capacity * item_size);
    free(old);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}

#endif
