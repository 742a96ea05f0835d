/* Memory that cannot fail, for the command. What is loaded into a program must not use it. */
#ifndef GPUZONE_BASE_ALLOCATE_H
#define GPUZONE_BASE_ALLOCATE_H

#include "base/array.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the process, with a message. */
_Noreturn void out_of_memory(void);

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
