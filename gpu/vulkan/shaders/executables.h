/* Reading VK_KHR_pipeline_executable_properties. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_EXECUTABLES_H
#define GPUZONE_GPU_VULKAN_SHADERS_EXECUTABLES_H

#include "gpu/shaders.h"
#include "gpu/vulkan/device/device.h"

/* Adds the statistics and texts of a pipeline that was made with both capture flags. */
void executables_describe(const struct device *device, VkPipeline pipeline,
                          const struct shader *shader);

#endif
