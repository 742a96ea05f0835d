/* Waiting for another thread, or through shared memory for another process. */
#ifndef GPUZONE_OS_WAIT_H
#define GPUZONE_OS_WAIT_H

#include "os/common.h"

/* An event wakes one thread, or ends its next wait if it is awake. Starts as zero. */
typedef atomic_uint os_event;
void os_event_signal(os_event *event);
void os_event_wait(os_event *event, int64_t timeout_ns);

/* May return early. */
static inline void os_sleep_ns(int64_t span_ns)
{
    os_event never = 0;
    os_event_wait(&never, span_ns);
}

/* Waits until the word is woken or is not `seen`. May return early. */
void os_shared_wait(uint32_t *word, uint32_t seen, int64_t timeout_ns);
void os_shared_wake(uint32_t *word);

/* As os_event, between processes. */
static inline void os_shared_signal(uint32_t *event)
{
    if (__atomic_exchange_n(event, 1, __ATOMIC_SEQ_CST) == 0)
        os_shared_wake(event);
}

static inline void os_shared_await_signal(uint32_t *event, int64_t timeout_ns)
{
    os_shared_wait(event, 0, timeout_ns);
    __atomic_exchange_n(event, 0, __ATOMIC_SEQ_CST);
}

/* A life sign shows other processes that the thread which holds it has not ended, by any means. */
void os_life_sign_hold(uint32_t *sign);
bool os_life_sign_shows(const uint32_t *sign);

#endif
