/* Puts into words which shaders are behind GPU work, and what was found besides a cause. */
#ifndef GPUZONE_CLI_EXPLAIN_SIDE_WORDING_H
#define GPUZONE_CLI_EXPLAIN_SIDE_WORDING_H

#include "cli/explain/wording.h"

/* Fills the verdict's shaders and findings, and adds its culprit's shader to its reason. */
void verdict_add_side_findings(const struct wording *wording, struct verdict *verdict);

/* Lists the state of each GPU on which the process has a queue. */
void explanation_add_gpus(struct explanation *explanation, struct model *model,
                          struct gpu_states *states, const struct trace_process *process);

#endif
