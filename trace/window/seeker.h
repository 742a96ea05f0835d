/* Opens a stretch of a long trace in time that follows the stretch's size. What it needs of the
 * file is copied to a small trace, which the ordinary reader opens. That gives every event in the
 * stretch as the whole trace would; events outside it may be missing, or stand for many. */
#ifndef GPUZONE_TRACE_WINDOW_SEEKER_H
#define GPUZONE_TRACE_WINDOW_SEEKER_H

#include "trace/reader.h"

struct trace_seeker;

/* Each of these three is NULL where the whole trace is the better way, or the only one: it is
 * small or unusable, has no summaries, or much of it is needed. trace_open() then says what is
 * wrong, if anything. A trace that they return outlives the seeker. */

/* Reads only the definitions, and the summaries of the other blocks. */
struct trace_seeker *trace_seeker_open(const char *path, trace_warning_fn *warn,
                                       void *warn_context);

/* The processes, and the frames of each series in runs: one frame stands for each run, and has the
 * number of its last. Each call makes shorter runs of those that end at the two times. */
struct trace *trace_seeker_outline(struct trace_seeker *seeker, int64_t from_ns, int64_t to_ns);

/* The stretch, and what its figures depend on: see needs_widen(). `pid` may be 0 for all. */
struct trace *trace_seeker_window(struct trace_seeker *seeker, int64_t from_ns, int64_t to_ns,
                                  uint32_t pid);

void trace_seeker_close(struct trace_seeker *seeker);

#endif
