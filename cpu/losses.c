/* The totals live in the pool's header, so that they outlive a crash. */
#include "cpu/losses.h"

#include "cpu/pool.h"

#include <gpuzone/gpuzone.h>

void loss_count(enum loss_cause cause, uint64_t count)
{
    /* Pairs with the release in recording_start(): the pool is mapped. */
    if (__atomic_load_n(&gpuzone_recording_v1, __ATOMIC_ACQUIRE))
        __atomic_fetch_add(&pool_header()->losses[cause], count, __ATOMIC_RELAXED);
}

uint64_t loss_total(unsigned cause)
{
    return pool_loss_total(pool_header(), cause);
}
