/* Pipeline barriers and waits for events: counted from pass detail on, and timed at draw detail. */
#include "gpu/vulkan/commands/work.h"

/* Any more different changes in one command are counted, but not listed. */
#define MAX_LAYOUT_CHANGES 16u

struct layout_change {
    VkImageLayout from, to;
};

/* All that one command asks for. */
struct barrier {
    VkPipelineStageFlags2 source_stages, destination_stages;
    uint64_t memory_count, buffer_count, image_count, change_count;
    size_t listed_count;
    struct layout_change listed[MAX_LAYOUT_CHANGES];
};

static void layouts_note(struct barrier *barrier, VkImageLayout from, VkImageLayout to)
{
    if (from == to)
        return;
    barrier->change_count++;
    for (size_t i = 0; i < barrier->listed_count; i++) {
        if (barrier->listed[i].from == from && barrier->listed[i].to == to)
            return;
    }
    if (barrier->listed_count < MAX_LAYOUT_CHANGES)
        barrier->listed[barrier->listed_count++] = (struct layout_change){from, to};
}

static void stages_note(struct barrier *barrier, VkPipelineStageFlags2 source,
                        VkPipelineStageFlags2 destination)
{
    barrier->source_stages |= source;
    barrier->destination_stages |= destination;
}

static void dependency_note(struct barrier *barrier, const VkDependencyInfo *info)
{
    barrier->memory_count += info->memoryBarrierCount;
    barrier->buffer_count += info->bufferMemoryBarrierCount;
    barrier->image_count += info->imageMemoryBarrierCount;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        stages_note(barrier, info->pMemoryBarriers[i].srcStageMask,
                    info->pMemoryBarriers[i].dstStageMask);
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        stages_note(barrier, info->pBufferMemoryBarriers[i].srcStageMask,
                    info->pBufferMemoryBarriers[i].dstStageMask);
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        const VkImageMemoryBarrier2 *image = &info->pImageMemoryBarriers[i];
        stages_note(barrier, image->srcStageMask, image->dstStageMask);
        layouts_note(barrier, image->oldLayout, image->newLayout);
    }
}

static const char *stage_name(VkPipelineStageFlags2 stage)
{
    /* The headers define these bits as variables, which a switch cannot take. */
#define STAGE_TEST(bit, name) \
    if (stage == (bit))       \
        return name;
    VULKAN_STAGES(STAGE_TEST)
    return NULL;
}

static const char *layout_name(VkImageLayout layout)
{
#define LAYOUT_CASE(layout, name) \
    case layout:                  \
        return name;
    switch (layout) {
        VULKAN_LAYOUTS(LAYOUT_CASE)
    default:
        return NULL;
    }
}

static uint32_t stages_name(struct device *device, VkPipelineStageFlags2 stages)
{
    const uint64_t key = hash_word(hash_word(0, MADE_STAGES), stages);
    const struct name_entry *name = made_name_find(device, key);
    if (name)
        return name->id;
    struct short_text text = {0};
    do {
        const VkPipelineStageFlags2 lowest = stages & -stages;
        constant_spell(&text, "|", stage_name(lowest), lowest);
        stages -= lowest;
    } while (stages);
    return name_entry_id(made_name_add(device, key, &text));
}

static uint32_t layouts_name(struct device *device, const struct barrier *barrier)
{
    const struct layout_change *const end = barrier->listed + barrier->listed_count;
    const uint64_t key =
        hash_bytes(MADE_LAYOUTS, barrier->listed, barrier->listed_count * sizeof *end);
    const struct name_entry *name = made_name_find(device, key);
    if (name)
        return name->id;
    struct short_text text = {0};
    for (const struct layout_change *each = barrier->listed; each < end; each++) {
        constant_spell(&text, ", ", layout_name(each->from), each->from);
        constant_spell(&text, "->", layout_name(each->to), each->to);
    }
    return name_entry_id(made_name_add(device, key, &text));
}

/* As command_begin(). */
static bool barrier_begin(struct command_buffer *buffer, struct fixed_name *name,
                          const struct barrier *barrier)
{
    if (!buffer || buffer->state.detail != DETAIL_DRAW)
        return command_begin(buffer, &(struct work_command){name, .scope = SCOPE_BARRIER});
    struct device *device = buffer->device;
    struct zone_argument arguments[ZONE_MAX_ARGUMENTS] = {
        zone_argument_name(FIXED_NAME("src_stages"), stages_name(device, barrier->source_stages)),
        zone_argument_name(FIXED_NAME("dst_stages"),
                           stages_name(device, barrier->destination_stages)),
        zone_argument_uint(FIXED_NAME("memoryBarrierCount"), barrier->memory_count),
        zone_argument_uint(FIXED_NAME("bufferMemoryBarrierCount"), barrier->buffer_count),
        zone_argument_uint(FIXED_NAME("imageMemoryBarrierCount"), barrier->image_count),
        zone_argument_uint(FIXED_NAME("layout_changes"), barrier->change_count)};
    size_t count = 6;
    if (barrier->change_count)
        arguments[count++] =
            zone_argument_name(FIXED_NAME("layouts"), layouts_name(device, barrier));
    return command_begin(
        buffer, &(struct work_command){name, SCOPE_BARRIER, PIPELINE_NONE, arguments, count});
}

static bool version_1_begin(struct command_buffer *buffer, struct fixed_name *name,
                            struct barrier *barrier, const VkImageMemoryBarrier *images)
{
    for (uint64_t i = 0; i < barrier->image_count; i++)
        layouts_note(barrier, images[i].oldLayout, images[i].newLayout);
    return barrier_begin(buffer, name, barrier);
}

static bool version_2_begin(struct command_buffer *buffer, struct fixed_name *name, uint32_t count,
                            const VkDependencyInfo *infos)
{
    struct barrier barrier = {0};
    for (uint32_t i = 0; i < count; i++)
        dependency_note(&barrier, &infos[i]);
    return barrier_begin(buffer, name, &barrier);
}

/* `begin` is one of the two above, and the rest are its own arguments. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists. */
#define BARRIER_HOOK(command, parameters, arguments, begin, ...)           \
    static __attribute__((noinline)) void any_##command parameters         \
    {                                                                      \
        static struct fixed_name name = {"vk" #command, 0};                \
        struct command_buffer *buffer = command_buffer_recall(handle);     \
        const bool is_timed = begin(buffer, &name, __VA_ARGS__);           \
        command_buffer_device(buffer, handle)->next.command arguments;     \
        if (is_timed)                                                      \
            command_end(buffer, SCOPE_BARRIER);                            \
    }                                                                      \
    void hook_##command parameters                                         \
    {                                                                      \
        struct command_buffer *buffer = command_buffer_remembered(handle); \
        if (command_passes_by(buffer, SCOPE_BARRIER, PIPELINE_NONE))       \
            buffer->device->next.command arguments;                        \
        else                                                               \
            any_##command arguments;                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIST_PARAMETERS                                                            \
    uint32_t memory_count, const VkMemoryBarrier *memories, uint32_t buffer_count, \
        const VkBufferMemoryBarrier *buffers, uint32_t image_count,                \
        const VkImageMemoryBarrier *images
#define LIST_ARGUMENTS memory_count, memories, buffer_count, buffers, image_count, images
#define VERSION_1                                                      \
    &(struct barrier){source, destination, memory_count, buffer_count, \
                      .image_count = image_count},                     \
        images

BARRIER_HOOK(CmdPipelineBarrier,
             (VkCommandBuffer handle, VkPipelineStageFlags source, VkPipelineStageFlags destination,
              VkDependencyFlags flags, LIST_PARAMETERS),
             (handle, source, destination, flags, LIST_ARGUMENTS), version_1_begin, VERSION_1)
BARRIER_HOOK(CmdWaitEvents,
             (VkCommandBuffer handle, uint32_t count, const VkEvent *events,
              VkPipelineStageFlags source, VkPipelineStageFlags destination, LIST_PARAMETERS),
             (handle, count, events, source, destination, LIST_ARGUMENTS), version_1_begin,
             VERSION_1)
BARRIER_HOOK(CmdPipelineBarrier2, (VkCommandBuffer handle, const VkDependencyInfo *info),
             (handle, info), version_2_begin, 1, info)
BARRIER_HOOK(CmdWaitEvents2,
             (VkCommandBuffer handle, uint32_t count, const VkEvent *events,
              const VkDependencyInfo *infos),
             (handle, count, events, infos), version_2_begin, count, infos)
