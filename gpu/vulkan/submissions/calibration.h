/* Evidence about a device's clock, beyond what its submits give. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_CALIBRATION_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_CALIBRATION_H

#include "gpu/vulkan/device/device.h"

/* Sets device->get_calibrated_timestamps, if the device has them. */
void calibration_choose(struct device *device, VkPhysicalDevice physical_device);

/* Gives each timed queue a sample, if the device has calibrated timestamps. Any thread. */
void calibration_sample(struct device *device);

#endif
