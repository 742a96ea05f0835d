/* Each executable of a pipeline becomes a part of its shader. */
#include "gpu/vulkan/shaders/executables.h"

#include "base/array.h"

#define TYPE(name) VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_##name##_KHR

/* Zeros, or NULL. */
static void *zeros(size_t count, size_t size)
{
    void *memory = count ? calloc(count, size) : NULL;
    if (count && !memory)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    return memory;
}

/* Structures for the driver to fill. */
static void *outputs(uint32_t count, size_t size, VkStructureType type)
{
    char *items = zeros(count, size);
    for (size_t i = 0; items && i < count; i++)
        memcpy(items + i * size, &type, sizeof type);
    return items;
}

static struct typed_value value_of(const VkPipelineExecutableStatisticKHR *statistic)
{
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return (struct typed_value){VALUE_UINT, .natural = statistic->value.b32 != 0};
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        return (struct typed_value){VALUE_INT, .integer = statistic->value.i64};
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR:
        return (struct typed_value){VALUE_DOUBLE, .real = statistic->value.f64};
    default:
        return (struct typed_value){VALUE_UINT, .natural = statistic->value.u64};
    }
}

static void add_statistics(const struct device *device, const VkPipelineExecutableInfoKHR *info,
                           const struct shader *shader, const char *part)
{
    const PFN_vkGetPipelineExecutableStatisticsKHR get =
        device->next.GetPipelineExecutableStatisticsKHR;
    uint32_t count = 0;
    if (get(device->handle, info, &count, NULL) != VK_SUCCESS)
        return;
    VkPipelineExecutableStatisticKHR *items = outputs(count, sizeof *items, TYPE(STATISTIC));
    if (items && get(device->handle, info, &count, items) >= 0) {
        for (uint32_t i = 0; i < count; i++)
            shader_add_statistic(shader, part, items[i].name, value_of(&items[i]));
    }
    free(items);
}

static void add_texts(const struct device *device, const VkPipelineExecutableInfoKHR *info,
                      const struct shader *shader, const char *part)
{
    const PFN_vkGetPipelineExecutableInternalRepresentationsKHR get =
        device->next.GetPipelineExecutableInternalRepresentationsKHR;
    uint32_t count = 0;
    if (get(device->handle, info, &count, NULL) != VK_SUCCESS)
        return;
    VkPipelineExecutableInternalRepresentationKHR *items =
        outputs(count, sizeof *items, TYPE(INTERNAL_REPRESENTATION));
    const uint32_t room = count;
    if (items && get(device->handle, info, &count, items) >= 0) {
        for (uint32_t i = 0; i < count; i++)
            items[i].pData = items[i].isText ? zeros(items[i].dataSize, 1) : NULL;
        const bool is_read = get(device->handle, info, &count, items) >= 0;
        for (uint32_t i = 0; is_read && i < count; i++) {
            const char *text = items[i].pData;
            if (text)
                shader_add_code(shader, part, items[i].name,
                                code_keep(text, strnlen(text, items[i].dataSize)));
        }
    }
    for (uint32_t i = 0; items && i < room; i++)
        free(items[i].pData);
    free(items);
}

struct pipeline_executable {
    VkPipelineExecutableInfoKHR info;
    VkPipelineExecutablePropertiesKHR properties;
};

typedef ARRAY(struct pipeline_executable) executable_array;

static bool is_listed(const executable_array *list, size_t count,
                      const VkPipelineExecutablePropertiesKHR *wanted)
{
    for (size_t i = 0; i < count; i++) {
        const VkPipelineExecutablePropertiesKHR *each = &list->items[i].properties;
        if (each->stages == wanted->stages && strcmp(each->name, wanted->name) == 0)
            return true;
    }
    return false;
}

/* Adds those that an earlier pipeline did not have. */
static void executables_add(executable_array *list, const struct device *device,
                            VkPipeline pipeline)
{
    const PFN_vkGetPipelineExecutablePropertiesKHR get =
        device->next.GetPipelineExecutablePropertiesKHR;
    const VkPipelineInfoKHR whole = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
    uint32_t count = 0;
    if (get(device->handle, &whole, &count, NULL) != VK_SUCCESS)
        return;
    VkPipelineExecutablePropertiesKHR *all = outputs(count, sizeof *all, TYPE(PROPERTIES));
    if (!all || get(device->handle, &whole, &count, all) < 0)
        count = 0;
    const size_t earlier = list->count;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_listed(list, earlier, &all[i]) &&
            !array_push(list,
                        (struct pipeline_executable){{TYPE(INFO), NULL, pipeline, i}, all[i]}))
            loss_count(LOSS_OUT_OF_MEMORY, 1);
    }
    free(all);
}

static bool has_every_stage(const executable_array *list, const struct stage_set *set)
{
    VkShaderStageFlags missing = 0;
    for (size_t i = 0; i < set->count; i++)
        missing |= set->stages[i].bit;
    for (size_t i = 0; i < list->count; i++)
        missing &= ~list->items[i].properties.stages;
    return !missing;
}

/* A part is called after its stages. Where several executables have the same ones, as on a tiler or
 * in ray tracing, the driver's name for it follows, and then a number. */
static void part_name(struct short_text *part, const executable_array *list, size_t index)
{
    const VkPipelineExecutablePropertiesKHR *own = &list->items[index].properties;
    uint32_t number = 1;
    bool needs_name = !own->stages;
    for (size_t i = 0; i < list->count; i++) {
        const VkPipelineExecutablePropertiesKHR *each = &list->items[i].properties;
        const bool is_alike = each->stages == own->stages;
        const bool has_same_name = strcmp(each->name, own->name) == 0;
        needs_name |= is_alike && !has_same_name;
        number += is_alike && has_same_name && i < index;
    }
    stage_names_add(part, " + ", own->stages);
    if (needs_name)
        short_text_add(part, " ", "(%s)", own->name);
    if (number > 1)
        short_text_add(part, " ", "%u", number);
}

void executables_describe(const struct device *device, const struct stage_set *set,
                          VkPipeline pipeline, const VkPipeline *libraries, uint32_t library_count)
{
    executable_array list = {0};
    executables_add(&list, device, pipeline);
    const bool needs_libraries = !has_every_stage(&list, set);
    for (uint32_t i = 0; needs_libraries && i < library_count; i++)
        executables_add(&list, device, libraries[i]);
    for (size_t i = 0; i < list.count; i++) {
        const struct pipeline_executable *each = &list.items[i];
        const uint32_t subgroup_size = each->properties.subgroupSize;
        struct short_text part = {0};
        part_name(&part, &list, i);
        if (subgroup_size)
            shader_add_statistic(set->shader, part.bytes, "Subgroup size",
                                 (struct typed_value){VALUE_UINT, .natural = subgroup_size});
        add_statistics(device, &each->info, set->shader, part.bytes);
        add_texts(device, &each->info, set->shader, part.bytes);
    }
    free(list.items);
}
