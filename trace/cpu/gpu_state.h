/* Reads the samples of a GPU's state. */
#ifndef GPUZONE_TRACE_CPU_GPU_STATE_H
#define GPUZONE_TRACE_CPU_GPU_STATE_H

#include "trace/cpu/zones.h"

void gpu_state_read(struct sink *sink, const struct record_context *context);

#endif
