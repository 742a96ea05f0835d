/* What a sanitizer in the traced program changes. */
#ifndef GPUZONE_OS_SANITIZERS_H
#define GPUZONE_OS_SANITIZERS_H

#include "os/common.h"

#include <pthread.h>

/* Whether the library itself is built with ThreadSanitizer or MemorySanitizer. */
#ifdef __has_feature
#define OS_IS_INSTRUMENTED (__has_feature(thread_sanitizer) || __has_feature(memory_sanitizer))
#elif defined(__SANITIZE_THREAD__)
#define OS_IS_INSTRUMENTED 1
#else
#define OS_IS_INSTRUMENTED 0
#endif

/* Calls the program's sink. errno is kept, and a cancellation of the thread has to wait. */
int os_call_sink(int (*sink)(void *context, const void *data, size_t size), void *context,
                 const void *data, size_t size);

/* Tells MemorySanitizer, if the program has it, that the library has written this memory. */
void os_mark_initialized(const void *memory, size_t size);

/* The rest is for the other files of os/. */

/* Whether the program has ThreadSanitizer or MemorySanitizer, and the library has not. */
bool sanitizer_is_bypassed(void);

/* Whether that sanitizer is ThreadSanitizer. */
bool sanitizer_hides_threads(void);

/* pthread_create() and pthread_join(), for a thread that a sanitizer is not told of. */
int hidden_thread_create(pthread_t *handle, void *(*run)(void *), void *argument);
void hidden_thread_join(pthread_t handle);

/* Stops or resumes the checking of the calling thread's reads and writes. Calls nest. */
void sanitizer_ignore_accesses(bool ignores);

/* The calloc() that the rest of the process calls. */
os_function process_calloc(void);

#endif
