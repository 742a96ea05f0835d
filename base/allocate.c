/* Memory that cannot fail. */
#include "base/allocate.h"

#include <stdio.h>

void out_of_memory(void)
{
    fputs("gpuzone: out of memory\n", stderr);
    exit(2); /* the command's status for any failure */
}

void *allocated(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void array_extend(void *items_address, size_t *count, size_t *capacity, size_t index,
                  size_t item_size)
{
    if (!array_grow(items_address, capacity, index + 1, item_size))
        out_of_memory();
    char *items = NULL;
    memcpy(&items, items_address, sizeof items);
    memset(items + *count * item_size, 0, (index + 1 - *count) * item_size);
    *count = index + 1;
}
