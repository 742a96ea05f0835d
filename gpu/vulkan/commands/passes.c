/* Render passes of all three kinds. A pass's stamps lie outside it, so they hold on tilers too. */
#include "gpu/vulkan/commands/passes.h"

#include "gpu/fixed_name.h"
#include "gpu/vulkan/commands/binds.h"
#include "gpu/vulkan/commands/pass_contents.h"
#include "gpu/vulkan/commands/statistics.h"
#include "gpu/vulkan/device/chain.h"

/* Newer than some of the headers that we build with: secondaries and inline commands together. */
#define RENDERING_CONTENTS_INLINE 0x10u

static uint32_t view_count_of(uint32_t mask)
{
    return mask ? (uint32_t)__builtin_popcount(mask) : 1;
}

/* A pass that we lost track of, for want of memory, could have any number of views. */
static void views_from_render_pass(struct command_buffer *buffer)
{
    struct recording_state *state = &buffer->state;
    const struct render_pass *pass =
        object_find(buffer->device, OBJECT_RENDER_PASS, HANDLE_BITS(state->render_pass));
    if (pass && state->subpass < pass->subpass_count)
        state->view_count = view_count_of(pass->view_masks[state->subpass]);
    else if (!state->refusal)
        state->refusal = LOSS_OUT_OF_MEMORY;
}

/* With tile shading, any part of a pass may run once per tile, and no query is legal there. Work
 * is recorded all the same, so the last stamp cannot stand for an end. */
static void close_if_tiled(struct command_buffer *buffer)
{
    if (!buffer->device->abilities.tile_shading)
        return;
    buffer->state.place = PLACE_CLOSED;
    buffer->state.stamped = false;
}

void pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *inherited)
{
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        chain_find(inherited->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    buffer->state.in_pass = true;
    tally_clear(&buffer->tally);
    buffer->state.render_pass = inherited->renderPass;
    buffer->state.subpass = inherited->subpass;
    if (inherited->renderPass)
        views_from_render_pass(buffer);
    else if (rendering)
        buffer->state.view_count = view_count_of(rendering->viewMask);
    buffer->state.stamps_edges &= !buffer->device->abilities.tile_shading;
    command_buffer_open(buffer);
    close_if_tiled(buffer);
}

static void zone_begin(struct command_buffer *buffer, const struct pass_target *target,
                       bool has_inline)
{
    command_buffer_prepare(buffer);
    buffer->state.place = PLACE_OPEN;
    buffer->state.stamped = false;
    if (buffer->state.detail < DETAIL_PASS)
        return;
    const struct zone_argument size[] = {
        zone_argument_uint(FIXED_NAME("width"), target->area.width),
        zone_argument_uint(FIXED_NAME("height"), target->area.height)};
    command_buffer_command_begin(buffer, (struct zone_start){.scope = SCOPE_PASS,
                                                             .name = target->name,
                                                             .arguments = size,
                                                             .argument_count = 2});
    buffer->state.stamped = !buffer->state.refusal;
    pass_contents_begin(buffer, target, false, has_inline);
}

static void contents_enter(struct command_buffer *buffer, bool has_secondaries, bool has_inline)
{
    buffer->state.in_pass = true;
    buffer->state.place = has_inline ? PLACE_OPEN : PLACE_CLOSED;
    close_if_tiled(buffer);
    if (buffer->state.detail < DETAIL_PASS)
        return;
    /* A secondary could only run under our query if it had been begun for that. */
    if (has_secondaries)
        statistics_skip(buffer, SCOPE_PASS);
    else
        statistics_begin(buffer, SCOPE_PASS);
}

static void subpass_enter(struct command_buffer *buffer, uint32_t step, VkSubpassContents contents)
{
    if (!buffer)
        return;
    buffer->state.subpass += step;
    views_from_render_pass(buffer);
    contents_enter(buffer, contents != VK_SUBPASS_CONTENTS_INLINE,
                   contents != VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

/* Call at the end of a subpass. `stamp`: the next has no stamps of its own, and needs one to share.
 */
static struct command_buffer *contents_leave(struct device *device, VkCommandBuffer handle,
                                             bool stamp)
{
    struct command_buffer *buffer = command_buffer_of(device, handle);
    if (!buffer)
        return NULL;
    binds_settle(buffer);
    command_buffer_end_statistics(buffer);
    if (buffer->state.place == PLACE_OPEN)
        buffer->state.stamped = (stamp || buffer->state.suspending) &&
                                buffer->state.detail >= DETAIL_PASS && command_buffer_stamp(buffer);
    return buffer;
}

static struct command_buffer *render_pass_begin(struct device *device, VkCommandBuffer handle,
                                                const VkRenderPassBeginInfo *info,
                                                VkSubpassContents contents)
{
    struct command_buffer *buffer = command_buffer_of(device, handle);
    if (!buffer)
        return NULL;
    const struct pass_target target = buffer->state.detail < DETAIL_PASS
                                          ? (struct pass_target){0}
                                          : target_of_render_pass(device, info);
    zone_begin(buffer, &target, contents != VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    buffer->state.render_pass = info->renderPass;
    buffer->state.subpass = 0;
    buffer->state.suspending = buffer->state.has_resumed = false;
    return buffer;
}

void hook_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                             VkSubpassContents contents)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = render_pass_begin(device, handle, info, contents);
    device->next.CmdBeginRenderPass(handle, info, contents);
    subpass_enter(buffer, 0, contents);
}

void hook_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                              const VkSubpassBeginInfo *begin)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = render_pass_begin(device, handle, info, begin->contents);
    device->next.CmdBeginRenderPass2(handle, info, begin);
    subpass_enter(buffer, 0, begin->contents);
}

void hook_CmdNextSubpass(VkCommandBuffer handle, VkSubpassContents contents)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer =
        contents_leave(device, handle, contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    device->next.CmdNextSubpass(handle, contents);
    subpass_enter(buffer, 1, contents);
}

void hook_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                          const VkSubpassEndInfo *end)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = contents_leave(
        device, handle, begin->contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    device->next.CmdNextSubpass2(handle, begin, end);
    subpass_enter(buffer, 1, begin->contents);
}

static void rendering_begin(struct command_buffer *buffer, const VkRenderingInfo *info,
                            bool has_inline)
{
    const struct pass_target target = buffer->state.detail < DETAIL_PASS
                                          ? (struct pass_target){0}
                                          : target_of_rendering(buffer->device, info);
    buffer->state.has_resumed = info->flags & VK_RENDERING_RESUMING_BIT;
    if (!buffer->state.has_resumed) {
        zone_begin(buffer, &target, has_inline);
        return;
    }
    /* The last stamp is another command buffer's, and work may have followed it there. */
    buffer->state.stamped &= buffer->state.place != PLACE_LEADING;
    command_buffer_note_resume(buffer);
    if (buffer->state.detail >= DETAIL_PASS)
        pass_contents_begin(buffer, &target, true, has_inline);
}

void hook_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(device, handle);
    const bool has_secondaries = info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    const bool has_inline = !has_secondaries || info->flags & RENDERING_CONTENTS_INLINE;
    if (buffer)
        rendering_begin(buffer, info, has_inline);
    device->next.CmdBeginRendering(handle, info);
    if (!buffer)
        return;
    buffer->state.view_count = view_count_of(info->viewMask);
    buffer->state.suspending = info->flags & VK_RENDERING_SUSPENDING_BIT;
    contents_enter(buffer, has_secondaries, has_inline);
}

/* At submit detail. The other end of a suspended pass may be in a command buffer that times it. */
static void suspended_pass_pair(struct command_buffer *buffer)
{
    const struct recording_state *state = &buffer->state;
    if (state->suspending && !state->has_resumed)
        marks_begin_hidden(&buffer->recording->marks, SCOPE_PASS, 1);
    else if (state->has_resumed && !state->suspending)
        marks_end(&buffer->recording->marks, edge_moved_outwards(true), SCOPE_PASS);
}

static void pass_end(struct command_buffer *buffer)
{
    if (!buffer)
        return;
    buffer->state.in_pass = false;
    buffer->state.view_count = 1;
    buffer->state.place = buffer->state.suspending ? PLACE_SUSPENDED : PLACE_OPEN;
    buffer->state.stamp_is_fresh = false;
    if (buffer->state.detail == DETAIL_SUBMIT) {
        suspended_pass_pair(buffer);
    } else if (!buffer->state.suspending) {
        pass_contents_end(buffer, true);
        command_buffer_zone_end(buffer, SCOPE_PASS);
    }
}

#define END_HOOK(name, parameters, arguments)                                  \
    void hook_##name parameters                                                \
    {                                                                          \
        struct device *device = device_of(handle);                             \
        struct command_buffer *buffer = contents_leave(device, handle, false); \
        device->next.name arguments;                                           \
        pass_end(buffer);                                                      \
    }

END_HOOK(CmdEndRenderPass, (VkCommandBuffer handle), (handle))
END_HOOK(CmdEndRenderPass2, (VkCommandBuffer handle, const VkSubpassEndInfo *end), (handle, end))
END_HOOK(CmdEndRendering, (VkCommandBuffer handle), (handle))
END_HOOK(CmdEndRendering2EXT, (VkCommandBuffer handle, const VkRenderingEndInfoEXT *end),
         (handle, end))
END_HOOK(CmdEndRendering2KHR, (VkCommandBuffer handle, const VkRenderingEndInfoEXT *end),
         (handle, end))
