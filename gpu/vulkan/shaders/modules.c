/* The table of code by hash, the hooks of shader modules, and reading a stage's create info. */
#include "gpu/vulkan/shaders/modules.h"

#include "cpu/settings.h"
#include "cpu/thread.h"
#include "format/hash.h"
#include "gpu/specialization.h"

#define SHADER_CODE_TYPE_SPIRV 1 /* newer than some of the headers that we build with */

/* It lasts for good, so that code is read once however many modules are made of it. */
struct code {
    uint64_t hash;
    struct spirv_module *summary; /* or NULL */
    uint32_t spirv;               /* from code_keep(), or 0 */
};

struct module_use {
    struct module_use *next;
    struct stage_set *set;
    size_t stage;
};

struct module {
    struct object object;
    const struct code *_Atomic code;
    const struct name_entry *_Atomic name;
    struct module_use *_Atomic uses;
};

enum { BY_CODE, BY_IDENTIFIER };
static struct handle_node *_Atomic buckets[4096];
static struct handle_map codes = HANDLE_MAP_INIT(buckets);
OS_UNLOCK_IN_CHILD(&codes.lock)

/* NULL if out of memory. */
static const struct code *code_get(struct device *device, const void *spirv, size_t size)
{
    const uint64_t hash = hash_bytes(0, spirv, size);
    struct code *code = handle_map_find(&codes, BY_CODE, hash);
    struct code *fresh = code ? NULL : malloc(sizeof *fresh);
    if (fresh) {
        *fresh = (struct code){hash, spirv_read(spirv, size),
                               settings.shaders ? code_keep(spirv, size) : 0};
        code = handle_map_add(&codes, BY_CODE, hash, fresh);
        if (code != fresh) {
            spirv_free(fresh->summary);
            free(fresh);
        }
    }
    if (!code)
        device_note_out_of_memory(device);
    return code;
}

static const struct name_entry *chained_name(const void *chain)
{
    const VkDebugUtilsObjectNameInfoEXT *info =
        chain_find(chain, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    return info && info->pObjectName && *info->pObjectName ? name_find(info->pObjectName) : NULL;
}

static void module_release(struct object *object)
{
    for (struct module_use *use = ((struct module *)object)->uses, *next; use; use = next) {
        next = use->next;
        free(use);
    }
}

VkResult hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkShaderModule *created)
{
    struct device *device = device_of(handle);
    VkResult result;
    API_ZONE("vkCreateShaderModule",
             result = device->next.CreateShaderModule(handle, info, allocator, created));
    if (result != VK_SUCCESS || !device->instance)
        return result;
    struct module *module = calloc(1, sizeof *module);
    if (module) {
        module->object.release = module_release;
        module->code = code_get(device, info->pCode, info->codeSize);
    }
    object_adopt(device, OBJECT_SHADER_MODULE, HANDLE_BITS(*created), (struct object *)module);
    return result;
}

void module_set_name(const struct device *device, uint64_t handle, const struct name_entry *name)
{
    struct module *module = object_find(device, OBJECT_SHADER_MODULE, handle);
    if (!module)
        return;
    module->name = name;
    for (const struct module_use *use = module->uses; name && use; use = use->next)
        stage_set_name_stage(use->set, use->stage, name->bytes);
}

void modules_note_set(struct stage_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        struct module *module = set->stages[i].module;
        struct module_use *use = module ? malloc(sizeof *use) : NULL;
        if (!use)
            continue;
        *use = (struct module_use){module->uses, set, i};
        while (!atomic_compare_exchange_weak(&module->uses, &use->next, use))
            continue;
    }
}

/* A pipeline that is made from the identifier then has the same id as one made from the code. */
static void identifier_note(const VkShaderModuleIdentifierEXT *identifier, const struct code *code)
{
    if (code && identifier->identifierSize <= sizeof identifier->identifier)
        handle_map_add(&codes, BY_IDENTIFIER,
                       hash_bytes(0, identifier->identifier, identifier->identifierSize),
                       (void *)code);
}

void hook_GetShaderModuleIdentifierEXT(VkDevice handle, VkShaderModule identified,
                                       VkShaderModuleIdentifierEXT *identifier)
{
    const struct device *device = device_of(handle);
    device->next.GetShaderModuleIdentifierEXT(handle, identified, identifier);
    const struct module *module =
        object_find(device, OBJECT_SHADER_MODULE, HANDLE_BITS(identified));
    if (module)
        identifier_note(identifier, module->code);
}

void hook_GetShaderModuleCreateInfoIdentifierEXT(VkDevice handle,
                                                 const VkShaderModuleCreateInfo *info,
                                                 VkShaderModuleIdentifierEXT *identifier)
{
    struct device *device = device_of(handle);
    device->next.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
    if (device->instance)
        identifier_note(identifier, code_get(device, info->pCode, info->codeSize));
}

static enum spirv_stage spirv_stage_of(VkShaderStageFlagBits bit)
{
    if (bit == VK_SHADER_STAGE_TASK_BIT_EXT || bit == VK_SHADER_STAGE_MESH_BIT_EXT)
        return bit == VK_SHADER_STAGE_TASK_BIT_EXT ? SPIRV_TASK : SPIRV_MESH;
    return bit == VK_SHADER_STAGE_COMPUTE_BIT ? SPIRV_COMPUTE : SPIRV_OTHER_STAGE;
}

/* For the caller to free. NULL if out of memory. */
static struct spirv_value *values_read(const VkSpecializationInfo *info, size_t *count)
{
    *count = info ? info->mapEntryCount : 0;
    struct spirv_value *values = calloc(*count + 1, sizeof *values);
    for (size_t i = 0; values && i < *count; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        values[i].id = entry->constantID;
        if (entry->size && entry->size <= sizeof values[i].bits && entry->offset < info->dataSize &&
            entry->size <= info->dataSize - entry->offset)
            memcpy(&values[i].bits, (const char *)info->pData + entry->offset, entry->size);
    }
    return values;
}

/* Fills in all but the stage's module, from the members that a shader object has too. */
static bool stage_make(struct stage *stage, struct device *device, const struct code *code,
                       const VkPipelineShaderStageCreateInfo *info, const struct name_entry *name)
{
    const struct name_entry *entry_point = code ? name_find(info->pName ? info->pName : "") : NULL;
    if (!entry_point)
        return false;
    size_t count;
    struct spirv_value *values = values_read(info->pSpecializationInfo, &count);
    if (!values) {
        device_note_out_of_memory(device);
        return false;
    }
    *stage = (struct stage){.code_hash = code->hash,
                            .bit = info->stage,
                            .spirv = code->spirv,
                            .has_own_name = name != NULL,
                            .hint = name ? name->bytes : spirv_source_name(code->summary),
                            .entry_point = entry_point->bytes};
    if (!stage->hint && entry_point->size && strcmp(entry_point->bytes, "main") != 0)
        stage->hint = entry_point->bytes;
    spirv_workgroup_size(code->summary, entry_point->bytes, spirv_stage_of(info->stage), values,
                         count, stage->workgroup_size);

    struct short_text text = {0};
    uint64_t hash =
        hash_word(code->hash, specialization_describe(code->summary, values, count, &text));
    free(values);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *subgroup = chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (subgroup) {
        hash = hash_word(hash, subgroup->requiredSubgroupSize);
        short_text_add(&text, ", ", "requiredSubgroupSize=%u", subgroup->requiredSubgroupSize);
    }
    stage->hash = hash_bytes(hash_word(hash, info->stage), entry_point->bytes, entry_point->size);
    const struct name_entry *specialization = text.size ? name_find(text.bytes) : NULL;
    stage->specialization = specialization ? specialization->bytes : NULL;
    return true;
}

static const VkShaderModuleCreateInfo *inline_module(const VkPipelineShaderStageCreateInfo *info)
{
    return info->module ? NULL
                        : chain_find(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
}

bool stage_has_code(const VkPipelineShaderStageCreateInfo *info)
{
    return info->module || inline_module(info);
}

bool stage_of_pipeline(struct stage *stage, struct device *device,
                       const VkPipelineShaderStageCreateInfo *info, uint64_t binaries_hash)
{
    struct module *module = object_find(device, OBJECT_SHADER_MODULE, HANDLE_BITS(info->module));
    const VkShaderModuleCreateInfo *given = inline_module(info);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    struct code unseen = {.hash = binaries_hash};
    const struct code *code = NULL;
    if (module) {
        code = module->code;
    } else if (binaries_hash) { /* beside binaries, the other structures may point to nothing */
        code = &unseen;
    } else if (given) {
        code = code_get(device, given->pCode, given->codeSize);
    } else if (identifier && identifier->identifierSize) {
        unseen.hash = hash_bytes(0, identifier->pIdentifier, identifier->identifierSize);
        code = handle_map_find(&codes, BY_IDENTIFIER, unseen.hash);
        code = code ? code : &unseen;
    }
    const struct name_entry *name = chained_name(info->pNext);
    if (!stage_make(stage, device, code, info, name || !module ? name : module->name))
        return false;
    stage->module = name ? NULL : module;
    return true;
}

bool stage_of_object(struct stage *stage, struct device *device, const VkShaderCreateInfoEXT *info)
{
    const VkPipelineShaderStageCreateInfo as_stage = {.pNext = info->pNext,
                                                      .stage = info->stage,
                                                      .pName = info->pName,
                                                      .pSpecializationInfo =
                                                          info->pSpecializationInfo};
    if (info->codeType == SHADER_CODE_TYPE_SPIRV)
        return stage_make(stage, device, code_get(device, info->pCode, info->codeSize), &as_stage,
                          NULL);
    const struct code binary = {.hash = hash_bytes(0, info->pCode, info->codeSize)};
    return stage_make(stage, device, &binary, &as_stage, NULL);
}
