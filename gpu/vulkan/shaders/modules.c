/* The hooks of shader modules, and reading a stage's create info. */
#include "gpu/vulkan/shaders/modules.h"

#include "cpu/thread.h"
#include "format/hash.h"
#include "gpu/specialization.h"
#include "gpu/vulkan/shaders/code.h"

#define SHADER_CODE_TYPE_SPIRV 1 /* newer than some of the headers that we build with */

/* A module may serve every pipeline, so its uses form a tree, which branches on the bits of their
 * hashes. It only grows, and takes no lock. */
struct module_use {
    struct module_use *_Atomic branches[2];
    struct stage_set *set;
    size_t stage;
};

struct module {
    struct object object;
    struct code *code;
    const struct name_entry *_Atomic name;
    struct module_use *_Atomic uses;
};

static const struct name_entry *chained_name(const void *chain)
{
    const VkDebugUtilsObjectNameInfoEXT *info =
        chain_find(chain, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    return info && info->pObjectName && *info->pObjectName ? name_find(info->pObjectName) : NULL;
}

static void uses_free(struct module_use *use)
{
    if (!use)
        return;
    uses_free(use->branches[0]);
    uses_free(use->branches[1]);
    free(use);
}

static void module_release(struct object *object)
{
    const struct module *module = (struct module *)object;
    code_release(module->code);
    uses_free(module->uses);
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
        module->code = code_read(device, info->pCode, info->codeSize, HOOK_CALLER);
    }
    object_adopt(device, OBJECT_SHADER_MODULE, HANDLE_BITS(*created), (struct object *)module);
    return result;
}

static void uses_name(const struct module_use *use, const char *name)
{
    if (!use)
        return;
    stage_set_name_stage(use->set, use->stage, name);
    uses_name(use->branches[0], name);
    uses_name(use->branches[1], name);
}

void module_set_name(const struct device *device, uint64_t handle, const struct name_entry *name)
{
    struct module *module = object_find(device, OBJECT_SHADER_MODULE, handle);
    if (!module)
        return;
    module->name = name;
    if (name)
        uses_name(module->uses, name->bytes);
}

static void use_add(struct module *module, struct stage_set *set, size_t stage)
{
    struct module_use *_Atomic *place = &module->uses;
    for (uint64_t path = hash_word(hash_word(0, (uintptr_t)set), stage);; path >>= 1) {
        struct module_use *use = *place;
        if (!use) {
            struct module_use *fresh = malloc(sizeof *fresh);
            if (!fresh) {
                loss_count(LOSS_OUT_OF_MEMORY, 1);
                return;
            }
            *fresh = (struct module_use){.set = set, .stage = stage};
            if (atomic_compare_exchange_strong(place, &use, fresh))
                return;
            free(fresh);
        }
        if (use->set == set && use->stage == stage)
            return;
        place = &use->branches[path & 1];
    }
}

void modules_note_set(struct stage_set *set, const struct stage *stages)
{
    for (size_t i = 0; i < set->count; i++) {
        if (stages[i].module)
            use_add(stages[i].module, set, i);
    }
}

void hook_GetShaderModuleIdentifierEXT(VkDevice handle, VkShaderModule identified,
                                       VkShaderModuleIdentifierEXT *identifier)
{
    const struct device *device = device_of(handle);
    device->next.GetShaderModuleIdentifierEXT(handle, identified, identifier);
    const struct module *module =
        object_find(device, OBJECT_SHADER_MODULE, HANDLE_BITS(identified));
    if (module)
        code_note_identifier(module->code, identifier);
}

void hook_GetShaderModuleCreateInfoIdentifierEXT(VkDevice handle,
                                                 const VkShaderModuleCreateInfo *info,
                                                 VkShaderModuleIdentifierEXT *identifier)
{
    struct device *device = device_of(handle);
    device->next.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
    struct code *code =
        device->instance ? code_read(device, info->pCode, info->codeSize, HOOK_CALLER) : NULL;
    code_note_identifier(code, identifier);
    code_release(code);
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

static struct hint hint_choose(const struct code *code, const struct name_entry *name,
                               const struct name_entry *entry_point)
{
    if (name)
        return (struct hint){HINT_GIVEN, name->bytes};
    const struct name_entry *source = name_find(spirv_source_name(code->summary));
    if (source)
        return (struct hint){HINT_SOURCE_FILE, source->bytes};
    if (entry_point->size && strcmp(entry_point->bytes, "main") != 0)
        return (struct hint){HINT_ENTRY_POINT, entry_point->bytes};
    return code->array ? (struct hint){HINT_ARRAY, code->array->bytes} : (struct hint){0};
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
                            .hint = hint_choose(code, name, entry_point),
                            .entry_point = entry_point->bytes};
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
                       const VkPipelineShaderStageCreateInfo *info, uint64_t binaries_hash,
                       const void *caller)
{
    struct module *module = object_find(device, OBJECT_SHADER_MODULE, HANDLE_BITS(info->module));
    const VkShaderModuleCreateInfo *given = inline_module(info);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    struct code unseen = {.hash = binaries_hash};
    struct code *read = NULL;
    const struct code *code = NULL;
    if (module) {
        code = module->code;
    } else if (binaries_hash) { /* beside binaries, the other structures may point to nothing */
        code = &unseen;
    } else if (given) {
        code = read = code_read(device, given->pCode, given->codeSize, caller);
    } else if (identifier && identifier->identifierSize) {
        unseen.hash = hash_bytes(0, identifier->pIdentifier, identifier->identifierSize);
        code = code_of_identifier(unseen.hash);
        code = code ? code : &unseen;
    }
    const struct name_entry *name = chained_name(info->pNext);
    const bool is_made =
        stage_make(stage, device, code, info, name || !module ? name : module->name);
    stage->module = name ? NULL : module;
    code_release(read);
    return is_made;
}

bool stage_of_object(struct stage *stage, struct device *device, const VkShaderCreateInfoEXT *info,
                     const void *caller)
{
    const VkPipelineShaderStageCreateInfo as_stage = {.pNext = info->pNext,
                                                      .stage = info->stage,
                                                      .pName = info->pName,
                                                      .pSpecializationInfo =
                                                          info->pSpecializationInfo};
    if (info->codeType != SHADER_CODE_TYPE_SPIRV) {
        const struct code binary = {.hash = hash_bytes(0, info->pCode, info->codeSize)};
        return stage_make(stage, device, &binary, &as_stage, NULL);
    }
    struct code *code = code_read(device, info->pCode, info->codeSize, caller);
    const bool is_made = stage_make(stage, device, code, &as_stage, NULL);
    code_release(code);
    return is_made;
}
