/* Recording our own command buffers. */
#include "gpu/vulkan/script.h"

_Static_assert(sizeof(struct step) == 40, "no padding on any ABI");

static bool step_continues(const struct step *last, const struct step *step)
{
    if (last->action != step->action || !query_range_follows(last->range, step->range))
        return false;
    return step->action == STEP_RESET ||
           (step->action == STEP_COPY &&
            last->offset + (VkDeviceSize)last->range.count * last->stride == step->offset);
}

static struct step *last_step(const struct script *script)
{
    return script->steps.count ? &script->steps.items[script->steps.count - 1] : NULL;
}

void script_add(struct script *script, struct step step)
{
    struct step *last = last_step(script);
    if (last && step_continues(last, &step))
        last->range.count += step.range.count;
    else
        script->failed |= !array_push(&script->steps, step);
}

bool script_end_spacer(struct script *script)
{
    const struct step *last = last_step(script);
    if (!last || last->action == STEP_END_SPACER)
        return false;
    script_add(script, (struct step){.action = STEP_END_SPACER});
    return true;
}

static void step_record(const struct step *step, const struct device_functions *next,
                        VkCommandBuffer spacer)
{
    static const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                            VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    const struct query_range range = step->range;
    switch (step->action) {
    case STEP_RESET:
        next->CmdResetQueryPool(spacer, range.pool, range.first, range.count);
        break;
    case STEP_STAMP:
        next->CmdWriteTimestamp(spacer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, range.pool,
                                range.first);
        break;
    case STEP_COPY:
        /* Waiting here is the GPU's: each of these queries is written earlier on this queue. */
        next->CmdCopyQueryPoolResults(spacer, range.pool, range.first, range.count, step->buffer,
                                      step->offset, step->stride,
                                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        break;
    default:
        next->CmdPipelineBarrier(spacer, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                                 0, 1, &to_host, 0, NULL, 0, NULL);
    }
}

/* Returns the first step of the next spacer, or NULL. */
static const struct step *spacer_record(const struct step *step,
                                        const struct device_functions *next, VkCommandBuffer spacer)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (next->BeginCommandBuffer(spacer, &info) != VK_SUCCESS)
        return NULL;
    for (; step->action != STEP_END_SPACER; step++)
        step_record(step, next, spacer);
    return next->EndCommandBuffer(spacer) == VK_SUCCESS ? step + 1 : NULL;
}

static bool spacer_add(struct script *script, struct device *device, VkCommandPool pool)
{
    VkCommandBuffer spacer;
    return array_reserve(&script->spacers, 1) && command_buffer_allocate(device, pool, &spacer) &&
           array_push(&script->spacers, spacer);
}

bool script_record(struct script *script, const struct family *family, VkCommandPool pool)
{
    struct device *device = family->device;
    const unsigned destroyed_pools = family->stock.destroyed_pools;
    const script_steps steps = script->steps;
    if (script->failed)
        return false;
    if (destroyed_pools == script->destroyed_pools && steps.count == script->recorded.count &&
        memcmp(steps.items, script->recorded.items, steps.count * sizeof *steps.items) == 0)
        return true;
    script_forget(script);
    const struct step *step = steps.items;
    for (size_t i = 0; step < steps.items + steps.count; i++) {
        if (i == script->spacers.count && !spacer_add(script, device, pool))
            return false;
        VkCommandBuffer *spacer = &script->spacers.items[i];
        step = spacer_record(step, &device->next, *spacer);
        if (!step) {
            /* Its state is anyone's guess. */
            device->next.FreeCommandBuffers(device->handle, pool, 1, spacer);
            *spacer = script->spacers.items[--script->spacers.count];
            return false;
        }
    }
    script->steps = script->recorded;
    script->recorded = steps;
    script->destroyed_pools = destroyed_pools;
    return true;
}

void script_free(struct script *script, const struct device *device, VkCommandPool pool)
{
    if (script->spacers.count && !device->abandoned)
        device->next.FreeCommandBuffers(device->handle, pool, (uint32_t)script->spacers.count,
                                        script->spacers.items);
    free(script->steps.items);
    free(script->recorded.items);
    free(script->spacers.items);
}
