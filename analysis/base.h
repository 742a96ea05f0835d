/* What every analysis uses: arithmetic on times, and arrays and maps whose memory cannot fail. */
#ifndef GPUZONE_ANALYSIS_BASE_H
#define GPUZONE_ANALYSIS_BASE_H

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

/* As much of `ns` as `part` is of `whole`. */
static inline int64_t portion_of(int64_t ns, int64_t part, int64_t whole)
{
    return part >= whole ? ns : (int64_t)((double)ns * (double)part / (double)whole);
}

_Noreturn void temporary_file_failed(const char *folder, int error);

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

#define ARRAY_INSERT(array, index, item)                             \
    (ARRAY_APPEND(array, item),                                      \
     memmove((array).items + (index) + 1, (array).items + (index),   \
             ((array).count - 1 - (index)) * sizeof *(array).items), \
     (void)((array).items[index] = (item)))
#define ARRAY_SORT(array, compare) \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

#endif
