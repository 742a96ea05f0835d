/* The one piece of work that these scenarios submit. At the default detail, an execution in a
 * submit of its own is four zones: the submit, the command buffer, a label and an explicit zone. */
#ifndef GPUZONE_TESTS_VULKAN_FAULTS_WORK_H
#define GPUZONE_TESTS_VULKAN_FAULTS_WORK_H

#include "tests/hostile/cases.h"

#include <gpuzone/gpu.h>

enum { ZONES_PER_WORK = 4 };

/* The zones of so many executions, for a case. */
#define WORK_ZONES(n) "submit=" #n " command_buffer=" #n " label=" #n " zone=" #n

/* Also ends the command buffer. */
static inline VkCommandBuffer add_work(struct rig *r, VkCommandBuffer cmd)
{
    rig_label(r, cmd, "outer");
    gpu_zone_begin(cmd, "inner");
    numbered_fill(r, cmd, 1);
    gpu_zone_end(cmd);
    rig_label_end(r, cmd);
    return rig_end(r, cmd);
}

static inline VkCommandBuffer record_work(struct rig *r, VkCommandBufferUsageFlags usage)
{
    return add_work(r, rig_begin(r, NULL, usage));
}

/* Waits for the queue, and requires that work has run on it since the last call. */
static inline void finish_work(struct rig *r)
{
    rig_wait(r);
    RIG_REQUIRE(r->words[1] == 1);
    r->words[1] = 0;
}

static inline void run_work(struct rig *r, VkCommandBuffer cmd)
{
    RIG_SUBMIT(r, cmd);
    finish_work(r);
}

#endif
