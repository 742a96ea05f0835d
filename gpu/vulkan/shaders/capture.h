/* The compiler's statistics and assembly, for settings.shaders.
 *
 * They come from a twin: a second pipeline that we compile from a copy of the create info, with the
 * capture flags and without the program's cache. On the program's own pipeline, the flags would
 * keep it out of the cache, which makes later creations slow or fail. Nor could they be given to
 * some libraries and not to others. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_CAPTURE_H
#define GPUZONE_GPU_VULKAN_SHADERS_CAPTURE_H

#include "gpu/vulkan/shaders/create_info.h"
#include "gpu/vulkan/shaders/stage_sets.h"

/* Tells the trace what the compiler says of one pipeline of the call, unless that is known. `set`
 * may be NULL. For a library it only returns the twin, or null, which the caller keeps for the
 * twins that will link it. */
VkPipeline capture_pipeline(struct device *device, const struct create_call *call, uint32_t index,
                            struct stage_set *set);

#endif
