/* The counts of commands that a pass or a command buffer carries. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_COUNTS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_COUNTS_H

#include "gpu/fixed_name.h"
#include "gpu/vulkan/queries/recording.h"

#define COUNT_ARGUMENTS 4

/* Returns how many arguments it wrote. `detail` is the least at which they were counted: draws are
 * seen only at draw detail, and at submit detail nothing is. */
static inline size_t counts_list(struct command_counts counts, enum detail detail,
                                 struct zone_argument arguments[static COUNT_ARGUMENTS])
{
    size_t count = 0;
    if (detail == DETAIL_SUBMIT)
        return 0;
    if (detail == DETAIL_DRAW)
        arguments[count++] = zone_argument_uint(FIXED_NAME("draws"), counts.draws);
    arguments[count++] = zone_argument_uint(FIXED_NAME("dispatches"), counts.dispatches);
    arguments[count++] = zone_argument_uint(FIXED_NAME("pipeline_binds"), counts.pipeline_binds);
    arguments[count++] = zone_argument_uint(FIXED_NAME("barriers"), counts.barriers);
    return count;
}

static inline struct command_counts counts_sum(struct command_counts a, struct command_counts b)
{
    return (struct command_counts){a.draws + b.draws, a.dispatches + b.dispatches,
                                   a.pipeline_binds + b.pipeline_binds, a.barriers + b.barriers};
}

static inline struct command_counts counts_since(struct command_counts now,
                                                 struct command_counts then)
{
    return (struct command_counts){now.draws - then.draws, now.dispatches - then.dispatches,
                                   now.pipeline_binds - then.pipeline_binds,
                                   now.barriers - then.barriers};
}

#endif
