/* What every analysis uses: memory that cannot fail, and arithmetic on times. */
#ifndef GPUZONE_ANALYSIS_BASE_H
#define GPUZONE_ANALYSIS_BASE_H

#include "base/array.h"

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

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

/* The program supplies these two, since an analysis prints nothing. They end it, with a message. */
_Noreturn void out_of_memory(void);
_Noreturn void temporary_file_failed(const char *folder, int error);

/* Returns its argument, unless that is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);
void array_extend(void *items_address, size_t *count, size_t *capacity, size_t index,
                  size_t item_size);

/* The address of an item of an ARRAY, which is lengthened with zeroed items until it has one at
 * that index. That may move them all. */
#define ARRAY_AT(array, index)                                                                 \
    ((index) < (array).count ? (void)0                                                         \
                             : array_extend(&(array).items, &(array).count, &(array).capacity, \
                                            (index), sizeof *(array).items),                   \
     &(array).items[index])
#define ARRAY_APPEND(array, item) (array_push(&(array), item) ? (void)0 : out_of_memory())

#endif
