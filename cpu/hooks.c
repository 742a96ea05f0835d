/* Calling the engines when a recording or the process is about to end. */
#include "cpu/hooks.h"

#include "cpu/sandbox.h"
#include "cpu/session_state.h"
#include "cpu/thread_guard.h"
#include "os/clocks.h"
#include "os/process.h"
#include "os/stacks.h"
#include "os/threads.h"

#include <stdlib.h>

/* A program that makes devices in a loop must not fill the list of exit handlers. */
#define MAX_EXIT_HANDLERS 32

#define STOP_WAIT_NS (100 * NS_PER_MS)
#define LAST_POLL_NS (10 * NS_PER_MS)

atomic_bool hooks_are_abandoned;
static struct stop_hook *_Atomic hooks;

void hooks_add(struct stop_hook *hook)
{
    hook->next = hooks;
    while (!atomic_compare_exchange_weak(&hooks, &hook->next, hook))
        continue;
}

/* The hooks call the drivers and malloc(), which would wait for ever for a lock that this thread
 * held when a signal came. */
static bool may_call_hooks(void)
{
    os_notice_fork();
    return hooks && !os_locks_held && !os_has_interrupted_library();
}

void hooks_await_work(void)
{
    if (!gpuzone_recording_() || session_start_deferred || !may_call_hooks())
        return;
    const int64_t deadline_ns = os_monotonic_ns() + STOP_WAIT_NS;
    for (const struct stop_hook *hook = hooks; hook; hook = hook->next) {
        if (hook->await_work)
            hook->await_work(deadline_ns);
    }
}

void hooks_before_stop(void)
{
    if (!may_call_hooks())
        return;
    for (const struct stop_hook *hook = hooks; hook; hook = hook->next) {
        if (hook->before_stop)
            hook->before_stop();
    }
}

/* For an exit() that has interrupted the holder of a lock. The program's exit handlers are still to
 * come, and may use the GPU or join threads that record. */
static void abandon(void)
{
    /* A half-made change to the recorder can be read, as after a crash, but not added to. */
    if (os_local.recorder_locks_held) {
        loss_count(LOSS_REENTERED, 1); /* stands for whatever the exit handlers record */
        session_flag_set(false);
    }
    if (os_locks_held)
        os_abandon_locks();
    else
        os_sleep_ns(LAST_POLL_NS); /* our threads take the results that are ready */
    hooks_are_abandoned = true;
    os_sleep_ns(LAST_POLL_NS); /* they leave the drivers, whose own handlers run next */
}

static void at_exit(void)
{
    static atomic_bool done;
    if (os_shares_parent_memory() || atomic_exchange(&done, true))
        return;
    if (os_locks_held || (hooks && !may_call_hooks())) {
        abandon();
        return;
    }
    for (const struct stop_hook *hook = hooks; hook; hook = hook->next) {
        if (hook->at_exit)
            hook->at_exit();
    }
}

static void before_exit_handlers(void *unused)
{
    (void)unused;
    at_exit();
}

void hooks_watch_exit(void)
{
    os_before_exit_handlers(before_exit_handlers);
}

void hooks_renew_exit_handler(void)
{
    static atomic_uint count;
    if (count >= MAX_EXIT_HANDLERS)
        return;
    count++;
    hooks_watch_exit();
    atexit(at_exit);
}

void hooks_exit_if_program_ended(int64_t *due_ns)
{
    static atomic_bool is_exiting;
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns < *due_ns)
        return;
    *due_ns = now_ns + NS_PER_S / 2;
    if (sandbox_allows_any_call() && os_only_our_threads_remain() &&
        !atomic_exchange(&is_exiting, true)) {
        thread_guard_set(false);
        exit(0);
    }
}
