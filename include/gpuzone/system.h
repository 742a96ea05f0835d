/* Data that the program gathered itself, about any thread on this host: samples, scheduling,
 * topology, load and power.
 *
 * A time is on CLOCK_MONOTONIC, and 0 is now. A core is numbered as by the system, and -1 is
 * unknown. Strings are copied once and kept, and may be NULL where they are unknown. */
#ifndef GPUZONE_SYSTEM_H
#define GPUZONE_SYSTEM_H

#include <gpuzone/gpuzone.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A thread. A pid of 0 is the calling process. */
typedef struct gpuzone_task {
    uint32_t pid;
    uint32_t tid;
} gpuzone_task;

typedef struct gpuzone_stack_frame {
    const char *function;
    const char *module;
    const char *file;
    uint32_t line;
    uint64_t address;
} gpuzone_stack_frame;

/* A hardware sample has the event as its kind, and one frame's address. */
typedef struct gpuzone_sample {
    uint32_t struct_size; /* sizeof(gpuzone_sample) */
    int32_t core;         /* 0 is a core too: give -1 if it is unknown */
    int64_t time_ns;
    gpuzone_task task;                 /* tid 0: the calling thread */
    const char *kind;                  /* such as "cache misses"; NULL: "cpu" */
    const char *unit;                  /* of the weight */
    uint64_t weight;                   /* 0: 1 */
    const gpuzone_stack_frame *frames; /* innermost first; the first 256 are kept */
    size_t frame_count;
} gpuzone_sample;

typedef enum gpuzone_task_state {
    GPUZONE_TASK_UNKNOWN = 0,
    GPUZONE_TASK_RUNNABLE = 1, /* it was preempted */
    GPUZONE_TASK_SLEEPING = 2,
    GPUZONE_TASK_BLOCKED = 3, /* uninterruptibly, as for a disk */
    GPUZONE_TASK_EXITED = 4,
    GPUZONE_TASK_RANGE_ = INT32_MAX
} gpuzone_task_state;

/* Records a sample, and keeps no pointer into it. */
GPUZONE_EXPORT_ void gpuzone_system_sample(const gpuzone_sample *sample);

/* `from` left the core, in that state, and `to` got it. A tid of 0 is idle or unknown.
 * Give switches and wake-ups in the order of their times. */
GPUZONE_EXPORT_ void gpuzone_system_switch(int64_t time_ns, int32_t core, gpuzone_task from,
                                           gpuzone_task_state state, gpuzone_task to);
GPUZONE_EXPORT_ void gpuzone_system_wakeup(int64_t time_ns, int32_t core, gpuzone_task waker,
                                           gpuzone_task woken);

/* How busy a core was since the last call for it, from 0 to 1. Core -1 is the whole system. */
GPUZONE_EXPORT_ void gpuzone_system_load(int64_t time_ns, int32_t core, double busy);

/* The mean power of a domain, such as "package 0", since the last call for it. */
GPUZONE_EXPORT_ void gpuzone_system_power(int64_t time_ns, const char *domain, double watts);

/* Name a task, and place a core in the topology, in this and later recordings. A tid of 0 names the
 * process. */
GPUZONE_EXPORT_ void gpuzone_system_task(gpuzone_task task, const char *name);
GPUZONE_EXPORT_ void gpuzone_system_core(uint32_t core, uint32_t package, uint32_t die,
                                         uint32_t physical_core);

#ifdef GPUZONE_COMPILE_OUT
#define gpuzone_system_sample(...) GPUZONE_SKIP_(gpuzone_system_sample(__VA_ARGS__))
#define gpuzone_system_switch(...) GPUZONE_SKIP_(gpuzone_system_switch(__VA_ARGS__))
#define gpuzone_system_wakeup(...) GPUZONE_SKIP_(gpuzone_system_wakeup(__VA_ARGS__))
#define gpuzone_system_load(...) GPUZONE_SKIP_(gpuzone_system_load(__VA_ARGS__))
#define gpuzone_system_power(...) GPUZONE_SKIP_(gpuzone_system_power(__VA_ARGS__))
#define gpuzone_system_task(...) GPUZONE_SKIP_(gpuzone_system_task(__VA_ARGS__))
#define gpuzone_system_core(...) GPUZONE_SKIP_(gpuzone_system_core(__VA_ARGS__))
#endif

#ifdef __cplusplus
}
#endif

#endif
