/* The hooks of swapchains, and the frames that they end. Each surface has a series of frames. The
 * program's marks share that of the device's first surface, where the present of a frame that a
 * submit has ended does not end another. So a program gets each frame once, whether it presents,
 * marks or does both, and also if that changes as it runs. */
#include "gpu/vulkan/calls/frames.h"

#include "cpu/shared_events.h"
#include "cpu/thread.h"
#include "gpu/engine.h"
#include "gpu/vulkan/calls/signals.h"
#include "gpu/vulkan/display/watch.h"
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
    bool has_lost_count;    /* more were owed, so their order does not tell which a present shows */
    struct marked_frame {
        uint64_t id;
        struct frame_place place;
    } latest[MOST_PRESENTS_OWED]; /* that submits have ended, the newest first */
};

bool frames_create(struct device *device)
{
    if (!(device->marked = calloc(1, sizeof *device->marked)))
        return false;
    os_mutex_init(&device->marked->lock);
    device->marked->window = (uintptr_t)device;
    return true;
}

static bool repeats_opengl_frames(const struct device *device)
{
    return device->instance && device->instance->runs_opengl && opengl_swaps_are_traced;
}

static struct frame_place frame_end(const struct device *device, uint64_t window,
                                    const void *presenter, uint32_t track)
{
    return repeats_opengl_frames(device) ? (struct frame_place){0}
                                         : frame_presented(window, presenter, track);
}

static void swapchain_release(struct object *object)
{
    watch_destroy(((struct swapchain *)object)->watch);
    presenter_destroyed(object);
}

static void swapchain_add(struct device *device, VkSwapchainKHR handle, VkSurfaceKHR surface,
                          struct swapchain_watch *watch)
{
    struct swapchain *swapchain =
        object_create(device, OBJECT_SWAPCHAIN, HANDLE_BITS(handle), sizeof *swapchain);
    if (!swapchain) {
        watch_destroy(watch);
        return;
    }
    watch_destroy(swapchain->watch);
    swapchain->watch = watch;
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

/* Whether an error cannot be due to the flags that we have added. */
static bool is_surely_not_ours(VkResult result)
{
    return result == VK_ERROR_DEVICE_LOST || result == VK_ERROR_SURFACE_LOST_KHR ||
           result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_ERROR_NATIVE_WINDOW_IN_USE_KHR;
}

/* Tries `extended`, and then the program's own, which is left there. */
static VkResult swapchain_create(const struct device *device, VkDevice handle,
                                 const VkSwapchainCreateInfoKHR *info,
                                 VkSwapchainCreateInfoKHR *extended,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *created)
{
    const VkResult result = device->next.CreateSwapchainKHR(handle, extended, allocator, created);
    if (result == VK_SUCCESS || extended->flags == info->flags || is_surely_not_ours(result))
        return result;
    *extended = *info;
    extended->oldSwapchain = VK_NULL_HANDLE; /* even a failure has retired it */
    return device->next.CreateSwapchainKHR(handle, extended, allocator, created);
}

VkResult hook_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *created)
{
    struct device *device = device_of(handle);
    const struct swapchain *old = swapchain_of(device, info->oldSwapchain);
    if (old)
        watch_retire(old->watch);
    VkSwapchainCreateInfoKHR extended = *info;
    struct swapchain_watch *watch =
        device->instance && !repeats_opengl_frames(device) ? watch_create(device, &extended) : NULL;
    VkResult result;
    API_ZONE("vkCreateSwapchainKHR",
             result = swapchain_create(device, handle, info, &extended, allocator, created));
    if (result == VK_SUCCESS) {
        watch_start(watch, *created, extended.flags);
        swapchain_add(device, *created, info->surface, watch);
    } else {
        watch_destroy(watch);
    }
    return device_note(device, result);
}

void hook_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                              const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    const struct swapchain *state = swapchain_of(device, swapchain);
    if (state) {
        watch_retire(state->watch);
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
        marked->has_ended = true;
        marked->last_frame_id = marks->frame_id;
        marked->has_lost_count = marked->presents_owed == MOST_PRESENTS_OWED ||
                                 (marked->has_lost_count && marked->presents_owed);
        marked->presents_owed += marked->presents_owed < MOST_PRESENTS_OWED;
        memmove(marked->latest + 1, marked->latest, sizeof marked->latest - sizeof *marked->latest);
        marked->latest[0] = (struct marked_frame){
            marks->frame_id, frame_end(device, marked->window, device, state->track.id)};
        os_unlock(&marked->lock);
    }
}

/* Which of the frames that are owed a present this one shows: by its id, or else the oldest. */
static struct frame_place owed_frame(const struct marked_series *marked,
                                     const struct frame_marks *marks)
{
    for (unsigned i = 0; marks->ends && i < marked->presents_owed; i++) {
        if (marked->latest[i].id == marks->frame_id)
            return marked->latest[i].place;
    }
    return marked->has_lost_count ? (struct frame_place){0}
                                  : marked->latest[marked->presents_owed - 1].place;
}

/* If it ends none, *shown is the frame whose image it presents, where that is known. */
static bool present_ends_frame(struct marked_series *marked, const struct frame_marks *marks,
                               struct frame_place *shown)
{
    if (marks->ends && (!marked->has_ended || marks->frame_id > marked->last_frame_id)) {
        marked->has_ended = true;
        marked->last_frame_id = marks->frame_id;
        marked->presents_owed = 0;
        return true;
    }
    if (marked->presents_owed) {
        *shown = owed_frame(marked, marks);
        marked->presents_owed--;
        return false;
    }
    if (marks->ends || !marks->is_marked || !marked->has_ended)
        return true;
    *shown = frame_in_progress(marked->window);
    return false;
}

/* `track` is the id of the track whose work the frame shows. Returns that frame. */
static struct frame_place swapchain_presented(struct device *device, VkSwapchainKHR handle,
                                              const struct frame_marks *marks, uint32_t track)
{
    /* A swapchain that was made unseen, as by vkCreateSharedSwapchainsKHR, is a window of its own.
     */
    const struct swapchain *swapchain = swapchain_of(device, handle);
    const uint64_t window = swapchain ? swapchain->window : HANDLE_BITS(handle);
    bool ends = true;
    struct frame_place shown = {0};
    if (device->marked) {
        os_lock(&device->marked->lock);
        ends =
            window != device->marked->window || present_ends_frame(device->marked, marks, &shown);
        os_unlock(&device->marked->lock);
    }
    return ends ? frame_end(device, window, swapchain ? (const void *)swapchain : device, track)
                : shown;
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
    struct watched_present call;
    watched_present_begin(&call, device, info);
    VkResult result;
    API_ZONE("vkQueuePresentKHR", result = device->next.QueuePresentKHR(handle, &call.info));
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        const struct frame_place frame =
            swapchain_presented(device, info->pSwapchains[i], &marks, track);
        result = watched_present_end(&call, device, i, &frame, result);
    }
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
