/* Learning that a queue's work is complete, from a signal of our own: a timeline semaphore that
 * takes the submissions' numbers, or where the device has none, a fence. The program's fences are
 * not ours to poll. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_COMPLETION_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_COMPLETION_H

#include "gpu/vulkan/submissions/submission.h"

/* Makes device->host_signals, for the caller to free. False if out of memory. */
bool completion_create(struct device *device);

/* Makes the queue's semaphore, or the submission's fence, if need be. Needs the submit lock. */
bool completion_provide(struct submission *submission);

/* Waits for a submission that has a signal. Also true if the device is lost. Only the collector may
 * call this. */
bool completion_wait(const struct submission *submission, int64_t timeout_ns);

/* Readies the fence of a complete submission for its next use. */
void completion_recycle(struct submission *submission);

/* Call before the queue's timeline is destroyed: its signal may lag behind the one of the program's
 * that showed a submission to be complete. False if the time ran out. */
bool completion_wait_for_recycled(struct queue *queue, int64_t timeout_ns);

/* The program has submitted a wait before its signal, which it may give from the host. */
void completion_expect_host_signal(struct device *device);

/* Passes on the program's vkSignalSemaphore. */
VkResult completion_signal_on_host(struct device *device, VkDevice handle,
                                   const VkSemaphoreSignalInfo *info);

/* Whether the submissions up to this one are known to be complete. Never waits. */
bool queue_has_finished(struct queue *queue, uint64_t number);

#endif
