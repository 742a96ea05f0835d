/* Reading a pipeline's create info, and the driver's function for each kind. */
#include "gpu/vulkan/shaders/create_info.h"

#include "format/hash.h"

/* VK_KHR_pipeline_binary is newer than some of the headers that we build with. */
#define TYPE_BINARY_INFO ((VkStructureType)1000483002)
#define TYPE_BINARY_KEY ((VkStructureType)1000483003)
#define TYPE_BINARY_DATA_INFO ((VkStructureType)1000483006)

struct binary_info {
    VkStructureType sType;
    const void *pNext;
    uint32_t binaryCount;
    const uint64_t *pPipelineBinaries;
};

struct binary_key {
    VkStructureType sType;
    void *pNext;
    uint32_t keySize;
    uint8_t key[32];
};

struct binary_data_info {
    VkStructureType sType;
    void *pNext;
    uint64_t pipelineBinary;
};

typedef VkResult(VKAPI_PTR *get_binary_data_fn)(VkDevice, const struct binary_data_info *,
                                                struct binary_key *, size_t *, void *);

size_t create_info_size(enum pipeline_type type)
{
    static const size_t sizes[] = {
        sizeof(VkGraphicsPipelineCreateInfo), sizeof(VkComputePipelineCreateInfo),
        sizeof(VkRayTracingPipelineCreateInfoKHR), sizeof(VkRayTracingPipelineCreateInfoNV)};
    return sizes[type];
}

static const void *info_at(const struct create_call *call, uint32_t index)
{
    return (const char *)call->infos + index * create_info_size(call->type);
}

union create_info create_info_copy(const struct create_call *call, uint32_t index)
{
    union create_info copy;
    memcpy(&copy, info_at(call, index), create_info_size(call->type));
    return copy;
}

/* Without shader state of its own, a pipeline's list of stages may be anything. */
static bool has_shader_state(const void *chain, const struct pipeline_parts *parts)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *library =
        chain_find(chain, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (!library)
        return !(parts->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) && !parts->library_count;
    return library->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                             VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
}

struct pipeline_parts create_info_parts(const struct create_call *call, uint32_t index)
{
    const union create_info info = create_info_copy(call, index);
    const void *chain = info.any.pNext;
    const struct create_flags_2 *flags = chain_find(chain, TYPE_CREATE_FLAGS_2);
    const struct binary_info *binaries = chain_find(chain, TYPE_BINARY_INFO);
    const VkPipelineLibraryCreateInfoKHR *libraries =
        call->type == TYPE_RAY_TRACING
            ? info.ray_tracing.pLibraryInfo
            : chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    struct pipeline_parts parts = {
        .flags = flags ? flags->flags : info.any.flags,
        .libraries = libraries ? libraries->pLibraries : NULL,
        .library_count = libraries ? libraries->libraryCount : 0,
        .binaries = binaries && binaries->binaryCount ? binaries : NULL,
    };
    if (call->type == TYPE_COMPUTE) {
        parts.stages = &((const VkComputePipelineCreateInfo *)info_at(call, index))->stage;
        parts.stage_count = 1;
    } else if (call->type != TYPE_GRAPHICS || has_shader_state(chain, &parts)) {
        /* The three structures start alike. */
        parts.stages = info.graphics.pStages;
        parts.stage_count = parts.stages ? info.graphics.stageCount : 0;
    }
    return parts;
}

uint64_t binaries_hash(const struct device *device, const struct binary_info *binaries)
{
    const get_binary_data_fn get_data = (get_binary_data_fn)device->next.GetDeviceProcAddr(
        device->handle, "vkGetPipelineBinaryDataKHR");
    uint64_t hash = 0;
    for (uint32_t i = 0; get_data && i < binaries->binaryCount; i++) {
        const struct binary_data_info info = {TYPE_BINARY_DATA_INFO, NULL,
                                              binaries->pPipelineBinaries[i]};
        struct binary_key key = {.sType = TYPE_BINARY_KEY};
        size_t size = 0;
        if (get_data(device->handle, &info, &key, &size, NULL) != VK_SUCCESS || !key.keySize ||
            key.keySize > sizeof key.key)
            return 0;
        hash = hash_bytes(hash, key.key, key.keySize);
    }
    return hash;
}

VkResult create_call_pass_on(const struct device *device, VkDevice handle,
                             const struct create_call *call)
{
#define ARGUMENTS call->cache, call->count, call->infos, call->allocator, call->created
    switch (call->type) {
    case TYPE_GRAPHICS:
        return device->next.CreateGraphicsPipelines(handle, ARGUMENTS);
    case TYPE_COMPUTE:
        return device->next.CreateComputePipelines(handle, ARGUMENTS);
    case TYPE_RAY_TRACING:
        return device->next.CreateRayTracingPipelinesKHR(handle, call->deferred, ARGUMENTS);
    default:
        return device->next.CreateRayTracingPipelinesNV(handle, ARGUMENTS);
    }
}
