/* Mesa may run a context's commands on a thread, "glthread", which lives as long as the context.
 * Most questions to OpenGL wait for it, so looking at the threads is the cheap way to tell that a
 * context has not been replaced. */
#ifndef GPUZONE_GPU_OPENGL_GLTHREADS_H
#define GPUZONE_GPU_OPENGL_GLTHREADS_H

#include "os/thread_list.h"

#define GLTHREAD_LIMIT 16

/* Nothing says whose a thread is, so these are all that there were when a context was new. */
struct glthreads {
    bool exist;
    unsigned count; /* 0 if there were too many */
    uint32_t ids[GLTHREAD_LIMIT];
    unsigned long thread_tally;
};

/* Mesa names such a thread as "program:gl0". */
static inline void glthreads_find(struct glthreads *threads)
{
    const size_t count = os_threads_named(":gl0", threads->ids, GLTHREAD_LIMIT);
    threads->exist = count > 0;
    threads->count = count <= GLTHREAD_LIMIT ? (unsigned)count : 0;
    threads->thread_tally = os_thread_tally();
}

/* After a false, the caller must check the context by other means: the threads that have ended are
 * forgotten. One that has been joined stays listed for a moment, and is then one too many beside
 * its successor, which is why the tally is taken first. */
static inline bool glthreads_are_unchanged(struct glthreads *threads)
{
    const struct glthreads before = *threads;
    if (!before.count)
        return false;
    threads->thread_tally = os_thread_tally();
    threads->count = 0;
    for (unsigned i = 0; i < before.count; i++) {
        if (os_thread_exists(before.ids[i]))
            threads->ids[threads->count++] = before.ids[i];
    }
    return threads->count == before.count && threads->thread_tally == before.thread_tally;
}

#endif
