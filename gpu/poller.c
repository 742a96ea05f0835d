/* The poller's thread, and its start and end. */
#include "gpu/poller.h"

#include "cpu/hooks.h"
#include "cpu/sandbox.h"
#include "cpu/session.h"
#include "os/clocks.h"

#define IDLE_AFTER_NS (200 * NS_PER_MS)
#define IDLE_INTERVAL_NS NS_PER_S

static void *poller_run(void *argument)
{
    struct poller *poller = argument;
    int64_t last_work_ns = os_monotonic_ns();
    int64_t look_due_ns = 0;
    while (!poller->stopping && !hooks_are_abandoned) {
        /* Set before polling, since poller_expect_work() reads it after its work is added. */
        poller->asleep = os_monotonic_ns() - last_work_ns >= IDLE_AFTER_NS;
        session_start_postponed_writer();
        if (poller->poll(poller->context)) {
            poller->asleep = false;
            last_work_ns = os_monotonic_ns();
        }
        hooks_exit_if_program_ended(&look_due_ns);
        os_event_wait(&poller->wake, poller->asleep ? IDLE_INTERVAL_NS : poller->interval_ns);
    }
    return NULL;
}

bool poller_expect_work(struct poller *poller)
{
    if (!poller->started) {
        os_lock(&poller->lock);
        if (!poller->started && !poller->stopping && sandbox_allows_any_call())
            poller->running =
                os_thread_start(&poller->thread, poller->name, poller_run, poller) == 0;
        poller->started = true;
        os_unlock(&poller->lock);
    }
    if (poller->asleep)
        os_event_signal(&poller->wake);
    return poller->running;
}

bool poller_stop(struct poller *poller)
{
    if (atomic_exchange(&poller->stopping, true))
        return false;
    os_lock(&poller->lock);
    bool was_running = atomic_exchange(&poller->running, false);
    os_unlock(&poller->lock);
    os_event_signal(&poller->wake);
    if (was_running)
        os_thread_join(&poller->thread);
    return true;
}

void poller_reset_in_child(struct poller *poller)
{
    os_mutex_init(&poller->lock);
    poller->started = poller->running = poller->asleep = false;
}
