/* A scenario's own timestamps, which it tells the test in CLOCK_MONOTONIC. */
#include "tests/vulkan/rig/scenario.h"

#include <stdio.h>
#include <stdlib.h>

/* What a hardware clock is allowed: a rate that is off, and steps of many ticks at once. */
enum { MAX_DRIFT_PPM = 200, MAX_STEP_NS = 1024, CLOCK_TRIES = 8 };

void rig_stamp(struct rig *r, VkCommandBuffer cmd, const char *zone)
{
    if (!r->stamps) {
        r->stamps = rig_query_pool(r, RIG_MAX_STAMPS, 0);
        r->vk.ResetQueryPool(r->device, r->stamps, 0, RIG_MAX_STAMPS);
    }
    RIG_REQUIRE(r->stamp_count < RIG_MAX_STAMPS);
    r->vk.CmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, r->stamps, r->stamp_count);
    r->stamp_names[r->stamp_count++] = zone;
}

int64_t rig_ns_between(const struct rig *r, uint64_t from_ticks, uint64_t to_ticks)
{
    VkPhysicalDeviceProperties properties;
    r->vk.GetPhysicalDeviceProperties(r->physical_device, &properties);
    const uint64_t mask = UINT64_MAX >> (64 - r->queue->timestamp_bits);
    return (int64_t)((double)((to_ticks - from_ticks) & mask) * properties.limits.timestampPeriod);
}

/* The function is there since gpuzone enables its extension. If the rig did, no case would show
 * that gpuzone does. */
static int64_t host_time_of(struct rig *r, uint64_t ticks, int64_t *error_ns)
{
    const PFN_vkGetCalibratedTimestampsEXT read_clock =
        (PFN_vkGetCalibratedTimestampsEXT)r->vk.GetDeviceProcAddr(r->device,
                                                                  "vkGetCalibratedTimestampsEXT");
    if (!read_clock)
        rig_skip("the program's own timestamps need VK_EXT_calibrated_timestamps");
    const VkCalibratedTimestampInfoEXT info = {.sType =
                                                   VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
                                               .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT};
    int64_t time_ns = 0;
    *error_ns = INT64_MAX;
    for (int i = 0; i < CLOCK_TRIES; i++) {
        uint64_t now_ticks, deviation;
        const int64_t before_ns = rig_now_ns();
        RIG_OK(read_clock(r->device, 1, &info, &now_ticks, &deviation));
        const int64_t half_ns = (rig_now_ns() - before_ns) / 2;
        const int64_t age_ns = rig_ns_between(r, ticks, now_ticks);
        const int64_t bound_ns = half_ns + age_ns * MAX_DRIFT_PPM / 1000000 + MAX_STEP_NS;
        if (bound_ns < *error_ns) {
            *error_ns = bound_ns;
            time_ns = before_ns + half_ns - age_ns;
        }
    }
    return time_ns;
}

void rig_tell_inside(struct rig *r, const char *zone, uint64_t ticks)
{
    if (getenv("GPUZONE_DISABLE"))
        return;
    int64_t error_ns = 0;
    const int64_t time_ns = rig_on_hardware ? host_time_of(r, ticks, &error_ns) : (int64_t)ticks;
    char key[128];
    snprintf(key, sizeof key, "inside %s", zone);
    rig_tell("stamp error", error_ns);
    rig_tell(key, time_ns);
}

void rig_tell_stamps(struct rig *r)
{
    for (uint32_t i = 0; i < r->stamp_count; i++) {
        uint64_t ticks;
        RIG_OK(r->vk.GetQueryPoolResults(r->device, r->stamps, i, 1, sizeof ticks, &ticks,
                                         sizeof ticks, VK_QUERY_RESULT_64_BIT));
        rig_tell_inside(r, r->stamp_names[i], ticks);
    }
}
