/* Each surface has a series. The program's marks share that of the device's first surface, where
 * the present of a frame that a submit has ended does not end another. So a program gets each frame
 * once, whether it presents, marks or does both, and also if that changes as it runs. */
#include "gpu/vulkan/frames.h"

#include "gpu/engine.h"
#include "gpu/vulkan/queue.h"

/* How far presents may trail their frames' last submits. */
#define MOST_PRESENTS_OWED 3u

struct swapchain {
    struct object object;
    uint64_t window;
};

static void frame_end(const struct device *device, uint64_t window, const void *presenter,
                      uint32_t track)
{
    if (!(device->instance && device->instance->runs_opengl && opengl_swaps_are_traced))
        frame_presented(window, presenter, track);
}

static void swapchain_release(struct object *object)
{
    presenter_destroyed(object);
}

void swapchain_created(struct device *device, VkSwapchainKHR handle, VkSurfaceKHR surface)
{
    struct swapchain *swapchain =
        object_create(device, OBJECT_SWAPCHAIN, HANDLE_BITS(handle), sizeof *swapchain);
    if (!swapchain)
        return;
    swapchain->object.release = swapchain_release;
    swapchain->window = HANDLE_BITS(surface);
    struct marked_series *marked = &device->marked;
    os_lock(&device->signal_lock);
    const bool takes_marks = !marked->swapchain || marked->window == swapchain->window;
    if (takes_marks) {
        marked->window = swapchain->window;
        marked->swapchain = swapchain;
        marked->presents_owed = 0;
    }
    os_unlock(&device->signal_lock);
    if (takes_marks)
        presenter_destroyed(device);
}

void hook_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                              const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    const void *state = object_find(device, OBJECT_SWAPCHAIN, HANDLE_BITS(swapchain));
    os_lock(&device->signal_lock);
    if (device->marked.swapchain == state)
        device->marked.swapchain = NULL;
    os_unlock(&device->signal_lock);
    if (!state)
        window_destroyed(HANDLE_BITS(swapchain));
    object_destroy(device, OBJECT_SWAPCHAIN, HANDLE_BITS(swapchain));
    device->next.DestroySwapchainKHR(handle, swapchain, allocator);
}

void hook_DestroySurfaceKHR(VkInstance handle, VkSurfaceKHR surface,
                            const VkAllocationCallbacks *allocator)
{
    window_destroyed(HANDLE_BITS(surface));
    instance_of(handle)->next.DestroySurfaceKHR(handle, surface, allocator);
}

void frame_marks_submitted(struct frame_marks *marks, struct device *device, VkQueue queue,
                           VkResult result)
{
    frame_marks_free(marks);
    const struct queue *state =
        marks->ends && result == VK_SUCCESS ? queue_of(device, queue) : NULL;
    for (uint32_t i = 0; state && i < marks->ends; i++) {
        struct marked_series *marked = &device->marked;
        os_lock(&device->signal_lock);
        const uint64_t window = marked->window;
        marked->has_ended = true;
        marked->last_frame_id = marks->frame_id;
        marked->presents_owed += marked->presents_owed < MOST_PRESENTS_OWED;
        os_unlock(&device->signal_lock);
        frame_end(device, window, device, state->track.id);
    }
}

static bool present_ends_frame(struct marked_series *marked, const struct frame_marks *marks)
{
    if (marks->ends && (!marked->has_ended || marks->frame_id > marked->last_frame_id)) {
        marked->has_ended = true;
        marked->last_frame_id = marks->frame_id;
        marked->presents_owed = 0;
        return true;
    }
    if (marked->presents_owed) {
        marked->presents_owed--;
        return false;
    }
    return marks->ends || !marks->is_marked || !marked->has_ended;
}

void swapchain_presented(struct device *device, VkSwapchainKHR handle,
                         const struct frame_marks *marks, uint32_t track)
{
    /* One that was made unseen, as by vkCreateSharedSwapchainsKHR, is a window of its own. */
    const struct swapchain *swapchain = object_find(device, OBJECT_SWAPCHAIN, HANDLE_BITS(handle));
    const uint64_t window = swapchain ? swapchain->window : HANDLE_BITS(handle);
    os_lock(&device->signal_lock);
    const bool ends = window != device->marked.window || present_ends_frame(&device->marked, marks);
    os_unlock(&device->signal_lock);
    if (ends)
        frame_end(device, window, swapchain ? (const void *)swapchain : device, track);
}
