/* Counting what could not be recorded. The totals lie in the pool, and so outlive a crash. */
#ifndef GPUZONE_CPU_LOSSES_H
#define GPUZONE_CPU_LOSSES_H

#include "format/losses.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct pool_header;

/* Once, before the first recording. */
void losses_attach(struct pool_header *header);

/* Any thread; takes no lock and cannot fail. Does nothing while recording is off. */
__attribute__((cold)) void loss_count(enum loss_cause cause, uint64_t count);

uint64_t loss_total(unsigned cause);

/* For a value that the program gave. Each returns whether it is usable, and else counts a loss. */
static inline bool argument_check(bool usable)
{
    if (!usable)
        loss_count(LOSS_BAD_ARGUMENT, 1);
    return usable;
}

static inline bool finite_check(double value)
{
    if (!isfinite(value))
        loss_count(LOSS_NOT_FINITE, 1);
    return isfinite(value);
}

#endif
