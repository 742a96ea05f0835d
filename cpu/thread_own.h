/* What thread.c and thread_zones.c keep for each thread. */
#ifndef GPUZONE_CPU_THREAD_OWN_H
#define GPUZONE_CPU_THREAD_OWN_H

#include "cpu/thread_area.h"

struct own {
    struct stream *stream;
    uint64_t reading_due_ticks;
    uint64_t reading_gap_ticks;
    uint64_t fiber;
    uint32_t fiber_name;
    uint32_t fiber_group;
    uint32_t tid;
    uint32_t given_name;
    uint32_t call_count;
    uint32_t edges_until_inline;
    uint32_t late_zones;    /* open ones that began after the exit */
    uint32_t introduced_in; /* the recording that has the thread's name */
    bool exit_put_off;
};

/* cpu/thread_area.c has a use for the last word. */
_Static_assert(sizeof(struct own) <= THREAD_AREA_SIZE - sizeof(uint32_t), "struct own must fit");

/* NULL until the thread needs it, which one that has a stream has. */
static inline struct own *own(void)
{
    return thread_area_if_any(THREAD_AREA_RECORDER);
}

/* While guarded, with a stream: records the thread's CPU time. */
void thread_cpu_clock_write(struct own *self);

#endif
