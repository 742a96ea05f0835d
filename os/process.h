/* The calling process: its ids, names, environment, stderr, exit and heap.
 * Text is cut to fit, and is empty if unknown. */
#ifndef GPUZONE_OS_PROCESS_H
#define GPUZONE_OS_PROCESS_H

#include "os/common.h"

uint32_t os_process_id(void);
uint32_t os_thread_id(void);
const char *os_program_name(void);
void os_thread_name(char *name, size_t size);
void os_host_name(char *name, size_t size);
void os_boot_id(char *id, size_t size);

/* A number that tells this process from any other with its pid, as in another container. */
uint64_t os_process_instance(void);
uint64_t os_random(void);

/* These two give NULL if the program runs with more rights than its user. */
const char *os_variable(const char *name);
char **os_environment(void);

/* Never raises a signal, even if nobody reads stderr. */
void os_write_stderr(const char *text, size_t size);

/* In English, whatever the program's locale. */
const char *os_error_text(int error);

/* If the calling thread is the process's first, and later calls exit(), `run` comes before every
 * exit handler and static destructor, whenever those are registered. */
void os_before_exit_handlers(void (*run)(void *unused));

/* Whether malloc() is not the C library's, and so may be calling us with its lock held. */
bool os_allocator_is_replaced(void);

/* Gives the system the free pages of the heap. Other threads' malloc() may wait meanwhile. */
void os_heap_trim(void);

/* realloc() with an alignment, a power of two. NULL memory allocates, and a size of 0 frees. A
 * failure returns NULL and keeps the old memory. */
void *os_aligned_realloc(void *memory, size_t size, size_t alignment);

#endif
