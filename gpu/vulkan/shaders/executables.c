/* Each executable of a pipeline becomes a part of its shader. */
#include "gpu/vulkan/shaders/executables.h"

#include "gpu/vulkan/shaders/stage_sets.h"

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

/* A part is called after its stages. Where several executables have the same ones, as on a tiler or
 * in ray tracing, the driver's name for it follows, and then a number. */
static void part_name(struct short_text *part, const VkPipelineExecutablePropertiesKHR *all,
                      uint32_t count, uint32_t index)
{
    const VkPipelineExecutablePropertiesKHR *own = &all[index];
    uint32_t number = 1;
    bool needs_name = !own->stages;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_alike = all[i].stages == own->stages;
        const bool has_same_name = strcmp(all[i].name, own->name) == 0;
        needs_name |= is_alike && !has_same_name;
        number += is_alike && has_same_name && i < index;
    }
    stage_names_add(part, " + ", own->stages);
    if (needs_name)
        short_text_add(part, " ", "(%s)", own->name);
    if (number > 1)
        short_text_add(part, " ", "%u", number);
}

void executables_describe(const struct device *device, VkPipeline pipeline,
                          const struct shader *shader)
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
    for (uint32_t i = 0; i < count; i++) {
        const VkPipelineExecutableInfoKHR info = {TYPE(INFO), NULL, pipeline, i};
        struct short_text part = {0};
        part_name(&part, all, count, i);
        if (all[i].subgroupSize)
            shader_add_statistic(shader, part.bytes, "Subgroup size",
                                 (struct typed_value){VALUE_UINT, .natural = all[i].subgroupSize});
        add_statistics(device, &info, shader, part.bytes);
        add_texts(device, &info, shader, part.bytes);
    }
    free(all);
}
