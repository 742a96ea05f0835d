/* Fibers: a stack of zones each, which moves from thread to thread. */
#ifndef GPUZONE_TRACE_CPU_FIBERS_H
#define GPUZONE_TRACE_CPU_FIBERS_H

#include "trace/catalog/threads.h"
#include "trace/cpu/zones.h"

/* Starts as zeros, but for the pointers. */
struct fibers {
    struct sink *sink;
    struct threads *threads;
    struct cpu_zones *zones;
    struct map all;
};

/* The zones of one thread's stream. */
struct thread_zones {
    struct zone_stack own;
    struct zone_stack *current; /* its own, or its fiber's */
    struct fiber_state *fiber;  /* or NULL */
};

void fibers_read(struct fibers *fibers, const struct record_context *context,
                 struct thread_zones *thread);

/* Returns the thread to its own zones, if it is in a fiber. */
void fibers_leave(struct fibers *fibers, struct thread_zones *thread, int64_t ns);

/* After every stream: delivers what is still open, and frees the rest. */
void fibers_finish(struct fibers *fibers);

#endif
