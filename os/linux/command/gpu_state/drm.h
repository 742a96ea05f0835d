/* What the drivers of DRM have in common: their devices in /dev, and their clients' usage. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_DRM_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_DRM_H

#include "os/linux/command/gpu_state/gpu.h"

/* Finds its nodes, and the hwmon that is named after its driver. */
void drm_describe(struct gpu *gpu);
void drm_measure_loads(struct gpu *gpu, int64_t now_ns, bool with_others);
void drm_release(struct gpu *gpu);

#endif
