/* The state of NVIDIA's GPUs, through NVML. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_NVML_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_NVML_H

#include "os/linux/command/gpu_state/gpu.h"

extern const struct gpu_driver nvidia_driver;

#endif
