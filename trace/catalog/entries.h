/* What the reader keeps of each process, thread and queue. `info` is what events point to, and
 * `announced_in` is the last read that announced it, or 0. */
#ifndef GPUZONE_TRACE_CATALOG_ENTRIES_H
#define GPUZONE_TRACE_CATALOG_ENTRIES_H

#include "base/map.h"
#include "calibrate/clock_fit.h"
#include "trace/events.h"
#include "trace/gpu/unended_labels.h"

struct process_entry {
    struct trace_process info; /* first, so that its address is the entry's */
    uint64_t announced_in;
    struct process_entry *earlier; /* with the same pid on the same host */
};

/* A thread or a fiber. */
struct thread_entry {
    struct map_entry entry; /* a fiber by source and id, a thread by its ordinal */
    struct trace_thread info;
    uint64_t announced_in;
    int64_t end_ns; /* of its streams so far */
};

struct queue_entry {
    struct trace_queue info;
    uint64_t announced_in;
    struct clock_fit *fit; /* NULL if its RECORD_QUEUE is lost */
    uint64_t id;
    char *numbered_name;
    ARRAY(struct trace_argument) arguments;
    struct open_labels labels[LABEL_SCOPES];
    bool has_zones;
    bool needs_flush; /* it holds its commands back until it is flushed, as in OpenGL */
};

#endif
