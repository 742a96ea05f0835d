/* Calling the engines when a recording is about to end. */
#include "cpu/hooks.h"

#include "cpu/os.h"
#include "cpu/session.h"

#include <stdlib.h>

/* A program that makes devices in a loop must not fill the list of exit handlers. */
#define MAX_EXIT_HANDLERS 32

#define STOP_WAIT_NS (100 * NS_PER_MS)
#define LAST_POLL_NS (10 * NS_PER_MS)

atomic_bool session_is_abandoned;
static struct session_hook *_Atomic hooks;

void session_add_hook(struct session_hook *hook)
{
    hook->next = hooks;
    while (!atomic_compare_exchange_weak(&hooks, &hook->next, hook))
        continue;
}

void hooks_await_work(void)
{
    if (!gpuzone_recording_() || session_start_deferred)
        return;
    const int64_t deadline_ns = os_monotonic_ns() + STOP_WAIT_NS;
    for (const struct session_hook *hook = hooks; hook; hook = hook->next) {
        if (hook->await_work)
            hook->await_work(deadline_ns);
    }
}

void hooks_hand_in(void)
{
    for (const struct session_hook *hook = hooks; hook; hook = hook->next) {
        if (hook->before_stop)
            hook->before_stop();
    }
}

static void at_exit(void)
{
    static atomic_bool done;
    if (atomic_exchange(&done, true))
        return;
    if (os_locks_held) {
        session_is_abandoned = true;
        os_sleep_ns(LAST_POLL_NS); /* before the drivers' own handlers run */
        return;
    }
    for (const struct session_hook *hook = hooks; hook; hook = hook->next) {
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

void session_renew_exit_handler(void)
{
    static atomic_uint count;
    if (count >= MAX_EXIT_HANDLERS)
        return;
    count++;
    hooks_watch_exit();
    atexit(at_exit);
}
