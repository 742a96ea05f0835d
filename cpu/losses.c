/* The totals of the losses. */
#include "cpu/losses.h"

#include "cpu/session_state.h"
#include "format/pool.h"

static struct pool_header *totals;

void losses_attach(struct pool_header *header)
{
    totals = header;
}

void loss_count(enum loss_cause cause, uint64_t count)
{
    if (session_flag_is_set())
        __atomic_fetch_add(&totals->losses[cause], count, __ATOMIC_RELAXED);
}

uint64_t loss_total(unsigned cause)
{
    return pool_loss_total(totals, cause);
}
