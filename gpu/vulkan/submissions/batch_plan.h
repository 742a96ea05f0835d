/* Where a batch needs stamps of ours, and the marks that say what it contains. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_BATCH_PLAN_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_BATCH_PLAN_H

#include "gpu/vulkan/submissions/submission.h"

/* What is known of a batch while its entries are added. Starts as zero, but for the submission. */
struct batch_plan {
    struct submission *submission;
    bool has_work;
    bool suspended;
    bool stamped; /* no work follows the last stamp */
};

/* Adds the program's next command buffer, after a stamp of ours if it needs one. */
void batch_plan_add(struct batch_plan *plan, struct recording *recording, uint32_t name);
void batch_plan_end(struct batch_plan *plan);

/* Replaces `marks` with those of a planned submission, whether or not it is timed. */
void batch_plan_mark(const struct submission *submission, struct marks *marks);

#endif
