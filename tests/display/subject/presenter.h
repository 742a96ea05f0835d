/* A Vulkan device and its swapchains, whose images are presented with nothing drawn in them. */
#ifndef TESTS_DISPLAY_SUBJECT_PRESENTER_H
#define TESTS_DISPLAY_SUBJECT_PRESENTER_H

#include "gpu/vulkan/device/present_declarations.h"
#include "tests/display/subject/window.h"

/* What the program enables and uses itself. */
struct uses {
    bool id, wait, id2, wait2, timing;
    bool mode_change, frame_boundary, vulkan_1_0, headless;
};

struct presenter {
    struct uses uses;
    struct wl_display *display;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
};

struct screen {
    struct wl_surface *window;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
};

#define DEVICE_FUNCTION(presenter, name) \
    ((PFN_vk##name)vkGetDeviceProcAddr((presenter)->device, "vk" #name))

struct presenter presenter_create(struct uses uses);
void presenter_destroy(const struct presenter *presenter);

struct screen screen_create(const struct presenter *presenter, bool is_shown);
void screen_destroy(const struct presenter *presenter, const struct screen *screen);

/* Retires the screen's swapchain, if it has one, and returns that for the caller to destroy. */
VkSwapchainKHR swapchain_replace(const struct presenter *presenter, struct screen *screen,
                                 VkPresentModeKHR mode);

/* Returns the index of an image that is ready to present. */
uint32_t image_prepare(const struct presenter *presenter, VkSwapchainKHR swapchain,
                       uint64_t frame_id);

#endif
