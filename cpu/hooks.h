/* Lets the engines hand in their last results when a recording stops or the process exits. */
#ifndef GPUZONE_CPU_HOOKS_H
#define GPUZONE_CPU_HOOKS_H

#include <stdatomic.h>
#include <stdint.h>

/* Any function may be NULL. */
struct stop_hook {
    /* In gpuzone_stop(), first: waits for what has been submitted. The engines share a deadline. */
    void (*await_work)(int64_t deadline_ns);
    void (*before_stop)(void); /* in gpuzone_stop() and gpuzone_snapshot() */
    /* Once, when the program calls exit(), as early as can be arranged. After it an engine calls
     * the driver only within the program's own calls, as the driver is being torn down. */
    void (*at_exit)(void);
    struct stop_hook *next;
};

/* Call once for each hook, which must live for good. */
void hooks_add(struct stop_hook *hook);

/* Call when a driver has been loaded, and again once it has done some work: exit handlers run in
 * reverse order, and ours must come before those that it has registered by then. */
void hooks_renew_exit_handler(void);

/* Our threads call this now and then. If the program's last thread has ended, it calls exit(), as
 * the C library would have done but for them. *due_ns starts as 0. */
void hooks_exit_if_program_ended(int64_t *due_ns);

/* Set when exit() has interrupted a thread that may hold a lock, ours or a library's. The hooks are
 * then not called, and our threads must stop calling the drivers. */
extern atomic_bool hooks_are_abandoned;

/* These two call every hook's await_work and before_stop, unless the caller may hold a lock. */
void hooks_await_work(void);
void hooks_before_stop(void);

/* Has exit() on the main thread call the at_exit hooks first. Does nothing on another thread. */
void hooks_watch_exit(void);

#endif
