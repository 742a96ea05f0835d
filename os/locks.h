/* Mutexes, which count how many each thread holds so that a signal handler can be detected. */
#ifndef GPUZONE_OS_LOCKS_H
#define GPUZONE_OS_LOCKS_H

#include "os/forks.h"
#include "os/local.h"
#include "os/sanitizers.h"

#include <pthread.h>

typedef pthread_mutex_t os_mutex;
#define OS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

/* A mutex needs no destruction. */
static inline void os_mutex_init(os_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

/* At file scope: unlocks a static mutex in a child. Its holder must leave nothing half done. */
#define OS_UNLOCK_IN_CHILD(mutex)                                     \
    static void unlock_in_child(void)                                 \
    {                                                                 \
        os_mutex_init(mutex);                                         \
    }                                                                 \
    __attribute__((constructor)) static void unlock_after_forks(void) \
    {                                                                 \
        os_on_fork(NULL, NULL, unlock_in_child);                      \
    }

static inline void os_count_locks(int change)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    os_locks_held = (uint8_t)(os_locks_held + change);
#ifdef OS_IN_RECORDER /* the build defines it for the files of cpu/ */
    os_local.recorder_locks_held = (uint8_t)(os_local.recorder_locks_held + change);
#endif
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

void os_lock_wait(os_mutex *mutex);

static inline void os_lock(os_mutex *mutex)
{
    os_notice_fork();
    os_count_locks(1);
#if OS_IS_INSTRUMENTED /* ThreadSanitizer checks the order of locks only in this call */
    pthread_mutex_lock(mutex);
#else
    if (pthread_mutex_trylock(mutex) != 0)
        os_lock_wait(mutex);
#endif
}

static inline bool os_try_lock(os_mutex *mutex)
{
    os_notice_fork();
    os_count_locks(1);
    const bool is_taken = pthread_mutex_trylock(mutex) == 0;
    if (!is_taken)
        os_count_locks(-1);
    return is_taken;
}

static inline void os_unlock(os_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
    os_count_locks(-1);
}

/* Says that the calling thread will never return to the code that holds its locks. Whoever waits
 * for one of them gets it, after a moment. */
void os_abandon_locks(void);

#endif
