/* The commands in a submission's helpers. A helper is a command buffer of ours that is added to the
 * program's batch. Helpers are recorded only if their commands have changed since their last use,
 * which in a steady frame loop they have not. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_HELPERS_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_HELPERS_H

#include "gpu/vulkan/queries/family.h"

enum helper_action { HELPER_RESET, HELPER_STAMP, HELPER_COPY, HELPER_SHOW_TO_HOST, HELPER_END };

/* Compared as bytes, so it has no padding. */
struct helper_command {
    struct query_range range;
    VkBuffer buffer; /* this and the next two are a copy's */
    VkDeviceSize offset;
    uint32_t stride;
    uint32_t action;
};

typedef ARRAY(struct helper_command) helper_commands;

/* Starts as zero. The functions that take the command pool need its lock. */
struct helpers {
    helper_commands planned;
    bool failed; /* a planned command did not fit in memory */
    helper_commands recorded;
    unsigned destroyed_pools; /* the family's count of those, when the commands were recorded */
    ARRAY(VkCommandBuffer) buffers;
};

/* Plans a command. A reset or copy joins the command before it, if it follows on. */
void helpers_add(struct helpers *helpers, struct helper_command command);

/* Ends the helper that is being planned. False if that has no command, and so is not needed. */
bool helpers_end_buffer(struct helpers *helpers);

/* Sees to it that the first of `buffers` hold the planned commands. */
bool helpers_record(struct helpers *helpers, const struct family *family, VkCommandPool pool);

void helpers_free(struct helpers *helpers, const struct device *device, VkCommandPool pool);

#endif
