/* Writes a cut: the records that a stretch of an open trace needs, and a note of the filter. */
#ifndef GPUZONE_TRACE_WINDOW_CUTTER_H
#define GPUZONE_TRACE_WINDOW_CUTTER_H

#include "trace/cuts.h"
#include "trace/reader.h"

/* `pid` is that of the one process to keep, or 0; it sets the note's os_pid. A cut that has no
 * filter is a copy. */
bool trace_write_cut(struct trace *trace, struct trace_cut cut, uint32_t pid,
                     void (*write)(void *context, const void *bytes, size_t size), void *context,
                     struct trace_error *error);

#endif
