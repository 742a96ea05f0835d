/* Running fork handlers in every child process. A "raw child" is one made by clone() or _Fork(),
 * for which the C library runs none. */
#ifndef GPUZONE_OS_FORKS_H
#define GPUZONE_OS_FORKS_H

#include "os/common.h"

/* Hold no lock from `before` onwards: other libraries' handlers then run, and may wait for a thread
 * that needs it. So what a lock guards must be usable in a child at every step of a change.
 * A raw child gets only `in_child`, from os_notice_fork(). */
void os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Lies on a page that the kernel zeroes in every child. */
extern struct os_process {
    intptr_t thread_offset; /* for the inline path: from a thread's pointer to its os_local */
    atomic_bool handlers_have_run;
    atomic_bool handlers_have_begun;
} * os_process __attribute__((visibility("hidden")));

__attribute__((cold)) void os_raw_child_run_handlers(void);

/* Call on the way into the library, before touching what a child shares with its parent. */
static inline void os_notice_fork(void)
{
    /* Pairs with the release in process_mark_ready(). */
    if (__builtin_expect(
            !atomic_load_explicit(&os_process->handlers_have_run, memory_order_acquire), 0))
        os_raw_child_run_handlers();
}

/* Whether this process, or one that it was forked from, is a raw child. */
bool os_is_raw_child(void);

/* Whether this process runs in its parent's memory, as after vfork(). */
bool os_shares_parent_memory(void);

/* Between two stores: a child that is forked meanwhile never has the second without the first. */
static inline void os_order_for_fork(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

#endif
