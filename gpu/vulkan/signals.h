/* Which work each of the program's fences and semaphores stands for. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_SIGNALS_H
#define GPUZONE_GPU_VULKAN_SIGNALS_H

#include "gpu/vulkan/batches.h"

/* With no queue in `progress`, it stands for no work of ours any more. */
void fence_note(struct device *device, VkFence handle, struct progress progress);
/* Returns the queue whose work it stood for, or NULL. */
struct queue *binary_semaphore_forget(struct device *device, VkSemaphore handle);

/* The presentation engine will signal it, once a swapchain's image is free. */
void binary_semaphore_note_acquire(struct device *device, VkSemaphore handle);
bool batch_waits_for_acquire(struct device *device, const struct batches *batches, uint32_t batch);

/* Before the batch is submitted. */
void timeline_signals_note(struct device *device, const struct batches *batches, uint32_t batch,
                           struct progress progress);

/* Once it is the queue's last submit: its waits, if it is in the trace, and its binary signals. */
void batch_semaphores_note(struct queue *queue, const struct batches *batches, uint32_t batch,
                           bool is_tracked);

/* The program has seen it signalled. `in_zone`: link the innermost CPU zone to the work. */
void fence_seen(struct device *device, VkFence handle, uint64_t ticks, bool in_zone);
void timeline_seen(struct device *device, VkSemaphore handle, uint64_t value, uint64_t ticks,
                   bool in_zone);

#endif
