/* Reading VK_KHR_pipeline_executable_properties. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_EXECUTABLES_H
#define GPUZONE_GPU_VULKAN_SHADERS_EXECUTABLES_H

#include "gpu/vulkan/device/device.h"
#include "gpu/vulkan/shaders/stage_sets.h"

/* Adds the statistics and texts of a pipeline that was made with both capture flags. `libraries`
 * are those whose compiled code it runs as it is. Turnip tells of that code only if they are asked.
 */
void executables_describe(const struct device *device, const struct stage_set *set,
                          VkPipeline pipeline, const VkPipeline *libraries, uint32_t library_count);

#endif
