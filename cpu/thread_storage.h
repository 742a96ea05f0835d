/* Storage for each thread, in place of __thread variables. Those would take static TLS, which a
 * plug-in that is loaded later may need; and dynamic TLS calls malloc(). A thread's storage is
 * divided into areas, which thread_area() in cpu/thread_life.h gives out. */
#ifndef GPUZONE_CPU_THREAD_STORAGE_H
#define GPUZONE_CPU_THREAD_STORAGE_H

#include "os/local.h"

/* Each area has one user, which keeps a struct of its own there. It starts as zeros, and lasts
 * until the thread's exit handlers have had their first round. A forked child keeps it. */
enum thread_area {
    THREAD_AREA_RECORDER,
    THREAD_AREA_POLLING,
    THREAD_AREA_OPENGL,
    THREAD_AREA_COUNT
};

#define THREAD_AREA_SIZE 128u

/* In unused storage, the last word of the first area links the free list. */
#define THREAD_FREE_LINK_OFFSET (THREAD_AREA_SIZE - sizeof(uint32_t))

/* At file scope, beside the struct that an area holds. */
#define THREAD_AREA_HOLDS(type) _Static_assert(sizeof(type) <= THREAD_AREA_SIZE, #type " must fit")

/* os_local.storage is a page number above a 16-bit offset. Page 0 is NULL. */
#define THREAD_PAGE_BITS 16
extern char *_Atomic thread_pages[] __attribute__((visibility("hidden")));

static inline char *thread_storage_address(uint32_t storage)
{
    return atomic_load_explicit(&thread_pages[storage >> THREAD_PAGE_BITS], memory_order_relaxed) +
           (uint16_t)storage;
}

/* The calling thread's area, or NULL if it has none yet. Makes no call. */
static inline void *thread_area_if_any(enum thread_area area)
{
    const uint32_t storage = os_local.storage;
    return storage ? thread_storage_address(storage) + (size_t)area * THREAD_AREA_SIZE : NULL;
}

/* Give the calling thread its storage if it has none (false if memory is out), and take it back. */
bool thread_storage_take(void);
void thread_storage_give_back(void);

/* Visits that area of every thread, and the unused ones. Only while no thread is in the library. */
void thread_areas_each(enum thread_area area, void (*visit)(void *area));

#endif
