/* Follows the sampled processes and threads through the kernel's records, and writes their events.
 */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_TASKS_H
#define GPUZONE_CLI_RECORD_SAMPLE_TASKS_H

#include "cli/record/sample/part.h"
#include "cli/record/sample/rings.h"

struct tasks;

struct tasks *tasks_open(struct part *part, uint32_t program, size_t woken_offset);

/* In the order of their times. */
void tasks_take(struct tasks *tasks, const struct kernel_record *record);

void tasks_close(struct tasks *tasks);

#endif
