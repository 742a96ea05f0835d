/* In a writer process: adds the samples of the GPUs' state to the part, as a stream of their own.
 */
#ifndef GPUZONE_CLI_RECORD_DRAIN_GPU_STREAM_H
#define GPUZONE_CLI_RECORD_DRAIN_GPU_STREAM_H

#include "cpu/clock.h"
#include "format/pool.h"

/* Writes those that ended before a moment at which the process still ran. */
void gpu_stream_write(struct pool_header *header, struct clock_sample alive);

#endif
