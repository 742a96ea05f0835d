/* The state of Intel's GPUs, from sysfs and hwmon. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_INTEL_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_INTEL_H

#include "os/linux/command/gpu_state/gpu.h"

extern const struct gpu_driver i915_driver, xe_driver;

#endif
