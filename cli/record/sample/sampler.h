/* record --sample: watches the program and all that it starts from outside, through the kernel. */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_SAMPLER_H
#define GPUZONE_CLI_RECORD_SAMPLE_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* These functions do nothing with NULL. */
struct sampler;

/* Says "no WHAT: WHY" of each thing that the system refuses. False if it gives no call stacks. */
bool sampler_try(unsigned hz);

/* Before the program is started, on the thread that will start it. Says what is not allowed. */
struct sampler *sampler_open(unsigned hz);

/* Writes a part of at most max_size bytes into `folder`, from threads of its own. */
void sampler_start(struct sampler *sampler, const char *folder, pid_t program, const char *name,
                   uint64_t max_size);

/* Finishes the part, if it was started. False, with a message, if the part is not whole. */
bool sampler_close(struct sampler *sampler);

#endif
