/* Keeps a queue's labels and zones paired across a pause. One that begins in the pause is left out.
 * One that ends in it ends at the last stamp before, as approximate. All need the submit_lock. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_GAPS_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_GAPS_H

#include "gpu/vulkan/submissions/submission.h"

/* For a submission that is made while paused. */
void gap_skip(const struct submission *submission);

/* Before the marks of the first one that is not. */
void gap_close(struct queue *queue);

/* Writes queue->marks, if there are any, as marks between submits. */
void queue_write_marks_between(struct queue *queue, bool is_paused);

#endif
