/* Decides which streams are one thread, and names the threads. Keeps the fibers too. */
#ifndef GPUZONE_TRACE_CATALOG_THREADS_H
#define GPUZONE_TRACE_CATALOG_THREADS_H

#include "trace/catalog/definitions.h"
#include "trace/catalog/processes.h"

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
