/* What the library keeps for each thread, in place of __thread variables. Those would take static
 * TLS, which a plug-in that is loaded later may need; and dynamic TLS calls malloc(). */
#ifndef GPUZONE_CPU_THREAD_AREA_H
#define GPUZONE_CPU_THREAD_AREA_H

#include "os/os.h"

/* Each area has one user, which keeps a struct of its own there. It starts as zeros, and lasts
 * until the thread's exit handlers have had their first round. A forked child keeps it. */
enum thread_area {
    THREAD_AREA_RECORDER,
    THREAD_AREA_POLLING,
    THREAD_AREA_VULKAN,
    THREAD_AREA_OPENGL,
    THREAD_AREA_COUNT
};

#define THREAD_AREA_SIZE 128u

/* At file scope, beside the struct. */
#define THREAD_AREA_HOLDS(type) _Static_assert(sizeof(type) <= THREAD_AREA_SIZE, #type " must fit")

/* os_local.storage is the number of a page, and in its low bits an offset there. Page 0 is NULL. */
#define THREAD_PAGE_BITS 16
extern char *_Atomic thread_pages[] __attribute__((visibility("hidden")));

static inline char *thread_place_address(uint32_t place)
{
    return atomic_load_explicit(&thread_pages[place >> THREAD_PAGE_BITS], memory_order_relaxed) +
           (uint16_t)place;
}

/* The calling thread's area, or NULL if it has none yet. Makes no call. */
static inline void *thread_area_if_any(enum thread_area area)
{
    const uint32_t place = os_local.storage;
    return place ? thread_place_address(place) + (size_t)area * THREAD_AREA_SIZE : NULL;
}

void thread_areas_attach(void);

/* The calling thread's area, or NULL if memory is out. Takes no lock and leaves malloc() alone. */
static inline void *thread_area(enum thread_area area)
{
    if (__builtin_expect(!os_local.storage || os_local.has_ended, 0))
        thread_areas_attach();
    return thread_area_if_any(area);
}

/* For cpu/thread.c: gives the calling thread its areas if it has none, and takes them back. */
bool thread_areas_take(void);
void thread_areas_give_back(void);

/* Visits that area of every thread, and the unused ones. Only while no thread is in the library. */
void thread_areas_each(enum thread_area area, void (*visit)(void *area));

#endif
