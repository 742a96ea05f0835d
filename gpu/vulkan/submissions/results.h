/* Gathering a submission's results, from its queries and from the GPU's copies of them. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_RESULTS_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_RESULTS_H

#include "gpu/vulkan/submissions/submission.h"

/* Readies the queries of a recording that is not pending for another submit. Reads the results of
 * its last execution first. Needs the queue's submit lock. */
void results_prepare_resubmit(struct recording *recording);

/* The recording's last execution is not for the host to read, since the GPU is about to reset its
 * queries: `copy`, an entry of a late copy, saves the results, or else they are lost for that
 * cause. */
void results_leave_to_gpu(struct recording *recording, const struct batch_entry *copy,
                          enum loss_cause cause);

/* Reads what is left for the host to read of a complete submission. Its late_copy is then final. */
void results_read(struct submission *submission);

/* Puts the results in the trace, once the late copy too is complete. */
void results_write(struct submission *submission);

#endif
