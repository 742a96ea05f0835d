/* The kinds of query that the engine makes. A new kind is a row here, and code that records it. */
#ifndef GPUZONE_GPU_VULKAN_QUERIES_KINDS_H
#define GPUZONE_GPU_VULKAN_QUERIES_KINDS_H

#include "format/records.h"

#include <vulkan/vulkan_core.h>

/* The trace keeps a submit's results in these two lists, each in the order of the marks. */
enum result_list { RESULT_STAMPS, RESULT_VALUES, RESULT_LISTS };

enum query_kind { QUERY_STAMP, QUERY_STATISTICS, QUERY_KINDS };

static const struct query_kind_info {
    VkQueryType type; /* this and the next are for creating a pool */
    VkQueryPipelineStatisticFlags statistics;
    enum result_list list;
    uint32_t slot_size;  /* in 64-bit results */
    const char *keys[3]; /* the attribute that each of a slot's values adds to */
    enum value_type value_type;
} query_kinds[QUERY_KINDS] = {
    [QUERY_STAMP] = {.type = VK_QUERY_TYPE_TIMESTAMP, .list = RESULT_STAMPS, .slot_size = 1},
    [QUERY_STATISTICS] = {.type = VK_QUERY_TYPE_PIPELINE_STATISTICS,
                          .statistics =
                              VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
                          .list = RESULT_VALUES,
                          .slot_size = 3,
                          .keys = {"vertex_invocations", "fragment_invocations",
                                   "compute_invocations"},
                          .value_type = VALUE_UINT},
};

#endif
