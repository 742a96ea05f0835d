/* The process that samples the GPUs' state. It is one of its own, since a driver's library may
 * crash, and a reading may hang with the GPU: neither must cost the trace anything else. */
#ifndef GPUZONE_CLI_RECORD_GPU_STATE_GPU_SAMPLER_H
#define GPUZONE_CLI_RECORD_GPU_STATE_GPU_SAMPLER_H

#include <stdbool.h>

#define GPU_SAMPLER_NAME "gpuzone gpus"

/* Call with one thread, before the pool servers start. Starts nothing on a machine with no GPU. */
void gpu_sampler_start(void);

/* False, with a message, if it had ended early. */
bool gpu_sampler_stop(void);

#endif
