/* What the engine finds out without calling OpenGL: the current context, in a program that runs
 * without the layer, and Mesa's threads. */
#ifndef GPUZONE_GPU_OPENGL_SYSTEMS_H
#define GPUZONE_GPU_OPENGL_SYSTEMS_H

#include "gpu/opengl/door.h"
#include "gpu/opengl/per_thread.h"

/* Its handle is NULL if there is none. Loads no library that the program has not. Any thread. */
struct gl_identity systems_current(struct gl_thread *thread);

/* Whether the answer would be the one that this thread last got, unless that context was destroyed
 * and another made. Far cheaper than asking, which takes system calls. False if unknown. */
bool systems_current_is_unchanged(const struct gl_thread *thread);

void systems_reset_in_child(void);

/* Of this process. True if that cannot be told. */
bool thread_exists(uint32_t id);

/* Mesa may run a context's commands on a thread, "glthread", which lives as long as the context.
 * Nothing says whose a thread is, so these are all that there were when a context was first seen.
 */
struct glthreads {
    bool exist;
    unsigned count; /* 0 if there were too many */
    uint32_t ids[16];
    unsigned long process_threads;
};

void glthreads_find(struct glthreads *threads);

/* True if they show that the context is still the one that was seen. After a false, the caller
 * must check that by other means: the threads that have ended are forgotten. */
bool glthreads_vouch(struct glthreads *threads);

#endif
