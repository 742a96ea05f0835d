/* A thread from its first use of the library to its exit: its storage, id and name. */
#ifndef GPUZONE_CPU_THREAD_LIFE_H
#define GPUZONE_CPU_THREAD_LIFE_H

#include "cpu/thread_guard.h"

void thread_storage_attach(void);

/* The calling thread's area, or NULL if memory is out. Takes no lock and leaves malloc() alone. */
static inline void *thread_area(enum thread_area area)
{
    if (__builtin_expect(!os_local.storage || os_local.has_ended, 0))
        thread_storage_attach();
    return thread_area_if_any(area);
}

/* While guarded: makes the thread's state if need be. NULL if memory is out. A thread that has
 * ended keeps it only until it leaves. */
struct recorder_thread *recorder_thread_make(void);

/* The calling thread's id. Unlike thread_id(), it writes nothing to the trace. */
uint32_t thread_own_id(void);

/* Writes the calling thread's name again, since programs often name their threads late. */
void thread_refresh_name(void);

#endif
