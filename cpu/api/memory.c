/* The records of allocations. The reader keeps the table of those that are live. */
#include "cpu/event.h"

#include <gpuzone/memory.h>

static void memory_write(enum memory_action action, const char *pool, const void *address,
                         size_t size)
{
    if (address)
        EVENT_WRITE(RECORD_MEMORY, memory_record, .action = action,
                    .pool = name_id(pool ? pool : "heap"), .address = (uintptr_t)address,
                    .size = size);
}

void gpuzone_memory_alloc(const char *pool, const void *address, size_t size)
{
    memory_write(MEMORY_ALLOC, pool, address, size);
}

void gpuzone_memory_free(const char *pool, const void *address, size_t size)
{
    memory_write(MEMORY_FREE, pool, address, size);
}

void gpuzone_memory_kept_v1(const char *pool, const void *address)
{
    memory_write(MEMORY_KEPT, pool, address, 0);
}
