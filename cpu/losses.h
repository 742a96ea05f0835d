/* Counting what could not be recorded. */
#ifndef GPUZONE_CPU_LOSSES_H
#define GPUZONE_CPU_LOSSES_H

#include "format/losses.h"

#include <stdint.h>

/* Any thread; takes no lock and cannot fail. Does nothing while recording is off. */
void loss_count(enum loss_cause cause, uint64_t count);

uint64_t loss_total(unsigned cause);

#endif
