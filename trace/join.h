/* Puts several recordings into one file, by copying their blocks, compressed. */
#ifndef GPUZONE_TRACE_JOIN_H
#define GPUZONE_TRACE_JOIN_H

#include "trace/file/parts.h"

#include <stdbool.h>
#include <stdio.h>

/* Starts a trace that holds nothing yet; the reader accepts it as it is. */
bool trace_join_begin(FILE *output, struct trace_error *error);

/* Appends the whole blocks of the trace at `path`, and what a recorder that died left in its pool,
 * so that the output needs no pool. What was damaged still shows as a loss in the output. */
bool trace_join_append(FILE *output, const char *path, trace_warning_fn *warn, void *warn_context,
                       struct trace_error *error);
/* The same for several files, of which those that are still growing end as a snapshot does. */
bool trace_join_append_parts(FILE *output, const struct trace_parts *parts,
                             struct trace_error *error);

/* Appends notes that move sources in time: see shift_added(). */
struct shift_record;
bool trace_join_shifts(FILE *output, const struct shift_record *shifts, size_t count,
                       struct trace_error *error);

#endif
