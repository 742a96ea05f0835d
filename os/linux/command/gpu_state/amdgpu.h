/* The state of AMD's GPUs, from hwmon, sysfs and gpu_metrics. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_AMDGPU_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_AMDGPU_H

#include "os/linux/command/gpu_state/gpu.h"

extern const struct gpu_driver amdgpu_driver;

#endif
