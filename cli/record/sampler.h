/* record --sample: writes what os/command/sampler.h sees into one more part of the trace. */
#ifndef GPUZONE_CLI_RECORD_SAMPLER_H
#define GPUZONE_CLI_RECORD_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

/* Says "no WHAT: WHY" of each thing that the system refuses. False if it gives no call stacks. */
bool sampler_try(unsigned hz);

/* Before pool_servers_start(), so that snapshots get their samples. sampler_open() must follow. */
void sampler_prepare(void);

/* Before the program is started, on the thread that will start it. Says the same as a try. */
void sampler_open(unsigned hz);

/* The rest do nothing unless it is open. */

/* Writes into `folder`, in the name of the program, which must not have been waited for yet. */
void sampler_start(const char *folder, int program, const char *name);

void sampler_stop(void);

/* After pool_servers_finish(). False, with a message, if the samples are not whole. */
bool sampler_close(void);

#endif
