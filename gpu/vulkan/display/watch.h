/* Watching a swapchain, to learn when its images are shown: what is added to its creation and to
 * its presents. Unless said otherwise, call these where the program holds the swapchain. */
#ifndef GPUZONE_GPU_VULKAN_DISPLAY_WATCH_H
#define GPUZONE_GPU_VULKAN_DISPLAY_WATCH_H

#include "cpu/shared_events.h"
#include "gpu/vulkan/device/objects.h"

struct swapchain {
    struct object object;
    uint64_t window;
    struct swapchain_watch *watch; /* may be NULL, also in every call below */
};

static inline struct swapchain *swapchain_of(const struct device *device, VkSwapchainKHR handle)
{
    return object_find(device, OBJECT_SWAPCHAIN, HANDLE_BITS(handle));
}

/* Before the driver creates the swapchain: adds to the flags of `info`, a copy of the program's. */
struct swapchain_watch *watch_create(struct device *device, VkSwapchainCreateInfoKHR *info);

/* After that, with the flags that the swapchain has got. */
void watch_start(struct swapchain_watch *watch, VkSwapchainKHR handle,
                 VkSwapchainCreateFlagsKHR flags);

/* Before the swapchain is retired or destroyed. Takes the results that have come, and waits for no
 * others. */
void watch_retire(struct swapchain_watch *watch);

/* Writes the presents that are left, as they stand. Calls no driver. */
void watch_destroy(struct swapchain_watch *watch);

/* A present to more swapchains gets no additions. */
#define MOST_WATCHED_SWAPCHAINS 8u

struct watched_present {
    VkPresentInfoKHR info; /* to give to the driver; points into the members below */
    bool has_our_requests;
    VkPresentId2KHR id_list; /* or a VkPresentIdKHR, which has the same members */
    VkPresentTimingsInfoEXT request_list;
    uint64_t ids[MOST_WATCHED_SWAPCHAINS];
    VkPresentTimingInfoEXT requests[MOST_WATCHED_SWAPCHAINS];
    VkResult results[MOST_WATCHED_SWAPCHAINS];
};

void watched_present_begin(struct watched_present *call, const struct device *device,
                           const VkPresentInfoKHR *info);

/* After the driver's call, for each of its swapchains. Returns the result to give the program. */
VkResult watched_present_end(struct watched_present *call, const struct device *device,
                             uint32_t index, const struct frame_place *frame, VkResult result);

#endif
