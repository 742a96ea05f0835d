/* For the other Linux files: what a sanitizer in the program changes. */
#ifndef GPUZONE_OS_LINUX_SANITIZERS_H
#define GPUZONE_OS_LINUX_SANITIZERS_H

#include "os/os.h"

/* Whether the program has ThreadSanitizer or MemorySanitizer, and the library has not. */
bool sanitizer_is_bypassed(void);

/* Whether it is the first. */
bool sanitizer_hides_threads(void);

/* pthread_create() and pthread_join(), for a thread that a sanitizer is not told of. */
int unseen_thread_create(pthread_t *handle, void *(*run)(void *), void *argument);
void unseen_thread_join(pthread_t handle);

/* Stops or resumes the checking of the calling thread's reads and writes. These nest. */
void sanitizer_ignore_accesses(bool ignores);

/* Around a call of the program's sink, which gets `data`. */
void sanitizer_enter_sink(const void *data, size_t size);
void sanitizer_leave_sink(void);

/* The calloc() that the rest of the process calls. */
os_function process_calloc(void);

#endif
