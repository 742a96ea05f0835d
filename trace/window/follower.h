/* Reads a trace while it is being recorded. One thread at a time per follower. */
#ifndef GPUZONE_TRACE_WINDOW_FOLLOWER_H
#define GPUZONE_TRACE_WINDOW_FOLLOWER_H

#include "trace/reader.h"

struct trace_follower;

/* NULL if out of memory. `path` must last. */
struct trace_follower *trace_follower_create(const char *path);
void trace_follower_destroy(struct trace_follower *follower);

/* Delivers the events that the file has completed since the last call, so each event comes once.
 * Each call is a reading of its own: it announces processes, threads and queues anew, and their
 * addresses and indices last only until it returns. Returns as trace_read() does; after a failure
 * the same events are due again.
 *
 * Times are provisional: the clocks are fitted to the samples so far, so a later reading of the
 * file may move a time within its error. A label that is still open is taken as never ended, and
 * comes again if it does end. What stays open at the end, and the losses, come in the last call. */
bool trace_follow(struct trace_follower *follower, const struct trace_visitor *visitor,
                  void *context, struct trace_error *error);

/* Whether every recording in the file had stopped or died at the last call. */
bool trace_follower_has_ended(const struct trace_follower *follower);

#endif
