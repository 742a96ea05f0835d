/* A growable array that reports a failed allocation instead of ending the program. */
#ifndef GPUZONE_GPU_ARRAY_H
#define GPUZONE_GPU_ARRAY_H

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

/* Makes room for `extra` more items; false, with nothing changed, if it cannot. */
#define array_reserve(array, extra)                                            \
    ((array)->capacity - (array)->count >= (extra) ||                          \
     array_grow(&(array)->items, &(array)->capacity, (array)->count + (extra), \
                sizeof *(array)->items))

#define array_push(array, ...) \
    (array_reserve(array, 1) ? ((array)->items[(array)->count++] = (__VA_ARGS__), true) : false)

static inline bool array_grow(void *items_pointer, size_t *capacity, size_t wanted,
                              size_t item_size)
{
    if (wanted > SIZE_MAX / 2 / item_size)
        return false;
    /* realloc() may call mremap(), which the program's seccomp filter need not allow. */
    void *old, *items = malloc(2 * wanted * item_size);
    if (!items)
        return false;
    memcpy(&old, items_pointer, sizeof old);
    if (old)
        memcpy(items, old, *capacity * item_size);
    free(old);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = 2 * wanted;
    return true;
}

#endif
