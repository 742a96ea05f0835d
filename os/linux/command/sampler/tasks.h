/* Follows the sampled processes and threads through the kernel's records, for a visitor. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_TASKS_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_TASKS_H

#include "os/linux/command/sampler/perf_events.h"

/* Returns NULL, or why call stacks will have one frame only. */
const char *tasks_open(const struct os_system_visitor *visitor, size_t woken_offset);

/* In the order of their times. */
void tasks_take(const struct kernel_record *record);

/* Tells the visitor that every record before then has been taken. */
void tasks_advance(uint64_t ns);

/* Delivers the waits that are going on, up to `ns`. They go on from there. */
void tasks_deliver_waits(uint64_t ns);

void tasks_close(void);

#endif
