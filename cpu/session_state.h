/* Whether a recording is running, and which. Any thread. cpu/session.h starts and stops one. */
#ifndef GPUZONE_CPU_SESSION_STATE_H
#define GPUZONE_CPU_SESSION_STATE_H

#include <gpuzone/gpuzone.h>
#include <stdatomic.h>

/* Set in a forked child until its first event, for which it opens a trace of its own. */
extern atomic_bool session_start_deferred;

extern atomic_uint recordings_begun;

/* The number of the latest recording, from 1. */
static inline uint32_t session_recording_number(void)
{
    return atomic_load_explicit(&recordings_begun, memory_order_relaxed);
}

/* The flag is the one that the inline path tests. Once it is seen set, the pool is mapped. */
static inline bool session_flag_is_set(void)
{
    /* Pairs with the release below. */
    return __atomic_load_n(&gpuzone_recording_v1, __ATOMIC_ACQUIRE);
}

static inline void session_flag_set(bool is_on)
{
    __atomic_store_n(&gpuzone_recording_v1, is_on, __ATOMIC_RELEASE);
}

#endif
