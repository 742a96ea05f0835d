/* Recording helpers, the command buffers of our own. */
#include "gpu/vulkan/submissions/helpers.h"

_Static_assert(sizeof(struct helper_command) == 40, "no padding on any ABI");

static bool command_continues(const struct helper_command *last,
                              const struct helper_command *command)
{
    if (last->action != command->action || !query_range_follows(last->range, command->range))
        return false;
    return command->action == HELPER_RESET ||
           (command->action == HELPER_COPY &&
            last->offset + (VkDeviceSize)last->range.count * last->stride == command->offset);
}

static struct helper_command *last_command(const struct helpers *helpers)
{
    return helpers->planned.count ? &helpers->planned.items[helpers->planned.count - 1] : NULL;
}

void helpers_add(struct helpers *helpers, struct helper_command command)
{
    struct helper_command *last = last_command(helpers);
    if (last && command_continues(last, &command))
        last->range.count += command.range.count;
    else
        helpers->failed |= !array_push(&helpers->planned, command);
}

bool helpers_end_buffer(struct helpers *helpers)
{
    const struct helper_command *last = last_command(helpers);
    if (!last || last->action == HELPER_END)
        return false;
    helpers_add(helpers, (struct helper_command){.action = HELPER_END});
    return true;
}

static void command_record(const struct helper_command *command,
                           const struct device_functions *next, VkCommandBuffer helper)
{
    static const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                            VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    const struct query_range range = command->range;
    switch (command->action) {
    case HELPER_RESET:
        next->CmdResetQueryPool(helper, range.pool, range.first, range.count);
        break;
    case HELPER_STAMP:
        next->CmdWriteTimestamp(helper, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, range.pool,
                                range.first);
        break;
    case HELPER_COPY:
        /* Waiting here is the GPU's: each of these queries is written earlier on this queue. */
        next->CmdCopyQueryPoolResults(helper, range.pool, range.first, range.count, command->buffer,
                                      command->offset, command->stride,
                                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        break;
    default:
        next->CmdPipelineBarrier(helper, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                                 0, 1, &to_host, 0, NULL, 0, NULL);
    }
}

/* Returns the first command of the next helper, or NULL. */
static const struct helper_command *helper_record(const struct helper_command *command,
                                                  const struct device_functions *next,
                                                  VkCommandBuffer helper)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (next->BeginCommandBuffer(helper, &info) != VK_SUCCESS)
        return NULL;
    for (; command->action != HELPER_END; command++)
        command_record(command, next, helper);
    return next->EndCommandBuffer(helper) == VK_SUCCESS ? command + 1 : NULL;
}

static bool helper_add(struct helpers *helpers, struct device *device, VkCommandPool pool)
{
    VkCommandBuffer helper;
    return array_reserve(&helpers->buffers, 1) &&
           device_allocate_command_buffer(device, pool, &helper) &&
           array_push(&helpers->buffers, helper);
}

bool helpers_record(struct helpers *helpers, const struct family *family, VkCommandPool pool)
{
    struct device *device = family->device;
    const unsigned destroyed_pools = family->queries.destroyed_pools;
    const helper_commands commands = helpers->planned;
    if (helpers->failed)
        return false;
    if (destroyed_pools == helpers->destroyed_pools && commands.count == helpers->recorded.count &&
        memcmp(commands.items, helpers->recorded.items, commands.count * sizeof *commands.items) ==
            0)
        return true;
    helpers->recorded.count = 0;
    const struct helper_command *command = commands.items;
    for (size_t i = 0; command < commands.items + commands.count; i++) {
        if (i == helpers->buffers.count && !helper_add(helpers, device, pool))
            return false;
        VkCommandBuffer *helper = &helpers->buffers.items[i];
        command = helper_record(command, &device->next, *helper);
        if (!command) {
            /* The buffer's state is anyone's guess. */
            device->next.FreeCommandBuffers(device->handle, pool, 1, helper);
            *helper = helpers->buffers.items[--helpers->buffers.count];
            return false;
        }
    }
    helpers->planned = helpers->recorded;
    helpers->recorded = commands;
    helpers->destroyed_pools = destroyed_pools;
    return true;
}

void helpers_free(struct helpers *helpers, const struct device *device, VkCommandPool pool)
{
    if (helpers->buffers.count && !device->abandoned)
        device->next.FreeCommandBuffers(device->handle, pool, (uint32_t)helpers->buffers.count,
                                        helpers->buffers.items);
    free(helpers->planned.items);
    free(helpers->recorded.items);
    free(helpers->buffers.items);
}
