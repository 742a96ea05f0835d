/* Reads a trace as a stream of events. Memory follows the number of tracks and names, not of
 * events. One thread at a time per trace. */
#ifndef GPUZONE_TRACE_READER_H
#define GPUZONE_TRACE_READER_H

#include "trace/error.h"
#include "trace/events.h"
#include "trace/file/parts.h"

#include <stdatomic.h>

struct trace;
struct trace_cut; /* trace/cuts.h */

/* Reads the names and fits the clocks. The file may still be growing: the trace is what it holds
 * now, and what a recorder that died left in the pool beside it. NULL, with `error` set, if the
 * file is unusable. `warn` may be NULL; trace_read() may call it too. */
struct trace *trace_open(const char *path, trace_warning_fn *warn, void *warn_context,
                         struct trace_error *error);
/* The same for several files as one. Their handles must outlive the trace. Once `*is_cancelled`
 * is set, this and each reading soon fail with an empty message; it may be NULL. */
struct trace *trace_open_parts(const struct trace_parts *parts, const atomic_bool *is_cancelled,
                               trace_warning_fn *warn, void *warn_context,
                               struct trace_error *error);
void trace_close(struct trace *trace);

/* Delivers every event; each call delivers the same ones. False if the file failed, with `error`
 * set, or if the visitor stopped it, with an empty message. */
bool trace_read(struct trace *trace, const struct trace_visitor *visitor, void *context,
                struct trace_error *error);

/* The filter by which the process was cut out of a larger trace; false if it was not. The texts
 * live as long as the trace. */
bool trace_cut_of(const struct trace *trace, const struct trace_process *process,
                  struct trace_cut *cut);

#endif
