/* VK_EXT_present_timing on one swapchain: asking for times, or reading those that the program gets.
 * The driver is called only within the program's own calls about the swapchain. */
#ifndef GPUZONE_GPU_VULKAN_DISPLAY_TIMING_H
#define GPUZONE_GPU_VULKAN_DISPLAY_TIMING_H

#include "gpu/vulkan/device/device.h"
#include "gpu/vulkan/display/present_log.h"

/* The stages at which an image has reached the display. The lower bit is preferred. */
#define DISPLAY_STAGES                                \
    (VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT | \
     VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT)

/* The clock of a stage's times. */
struct stage_clock {
    VkTimeDomainKHR domain;
    uint64_t domain_id;
    VkPresentStageFlagsEXT stage;
};

/* The caller sets the first four, and the rest starts as zeros. After timing_start(), all of it and
 * each function need the log's lock. */
struct swapchain_timing {
    const struct device *device;
    VkSwapchainKHR swapchain;
    struct present_log *log;
    VkPresentStageFlagsEXT stages; /* the surface's, among DISPLAY_STAGES; 0: it is not timed */

    struct timing_room *room; /* for results; NULL if the swapchain's queue of them is not ours */
    uint64_t domain_id;       /* that we ask for */
    uint64_t request_count, result_count;
    uint64_t first_unordered; /* from this request on, only ids tell whose a result is; 0: none */
    uint64_t properties_counter, domains_counter;
    bool needs_properties, needs_domain;
    struct stage_clock clock;
    struct clock_sample sample; /* of that clock; there is none if its ticks are 0 */
};

/* `is_ours`: the program has not asked for the extension on this swapchain. */
void timing_start(struct swapchain_timing *timing, bool is_ours);
void timing_free(struct swapchain_timing *timing);

/* What to ask for in the next present, if the queue is ours: nothing while that could fill it. */
VkPresentTimingInfoEXT timing_request(const struct swapchain_timing *timing);

/* Before and after the present, which holds that request of the program's or of ours. */
void timing_note_request(struct swapchain_timing *timing, struct present *present,
                         const VkPresentTimingInfoEXT *request);
void timing_note_failure(struct swapchain_timing *timing, const struct present *present,
                         VkResult result);

/* Fetches our results and the refresh period. The program must be holding the swapchain. */
void timing_update(struct swapchain_timing *timing);

/* Reads what a vkGetPastPresentationTimingEXT has returned. */
void timing_read_results(struct swapchain_timing *timing, VkPastPresentationTimingFlagsEXT flags,
                         const VkPastPresentationTimingPropertiesEXT *results, VkResult status);

#endif
