/* The second pass: learns all that must be known of the whole trace before its first event. */
#ifndef GPUZONE_TRACE_PREPASS_H
#define GPUZONE_TRACE_PREPASS_H

#include "trace/trace.h"

/* Fits the clocks, learns which arrows there are, and settles processes, threads and queues. */
void prepass_run(struct trace *trace);

/* Only its first step, after which source_ns() works. A growing trace takes it again. */
void prepass_fit_hosts(struct trace *trace);

#endif
