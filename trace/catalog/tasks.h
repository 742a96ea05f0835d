/* Decides which sources are one process and which streams are one thread, and gives each a name and
 * an id of its own. Keeps the fibers too. */
#ifndef GPUZONE_TRACE_CATALOG_TASKS_H
#define GPUZONE_TRACE_CATALOG_TASKS_H

#include "trace/catalog/definitions.h"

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

/* Starts as zeros, but for `errors`. */
struct threads {
    struct error_log *errors;
    struct map all, by_tid, used_tids;
};

/* Sets each stream's times and thread, once the sources have their processes. */
void threads_settle(struct threads *threads, struct processes *processes,
                    const struct definitions *definitions, const struct map *streams);
void threads_free(struct threads *threads);

/* The thread that a sample or a switch means: the one with the zones, if there is one. NULL if out
 * of memory, as for the next. */
struct thread_entry *thread_observed(struct threads *threads, const struct trace_process *process,
                                     uint32_t tid);
struct thread_entry *thread_of_fiber(struct threads *threads, const struct source *source,
                                     uint64_t id);

#endif
