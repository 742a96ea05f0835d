/* The thread polls, with a timeout of 0. A longer wait would be a reader of the program's Wayland
 * connection, for which the program's own wl_display_read_events() would then wait. */
#include "gpu/vulkan/display/waiter.h"

#include "cpu/hooks.h"
#include "gpu/vulkan/display/connection.h"

#define POLL_INTERVAL_NS NS_PER_MS

/* A present that may have ended longer ago than this gets no time. */
#define MOST_LATE_NS (3 * NS_PER_MS)

/* A hidden window's images may never be shown, and some window systems never answer. */
#define GIVE_UP_AFTER_NS (2 * NS_PER_S)

static VkResult present_poll(struct present_waiter *waiter, const struct present *present)
{
    const struct device *device = waiter->device;
    const VkPresentWait2InfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR,
                                        .presentId = present->id};
    VkResult result = VK_TIMEOUT;
    /* Either waiter_halt() sees this flag, or this thread sees that one's. */
    waiter->is_in_driver = true;
    if (!waiter->is_halted && !hooks_are_abandoned && !connection_is_closed(waiter->socket))
        result =
            present->has_id2
                ? device->next.WaitForPresent2KHR(device->handle, waiter->swapchain, &info)
                : device->next.WaitForPresentKHR(device->handle, waiter->swapchain, present->id, 0);
    waiter->is_in_driver = false;
    return result;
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

/* With the log's lock, which it lets go of meanwhile. False if the present is still pending. */
static bool present_look_at(struct present_waiter *waiter, uint64_t serial)
{
    struct present_log *log = waiter->log;
    const struct present awaited = *present_log_at(log, serial);
    os_unlock(&log->lock);
    const int64_t before_ns = os_monotonic_ns();
    const VkResult result = present_poll(waiter, &awaited);
    const int64_t now_ns = os_monotonic_ns();
    os_lock(&log->lock);
    if (result == VK_TIMEOUT && now_ns - awaited.called_ns < GIVE_UP_AFTER_NS) {
        waiter->pending_ns = before_ns;
        return false;
    }
    struct present *present = present_log_at(log, serial);
    if (!present)
        return true;
    present->is_settled = true;
    const bool is_prompt =
        now_ns - waiter->pending_ns <= MOST_LATE_NS || now_ns - present->called_ns <= MOST_LATE_NS;
    /* Where images replace each other, only one with no successor yet was surely shown. */
    if ((result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR) && is_prompt &&
        (!present->is_replaceable || serial + 1 == log->end)) {
        present->outcome = DISPLAY_SHOWN;
        present->shown_ns = now_ns;
    }
    return true;
}

static bool presents_poll(void *context)
{
    struct present_waiter *waiter = context;
    struct present_log *log = waiter->log;
    bool has_work = false;
    os_lock(&log->lock);
    for (uint64_t serial; !waiter->thread.stopping && (serial = next_awaited(log)) < log->end;) {
        has_work = true;
        if (!present_look_at(waiter, serial))
            break;
    }
    present_log_write_settled(log);
    os_unlock(&log->lock);
    return has_work;
}

void waiter_init(struct present_waiter *waiter, const struct device *device,
                 struct present_log *log)
{
    *waiter = (struct present_waiter){.device = device,
                                      .socket = device->instance->wayland_socket,
                                      .log = log,
                                      .thread = {.name = OS_THREAD_PREFIX "display",
                                                 .interval_ns = POLL_INTERVAL_NS,
                                                 .poll = presents_poll,
                                                 .context = waiter,
                                                 .lock = OS_MUTEX_INIT}};
}

void waiter_halt(struct present_waiter *waiter, int64_t deadline_ns)
{
    waiter->is_halted = true;
    while (waiter->is_in_driver && os_monotonic_ns() < deadline_ns)
        os_sleep_ns(POLL_INTERVAL_NS);
}
