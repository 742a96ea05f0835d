/* Decides which sources are one process, and gives each process an id of its own. */
#ifndef GPUZONE_TRACE_CATALOG_PROCESSES_H
#define GPUZONE_TRACE_CATALOG_PROCESSES_H

#include "trace/file/streams.h"

/* Starts as zeros, but for `errors`. */
struct processes {
    struct error_log *errors;
    ARRAY(struct process_entry *) all; /* those that recorded come first */
    size_t recorded_count;
    struct map pid_holders, used_pids;
};

/* Sets each source's times and process, from what the prepass learnt of its streams. */
void processes_settle(struct processes *processes, const struct map *sources,
                      const struct map *streams);
void processes_free(struct processes *processes);

/* The process that had a pid on the observer's host at that time; 0 is the observer's own. It is
 * added if it recorded nothing. NULL if out of memory. */
struct process_entry *process_observed(struct processes *processes, const struct source *observer,
                                       uint32_t pid, int64_t ns);

/* Adds an id to `taken`: `wanted` if that is free, and else one above any that Linux gives. */
uint32_t id_take(struct map *taken, uint32_t wanted, struct error_log *errors);

#endif
