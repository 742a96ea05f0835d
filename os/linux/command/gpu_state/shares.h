/* Sums a GPU's loads into the shares of a sample. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_SHARES_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_SHARES_H

#include "os/linux/command/gpu_state/gpu.h"

/* What is the same for every traced process. The sample has its end and its sensors' values. */
void shares_fill_common(struct gpu *gpu, int ancestor, struct os_gpu_sample *sample);

/* What belongs to the sample's own process. */
void shares_fill_own(const struct gpu *gpu, struct os_gpu_sample *sample);

void shares_forget(void);

#endif
