/* Watches a program and all that it starts from outside, through the kernel. What the system does
 * not allow is left out, and added to `refusals` as "WHAT: WHY". */
#ifndef GPUZONE_OS_COMMAND_SAMPLER_H
#define GPUZONE_OS_COMMAND_SAMPLER_H

#include "base/text.h"
#include "os/command/system_events.h"

/* Whether call stacks are to be had. */
bool os_sampler_try(unsigned hz, struct text_list *refusals);

/* Call before the program is started, on the thread that will start it. The first meter readings
 * count from `start_ns`. */
struct os_sampler *os_sampler_open(unsigned hz, uint64_t *start_ns, struct text_list *refusals);

/* Begins to call the visitor. Returns NULL, or why call stacks will have one frame only. */
const char *os_sampler_start(struct os_sampler *sampler, const struct os_system_visitor *visitor);

/* Delivers the rest, if it was started. Returns the time at which sampling ended. */
uint64_t os_sampler_close(struct os_sampler *sampler);

#endif
