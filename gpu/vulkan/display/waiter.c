/* A wait tells only that an image was shown or replaced, at some time before the wait ended. */
#include "gpu/vulkan/display/waiter.h"

#include "cpu/hooks.h"

/* A wait cannot be interrupted, so this is how long the swapchain's destruction may be held up. */
#define WAIT_STEP_NS (4 * NS_PER_MS)

/* A wait that overran its timeout by more, or began so much after its present, proves no time. */
#define MOST_LATE_NS NS_PER_MS

/* A hidden window's images may never be shown, and some window systems never answer. */
#define GIVE_UP_AFTER_NS (2 * NS_PER_S)

static bool should_stop(const struct present_waiter *waiter)
{
    return waiter->thread.stopping || hooks_are_abandoned;
}

static VkResult wait_once(const struct present_waiter *waiter, const struct present *present,
                          int64_t timeout_ns)
{
    const struct device *device = waiter->device;
    const VkPresentWait2InfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR, NULL,
                                        present->id, (uint64_t)timeout_ns};
    return present->has_id2
               ? device->next.WaitForPresent2KHR(device->handle, waiter->swapchain, &info)
               : device->next.WaitForPresentKHR(device->handle, waiter->swapchain, info.presentId,
                                                info.timeout);
}

/* When the wait ended, or 0 if that does not tell when the present did. */
static int64_t present_await(const struct present_waiter *waiter, const struct present *present)
{
    int64_t pending_ns = present->called_ns; /* the last time at which it had not ended */
    for (int64_t timeout_ns = 0; !should_stop(waiter); timeout_ns = WAIT_STEP_NS) {
        const VkResult result = wait_once(waiter, present, timeout_ns);
        const int64_t now_ns = os_monotonic_ns();
        if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)
            return now_ns - pending_ns <= timeout_ns + MOST_LATE_NS ? now_ns : 0;
        if (result != VK_TIMEOUT || now_ns - present->called_ns > GIVE_UP_AFTER_NS)
            break;
        pending_ns = now_ns;
    }
    return 0;
}

/* With the log's lock. Its serial number, or log->end. */
static uint64_t next_awaited(struct present_log *log)
{
    uint64_t serial = log->first;
    for (const struct present *each; (each = present_log_at(log, serial)); serial++) {
        if (each->source == DISPLAY_BY_PRESENT_WAIT && !each->is_settled && !each->is_in_call)
            break;
    }
    return serial;
}

static bool presents_await(void *context)
{
    const struct present_waiter *waiter = context;
    struct present_log *log = waiter->log;
    os_lock(&log->lock);
    for (uint64_t serial; !should_stop(waiter) && (serial = next_awaited(log)) < log->end;) {
        const struct present awaited = *present_log_at(log, serial);
        os_unlock(&log->lock);
        const int64_t shown_ns = present_await(waiter, &awaited);
        os_lock(&log->lock);
        struct present *present = present_log_at(log, serial);
        if (!present)
            continue;
        present->is_settled = true;
        present->shown_ns = shown_ns;
        /* Where images replace each other, only one with no successor yet was surely shown. */
        if (shown_ns && (!present->is_replaceable || serial + 1 == log->end))
            present->outcome = DISPLAY_SHOWN;
        present_log_write_settled(log);
    }
    os_unlock(&log->lock);
    return false;
}

void waiter_init(struct present_waiter *waiter, const struct device *device,
                 VkSwapchainKHR swapchain, struct present_log *log)
{
    *waiter = (struct present_waiter){device, swapchain, log,
                                      .thread = {.name = OS_THREAD_PREFIX "display",
                                                 .interval_ns = NS_PER_S,
                                                 .poll = presents_await,
                                                 .context = waiter,
                                                 .lock = OS_MUTEX_INIT}};
}

bool waiter_wake(struct present_waiter *waiter)
{
    const bool has_thread = poller_expect_work(&waiter->thread);
    os_event_signal(&waiter->thread.wake);
    return has_thread;
}
