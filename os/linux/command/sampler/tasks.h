/* Follows the sampled processes and threads through the kernel's records, for a visitor. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_TASKS_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_TASKS_H

#include "os/command/system_events.h"
#include "os/linux/command/sampler/rings.h"

/* `failure` is as for unwinder_open(). */
struct tasks *tasks_open(const struct os_system_visitor *visitor, size_t woken_offset,
                         const char **failure);

/* In the order of their times. */
void tasks_take(struct tasks *tasks, const struct kernel_record *record);

void tasks_close(struct tasks *tasks);

#endif
