/* Sampling the clock through VK_EXT_calibrated_timestamps, or its KHR form. */
#include "gpu/vulkan/submissions/calibration.h"

#include "gpu/vulkan/submissions/queue.h"

#include "cpu/session.h"

#include <stdio.h>

#define MAX_DOMAINS 32

/* The KHR extension has the types and values of the EXT one. */
void calibration_choose(struct device *device, VkPhysicalDevice physical_device)
{
    const char *suffix = device->abilities.calibration_suffix;
    if (!suffix || device->abilities.several_devices)
        return;
    char name[64];
    snprintf(name, sizeof name, "vkGetPhysicalDeviceCalibrateableTimeDomains%s", suffix);
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT get_domains =
        (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)device->instance->next_function(
            device->instance->handle, name);
    VkTimeDomainEXT domains[MAX_DOMAINS];
    uint32_t count = 0;
    if (!get_domains || get_domains(physical_device, &count, NULL) < 0)
        return;
    count = count < MAX_DOMAINS ? count : MAX_DOMAINS;
    if (get_domains(physical_device, &count, domains) < 0)
        return;

    snprintf(name, sizeof name, "vkGetCalibratedTimestamps%s", suffix);
    for (uint32_t i = 0; i < count; i++) {
        device->calibrates_to_monotonic |= domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
        if (domains[i] == VK_TIME_DOMAIN_DEVICE_EXT)
            device->get_calibrated_timestamps =
                (PFN_vkGetCalibratedTimestampsEXT)device->next.GetDeviceProcAddr(device->handle,
                                                                                 name);
    }
}

/* Without the host's time domain, the sample's window is the time that the call took. */
static bool device_clock_read(void *context, struct clock_sample *sample)
{
    static const VkCalibratedTimestampInfoEXT domains[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
    };
    const struct device *device = context;
    uint64_t times[2] = {0, 0};
    uint64_t deviation_ns = 0;
    if (device->get_calibrated_timestamps(device->handle, device->calibrates_to_monotonic ? 2 : 1,
                                          domains, times, &deviation_ns) != VK_SUCCESS)
        return false;
    sample->ticks = times[0];
    if (device->calibrates_to_monotonic && times[1] < INT64_MAX / 2 && deviation_ns < INT64_MAX / 2)
        sample->when = (struct time_window){(int64_t)times[1] - (int64_t)deviation_ns,
                                            (int64_t)(times[1] + deviation_ns)};
    return true;
}

void calibration_sample(struct device *device)
{
    struct clock_sample sample;
    if (!device->get_calibrated_timestamps || device->lost || !session_is_recording() ||
        !clock_sample_best(device_clock_read, device, &sample))
        return;
    for (size_t i = 0; i < device->queues.count; i++) {
        if (device->queues.items[i]->is_timed)
            track_clock_sample(&device->queues.items[i]->track, sample);
    }
}
