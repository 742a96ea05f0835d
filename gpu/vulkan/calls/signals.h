/* Which work each of the program's fences and semaphores stands for. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_CALLS_SIGNALS_H
#define GPUZONE_GPU_VULKAN_CALLS_SIGNALS_H

#include "gpu/vulkan/device/batches.h"
#include "gpu/vulkan/submissions/queue.h"

/* The fence stands for that work from now on, or for none if `point` has no queue. */
void fence_note(struct device *device, VkFence handle, struct queue_point point);

/* Returns the queue whose work the semaphore stood for, or NULL. */
struct queue *binary_semaphore_forget(struct device *device, VkSemaphore handle);

/* The presentation engine will signal the semaphore, once a swapchain's image is free. */
void binary_semaphore_note_acquire(struct device *device, VkSemaphore handle);
bool batch_waits_for_acquire(struct device *device, const struct batches *batches, uint32_t batch);

/* Notes the batch's timeline signals. Call before it is submitted. */
void timeline_signals_note(struct device *device, const struct batches *batches, uint32_t batch,
                           struct queue_point point);

/* Notes the batch's binary signals, and its waits if it is in the trace. Call once it is the
 * queue's last submit. */
void batch_semaphores_note(struct queue *queue, const struct batches *batches, uint32_t batch,
                           bool is_tracked);

/* The program has seen the fence or semaphore signalled. `in_zone`: link the innermost CPU zone to
 * the work. */
void fence_seen(struct device *device, VkFence handle, uint64_t ticks, bool in_zone);
void timeline_seen(struct device *device, VkSemaphore handle, uint64_t value, uint64_t ticks,
                   bool in_zone);

#endif
