/* A thread that asks a driver for results: often while there is work, and hardly at all after. */
#ifndef GPUZONE_GPU_POLLER_H
#define GPUZONE_GPU_POLLER_H

#include "os/locks.h"
#include "os/threads.h"

struct poller {
    const char *name;
    int64_t interval_ns;
    bool (*poll)(void *context); /* returns whether work is, or has just been, in flight */
    void *context;

    /* The rest starts as zero, and the lock as OS_MUTEX_INIT. */
    os_mutex lock;
    os_thread thread;
    os_event wake;
    atomic_bool started, running, asleep, stopping;
};

/* Call after adding work, by a sequentially consistent store or under a lock that poll() takes.
 * Starts or wakes the thread. False if there is none, so that the caller has to poll. */
bool poller_expect_work(struct poller *poller);

/* Ends the thread for good. False if it was stopped before. */
bool poller_stop(struct poller *poller);

/* After fork(), which copies no thread. */
void poller_reset_in_child(struct poller *poller);

#endif
