/* Puts into words what was found besides a cause, and the GPU's state. */
#ifndef GPUZONE_CLI_EXPLAIN_SIDE_WORDING_H
#define GPUZONE_CLI_EXPLAIN_SIDE_WORDING_H

#include "cli/explain/wording.h"

void verdict_add_side_findings(const struct wording *wording, struct verdict *verdict);

/* Lists the state of each GPU on which the process has a queue. */
void explanation_add_gpus(struct explanation *explanation, struct model *model,
                          struct gpu_states *states, const struct trace_process *process);

#endif
