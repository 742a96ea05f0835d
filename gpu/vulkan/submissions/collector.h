/* Putting complete submissions in the trace. Never touches a VkQueue. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_COLLECTOR_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_COLLECTOR_H

#include "gpu/vulkan/submissions/queue.h"

/* Makes device->collector, for the caller to free. False if out of memory. */
bool collector_create(struct device *device);

/* From now on the device's results are also collected when recording stops, and at exit.
 * Sets device->number. */
void collector_add_device(struct device *device);

/* Waits a bounded time for what is in flight. False if some of it did not finish.
 * `is_idle`: the program vouches that its work is complete. */
bool collector_remove_device(struct device *device, bool is_idle);

/* Any of the instance's devices that was added and not removed, or NULL. */
struct device *collector_find_device(const struct instance *instance);

/* Call after a timed submit. Starts or wakes the device's thread, and does a little of its work if
 * the queue is far ahead of it. Never waits. */
void collector_expect_work(struct queue *queue);

/* Call after a wait or a present. Does the thread's work if there can be none, as in a process that
 * has confined itself. Never waits. */
void collector_poll_if_threadless(struct device *device);

/* Collects the queue's work in flight, waiting until the deadline. Returns whether any was
 * complete. */
bool collector_wait(struct queue *queue, int64_t deadline_ns);

#endif
