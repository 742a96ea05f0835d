/* Our statistics queries, which give way to the program's: only one may be active. */
#include "gpu/vulkan/commands/statistics.h"

#include "cpu/settings.h"

void statistics_skip(struct command_buffer *buffer, enum mark_scope scope)
{
    if (settings.pipeline_statistics)
        marks_value(&buffer->recording->marks, EDGE_LOST(LOSS_STATISTICS_SKIPPED), scope, 0);
}

void statistics_begin(struct command_buffer *buffer, enum mark_scope scope)
{
    struct recording_state *state = &buffer->state;
    struct recording *recording = buffer->recording;
    if (!settings.pipeline_statistics || !(recording->pool->family->flags & VK_QUEUE_GRAPHICS_BIT))
        return;
    if (state->refusal || state->place == PLACE_CLOSED ||
        !(recording->pool->family->flags & VK_QUEUE_COMPUTE_BIT) ||
        !buffer->device->abilities.statistics || state->program_counts_statistics ||
        !recording_take_slots(recording, QUERY_STATISTICS, state->view_count, state->view_count,
                              &state->statistics)) {
        statistics_skip(buffer, scope);
        return;
    }
    state->statistics_scope = scope;
    buffer->device->next.CmdBeginQuery(buffer->handle, state->statistics.pool,
                                       state->statistics.first, 0);
    /* Under multiview the driver may spread the counts over the views' slots. */
    const struct query_kind_info *kind = &query_kinds[QUERY_STATISTICS];
    for (uint32_t i = 0; i < state->view_count * kind->slot_size; i++)
        marks_typed_value(&recording->marks, EDGE(STAMP_OWN), scope,
                          name_id(kind->keys[i % kind->slot_size]), kind->value_type);
}

VkResult hook_CreateQueryPool(VkDevice handle, const VkQueryPoolCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkQueryPool *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateQueryPool(handle, info, allocator, created);
    if (result == VK_SUCCESS && info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        object_create(device, OBJECT_STATISTICS_POOL, HANDLE_BITS(*created), sizeof(struct object));
    return result;
}

static const struct device *program_query(VkCommandBuffer handle, VkQueryPool pool, bool begins)
{
    const struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(device, handle);
    if (!buffer)
        return device;
    command_buffer_note_command(buffer);
    if (!object_find(device, OBJECT_STATISTICS_POOL, HANDLE_BITS(pool)))
        return device;
    if (buffer->state.statistics.count) {
        command_buffer_end_statistics(buffer);
        statistics_skip(buffer, buffer->state.statistics_scope);
    }
    buffer->state.program_counts_statistics = begins;
    return device;
}

void hook_CmdBeginQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                        VkQueryControlFlags flags)
{
    program_query(handle, pool, true)->next.CmdBeginQuery(handle, pool, query, flags);
}

void hook_CmdBeginQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                  VkQueryControlFlags flags, uint32_t index)
{
    program_query(handle, pool, true)
        ->next.CmdBeginQueryIndexedEXT(handle, pool, query, flags, index);
}

void hook_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query)
{
    program_query(handle, pool, false)->next.CmdEndQuery(handle, pool, query);
}

void hook_CmdEndQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                uint32_t index)
{
    program_query(handle, pool, false)->next.CmdEndQueryIndexedEXT(handle, pool, query, index);
}
