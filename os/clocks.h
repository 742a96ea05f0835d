/* The host's clocks, and the CPU time of threads and of the process. */
#ifndef GPUZONE_OS_CLOCKS_H
#define GPUZONE_OS_CLOCKS_H

#include "os/common.h"

int64_t os_monotonic_ns(void);
int64_t os_realtime_ns(void);
int64_t os_boottime_ns(void);

/* Whether the processor's counter, which gpuzone_ticks_() reads, is steady across cores. */
bool os_counter_is_trusted(void);

/* Totals since the thread began. */
struct os_thread_usage {
    uint64_t cpu_ns;
    uint64_t sleeps; /* voluntary context switches */
    uint64_t preemptions;
};

/* Of the calling thread. Takes two system calls, and returns false if either is refused. */
bool os_thread_usage(struct os_thread_usage *usage);

/* CPU time, or 0 if the call is refused. The process's takes longer the more threads it has. */
uint64_t os_thread_cpu_ns(void);
uint64_t os_process_cpu_ns(void);

#endif
