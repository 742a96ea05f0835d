/* Shader modules and pipelines: CPU zones for making them, and at draw detail pipelines' names. */
#include "cpu/definitions.h"
#include "cpu/settings.h"
#include "cpu/thread.h"
#include "gpu/vulkan/commands/shaders.h"
#include "gpu/vulkan/device/chain.h"

static uint64_t code_hash(const VkShaderModuleCreateInfo *info)
{
    return hash_bytes(0, info->pCode, info->codeSize);
}

VkResult hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkShaderModule *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateShaderModule",
             result = device->next.CreateShaderModule(handle, info, allocator, created));
    if (result != VK_SUCCESS || settings.detail != DETAIL_DRAW)
        return result;
    struct hashed_code *module =
        object_create(device, OBJECT_SHADER_MODULE, HANDLE_BITS(*created), sizeof *module);
    if (module)
        module->hash = code_hash(info);
    return result;
}

/* 0 if the stage has no code, as it may not in a pipeline that is made from binaries. */
static uint64_t stage_hash(const struct device *device,
                           const VkPipelineShaderStageCreateInfo *stage)
{
    const VkShaderModuleCreateInfo *code =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    const struct hashed_code *module =
        object_find(device, OBJECT_SHADER_MODULE, HANDLE_BITS(stage->module));
    uint64_t hash = module ? module->hash : 0;
    if (!stage->module && code)
        hash = code_hash(code);
    else if (!stage->module && identifier)
        hash = hash_bytes(0, identifier->pIdentifier, identifier->identifierSize);
    return hash ? entry_point_hash(hash, stage->pName) : 0;
}

/* A pipeline's hash is a sum, so that neither the order of stages nor their split into libraries
 * matters. */
static void pipeline_add(struct device *device, VkPipeline handle,
                         const VkPipelineShaderStageCreateInfo *stages, uint32_t stage_count,
                         const VkPipelineLibraryCreateInfoKHR *libraries)
{
    /* After a failed creation, the pipelines that were not made are null, and the others valid. */
    struct hashed_code *pipeline =
        object_create(device, OBJECT_PIPELINE, HANDLE_BITS(handle), sizeof *pipeline);
    if (!pipeline)
        return;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < stage_count; i++) {
        const uint64_t stage = stage_hash(device, &stages[i]);
        if (!stage)
            return;
        hash += stage;
    }
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
        const struct hashed_code *library =
            object_find(device, OBJECT_PIPELINE, HANDLE_BITS(libraries->pLibraries[i]));
        if (!library || !library->hash_name)
            return;
        hash += library->hash;
    }
    pipeline->hash = hash;
    pipeline->hash_name = name_id(hash_name(hash).text);
}

static void graphics_pipeline_add(struct device *device, VkPipeline handle,
                                  const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineLibraryCreateInfoKHR *libraries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const VkGraphicsPipelineLibraryCreateInfoEXT *library =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    /* Without shader state of its own, a pipeline's list of stages may be anything. */
    bool has_stages = !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
                      !(libraries && libraries->libraryCount);
    if (library)
        has_stages =
            library->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    pipeline_add(device, handle, info->pStages, has_stages ? info->stageCount : 0, libraries);
}

VkResult hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                      const VkGraphicsPipelineCreateInfo *infos,
                                      const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateGraphicsPipelines", result = device->next.CreateGraphicsPipelines(
                                              handle, cache, count, infos, allocator, created));
    for (uint32_t i = 0; settings.detail == DETAIL_DRAW && i < count; i++)
        graphics_pipeline_add(device, created[i], &infos[i]);
    return result;
}

VkResult hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                     const VkComputePipelineCreateInfo *infos,
                                     const VkAllocationCallbacks *allocator, VkPipeline *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateComputePipelines", result = device->next.CreateComputePipelines(
                                             handle, cache, count, infos, allocator, created));
    for (uint32_t i = 0; settings.detail == DETAIL_DRAW && i < count; i++)
        pipeline_add(device, created[i], &infos[i].stage, 1, NULL);
    return result;
}

VkResult hook_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR deferred,
                                           VkPipelineCache cache, uint32_t count,
                                           const VkRayTracingPipelineCreateInfoKHR *infos,
                                           const VkAllocationCallbacks *allocator,
                                           VkPipeline *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateRayTracingPipelinesKHR",
             result = device->next.CreateRayTracingPipelinesKHR(handle, deferred, cache, count,
                                                                infos, allocator, created));
    /* A deferred creation writes its handles later. */
    const bool is_wanted = settings.detail == DETAIL_DRAW && result != VK_OPERATION_DEFERRED_KHR;
    for (uint32_t i = 0; is_wanted && i < count; i++)
        pipeline_add(device, created[i], infos[i].pStages, infos[i].stageCount,
                     infos[i].pLibraryInfo);
    return result;
}

VkResult hook_CreateRayTracingPipelinesNV(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                          const VkRayTracingPipelineCreateInfoNV *infos,
                                          const VkAllocationCallbacks *allocator,
                                          VkPipeline *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateRayTracingPipelinesNV", result = device->next.CreateRayTracingPipelinesNV(
                                                  handle, cache, count, infos, allocator, created));
    for (uint32_t i = 0; settings.detail == DETAIL_DRAW && i < count; i++)
        pipeline_add(device, created[i], infos[i].pStages, infos[i].stageCount, NULL);
    return result;
}

static enum pipeline_kind kind_of(VkPipelineBindPoint bind_point)
{
    switch (bind_point) {
    case VK_PIPELINE_BIND_POINT_GRAPHICS:
        return PIPELINE_GRAPHICS;
    case VK_PIPELINE_BIND_POINT_COMPUTE:
        return PIPELINE_COMPUTE;
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR:
        return PIPELINE_RAY_TRACING;
    default:
        return PIPELINE_NONE;
    }
}

void hook_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint bind_point, VkPipeline bound)
{
    const struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(device, handle);
    const enum pipeline_kind kind = kind_of(bind_point);
    if (buffer && kind != PIPELINE_NONE)
        buffer->state.pipeline_names[kind] = code_name(device, OBJECT_PIPELINE, HANDLE_BITS(bound));
    if (buffer && bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        shaders_unbind(buffer);
    device->next.CmdBindPipeline(handle, bind_point, bound);
}
