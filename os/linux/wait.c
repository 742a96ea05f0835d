/* Waiting on Linux, with futexes. */
#include "os/wait.h"

#include "os/linux/caller.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static void futex_wait(void *word, int operation, uint32_t seen, int64_t timeout_ns)
{
    KEEP_CALLER_STATE;
    /* The system call takes longs, whatever the width of time_t. */
    const long timeout[2] = {(long)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    if (timeout_ns > 0)
        syscall(SYS_futex, word, operation, seen, timeout, NULL, 0);
}

void os_event_signal(os_event *event)
{
    if (atomic_exchange(event, 1) == 0)
        syscall(SYS_futex, event, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void os_event_wait(os_event *event, int64_t timeout_ns)
{
    futex_wait(event, FUTEX_WAIT_PRIVATE, 0, timeout_ns);
    atomic_exchange(event, 0);
}

void os_shared_wait(uint32_t *word, uint32_t seen, int64_t timeout_ns)
{
    futex_wait(word, FUTEX_WAIT, seen, timeout_ns);
}

void os_shared_wake(uint32_t *word)
{
    KEEP_CALLER_STATE;
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void os_life_sign_hold(uint32_t *sign)
{
    pthread_mutex_t *mutex = (void *)sign;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutex_lock(mutex);
}

/* The kernel sets FUTEX_OWNER_DIED in each robust mutex of a thread that ends. */
bool os_life_sign_shows(const uint32_t *sign)
{
    return !(__atomic_load_n(sign, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED);
}
