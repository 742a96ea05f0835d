/* Where frames end, and in which series: by presents, and by VK_EXT_frame_boundary. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpuzone.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES = 5 };

/* The extension is newer than some of the headers that we build with. */
#define EXTENSION "VK_EXT_frame_boundary"

struct boundary_features {
    VkStructureType type;
    void *next;
    VkBool32 is_on;
};

struct boundary {
    VkStructureType type;
    const void *next;
    VkFlags ends_frame;
    uint64_t frame_id;
    uint64_t no_images_buffers_or_tag[7];
};

#define BOUNDARY(ends, id) (&(struct boundary){(VkStructureType)1000375001, NULL, ends, id, {0}})
#define FEATURES(is_on)                          \
    {                                            \
        (VkStructureType)1000375000, NULL, is_on \
    }

struct window {
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
};

static VkSwapchainKHR make_swapchain(struct rig *r, VkSurfaceKHR surface, VkSwapchainKHR old)
{
    const VkSwapchainCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                           .surface = surface,
                                           .minImageCount = 2,
                                           .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                           .imageExtent = {1280, 720},
                                           .imageArrayLayers = 1,
                                           .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                           .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                           .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                           .oldSwapchain = old};
    VkSwapchainKHR swapchain;
    RIG_OK(r->vk.CreateSwapchainKHR(r->device, &info, NULL, &swapchain));
    return swapchain;
}

static struct window window_open(struct rig *r)
{
    const VkHeadlessSurfaceCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface;
    RIG_OK(r->vk.CreateHeadlessSurfaceEXT(r->instance, &info, NULL, &surface));
    return (struct window){surface, make_swapchain(r, surface, VK_NULL_HANDLE)};
}

static void window_close(struct rig *r, struct window window)
{
    rig_wait(r);
    r->vk.DestroySwapchainKHR(r->device, window.swapchain, NULL);
    r->vk.DestroySurfaceKHR(r->instance, window.surface, NULL);
}

/* Acquires an image and submits its work. Returns the semaphore that this signals. */
static VkSemaphore draw(struct rig *r, VkSwapchainKHR swapchain, const char *label, uint32_t *index)
{
    VkImage images[8];
    uint32_t count = RIG_COUNT(images);
    RIG_OK(r->vk.GetSwapchainImagesKHR(r->device, swapchain, &count, NULL));
    RIG_REQUIRE(count <= RIG_COUNT(images));
    RIG_OK(r->vk.GetSwapchainImagesKHR(r->device, swapchain, &count, images));
    VkSemaphore acquired = rig_semaphore(r, VK_SEMAPHORE_TYPE_BINARY);
    VkSemaphore drawn = rig_semaphore(r, VK_SEMAPHORE_TYPE_BINARY);
    RIG_OK(r->vk.AcquireNextImageKHR(r->device, swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE,
                                     index));

    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
        .image = images[*index],
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_labelled_fill(r, cmd, label);
    r->vk.CmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, HOSTILE_OWN_BARRIER, 0, NULL, 0,
                             NULL, 1, &barrier);
    rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.wait = acquired, .signal = drawn});
    return drawn;
}

/* One or two windows in one call, to the last queue. */
static void present(struct rig *r, const struct window *windows, uint32_t count, const char *label,
                    const void *chain)
{
    VkSwapchainKHR swapchains[2];
    VkSemaphore drawn[2];
    uint32_t indices[2];
    for (uint32_t i = 0; i < count; i++) {
        swapchains[i] = windows[i].swapchain;
        drawn[i] = draw(r, swapchains[i], label, &indices[i]);
    }
    const VkPresentInfoKHR info = {
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, chain, count, drawn, count, swapchains, indices, NULL};
    VkQueue queue = r->queues[r->queue_count - 1].handle;
    /* SwiftShader deadlocks, traced or not, if it presents before another queue has signalled. */
    if (queue != r->queue->handle)
        RIG_OK(r->vk.QueueWaitIdle(r->queue->handle));
    RIG_OK(r->vk.QueuePresentKHR(queue, &info));
}

static void assert_series(const struct rig_run *run, const char *expected)
{
    assert_string_equal(rig_tally(run, "name", .type = "frame"), expected);
}

static void presents(struct rig *r)
{
    const struct window window = window_open(r);
    for (char label[] = "a"; label[0] < 'a' + FRAMES; label[0]++)
        present(r, &window, 1, label, NULL);
    window_close(r, window);
}

static void check_presents(const struct rig_run *run)
{
    const struct timeline *timeline = &run->timeline;
    assert_series(run, "present=5");
    assert_string_equal(rig_tally(run, "name", .type = "cpu_zone"),
                        "vkAcquireNextImageKHR=5 vkAllocateMemory=1 vkCreateSwapchainKHR=1 "
                        "vkDeviceWaitIdle=1 vkQueuePresentKHR=5 vkQueueSubmit=5 vkQueueWaitIdle=1");
    for (size_t i = 0; i < FRAMES; i++) {
        yajl_val frame = timeline_nth(timeline, i, .type = "frame");
        yajl_val submit = timeline_nth(timeline, i, .name = "vkQueueSubmit");
        assert_true(event_encloses(frame, submit));
        assert_int_equal(event_integer(frame, "tid"), event_integer(submit, "tid"));
    }
}

static void presents_on_other_queue(struct rig *r)
{
    const struct window window = window_open(r);
    present(r, &window, 1, "shown", NULL);
    RIG_SUBMIT(r, rig_record(r, "unrelated", 0));
    RIG_OK(r->vk.DeviceWaitIdle(r->device));
    window_close(r, window);
}

static void check_shown_work(const struct rig_run *run)
{
    const struct timeline *timeline = &run->timeline;
    assert_string_equal(rig_tally(run, "queue", .type = "frame"), "Vulkan graphics queue 0.0=1");
    assert_int_equal(
        event_integer(timeline_nth(timeline, 0, .kind = "submit"), "args.after_acquire"), 1);
    assert_null(event_field(timeline_nth(timeline, 1, .kind = "submit"), "args.after_acquire"));
}

static void two_windows(struct rig *r)
{
    struct window windows[2] = {window_open(r), window_open(r)};
    present(r, windows, 2, "both", NULL);
    present(r, &windows[1], 1, "second", NULL);

    /* Both are resized, each in one of the two ways, and the second presents first. */
    rig_wait(r);
    VkSwapchainKHR old = windows[1].swapchain;
    r->vk.DestroySwapchainKHR(r->device, windows[0].swapchain, NULL);
    windows[1].swapchain = make_swapchain(r, windows[1].surface, old);
    r->vk.DestroySwapchainKHR(r->device, old, NULL);
    present(r, &windows[1], 1, "second", NULL);
    present(r, &windows[1], 1, "second", NULL);
    windows[0].swapchain = make_swapchain(r, windows[0].surface, VK_NULL_HANDLE);
    present(r, windows, 2, "both", NULL);

    window_close(r, windows[0]);
    window_close(r, windows[1]);
    windows[0] = window_open(r);
    present(r, windows, 1, "replacement", NULL);
    window_close(r, windows[0]);
}

static void check_two_windows(const struct rig_run *run)
{
    assert_int_equal(timeline_count(&run->timeline, .type = "frame", .name = "present"), 3);
    assert_int_equal(timeline_count(&run->timeline, .type = "frame", .name = "present 2"), 5);
    assert_int_equal(timeline_count(&run->timeline, .type = "frame"), 8);
}

static bool is_offered(struct rig *r)
{
    static VkExtensionProperties list[1024];
    uint32_t count = 0, found = 0;
    RIG_OK(r->vk.EnumerateDeviceExtensionProperties(r->physical_device, NULL, &count, NULL));
    RIG_REQUIRE(count <= RIG_COUNT(list));
    uint32_t fewer = count - 1;
    RIG_REQUIRE(r->vk.EnumerateDeviceExtensionProperties(r->physical_device, NULL, &fewer, list) ==
                    VK_INCOMPLETE &&
                fewer == count - 1);
    RIG_OK(r->vk.EnumerateDeviceExtensionProperties(r->physical_device, NULL, &count, list));
    for (uint32_t i = 0; i < count; i++)
        found += strcmp(list[i].extensionName, EXTENSION) == 0;
    RIG_REQUIRE(found <= 1);
    return found;
}

/* Behind other structures, which must be copied to leave it out. */
static const VkDeviceCreateInfo *enable_feature(VkDeviceCreateInfo *info)
{
    static struct boundary_features features = FEATURES(VK_TRUE);
    VkBaseOutStructure *last = (VkBaseOutStructure *)info;
    while (last->pNext)
        last = last->pNext;
    last->pNext = (VkBaseOutStructure *)&features;
    return info;
}

/* With the mark behind another structure. */
static void submit_marked(struct rig *r, const char *label, const struct boundary *mark)
{
    VkCommandBuffer cmd = rig_record(r, label, 0);
    const VkTimelineSemaphoreSubmitInfo first = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                 .pNext = mark};
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &first, .commandBufferCount = 1,
                               .pCommandBuffers = &cmd};
    RIG_OK(r->vk.QueueSubmit(r->queue->handle, 1, &info, VK_NULL_HANDLE));
    RIG_REQUIRE(first.pNext == mark);
}

static void only_marks(struct rig *r)
{
    VkPhysicalDeviceMultiviewFeatures multiview = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES};
    struct boundary_features feature = FEATURES(VK_FALSE);
    feature.next = &multiview;
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = &feature};
    r->vk.GetPhysicalDeviceFeatures2(r->physical_device, &all);
    RIG_REQUIRE(is_offered(r) && feature.is_on && multiview.multiview && all.pNext == &feature);

    for (char label[] = "a"; label[0] < 'a' + FRAMES - 1; label[0]++) {
        submit_marked(r, "early", BOUNDARY(false, 0));
        submit_marked(r, label, BOUNDARY(true, 0));
    }
    const VkSubmitInfo2 empty[] = {{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .pNext = BOUNDARY(false, 0)},
                                   {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .pNext = BOUNDARY(true, 0)}};
    RIG_OK(r->vk.QueueSubmit2(r->queue->handle, 2, empty, VK_NULL_HANDLE));
}

static void check_five_frames(const struct rig_run *run)
{
    assert_series(run, "present=5");
}

static void marked_binds(struct rig *r)
{
    for (uint64_t id = 0; id < FRAMES; id++) {
        const VkBindSparseInfo info = {VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                                       .pNext = BOUNDARY(true, id)};
        RIG_OK(r->vk.QueueBindSparse(r->queue->handle, 1, &info, VK_NULL_HANDLE));
    }
}

/* Five frames, each ended in another way. */
static void marks_and_presents(struct rig *r)
{
    submit_marked(r, "before there is a window", BOUNDARY(true, 1));
    const struct window window = window_open(r);
    present(r, &window, 1, "unmarked", NULL);

    submit_marked(r, "ended by a submit", BOUNDARY(true, 3));
    present(r, &window, 1, "and presented", NULL);

    submit_marked(r, "ended twice", BOUNDARY(true, 4));
    present(r, &window, 1, "with one id", BOUNDARY(true, 4));

    present(r, &window, 1, "not the last of its frame", BOUNDARY(false, 5));
    const VkDeviceGroupPresentInfoKHR first = {VK_STRUCTURE_TYPE_DEVICE_GROUP_PRESENT_INFO_KHR,
                                               BOUNDARY(true, 5),
                                               .mode = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
    present(r, &window, 1, "ended by a present", &first);
    window_close(r, window);
}

static void not_offered(struct rig *r)
{
    RIG_REQUIRE(!is_offered(r));
    RIG_REQUIRE(gpuzone_start(&(gpuzone_options){.struct_size = sizeof(gpuzone_options),
                                                 .output_path = getenv("RIG_OUTPUT")}) ==
                GPUZONE_OK);
}

static void without_variable(struct command *command)
{
    command_set(command, "GPUZONE", "0");
}

#define EVERY_WAY_IN (RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES)
#define SURFACES .instance_extensions = {"VK_KHR_surface", "VK_EXT_headless_surface"}
#define WINDOWS SURFACES, .device_extensions = {"VK_KHR_swapchain"}
#define MARKS .device_extensions = {EXTENSION}, .edit_device = enable_feature
#define ON_SWIFTSHADER \
    .swiftshader = true, .software_only = "its swapchain is made to SwiftShader's limits"

static const struct rig_case cases[] = {
    {"each present ends a frame", presents, .setup = {WINDOWS}, .doors = EVERY_WAY_IN,
     ON_SWIFTSHADER, .environment = {"GPUZONE_FRAMES=2-3"},
     .zones = "submit=5 command_buffer=2 label=2", .edges = "<b b> <c c>", .check = check_presents},
    {"a frame shows the work that its present waits for", presents_on_other_queue,
     .setup = {WINDOWS, .forced_queues = 2}, .doors = RIG_LAYER, ON_SWIFTSHADER,
     .no_validation = true, .check = check_shown_work},
    {"each surface has a series", two_windows, .setup = {WINDOWS},
     .doors = RIG_LAYER | RIG_PROTOTYPES, ON_SWIFTSHADER, .check = check_two_windows},
    {"marks alone give frames", only_marks, .setup = {MARKS}, .doors = RIG_ALL_DOORS,
     .environment = {"GPUZONE_FRAMES=2"}, .zones = "submit=8 command_buffer=2 label=2",
     .edges = "<early early> <b b>", .check = check_five_frames},
    /* Validation would object that the family has no sparse binding. */
    {"a sparse bind ends a frame", marked_binds, .setup = {MARKS}, .doors = RIG_LAYER,
     .no_validation = true, .check = check_five_frames},
    {"a frame that is marked and presented counts once", marks_and_presents,
     .setup = {SURFACES, .device_extensions = {"VK_KHR_swapchain", EXTENSION},
               .edit_device = enable_feature},
     ON_SWIFTSHADER, .check = check_five_frames},
    {"a program that is not recorded is offered nothing", not_offered, .doors = RIG_WRAP,
     .starts_itself = true, .prepare = without_variable,
     .software_only = "a driver may have the extension"},
};

RIG_MAIN(cases)
