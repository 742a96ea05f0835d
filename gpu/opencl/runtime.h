/* The runtimes whose events need special care. */
#ifndef GPUZONE_GPU_OPENCL_RUNTIME_H
#define GPUZONE_GPU_OPENCL_RUNTIME_H

#include <string.h>

enum runtime {
    RUNTIME_OTHER,
    /* Asking for a pending event's status enqueues a marker that drains the queue. A marker has no
     * time of its own, and takes the end of a neighbour. The GPU's times are on CLOCK_BOOTTIME, and
     * all others on CLOCK_MONOTONIC. */
    RUNTIME_AMD,
    /* A queue with profiling runs one command at a time, and any question to that command's event
     * blocks until it has ended. */
    RUNTIME_RUSTICL,
};

/* `name` is CL_PLATFORM_NAME. The vendor would not tell: rusticl drives AMD's GPUs too. */
static inline enum runtime runtime_of_platform(const char *name)
{
    if (strcmp(name, "AMD Accelerated Parallel Processing") == 0)
        return RUNTIME_AMD;
    return strcmp(name, "rusticl") == 0 ? RUNTIME_RUSTICL : RUNTIME_OTHER;
}

#endif
