/* What a submission's spacers do. They are recorded only if that has changed since their last use,
 * which in a steady frame loop it has not. */
#ifndef GPUZONE_GPU_VULKAN_SCRIPT_H
#define GPUZONE_GPU_VULKAN_SCRIPT_H

#include "gpu/vulkan/queries.h"

enum step_action {
    STEP_RESET,
    STEP_STAMP,
    STEP_COPY,
    STEP_SHOW_TO_HOST,
    STEP_END_SPACER,
};

/* Compared as bytes, so it has no padding. */
struct step {
    struct query_range range;
    VkBuffer buffer; /* this and the next two are a copy's */
    VkDeviceSize offset;
    uint32_t stride;
    uint32_t action;
};

typedef ARRAY(struct step) script_steps;

/* Starts as zero. The functions that take the command pool need its lock. */
struct script {
    script_steps steps;
    bool failed; /* a step did not fit in memory */
    script_steps recorded;
    unsigned destroyed_pools; /* the family's count when those were recorded */
    ARRAY(VkCommandBuffer) spacers;
};

static inline void script_begin(struct script *script)
{
    script->steps.count = 0;
    script->failed = false;
}

/* A reset or copy joins the step before it, if it follows on. */
void script_add(struct script *script, struct step step);

/* False if there has been no step since the last. */
bool script_end_spacer(struct script *script);

/* Leaves the steps in the first of `spacers`. */
bool script_record(struct script *script, const struct family *family, VkCommandPool pool);

/* A buffer that it names is going away, and another may get the same handle. */
static inline void script_forget(struct script *script)
{
    script->recorded.count = 0;
}

void script_free(struct script *script, const struct device *device, VkCommandPool pool);

#endif
