/* The pass that delivers events: one for each call of trace_read(). */
#ifndef GPUZONE_TRACE_PASS_H
#define GPUZONE_TRACE_PASS_H

#include "trace/trace.h"

/* A failure, or a stop by the visitor, shows in the trace's error log. */
void pass_run(struct trace *trace, const struct trace_visitor *visitor, void *context);

#endif
