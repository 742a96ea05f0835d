/* Waiting for a mutex on Linux, whose holder may never release it. */
#include "os/locks.h"

#include "os/clocks.h"
#include "os/process.h"

static _Atomic uint32_t abandoning_thread;

void os_abandon_locks(void)
{
    abandoning_thread = os_thread_id();
}

/* A thread that waits for itself is in a signal handler, most likely on its way out through exit().
 * A mutex shows no owner for a moment after it is taken. */
static bool is_abandoned(const os_mutex *mutex)
{
    const uint32_t owner = (uint32_t)__atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
    const uint32_t abandoning = abandoning_thread;
    return owner == os_thread_id() || (abandoning && (!owner || owner == abandoning));
}

void os_lock_wait(os_mutex *mutex)
{
    const int64_t check_interval_ns = 50 * NS_PER_MS;
    for (;;) {
        const int64_t due_ns = os_realtime_ns() + check_interval_ns;
        const struct timespec due = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S)};
        if (pthread_mutex_timedlock(mutex, &due) == 0)
            return;
        if (is_abandoned(mutex))
            pthread_mutex_unlock(mutex);
    }
}
