/* The create infos of all kinds of pipeline, read and passed on in one way. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_CREATE_INFO_H
#define GPUZONE_GPU_VULKAN_SHADERS_CREATE_INFO_H

#include "gpu/vulkan/device/device.h"

/* These are newer than some of the headers that we build with. */
#define TYPE_CREATE_FLAGS_2 ((VkStructureType)1000470005)
#define PIPELINE_CREATE_2_CAPTURE_DATA_BIT 0x80000000u

struct create_flags_2 {
    VkStructureType sType;
    const void *pNext;
    uint64_t flags;
};

enum pipeline_type { TYPE_GRAPHICS, TYPE_COMPUTE, TYPE_RAY_TRACING, TYPE_RAY_TRACING_NV };

union create_info {
    struct {
        VkStructureType sType;
        const void *pNext;
        VkPipelineCreateFlags flags;
    } any;
    VkGraphicsPipelineCreateInfo graphics;
    VkComputePipelineCreateInfo compute;
    VkRayTracingPipelineCreateInfoKHR ray_tracing;
    VkRayTracingPipelineCreateInfoNV ray_tracing_nv;
};

/* The arguments of a call that creates pipelines. */
struct create_call {
    enum pipeline_type type;
    VkDeferredOperationKHR deferred;
    VkPipelineCache cache;
    uint32_t count;
    const void *infos;
    const VkAllocationCallbacks *allocator;
    VkPipeline *created;
    const void *caller; /* HOOK_CALLER */
};

/* What one create info says, with what Vulkan ignores left out. Points into the program's. */
struct pipeline_parts {
    uint64_t flags;
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    const VkPipeline *libraries;
    uint32_t library_count;
    const struct binary_info *binaries; /* or NULL */
};

size_t create_info_size(enum pipeline_type type);
union create_info create_info_copy(const struct create_call *call, uint32_t index);
struct pipeline_parts create_info_parts(const struct create_call *call, uint32_t index);

/* A hash of the binaries' keys, or 0 if the driver does not give them. */
uint64_t binaries_hash(const struct device *device, const struct binary_info *binaries);

/* Has the next layer create the pipelines. `handle` is needed for a device that is unknown. */
VkResult create_call_pass_on(const struct device *device, VkDevice handle,
                             const struct create_call *call);

#endif
