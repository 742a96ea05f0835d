/* Matches results to presents, and puts their times on the host's clock. */
#include "gpu/vulkan/display/timing.h"

#include "gpu/engine.h"

#define QUEUE_SIZE PRESENT_LOG_SIZE
#define MAX_DOMAINS 16u

/* How far a time may lie before its present, by the error of a calibration, and ahead of its
 * result, as a prediction of the display's own delay. */
#define MOST_EARLY_NS NS_PER_MS
#define MOST_AHEAD_NS (100 * NS_PER_MS)

/* Mesa 26 discards the results that find no room, so there is room for the whole queue. */
struct timing_room {
    VkPastPresentationTimingEXT results[QUEUE_SIZE];
    VkPresentStageTimeEXT stages[QUEUE_SIZE];
};

static VkPresentStageFlagsEXT preferred_stage(VkPresentStageFlagsEXT stages)
{
    return stages & (0 - stages);
}

/* The host's own clock, or else that of the stage, which every swapchain has. */
static bool domain_choose(struct swapchain_timing *timing)
{
    VkTimeDomainKHR domains[MAX_DOMAINS];
    uint64_t ids[MAX_DOMAINS];
    VkSwapchainTimeDomainPropertiesEXT list = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT, NULL, MAX_DOMAINS, domains, ids};
    const struct device *device = timing->device;
    if (device->next.GetSwapchainTimeDomainPropertiesEXT(device->handle, timing->swapchain, &list,
                                                         &timing->domains_counter) < 0 ||
        !list.timeDomainCount)
        return false;
    uint32_t best = 0;
    for (uint32_t i = 1; i < list.timeDomainCount; i++) {
        if (domains[best] != VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT &&
            (domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT ||
             domains[i] == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT))
            best = i;
    }
    timing->domain_id = ids[best];
    timing->needs_domain = false;
    return true;
}

void timing_start(struct swapchain_timing *timing, bool is_ours)
{
    const struct device *device = timing->device;
    timing->needs_properties = true;
    if (is_ours && domain_choose(timing) &&
        device->next.SetSwapchainPresentTimingQueueSizeEXT(device->handle, timing->swapchain,
                                                           QUEUE_SIZE) == VK_SUCCESS &&
        !(timing->room = malloc(sizeof *timing->room)))
        loss_count(LOSS_OUT_OF_MEMORY, 1);
}

void timing_free(struct swapchain_timing *timing)
{
    free(timing->room);
}

static uint32_t awaited_count(const struct swapchain_timing *timing)
{
    return timing->request_count > timing->result_count
               ? (uint32_t)(timing->request_count - timing->result_count)
               : 0;
}

VkPresentTimingInfoEXT timing_request(const struct swapchain_timing *timing)
{
    const bool asks = !timing->first_unordered && awaited_count(timing) < QUEUE_SIZE;
    return (VkPresentTimingInfoEXT){
        .sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT,
        .timeDomainId = timing->domain_id,
        .presentStageQueries = asks ? preferred_stage(timing->stages) : 0,
    };
}

void timing_note_request(struct swapchain_timing *timing, struct present *present,
                         const VkPresentTimingInfoEXT *request)
{
    if (request->presentStageQueries)
        present->request = ++timing->request_count;
    if (request->presentStageQueries & timing->stages)
        present->source = DISPLAY_BY_PRESENT_TIMING;
}

static void order_lose(struct swapchain_timing *timing, uint64_t request)
{
    if (!timing->first_unordered || request < timing->first_unordered)
        timing->first_unordered = request;
}

/* A present that found the queue full has no place in it. Any other may have one, and never get its
 * result. */
void timing_note_failure(struct swapchain_timing *timing, const struct present *present,
                         VkResult result)
{
    if (!present->request)
        return;
    if (result != VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT || timing->room)
        order_lose(timing, present->request);
    else
        timing->request_count--;
}

/* ---- Clocks ---- */

static bool stage_clock_read(void *context, struct clock_sample *sample)
{
    const struct swapchain_timing *timing = context;
    const struct stage_clock *clock = &timing->clock;
    const bool is_of_stage = clock->domain == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT;
    const VkSwapchainCalibratedTimestampInfoEXT local = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, timing->swapchain,
        is_of_stage ? clock->stage : 0, clock->domain_id};
    const VkCalibratedTimestampInfoEXT info = {
        VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
        is_of_stage || clock->domain == VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT ? &local : NULL,
        clock->domain};
    uint64_t deviation_ns;
    /* A domain that has ceased to exist reads as 0. */
    return timing->device->get_calibrated_timestamps(timing->device->handle, 1, &info,
                                                     &sample->ticks, &deviation_ns) == VK_SUCCESS &&
           sample->ticks;
}

static uint64_t distance_of(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* 0 if that is not to be had. Clocks drift apart, so it takes the nearer of two samples where a
 * result has lain long. The device's own clock counts in ticks that results do not have. */
static int64_t host_ns_of(struct swapchain_timing *timing, struct stage_clock clock, uint64_t time)
{
    if (clock.domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
        return (int64_t)time;
    if (clock.domain == VK_TIME_DOMAIN_DEVICE_EXT || !timing->device->get_calibrated_timestamps)
        return 0;
    if (clock.domain != timing->clock.domain || clock.domain_id != timing->clock.domain_id ||
        clock.stage != timing->clock.stage)
        timing->sample.ticks = 0;
    timing->clock = clock;
    struct clock_sample nearest = timing->sample;
    if ((!nearest.ticks || time > nearest.ticks + (uint64_t)SAMPLE_GAP_NS) &&
        clock_sample_best(stage_clock_read, timing, &timing->sample) &&
        (!nearest.ticks ||
         distance_of(time, timing->sample.ticks) < distance_of(time, nearest.ticks)))
        nearest = timing->sample;
    const int64_t sample_ns = nearest.when.earliest_ns + window_width_ns(nearest.when) / 2;
    return nearest.ticks ? (int64_t)((uint64_t)sample_ns + time - nearest.ticks) : 0;
}

/* ---- Results ---- */

/* The stages that a dropped image never reached have a time of 0. */
static void present_settle(struct swapchain_timing *timing, struct present *present,
                           const VkPastPresentationTimingEXT *result)
{
    const VkPresentStageTimeEXT *best = NULL;
    for (uint32_t i = 0; result->pPresentStages && i < result->presentStageCount; i++) {
        const VkPresentStageTimeEXT *each = &result->pPresentStages[i];
        if (each->stage & timing->stages &&
            (!best || !best->time || (each->time && each->stage < best->stage)))
            best = each;
    }
    present->is_settled = true;
    if (!best)
        return;
    if (!best->time) {
        present->outcome = DISPLAY_DROPPED;
        return;
    }
    present->shown_ns = host_ns_of(
        timing, (struct stage_clock){result->timeDomain, result->timeDomainId, best->stage},
        best->time);
    if (present->shown_ns >= present->called_ns - MOST_EARLY_NS &&
        present->shown_ns <= os_monotonic_ns() + MOST_AHEAD_NS)
        present->outcome = DISPLAY_SHOWN;
    else if (present->shown_ns)
        loss_count(LOSS_IMPOSSIBLE_TIME, 1);
}

/* A result names its present by the id, or else by its place in the order of requests. */
static void result_read(struct swapchain_timing *timing, const VkPastPresentationTimingEXT *result)
{
    const uint64_t request = ++timing->result_count;
    if (!result->presentId && timing->first_unordered && request >= timing->first_unordered)
        return;
    struct present *each;
    for (uint64_t i = timing->log->first; (each = present_log_at(timing->log, i)); i++) {
        if (each->source == DISPLAY_BY_PRESENT_TIMING && !each->is_settled &&
            (result->presentId ? each->id == result->presentId : each->request == request)) {
            present_settle(timing, each, result);
            return;
        }
    }
}

void timing_read_results(struct swapchain_timing *timing, VkPastPresentationTimingFlagsEXT flags,
                         const VkPastPresentationTimingPropertiesEXT *results, VkResult status)
{
    if (status < 0)
        return;
    timing->needs_properties |= results->timingPropertiesCounter != timing->properties_counter;
    timing->needs_domain |= results->timeDomainsCounter != timing->domains_counter;
    if (!results->pPresentationTimings)
        return;
    if (flags & VK_PAST_PRESENTATION_TIMING_ALLOW_OUT_OF_ORDER_RESULTS_BIT_EXT)
        order_lose(timing, timing->result_count + 1);
    for (uint32_t i = 0; i < results->presentationTimingCount; i++) {
        if (results->pPresentationTimings[i].reportComplete)
            result_read(timing, &results->pPresentationTimings[i]);
    }
    if (status == VK_INCOMPLETE)
        order_lose(timing, timing->result_count + 1);
}

static void results_fetch(struct swapchain_timing *timing)
{
    struct timing_room *room = timing->room;
    VkPastPresentationTimingPropertiesEXT results = {
        .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT,
        .presentationTimingCount = awaited_count(timing),
        .pPresentationTimings = room->results,
    };
    for (uint32_t i = 0; i < results.presentationTimingCount; i++)
        room->results[i] = (VkPastPresentationTimingEXT){
            .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
            .presentStageCount = 1,
            .pPresentStages = &room->stages[i],
        };
    const VkPastPresentationTimingInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT,
        .swapchain = timing->swapchain,
    };
    const struct device *device = timing->device;
    timing_read_results(timing, 0, &results,
                        device->next.GetPastPresentationTimingEXT(device->handle, &info, &results));
}

/* A swapchain may not know its period before it has shown an image. */
static void properties_fetch(struct swapchain_timing *timing)
{
    VkSwapchainTimingPropertiesEXT properties = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT};
    const struct device *device = timing->device;
    if (device->next.GetSwapchainTimingPropertiesEXT(device->handle, timing->swapchain, &properties,
                                                     &timing->properties_counter) != VK_SUCCESS)
        return;
    timing->needs_properties = !properties.refreshDuration;
    timing->log->refresh_ns = properties.refreshDuration;
    timing->log->has_variable_refresh = properties.refreshInterval == UINT64_MAX;
}

void timing_update(struct swapchain_timing *timing)
{
    if (timing->room && awaited_count(timing))
        results_fetch(timing);
    if (timing->room && timing->needs_domain)
        domain_choose(timing);
    if (timing->needs_properties)
        properties_fetch(timing);
}
