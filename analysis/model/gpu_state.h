/* The state of the GPU behind a queue, over any stretch of time: from the samples that `record`
 * took, and from the budgets of Vulkan's heaps. */
#ifndef GPUZONE_ANALYSIS_MODEL_GPU_STATE_H
#define GPUZONE_ANALYSIS_MODEL_GPU_STATE_H

#include "analysis/containers/row_store.h"
#include "trace/events.h"

/* Starts as zeros. */
struct gpu_states {
    struct map gpus, heaps;
    struct row_store samples, heap_levels;
};

/* Give these what a filter drops too: a sample or a counter may hold into the chosen time. The
 * second takes any counter, and keeps those of heaps. */
void gpu_states_add(struct gpu_states *states, const struct trace_gpu_state *state);
void gpu_states_add_counter(struct gpu_states *states, const struct trace_counter *counter);
void gpu_states_finish(struct gpu_states *states);
void gpu_states_free(struct gpu_states *states);

/* A number that is not known is NaN, and a text NULL. Means and shares are of the time for which
 * they are known. Texts last as long as the trace. */
struct gpu_state_summary {
    const char *device, *pci;
    int64_t sampled_ns; /* how much of the stretch the samples cover; each takes about 100 ms */

    double clock_mhz; /* the mean while it was busy */
    double max_clock_mhz;
    double power_watts, power_limit_watts;
    double temperature_celsius; /* the highest */

    /* A GPU at full load is often at its power limit by design: look at the clock too. */
    double throttled_share;
    const char *throttle_reason; /* the longest: "power", "thermal", "current" or "other" */

    /* At the fullest moment: the whole device against its size, or the process's use of a Vulkan
     * heap against its budget, whichever is fuller. */
    double memory_bytes, memory_budget_bytes;
    double evicted_bytes; /* the most of the process's that did not fit; only amdgpu tells */

    /* Of the GPU's time. Others are all but the queue's process, as far as they could be seen. */
    double busy_share, own_share, others_share;
    const char *other_process; /* the busiest */
};

/* All is unknown if it is not clear which sampled GPU is the queue's. */
struct gpu_state_summary gpu_states_between(struct gpu_states *states,
                                            const struct trace_queue *queue, int64_t from_ns,
                                            int64_t to_ns);

#endif
