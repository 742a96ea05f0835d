/* The first pass over a file: finds its blocks, sources, streams, definitions and damage. */
#ifndef GPUZONE_TRACE_SCAN_H
#define GPUZONE_TRACE_SCAN_H

#include "trace/trace.h"

enum scan_depth {
    SCAN_PAYLOADS,  /* checks every byte */
    SCAN_SUMMARIES, /* passes over the blocks whose summary is sound, and lists none */
};

/* Scans what the trace's parts have gained since the last call. Returns whether there was any, or
 * one of them has ended. */
bool scan_run(struct trace *trace, enum scan_depth depth);

/* As trace_open(), but the trace cannot be read yet: only its blocks are known. */
struct trace *trace_scan(const char *path, enum scan_depth depth, trace_warning_fn *warn,
                         void *warn_context, struct trace_error *error);

#endif
