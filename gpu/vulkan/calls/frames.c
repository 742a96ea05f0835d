/* The hooks of swapchains, and the frames that they end. Each surface has a series of frames. The
 * program's marks share that of the device's first surface, where the present of a frame that a
 * submit has ended does not end another. So a program gets each frame once, whether it presents,
 * marks or does both, and also if that changes as it runs. */
#include "gpu/vulkan/calls/frames.h"

#include "cpu/shared_events.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/vulkan/calls/signals.h"
#include "gpu/vulkan/submissions/collector.h"

/* How far presents may trail their frames' last submits. */
#define MOST_PRESENTS_OWED 3u

/* The series in which VK_EXT_frame_boundary ends frames: that of the device's first window, or the
 * device's own until it has one. */
struct marked_series {
    os_mutex lock;
    uint64_t window;
    const void *swapchain; /* the window's newest; NULL: the next to be made brings its window */
    bool has_ended;        /* a mark has ended a frame */
    uint64_t last_frame_id;
    unsigned presents_owed; /* of frames that a submit has ended already */
};

struct swapchain {
    struct object object;
    uint64_t window;
};

bool frames_create(struct device *device)
{
    if (!(device->marked = calloc(1, sizeof *device->marked)))
        return false;
    os_mutex_init(&device->marked->lock);
    device->marked->window = (uintptr_t)device;
    return true;
}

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

static void swapchain_add(struct device *device, VkSwapchainKHR handle, VkSurfaceKHR surface)
{
    struct swapchain *swapchain =
        object_create(device, OBJECT_SWAPCHAIN, HANDLE_BITS(handle), sizeof *swapchain);
    if (!swapchain)
        return;
    swapchain->object.release = swapchain_release;
    swapchain->window = HANDLE_BITS(surface);
    struct marked_series *marked = device->marked;
    os_lock(&marked->lock);
    const bool takes_marks = !marked->swapchain || marked->window == swapchain->window;
    if (takes_marks) {
        marked->window = swapchain->window;
        marked->swapchain = swapchain;
        marked->presents_owed = 0;
    }
    os_unlock(&marked->lock);
    if (takes_marks)
        presenter_destroyed(device);
}

VkResult hook_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateSwapchainKHR",
             result = device->next.CreateSwapchainKHR(handle, info, allocator, created));
    if (result == VK_SUCCESS)
        swapchain_add(device, *created, info->surface);
    return device_note(device, result);
}

void hook_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                              const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    const void *state = object_find(device, OBJECT_SWAPCHAIN, HANDLE_BITS(swapchain));
    if (state) {
        os_lock(&device->marked->lock);
        if (device->marked->swapchain == state)
            device->marked->swapchain = NULL;
        os_unlock(&device->marked->lock);
    } else {
        window_destroyed(HANDLE_BITS(swapchain));
    }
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
    chain_copies_free(&marks->copies);
    const struct queue *state =
        marks->ends && result == VK_SUCCESS ? queue_of(device, queue) : NULL;
    for (uint32_t i = 0; state && i < marks->ends; i++) {
        struct marked_series *marked = device->marked;
        os_lock(&marked->lock);
        const uint64_t window = marked->window;
        marked->has_ended = true;
        marked->last_frame_id = marks->frame_id;
        marked->presents_owed += marked->presents_owed < MOST_PRESENTS_OWED;
        os_unlock(&marked->lock);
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

/* `track` is the id of the track whose work the frame shows. */
static void swapchain_presented(struct device *device, VkSwapchainKHR handle,
                                const struct frame_marks *marks, uint32_t track)
{
    /* A swapchain that was made unseen, as by vkCreateSharedSwapchainsKHR, is a window of its own.
     */
    const struct swapchain *swapchain = object_find(device, OBJECT_SWAPCHAIN, HANDLE_BITS(handle));
    const uint64_t window = swapchain ? swapchain->window : HANDLE_BITS(handle);
    bool ends = true;
    if (device->marked) {
        os_lock(&device->marked->lock);
        ends = window != device->marked->window || present_ends_frame(device->marked, marks);
        os_unlock(&device->marked->lock);
    }
    if (ends)
        frame_end(device, window, swapchain ? (const void *)swapchain : device, track);
}

/* From now on the presentation engine signals the semaphore and the fence, whatever work did
 * before. */
static struct device *acquire_prepare(VkDevice handle, VkSemaphore semaphore, VkFence fence)
{
    struct device *device = device_of(handle);
    binary_semaphore_forget(device, semaphore);
    fence_note(device, fence, (struct queue_point){NULL, 0});
    return device;
}

static VkResult acquire_finish(struct device *device, VkSemaphore semaphore, VkResult result)
{
    if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)
        binary_semaphore_note_acquire(device, semaphore);
    return device_note(device, result);
}

VkResult hook_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
                                  VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    struct device *device = acquire_prepare(handle, semaphore, fence);
    VkResult result;
    API_ZONE("vkAcquireNextImageKHR", result = device->next.AcquireNextImageKHR(
                                          handle, swapchain, timeout, semaphore, fence, index));
    return acquire_finish(device, semaphore, result);
}

VkResult hook_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                   uint32_t *index)
{
    struct device *device = acquire_prepare(handle, info->semaphore, info->fence);
    VkResult result;
    API_ZONE("vkAcquireNextImage2KHR",
             result = device->next.AcquireNextImage2KHR(handle, info, index));
    return acquire_finish(device, info->semaphore, result);
}

/* The track whose work a present shows: the first that it waits for, or else its own queue's. */
static uint32_t shown_track(struct device *device, VkQueue handle, const VkPresentInfoKHR *info)
{
    const struct queue *shown = queue_of(device, handle);
    for (uint32_t i = info->waitSemaphoreCount; i-- > 0;) {
        const struct queue *signaller = binary_semaphore_forget(device, info->pWaitSemaphores[i]);
        shown = signaller ? signaller : shown;
    }
    return shown ? shown->track.id : 0;
}

VkResult hook_QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR *info)
{
    struct device *device = device_of(handle);
    const uint32_t track = shown_track(device, handle, info);
    struct frame_marks marks;
    info = frame_marks_take(&marks, device, info, 1, sizeof *info);
    VkResult result;
    API_ZONE("vkQueuePresentKHR", result = device->next.QueuePresentKHR(handle, info));
    for (uint32_t i = 0; i < info->swapchainCount; i++)
        swapchain_presented(device, info->pSwapchains[i], &marks, track);
    chain_copies_free(&marks.copies);
    collector_poll_if_threadless(device);
    return device_note(device, result);
}

VkResult hook_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
                                uint64_t timeout)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkWaitForPresentKHR",
             result = device->next.WaitForPresentKHR(handle, swapchain, id, timeout));
    return device_note(device, result);
}

VkResult hook_WaitForPresent2KHR(VkDevice handle, VkSwapchainKHR swapchain,
                                 const VkPresentWait2InfoKHR *info)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkWaitForPresent2KHR",
             result = device->next.WaitForPresent2KHR(handle, swapchain, info));
    return device_note(device, result);
}
