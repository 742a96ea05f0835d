/* What every analysis uses: arithmetic on times, and arrays and maps whose memory cannot fail. */
#ifndef GPUZONE_ANALYSIS_COMMON_H
#define GPUZONE_ANALYSIS_COMMON_H

#include "base/allocate.h"
#include "base/map.h"

/* A time or a duration that is not known, or does not apply. */
#define NO_TIME INT64_MIN

static inline int64_t least_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t saturating_sum(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN + 1 : INT64_MAX) : sum;
}

/* A binary search. Raises the variable `low` to the first index, up to `end`, at which `is_before`
 * is false. That is an expression of the index `middle`, and true only of a leading run. */
#define BISECT(low, end, is_before)                                                         \
    for (uint64_t high = (end), middle; middle = (low) + (high - (low)) / 2, (low) < high;) \
    (is_before) ? ((low) = middle + 1) : (high = middle)

/* As much of `ns` as `share` is of `whole`. */
static inline int64_t portion_of(int64_t ns, int64_t share, int64_t whole)
{
    return share >= whole ? ns : (int64_t)((double)ns * (double)share / (double)whole);
}

/* Finds the value, or adds one of `size` bytes, zero but for its entry. */
static inline void *map_named(struct map *map, uint64_t number, const char *name, size_t size)
{
    return allocated(map_get_named(map, number, name, size));
}

/* A copy of the text that lasts as long as the map. NULL stays NULL. */
static inline const char *text_keep(struct map *texts, const char *text)
{
    const struct map_entry *entry = text ? map_named(texts, 0, text, sizeof *entry) : NULL;
    return entry ? entry->name : NULL;
}

/* The same for a text on the heap, which it frees. */
static inline const char *text_keep_made(struct map *texts, char *text)
{
    const char *kept = text_keep(texts, text);
    free(text);
    return kept;
}

/* The head of a for loop in which `item` points to each of an ARRAY's items. */
#define ARRAY_EACH(item, array)                         \
    __typeof__(*(array).items) *(item) = (array).items; \
    (item) && (item) < (array).items + (array).count;   \
    (item)++
#define ARRAY_INSERT(array, index, item)                             \
    (ARRAY_APPEND(array, item),                                      \
     memmove((array).items + (index) + 1, (array).items + (index),   \
             ((array).count - 1 - (index)) * sizeof *(array).items), \
     (void)((array).items[index] = (item)))
/* Frees an ARRAY whose items are ARRAYs. */
#define ARRAY_FREE_NESTED(array)       \
    do {                               \
        for (ARRAY_EACH(inner, array)) \
            free(inner->items);        \
        free((array).items);           \
    } while (0)

#endif
