/* The library's own threads, and the exit of the program's. */
#ifndef GPUZONE_OS_THREADS_H
#define GPUZONE_OS_THREADS_H

#include "os/wait.h"

#include <pthread.h>

typedef struct {
    pthread_t handle;
    void *(*run)(void *);
    void *argument;
    os_event running;
    bool is_hidden;
} os_thread;

#define OS_THREAD_PREFIX "gpuzone "

/* Starts a thread that blocks every signal. `name` starts with the prefix. Returns 0 or an error
 * number. */
int os_thread_start(os_thread *thread, const char *name, void *(*run)(void *), void *argument);

/* Starts a thread that a sanitizer is not told of. It must call no code of the program's or a
 * driver's, and nothing in the C library that allocates by itself, such as fopen(). Fails in a raw
 * child (os/forks.h), since the C library's locks may be stuck there. */
int os_hidden_thread_start(os_thread *thread, const char *name, void *(*run)(void *),
                           void *argument);

void os_thread_join(const os_thread *thread);

/* From now on, waking the calling thread does not preempt another. */
void os_thread_stop_preempting(void);

/* Whether the program's last thread has ended, and ours alone keep the process from exiting. Those
 * of another copy of the library count as ours. Among threads of one name, only one gets true. */
bool os_only_our_threads_remain(void);

/* Has `run` called when the calling thread exits. Always pass the same function. */
void os_on_thread_exit(void (*run)(void *));

#endif
