/* The host waits for every step, so nothing needs a semaphore. */
#include "tests/display/subject/presenter.h"

#include <vulkan/vulkan_wayland.h>

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define OK(call) REQUIRE((call) == VK_SUCCESS)

/* VK_EXT_frame_boundary is newer than the oldest headers that the project builds with. */
#define TYPE_FRAME_BOUNDARY_FEATURES ((VkStructureType)1000375000)
#define TYPE_FRAME_BOUNDARY ((VkStructureType)1000375001)
struct frame_boundary {
    VkStructureType sType;
    const void *pNext;
    VkFlags ends_frame;
    uint64_t frame_id;
    uint64_t unused[7];
};

static void instance_create(struct presenter *presenter)
{
    const struct uses *uses = &presenter->uses;
    const char *const extensions[] = {
        "VK_KHR_surface", uses->headless ? "VK_EXT_headless_surface" : "VK_KHR_wayland_surface",
        "VK_KHR_get_surface_capabilities2", "VK_EXT_surface_maintenance1"};
    const VkApplicationInfo application = {S(APPLICATION_INFO),
                                           .apiVersion = uses->vulkan_1_0 ? VK_API_VERSION_1_0
                                                                          : VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info = {S(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                       .enabledExtensionCount = uses->mode_change           ? 4
                                                                : uses->id2 || uses->timing ? 3
                                                                                            : 2,
                                       .ppEnabledExtensionNames = extensions};
    OK(vkCreateInstance(&info, NULL, &presenter->instance));
    uint32_t count = 1;
    REQUIRE(vkEnumeratePhysicalDevices(presenter->instance, &count, &presenter->physical_device) >=
                0 &&
            count == 1);
}

static void device_create(struct presenter *presenter)
{
    const struct uses *uses = &presenter->uses;
    struct {
        const char *extension;
        bool is_used;
        /* The other features' structures are a start of this one. */
        VkPhysicalDevicePresentTimingFeaturesEXT features;
    } all[] = {
        {"VK_KHR_present_id", uses->id, {S(PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR)}},
        {"VK_KHR_present_wait", uses->wait, {S(PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR)}},
        {"VK_KHR_present_id2",
         uses->id2 || uses->timing,
         {S(PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR)}},
        {"VK_KHR_present_wait2", uses->wait2, {S(PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR)}},
        {"VK_EXT_present_timing", uses->timing, {S(PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT)}},
        {"VK_EXT_swapchain_maintenance1",
         uses->mode_change,
         {S(PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT)}},
        {"VK_EXT_frame_boundary", uses->frame_boundary, {.sType = TYPE_FRAME_BOUNDARY_FEATURES}},
    };
    const char *extensions[10] = {"VK_KHR_swapchain", "VK_KHR_calibrated_timestamps"};
    const VkDeviceQueueCreateInfo queue = {S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {
        S(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
        .enabledExtensionCount = uses->timing ? 2 : 1, .ppEnabledExtensionNames = extensions};
    void *chain = NULL;
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        if (!all[i].is_used)
            continue;
        extensions[info.enabledExtensionCount++] = all[i].extension;
        all[i].features.pNext = chain;
        all[i].features.presentTiming = VK_TRUE;
        info.pNext = chain = &all[i].features;
    }
    OK(vkCreateDevice(presenter->physical_device, &info, NULL, &presenter->device));
    vkGetDeviceQueue(presenter->device, 0, 0, &presenter->queue);
}

struct presenter presenter_create(struct uses uses)
{
    struct presenter presenter = {uses, .display = compositor_connect()};
    instance_create(&presenter);
    device_create(&presenter);
    const VkCommandPoolCreateInfo pool = {S(COMMAND_POOL_CREATE_INFO),
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    OK(vkCreateCommandPool(presenter.device, &pool, NULL, &presenter.pool));
    const VkCommandBufferAllocateInfo commands = {
        S(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = presenter.pool, .commandBufferCount = 1};
    OK(vkAllocateCommandBuffers(presenter.device, &commands, &presenter.commands));
    OK(vkCreateFence(presenter.device, &(VkFenceCreateInfo){S(FENCE_CREATE_INFO)}, NULL,
                     &presenter.fence));
    return presenter;
}

void presenter_destroy(const struct presenter *presenter)
{
    vkDestroyFence(presenter->device, presenter->fence, NULL);
    vkDestroyCommandPool(presenter->device, presenter->pool, NULL);
    vkDestroyDevice(presenter->device, NULL);
    vkDestroyInstance(presenter->instance, NULL);
    wl_display_disconnect(presenter->display);
}

struct screen screen_create(const struct presenter *presenter, bool is_shown)
{
    struct screen screen = {.window = window_create(is_shown)};
    const VkWaylandSurfaceCreateInfoKHR info = {S(WAYLAND_SURFACE_CREATE_INFO_KHR),
                                                .display = presenter->display,
                                                .surface = screen.window};
    const VkHeadlessSurfaceCreateInfoEXT headless = {S(HEADLESS_SURFACE_CREATE_INFO_EXT)};
    if (presenter->uses.headless)
        OK(vkCreateHeadlessSurfaceEXT(presenter->instance, &headless, NULL, &screen.surface));
    else
        OK(vkCreateWaylandSurfaceKHR(presenter->instance, &info, NULL, &screen.surface));
    return screen;
}

void screen_destroy(const struct presenter *presenter, const struct screen *screen)
{
    OK(vkQueueWaitIdle(presenter->queue));
    vkDestroySwapchainKHR(presenter->device, screen->swapchain, NULL);
    vkDestroySurfaceKHR(presenter->instance, screen->surface, NULL);
}

VkSwapchainKHR swapchain_replace(const struct presenter *presenter, struct screen *screen,
                                 VkPresentModeKHR mode)
{
    const struct uses *uses = &presenter->uses;
    VkSurfaceCapabilitiesKHR capabilities;
    OK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(presenter->physical_device, screen->surface,
                                                 &capabilities));
    const VkSwapchainPresentModesCreateInfoEXT modes = {
        S(SWAPCHAIN_PRESENT_MODES_CREATE_INFO_EXT), NULL, 2,
        (VkPresentModeKHR[]){VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR}};
    const VkSwapchainCreateInfoKHR info = {
        S(SWAPCHAIN_CREATE_INFO_KHR),
        uses->mode_change ? &modes : NULL,
        .flags = (uses->id2 ? VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR : 0u) |
                 (uses->wait2 ? VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR : 0u) |
                 (uses->timing ? VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT : 0u),
        .surface = screen->surface,
        .minImageCount = capabilities.minImageCount + 1,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = {32, 32},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = capabilities.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = mode,
        .oldSwapchain = screen->swapchain,
    };
    OK(vkCreateSwapchainKHR(presenter->device, &info, NULL, &screen->swapchain));
    return info.oldSwapchain;
}

static void fence_await(const struct presenter *presenter)
{
    OK(vkWaitForFences(presenter->device, 1, &presenter->fence, VK_TRUE, UINT64_MAX));
    OK(vkResetFences(presenter->device, 1, &presenter->fence));
}

uint32_t image_prepare(const struct presenter *presenter, VkSwapchainKHR swapchain,
                       uint64_t frame_id)
{
    VkImage images[16];
    uint32_t index, count = sizeof images / sizeof(VkImage);
    OK(vkGetSwapchainImagesKHR(presenter->device, swapchain, &count, NULL));
    REQUIRE(count <= sizeof images / sizeof(VkImage));
    OK(vkGetSwapchainImagesKHR(presenter->device, swapchain, &count, images));
    OK(vkAcquireNextImageKHR(presenter->device, swapchain, UINT64_MAX, VK_NULL_HANDLE,
                             presenter->fence, &index));
    fence_await(presenter);

    const VkImageMemoryBarrier barrier = {
        S(IMAGE_MEMORY_BARRIER), .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
        .image = images[index], .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    OK(vkBeginCommandBuffer(presenter->commands,
                            &(VkCommandBufferBeginInfo){S(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdPipelineBarrier(presenter->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    OK(vkEndCommandBuffer(presenter->commands));
    const struct frame_boundary end = {TYPE_FRAME_BOUNDARY, .ends_frame = 1, .frame_id = frame_id};
    const VkSubmitInfo submit = {S(SUBMIT_INFO), presenter->uses.frame_boundary ? &end : NULL,
                                 .commandBufferCount = 1, .pCommandBuffers = &presenter->commands};
    OK(vkQueueSubmit(presenter->queue, 1, &submit, presenter->fence));
    fence_await(presenter);
    return index;
}
