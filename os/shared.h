/* The part of os.h for working with another process through shared memory. */
#ifndef GPUZONE_OS_SHARED_H
#define GPUZONE_OS_SHARED_H

#include "os/os.h"

/* Waits until the word is woken or is not `seen`. May return early. */
void os_shared_wait(uint32_t *word, uint32_t seen, int64_t timeout_ns);
void os_shared_wake(uint32_t *word);

/* As os_event, between processes. */
static inline void os_shared_signal(uint32_t *event)
{
    if (__atomic_exchange_n(event, 1, __ATOMIC_SEQ_CST) == 0)
        os_shared_wake(event);
}

static inline void os_shared_await_signal(uint32_t *event, int64_t timeout_ns)
{
    os_shared_wait(event, 0, timeout_ns);
    __atomic_exchange_n(event, 0, __ATOMIC_SEQ_CST);
}

/* The calling thread holds the life sign until it ends, by whatever means. */
void os_life_sign_hold(uint32_t *sign);
bool os_life_sign_shows(const uint32_t *sign);

/* Opens a file that another process has made. Its `size` is how much os_file_map_next() has mapped.
 * Unless `moves_aside`, it makes no system call that loading a library does not. */
int os_file_open(struct os_file *file, const char *absolute_path, bool moves_aside);

/* Whether it belongs to the calling process's user. */
bool os_file_is_users(const struct os_file *file);

/* As os_file_append_mapped(), for bytes that the file has already. EBADF if the program has closed
 * the descriptor. */
int os_file_map_next(struct os_file *file, size_t size, void **address);

/* Maps the `size` bytes of a file that follow those whose mapping ends at `end`. Needs no
 * descriptor. */
int os_map_following(void *end, size_t size, void **address);

/* Whether the executable calls a library's function of that name. */
bool os_program_imports(const char *function);

#endif
