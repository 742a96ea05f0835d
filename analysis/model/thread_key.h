/* A thread by its process's index and its tid. What a fiber does counts for the thread that runs
 * it. */
#ifndef GPUZONE_ANALYSIS_MODEL_THREAD_KEY_H
#define GPUZONE_ANALYSIS_MODEL_THREAD_KEY_H

#include "trace/events.h"

typedef uint64_t thread_key;
#define NO_THREAD ((thread_key)0xfffffffe << 32)

static inline thread_key thread_key_of(const struct trace_process *process, uint32_t tid)
{
    return (uint64_t)process->index << 32 | tid;
}

static inline uint32_t thread_key_process(thread_key thread)
{
    return (uint32_t)(thread >> 32);
}

#endif
