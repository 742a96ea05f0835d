/* Whether a recording is open, for the rest of the library. */
#ifndef GPUZONE_CPU_SESSION_H
#define GPUZONE_CPU_SESSION_H

#include "os/os.h"

#include <gpuzone/gpuzone.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Set in a forked child, which gets a trace of its own once it has something to record. */
extern atomic_bool session_start_deferred;
void session_start_in_child(void);

/* Call before preparing a stream, and with none of the recorder's locks. */
static inline bool session_is_recording(void)
{
    os_notice_fork();
    if (atomic_load_explicit(&session_start_deferred, memory_order_relaxed))
        session_start_in_child();
    /* Pairs with the release in recording_start(). */
    return __atomic_load_n(&gpuzone_recording_v1, __ATOMIC_ACQUIRE);
}

/* Call now and then where no allocator can be the caller, and with none of the recorder's locks. */
void session_note_outside_allocator(void);

/* For our threads, now and then. If the program's last thread has ended, this exits as that would
 * have done but for them. *due_ns starts as 0. */
void session_exit_if_deserted(int64_t *due_ns);

/* Set when exit() has interrupted a thread that may hold a lock, ours or a library's. The hooks are
 * then not called, and our threads must stop calling the drivers. */
extern atomic_bool session_is_abandoned;

/* Lets an engine hand in the results that it has. Any function may be NULL. */
struct session_hook {
    /* In gpuzone_stop(), first: waits for what has been submitted. The engines share a deadline. */
    void (*await_work)(int64_t deadline_ns);
    void (*before_stop)(void); /* in gpuzone_stop() and gpuzone_snapshot() */
    /* Once, when the program calls exit(), as early as can be arranged. After it an engine calls
     * the driver only from within the program's own calls: its static objects are being destroyed.
     */
    void (*at_exit)(void);
    struct session_hook *next;
};

/* Once per hook, which must live for good. */
void session_add_hook(struct session_hook *hook);

/* Call when a driver has been loaded, and again once it has done some work: exit handlers run in
 * reverse order, and ours must come before those that it has registered by then. */
void session_renew_exit_handler(void);

#endif
