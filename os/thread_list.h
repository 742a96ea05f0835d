/* The other threads of the calling process. No function changes errno. */
#ifndef GPUZONE_OS_THREAD_LIST_H
#define GPUZONE_OS_THREAD_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* True too if that cannot be told. */
bool os_thread_exists(uint32_t id);

/* The number of threads plus a constant, and so only for comparing. */
unsigned long os_thread_tally(void);

/* Returns how many threads have a name that ends so, and gives up to `capacity` of their ids. */
size_t os_threads_named(const char *ending, uint32_t *ids, size_t capacity);

#endif
