/* Hands out the bytes of one slab after another. */
#include "cpu/permanent.h"

#include "os/files.h"

#include <stdalign.h>
#include <stdatomic.h>

#define SLAB_CAPACITY ((size_t)255 * 1024)
#define ALIGNMENT alignof(max_align_t)

struct slab {
    atomic_size_t used; /* may pass the capacity */
    alignas(ALIGNMENT) char bytes[SLAB_CAPACITY];
};

static void *pages_take(size_t size)
{
    void *pages = NULL;
    return os_map_private(size, &pages) == 0 ? pages : NULL;
}

void *permanent_alloc(size_t size)
{
    static struct slab *_Atomic current;
    if (size > SLAB_CAPACITY / 16)
        return pages_take(size);
    size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    for (struct slab *slab = current;; slab = current) {
        size_t at = slab && slab->used < SLAB_CAPACITY ? atomic_fetch_add(&slab->used, size)
                                                       : SLAB_CAPACITY;
        if (at + size <= SLAB_CAPACITY && slab)
            return slab->bytes + at;
        struct slab *fresh = pages_take(sizeof *fresh);
        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&current, &slab, fresh))
            os_unmap(fresh, sizeof *fresh);
    }
}
