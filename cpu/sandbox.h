/* Staying within a seccomp filter, under `gpuzone record`. Any thread.
 *
 * A filter may kill at any call that its author did not expect, and a process cannot ask about its
 * filters without making one. So the recorder keeps to the calls that the
 * C library makes for any program (futex, mmap, clock_gettime and the like), and has the command
 * look at the process from outside for the rest. */
#ifndef GPUZONE_CPU_SANDBOX_H
#define GPUZONE_CPU_SANDBOX_H

#include "os/common.h"

#include <stdbool.h>
#include <stddef.h>

/* Call at load, once the mailbox is open. */
void sandbox_assess(void);

/* Call if the process writes its own files after all, and so has to make any system call. */
void sandbox_disregard(void);

/* True from sandbox_assess() until sandbox_disregard(): the recorder keeps to the usual calls. */
bool sandbox_is_watched(void);

/* A guess at whether a forked child will lose the right to open a file before its first event. */
bool sandbox_may_confine_children(void);

/* Whether the process began under a filter. Such a filter allows what loading a library needs. */
bool sandbox_was_inherited(void);

/* Both may wait for the command. The second ignores the filters that the process began with. */
bool sandbox_allows_any_call(void);
bool sandbox_allows_opening_files(void);

/* As os_thread_name(), whose system call a filter may forbid. */
void sandbox_thread_name(char *name, size_t size);

#endif
