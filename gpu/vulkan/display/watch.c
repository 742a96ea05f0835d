/* A swapchain has one queue of timing results and one sequence of present ids. We use each only if
 * the program cannot, and else read what it does with them. */
#include "gpu/vulkan/display/watch.h"

#include "cpu/definitions.h"
#include "gpu/engine.h"
#include "gpu/vulkan/display/timing.h"
#include "gpu/vulkan/display/waiter.h"

#define TIMING_BIT VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT
#define ID2_BIT VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR
#define WAIT2_BIT VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR
#define TYPE_ID VK_STRUCTURE_TYPE_PRESENT_ID_KHR
#define TYPE_ID2 VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR
#define TYPE_TIMINGS VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT

struct swapchain_watch {
    struct swapchain_watch *next;
    VkSwapchainCreateFlagsKHR own_flags; /* the program's */
    VkPresentModeKHR mode;
    uint32_t mode_name;
    VkStructureType id_type; /* of the ids that we add; 0: we add none */
    uint64_t last_id;
    bool can_wait, can_wait2;
    struct swapchain_timing timing;
    struct present_waiter waiter;
    struct present_log log;
};

static struct {
    os_mutex lock;
    struct swapchain_watch *first;
} watches = {.lock = OS_MUTEX_INIT};

/* A driver has refused a present for a full queue, though we had left room in it. */
static atomic_bool timing_is_distrusted;

/* ---- The end of a recording ---- */

/* Another thread may hold the lock within the driver, and be waiting there for this one. */
static void log_finish(struct present_log *log, int64_t deadline_ns)
{
    while (!os_try_lock(&log->lock)) {
        if (os_monotonic_ns() > deadline_ns)
            return;
        os_sleep_ns(NS_PER_MS / 10);
    }
    present_log_write_all(log);
    os_unlock(&log->lock);
}

/* The program may have closed its connection to the window system, so no driver is asked. */
static void watches_finish(bool is_exit)
{
    const int64_t deadline_ns = os_monotonic_ns() + EXIT_WAIT_NS;
    os_lock(&watches.lock);
    for (struct swapchain_watch *each = watches.first; each; each = each->next) {
        if (is_exit)
            waiter_halt(&each->waiter, deadline_ns);
        log_finish(&each->log, deadline_ns);
    }
    os_unlock(&watches.lock);
}

static void at_stop(int64_t deadline_ns)
{
    (void)deadline_ns;
    watches_finish(false);
}

static void at_exit(void)
{
    watches_finish(true);
}

static void forget_watches(void)
{
    os_mutex_init(&watches.lock);
    for (struct swapchain_watch *each = watches.first; each; each = each->next) {
        poller_reset_in_child(&each->waiter.thread);
        os_mutex_init(&each->log.lock);
    }
    watches.first = NULL;
}

static struct engine engine = {
    .await_work = at_stop, .at_exit = at_exit, .in_child = forget_watches};

/* ---- A swapchain's life ---- */

static const char *mode_name_of(VkPresentModeKHR mode)
{
    switch ((uint32_t)mode) {
    case VK_PRESENT_MODE_IMMEDIATE_KHR:
        return "immediate";
    case VK_PRESENT_MODE_MAILBOX_KHR:
        return "mailbox";
    case VK_PRESENT_MODE_FIFO_KHR:
        return "fifo";
    case VK_PRESENT_MODE_FIFO_RELAXED_KHR:
        return "fifo_relaxed";
    case VK_PRESENT_MODE_FIFO_LATEST_READY_KHR:
        return "fifo_latest_ready";
    case VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR:
        return "shared_demand_refresh";
    case VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR:
        return "shared_continuous_refresh";
    default:
        return "other";
    }
}

static void mode_set(struct swapchain_watch *watch, VkPresentModeKHR mode)
{
    if (!watch->mode_name || mode != watch->mode)
        watch->mode_name = name_id(mode_name_of(mode));
    watch->mode = mode;
}

/* A shared image is on screen all the time, so no present shows it. */
static bool is_shared(VkPresentModeKHR mode)
{
    return mode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
           mode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
}

struct surface_support {
    VkPresentStageFlagsEXT stages; /* among DISPLAY_STAGES */
    bool has_id2, has_wait2;
};

/* Asks only about the extensions that the device has enabled. */
static struct surface_support surface_support_get(const struct device *device, VkSurfaceKHR surface)
{
    const struct device_abilities *abilities = &device->abilities;
    const PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR get =
        device->instance->next.GetPhysicalDeviceSurfaceCapabilities2KHR;
    VkPresentTimingSurfaceCapabilitiesEXT timing = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT};
    VkSurfaceCapabilitiesPresentWait2KHR wait2 = {
        VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_WAIT_2_KHR,
        .pNext = abilities->present_timing ? &timing : NULL};
    VkSurfaceCapabilitiesPresentId2KHR id2 = {
        VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR,
        .pNext = abilities->present_wait2 ? &wait2 : wait2.pNext};
    VkSurfaceCapabilities2KHR all = {VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR, .pNext = &id2};
    const VkPhysicalDeviceSurfaceInfo2KHR info = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR, .surface = surface};
    if (!(abilities->present_id2 || abilities->present_timing) || !get ||
        get(device->physical_device, &info, &all) != VK_SUCCESS)
        return (struct surface_support){0};
    return (struct surface_support){
        timing.presentTimingSupported ? timing.presentStageQueries & DISPLAY_STAGES : 0,
        abilities->present_id2 && id2.presentId2Supported, wait2.presentWait2Supported};
}

/* Our ids must not clash with the program's, nor show in its results. */
static bool may_add_ids(const struct device *device, VkSwapchainCreateFlagsKHR own_flags)
{
    return !(own_flags & (ID2_BIT | TIMING_BIT)) && !device->present_policy.program_has_id;
}

struct swapchain_watch *watch_create(struct device *device, VkSwapchainCreateInfoKHR *info)
{
    struct swapchain_watch *watch = calloc(1, sizeof *watch);
    if (!watch) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    os_mutex_init(&watch->log.lock);
    watch->own_flags = info->flags;
    mode_set(watch, info->presentMode);
    watch->timing = (struct swapchain_timing){.device = device, .log = &watch->log};
    waiter_init(&watch->waiter, device, &watch->log);
    if (is_shared(info->presentMode))
        return watch;

    const struct surface_support support = surface_support_get(device, info->surface);
    watch->timing.stages = support.stages;
    const bool adds_timing = support.stages && !(info->flags & TIMING_BIT) &&
                             !device->abilities.google_display_timing && !timing_is_distrusted;
    if (support.has_id2 && (adds_timing || support.has_wait2) && may_add_ids(device, info->flags))
        info->flags |= ID2_BIT;
    if (adds_timing)
        info->flags |= TIMING_BIT;
    else if (support.has_wait2 && info->flags & ID2_BIT)
        info->flags |= WAIT2_BIT;
    return watch;
}

void watch_start(struct swapchain_watch *watch, VkSwapchainKHR handle,
                 VkSwapchainCreateFlagsKHR flags)
{
    if (!watch)
        return;
    const struct device *device = watch->timing.device;
    watch->timing.swapchain = watch->waiter.swapchain = handle;
    if (!(flags & TIMING_BIT))
        watch->timing.stages = 0;
    else if (device->abilities.present_timing)
        timing_start(&watch->timing, !(watch->own_flags & TIMING_BIT));
    if (!is_shared(watch->mode)) {
        watch->can_wait = device->abilities.present_wait;
        watch->can_wait2 = device->abilities.present_wait2 && flags & WAIT2_BIT;
    }
    if (flags & ~watch->own_flags & ID2_BIT)
        watch->id_type = TYPE_ID2;
    else if (watch->can_wait && device->abilities.present_id && !watch->timing.room &&
             may_add_ids(device, watch->own_flags))
        watch->id_type = TYPE_ID;

    engine_watch_process(&engine);
    os_lock(&watches.lock);
    watch->next = watches.first;
    watches.first = watch;
    os_unlock(&watches.lock);
}

void watch_retire(struct swapchain_watch *watch)
{
    if (!watch)
        return;
    poller_stop(&watch->waiter.thread);
    os_lock(&watch->log.lock);
    timing_update(&watch->timing);
    present_log_write_settled(&watch->log);
    os_unlock(&watch->log.lock);
}

void watch_destroy(struct swapchain_watch *watch)
{
    if (!watch)
        return;
    os_lock(&watches.lock);
    struct swapchain_watch **link = &watches.first;
    while (*link && *link != watch)
        link = &(*link)->next;
    if (*link)
        *link = watch->next;
    os_unlock(&watches.lock);
    poller_stop(&watch->waiter.thread);
    present_log_write_all(&watch->log);
    timing_free(&watch->timing);
    free(watch);
}

/* ---- Presents ---- */

static struct swapchain_watch *watch_of(const struct device *device, VkSwapchainKHR handle)
{
    const struct swapchain *swapchain = swapchain_of(device, handle);
    return swapchain ? swapchain->watch : NULL;
}

/* A list in a present is valid only if every swapchain was made for it. */
static void additions_make(struct watched_present *call, const struct device *device)
{
    VkPresentInfoKHR *info = &call->info;
    const VkPresentId2KHR *own_ids = chain_find(info->pNext, TYPE_ID2);
    bool adds_ids = !own_ids && !chain_find(info->pNext, TYPE_ID);
    /* Beside a request, Mesa 26 reads the array of ids even if there is none. */
    bool adds_requests =
        !chain_find(info->pNext, TYPE_TIMINGS) && (!own_ids || own_ids->pPresentIds);
    VkStructureType id_type = 0;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct swapchain_watch *watch = watch_of(device, info->pSwapchains[i]);
        if (!watch)
            return;
        id_type = i ? id_type : watch->id_type;
        adds_ids &= id_type && watch->id_type == id_type;
        adds_requests &= watch->timing.room != NULL;
        call->ids[i] = ++watch->last_id;
        if (adds_requests)
            call->requests[i] = timing_request(&watch->timing);
    }
    if (adds_ids) {
        call->id_list = (VkPresentId2KHR){id_type, info->pNext, info->swapchainCount, call->ids};
        info->pNext = &call->id_list;
    }
    if (adds_requests) {
        call->request_list = (VkPresentTimingsInfoEXT){TYPE_TIMINGS, info->pNext,
                                                       info->swapchainCount, call->requests};
        info->pNext = &call->request_list;
    }
    call->has_our_requests = adds_requests;
}

static uint64_t id_in(const VkPresentInfoKHR *info, VkStructureType type, uint32_t index)
{
    const VkPresentId2KHR *list = chain_find(info->pNext, type);
    return list && list->pPresentIds ? list->pPresentIds[index] : 0;
}

/* Before the call: another thread may get its result before the call returns. */
static void present_add(struct swapchain_watch *watch, const VkPresentInfoKHR *info, uint32_t index)
{
    const VkSwapchainPresentModeInfoKHR *modes =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR);
    const VkPresentTimingsInfoEXT *requests = chain_find(info->pNext, TYPE_TIMINGS);
    const uint64_t id2 = id_in(info, TYPE_ID2, index);
    if (modes && modes->pPresentModes)
        mode_set(watch, modes->pPresentModes[index]);
    struct present present = {
        .called_ns = os_monotonic_ns(),
        .id = id2 ? id2 : id_in(info, TYPE_ID, index),
        .mode = watch->mode_name,
        .has_id2 = id2 != 0,
        .is_replaceable = watch->mode != VK_PRESENT_MODE_FIFO_KHR &&
                          watch->mode != VK_PRESENT_MODE_FIFO_RELAXED_KHR,
        .is_in_call = true,
    };
    if (present.id && (id2 ? watch->can_wait2 : watch->can_wait) && session_is_recording())
        present.source = DISPLAY_BY_PRESENT_WAIT;
    os_lock(&watch->log.lock);
    if (requests && requests->pTimingInfos)
        timing_note_request(&watch->timing, &present, &requests->pTimingInfos[index]);
    present.is_settled = present.source == DISPLAY_BY_NOTHING;
    present_log_add(&watch->log, &present);
    os_unlock(&watch->log.lock);
}

void watched_present_begin(struct watched_present *call, const struct device *device,
                           const VkPresentInfoKHR *info)
{
    call->info = *info;
    call->has_our_requests = false;
    if (info->swapchainCount <= MOST_WATCHED_SWAPCHAINS) {
        if (session_is_recording())
            additions_make(call, device);
        /* A call that fails as a whole need not write these. */
        if (!info->pResults && info->swapchainCount > 1) {
            for (uint32_t i = 0; i < info->swapchainCount; i++)
                call->results[i] = VK_ERROR_UNKNOWN;
            call->info.pResults = call->results;
        }
    }
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct swapchain_watch *watch = watch_of(device, info->pSwapchains[i]);
        if (watch)
            present_add(watch, &call->info, i);
    }
}

/* The program knows no such error, but it does know how to replace a swapchain. */
static void full_queue_hide(VkResult *result)
{
    if (*result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT) {
        *result = VK_ERROR_OUT_OF_DATE_KHR;
        timing_is_distrusted = true;
    }
}

VkResult watched_present_end(struct watched_present *call, const struct device *device,
                             uint32_t index, const struct frame_place *frame, VkResult result)
{
    VkResult *results = call->info.pResults;
    if (call->has_our_requests) {
        full_queue_hide(&result);
        full_queue_hide(results ? &results[index] : &result);
    }
    struct swapchain_watch *watch = watch_of(device, call->info.pSwapchains[index]);
    if (!watch)
        return result;
    const VkResult own_result = result < 0 && results ? results[index] : result;
    struct present_log *log = &watch->log;
    os_lock(&log->lock);
    const uint64_t serial = log->end - 1;
    struct present *present = present_log_at(log, serial);
    present->frame = *frame;
    present->is_in_call = false;
    if (own_result < 0) {
        present->is_settled = true;
        timing_note_failure(&watch->timing, present, own_result);
    }
    const bool is_awaited = present->source == DISPLAY_BY_PRESENT_WAIT && !present->is_settled;
    timing_update(&watch->timing);
    present_log_write_settled(log);
    os_unlock(&log->lock);
    if (is_awaited && !poller_expect_work(&watch->waiter.thread))
        watch->can_wait = watch->can_wait2 = false;
    return result;
}

/* The lock keeps the results of two threads in their order. The call does not block. */
VkResult hook_GetPastPresentationTimingEXT(VkDevice handle,
                                           const VkPastPresentationTimingInfoEXT *info,
                                           VkPastPresentationTimingPropertiesEXT *results)
{
    struct device *device = device_of(handle);
    struct swapchain_watch *watch = watch_of(device, info->swapchain);
    if (!watch)
        return device->next.GetPastPresentationTimingEXT(handle, info, results);
    if (watch->timing.room) {
        /* The program has asked for no times, and must not get ours. */
        results->presentationTimingCount = 0;
        results->timingPropertiesCounter = results->timeDomainsCounter = 0;
        return VK_SUCCESS;
    }
    os_lock(&watch->log.lock);
    const VkResult status = device->next.GetPastPresentationTimingEXT(handle, info, results);
    timing_read_results(&watch->timing, info->flags, results, status);
    os_unlock(&watch->log.lock);
    return status;
}
