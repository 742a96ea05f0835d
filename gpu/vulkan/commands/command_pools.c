/* The hooks that create, begin, end, reset and free command buffers and their pools. */
#include "gpu/vulkan/commands/passes.h"

#include "cpu/pause.h"
#include "cpu/session.h"
#include "gpu/track.h"
#include "gpu/vulkan/commands/binds.h"
#include "gpu/vulkan/commands/pass_contents.h"

/* How many frames before its submit a one-time command buffer may be recorded. */
#define RECORDING_LEAD_FRAMES 8

struct command_pool {
    struct object object;
    struct recording_pool *recordings;
    struct gate_holds *holds;
    bool is_protected;
    struct command_buffer *buffers;
};

static void command_pool_release(struct object *object)
{
    recording_pool_give_back(((struct command_pool *)object)->recordings);
}

VkResult hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkCommandPool *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateCommandPool(handle, info, allocator, created);
    if (result != VK_SUCCESS || info->queueFamilyIndex >= device->family_count)
        return result;
    struct command_pool *pool =
        object_create(device, OBJECT_COMMAND_POOL, HANDLE_BITS(*created), sizeof *pool);
    if (!pool)
        return result;
    pool->is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
    pool->holds = gate_holds_choose();
    pool->recordings = recording_pool_take(&device->families[info->queueFamilyIndex]);
    if (pool->recordings) {
        pool->object.release = command_pool_release;
    } else {
        object_destroy(device, OBJECT_COMMAND_POOL, HANDLE_BITS(*created));
        device_note_out_of_memory(device);
    }
    return result;
}

static void command_buffer_destroy(struct command_buffer *buffer)
{
    *buffer->link_in_pool = buffer->next_in_pool;
    if (buffer->next_in_pool)
        buffer->next_in_pool->link_in_pool = buffer->link_in_pool;
    object_destroy(buffer->device, OBJECT_COMMAND_BUFFER, (uintptr_t)buffer->handle);
}

VkResult hook_ResetCommandPool(VkDevice handle, VkCommandPool pool_handle,
                               VkCommandPoolResetFlags flags)
{
    struct device *device = device_of(handle);
    const struct command_pool *pool =
        object_find(device, OBJECT_COMMAND_POOL, HANDLE_BITS(pool_handle));
    for (struct command_buffer *each = pool ? pool->buffers : NULL; each; each = each->next_in_pool)
        command_buffer_drop_recording(each);
    return device->next.ResetCommandPool(handle, pool_handle, flags);
}

void hook_DestroyCommandPool(VkDevice handle, VkCommandPool pool_handle,
                             const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    const struct command_pool *pool =
        object_find(device, OBJECT_COMMAND_POOL, HANDLE_BITS(pool_handle));
    while (pool && pool->buffers)
        command_buffer_destroy(pool->buffers);
    object_destroy(device, OBJECT_COMMAND_POOL, HANDLE_BITS(pool_handle));
    device->next.DestroyCommandPool(handle, pool_handle, allocator);
}

VkResult hook_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                     VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.AllocateCommandBuffers(handle, info, handles);
    struct command_pool *pool =
        object_find(device, OBJECT_COMMAND_POOL, HANDLE_BITS(info->commandPool));
    for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        struct command_buffer *buffer = object_adopt(device, OBJECT_COMMAND_BUFFER,
                                                     (uintptr_t)handles[i], command_buffer_take());
        if (!buffer)
            continue;
        buffer->device = device;
        buffer->handle = handles[i];
        buffer->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        buffer->pool = pool;
        buffer->next_in_pool = pool->buffers;
        buffer->link_in_pool = &pool->buffers;
        if (pool->buffers)
            pool->buffers->link_in_pool = &buffer->next_in_pool;
        pool->buffers = buffer;
    }
    return result;
}

void hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                             const VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++) {
        struct command_buffer *buffer =
            object_find(device, OBJECT_COMMAND_BUFFER, (uintptr_t)handles[i]);
        if (buffer)
            command_buffer_destroy(buffer);
    }
    device->next.FreeCommandBuffers(handle, pool, count, handles);
}

VkResult hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(device, handle);
    if (buffer)
        command_buffer_drop_recording(buffer);
    return device->next.ResetCommandBuffer(handle, flags);
}

static enum loss_cause refusal_of(const struct command_buffer *buffer,
                                  VkCommandBufferUsageFlags usage, bool is_paused)
{
    const struct family *family = buffer->pool->recordings->family;
    if (family->refusal)
        return family->refusal;
    if (buffer->pool->is_protected)
        return LOSS_PROTECTED;
    /* A secondary could run twice within one pass, where no reset fits. */
    if (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT &&
        (buffer->is_secondary || !family->policy.allows_simultaneous))
        return LOSS_SIMULTANEOUS_USE;
    if (!(usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT))
        return LOSS_NONE;
    if (!(session_is_recording() && frame_is_detailed(RECORDING_LEAD_FRAMES)))
        return LOSS_RECORDED_EARLY;
    return is_paused ? LOSS_RECORDED_AT_LOWER_DETAIL : LOSS_NONE;
}

static void recording_begin(struct command_buffer *buffer, const VkCommandBufferBeginInfo *info)
{
    struct recording *recording = buffer->recording;
    const struct query_policy *policy = &recording->pool->family->policy;
    const uint32_t capture = capture_state();
    const bool is_paused = capture_state_is_paused(capture);
    const enum detail detail = is_paused ? DETAIL_SUBMIT : capture_state_detail(capture);
    buffer->state = (struct recording_state){
        .detail = detail,
        .refusal = refusal_of(buffer, info->flags, is_paused),
        .stamps_edges = !is_paused && policy_stamps_edges(policy, buffer->is_secondary, detail),
        .place = PLACE_LEADING,
        .stamped = true,
        .view_count = 1,
    };
    recording->simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    recording->buffers_at[detail] = 1;
    buffer->holds = buffer->pool->holds;
    gates_hold(buffer->holds, detail);
    recording->tid = is_paused ? 0 : thread_id();
    recording->ticks = clock_ticks();
    const VkCommandBufferInheritanceInfo *inherited =
        buffer->is_secondary ? info->pInheritanceInfo : NULL;
    if (inherited)
        buffer->state.program_counts_statistics = inherited->pipelineStatistics != 0;
    if (inherited && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)
        pass_inherit(buffer, inherited);
    else if (!buffer->device->abilities.dynamic_rendering)
        command_buffer_open(buffer);
}

VkResult hook_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.BeginCommandBuffer(handle, info);
    struct command_buffer *buffer = command_buffer_remembered(handle);
    if (!buffer && (buffer = object_find(device, OBJECT_COMMAND_BUFFER, (uintptr_t)handle)))
        atomic_store_explicit(begun_place(handle), buffer, memory_order_release);
    unlisted_follow(handle, NULL);
    if (!buffer)
        return result;
    command_buffer_drop_recording(buffer);
    if (result != VK_SUCCESS)
        return result;
    buffer->recording = recording_create(buffer->pool->recordings);
    if (buffer->recording)
        recording_begin(buffer, info);
    else
        device_note_out_of_memory(device);
    return result;
}

/* Returns whether no work follows the last stamp. */
static bool closing_stamp(struct command_buffer *buffer)
{
    const struct recording_state *state = &buffer->state;
    if (state->place == PLACE_SUSPENDED)
        return state->stamped;
    if (state->place != PLACE_IN_RUN)
        return state->stamps_edges && command_buffer_stamp(buffer);
    command_buffer_end_run(buffer);
    return state->stamp_is_fresh;
}

/* Labels may span command buffers, of which others may be recorded at a higher detail. */
static void unpaired_labels_mark(const struct recording_state *state, struct marks *marks)
{
    for (uint32_t i = 0; i < state->outer_label_ends; i++)
        marks_end(marks, edge_moved_outwards(true), SCOPE_LABEL);
    if (state->open_labels)
        marks_begin_hidden(marks, SCOPE_LABEL, state->open_labels);
}

static void recording_end(struct command_buffer *buffer)
{
    struct recording *recording = buffer->recording;
    const struct recording_state *state = &buffer->state;
    if (state->place == PLACE_LEADING)
        recording->leading_size = recording->marks.bytes.count;
    if (state->in_pass)
        binds_settle(buffer);
    pass_contents_end(buffer, false);
    unpaired_labels_mark(state, &recording->marks);
    recording->counts = state->counts;
    recording->outline.ends_suspended = state->place == PLACE_SUSPENDED;
    recording->outline.ends_stamped = closing_stamp(buffer);
    recording_end_run(recording);
    command_buffer_release_gates(buffer);
    /* Secondaries with queries are not for simultaneous use, and so neither is their primary. */
    recording->simultaneous &= recording->secondaries.count == 0;
}

VkResult hook_EndCommandBuffer(VkCommandBuffer handle)
{
    struct device *device = device_of(handle);
    struct command_buffer *buffer = command_buffer_of(device, handle);
    if (buffer)
        recording_end(buffer);
    return device->next.EndCommandBuffer(handle);
}
