/* Which queue each thread works with, and which thread leads each process. Both are judged by the
 * selected time alone, as they would be in a cut of it. */
#ifndef GPUZONE_ANALYSIS_MODEL_THREAD_ROLES_H
#define GPUZONE_ANALYSIS_MODEL_THREAD_ROLES_H

#include "analysis/model/gpu_time.h"
#include "analysis/model/thread_time.h"

/* The leading thread is the one that swaps or presents most; else the first of those that keep
 * submitting, which a thread for background work is not; else the one longest in zones. */
struct leader {
    thread_key thread; /* NO_THREAD if the process has none */
    uint32_t queue;
    bool uses_gpu;
};

/* Starts as zeros. */
struct thread_roles {
    const struct thread_time *time;
    ARRAY(struct thread_role) threads; /* in the order of time->threads */
    ARRAY(struct leader) leaders;      /* by process index */
};

/* `time` and `gpu` must be finished, and `time` must outlive the roles. */
void thread_roles_find(struct thread_roles *roles, struct thread_time *time, struct gpu_time *gpu);
void thread_roles_free(struct thread_roles *roles);

/* The queue that the thread waits for most often, or else submits to; failing that, `otherwise`. */
uint32_t thread_roles_queue(const struct thread_roles *roles, thread_key thread,
                            uint32_t otherwise);
struct leader thread_roles_leader(const struct thread_roles *roles, uint32_t process);

#endif
