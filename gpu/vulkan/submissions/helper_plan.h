/* Planning the helpers that a submission needs, and placing them among the program's command
 * buffers. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_HELPER_PLAN_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_HELPER_PLAN_H

#include "gpu/vulkan/submissions/submission.h"

/* Fills submission->buffers. If it cannot be timed, this sets the cause, and only resets the
 * queries that the program's command buffers will write. False if not even that is possible. */
bool helper_plan_make(struct submission *submission);

/* Plans one helper, which copies what the entries' recordings wrote when they last ran. */
enum loss_cause helper_plan_make_copy(struct submission *submission);

#endif
