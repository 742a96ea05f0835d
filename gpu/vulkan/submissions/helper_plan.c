/* Which resets, stamps and copies the GPU must do for a submission, and where in its batch. */
#include "gpu/vulkan/submissions/helper_plan.h"

#include "gpu/vulkan/submissions/completion.h"
#include "gpu/vulkan/submissions/results.h"

#define MAX_IN_FLIGHT 16384u

/* A helper's batch_buffer.index. */
#define HELPER_INDEX UINT32_MAX

/* A stamp of ours is taken only if the batch is timed. */
static bool entry_is_reset_on_gpu(const struct batch_entry *entry)
{
    return (!entry->is_ours || submission_is_timed(entry->submission)) && entry->recording &&
           recording_is_reset_on_gpu(entry->recording);
}

/* How many of the entry's results the GPU copies. */
static size_t entry_copied_count(const struct batch_entry *entry)
{
    const struct recording *recording = entry->recording;
    return entry->has_results && recording && recording_is_copied_on_gpu(recording)
               ? recording->result_count[RESULT_STAMPS] + recording->result_count[RESULT_VALUES]
               : 0;
}

/* A timed submission plans commands. An untimed one uses each chunk's ready command buffer, which
 * asks nothing of the driver. False if out of memory. */
static bool resets_add(const struct batch_entry *entry)
{
    struct submission *submission = entry->submission;
    for (struct chunk_walk walk = {.recording = entry->recording}; chunk_walk_next(&walk);) {
        if (submission_is_timed(submission))
            helpers_add(&submission->helpers,
                        (struct helper_command){walk.chunk->used, .action = HELPER_RESET});
        else if (!array_push(&submission->buffers,
                             (struct batch_buffer){.ours = walk.chunk->reset}))
            return false;
    }
    return true;
}

/* Adds the resets that must come just before that entry. All that can go at the start of the batch
 * do, so that they stall the GPU once, and outside every zone. */
static bool resets_before(const struct submission *submission, size_t index)
{
    const struct batch_entry *entries = submission->entries.items;
    if (entries[index].repeats)
        return resets_add(&entries[index]);
    for (size_t i = 0; index == 0 && i < submission->entries.count; i++) {
        if (!entries[i].repeats && entry_is_reset_on_gpu(&entries[i]) && !resets_add(&entries[i]))
            return false;
    }
    return true;
}

static void copies_add(struct submission *submission, size_t from, size_t to)
{
    const struct ring_region *region = &submission->region;
    for (size_t index = from; index < to; index++) {
        const struct batch_entry *entry = &submission->entries.items[index];
        if (!entry->copy)
            continue;
        VkDeviceSize offset =
            region->offset + (VkDeviceSize)(entry->copy - region->values) * sizeof(uint64_t);
        for (enum result_list list = 0; list < RESULT_LISTS; list++) {
            const result_ranges *ranges = &entry->recording->results[list];
            for (size_t i = 0; i < ranges->count; i++) {
                const struct query_range slots = ranges->items[i].slots;
                const uint32_t stride = ranges->items[i].slot_size * (uint32_t)sizeof(uint64_t);
                helpers_add(
                    &submission->helpers,
                    (struct helper_command){slots, region->buffer, offset, stride, HELPER_COPY});
                offset += (VkDeviceSize)slots.count * stride;
            }
        }
    }
}

static void buffer_add(struct submission *submission, uint32_t index)
{
    submission->buffers.items[submission->buffers.count++] = (struct batch_buffer){.index = index};
}

static void helper_end(struct submission *submission)
{
    if (helpers_end_buffer(&submission->helpers))
        buffer_add(submission, HELPER_INDEX);
}

static void commands_plan(struct submission *submission, bool has_copies)
{
    size_t first_uncopied = 0;
    uint32_t program_index = 0;
    for (size_t i = 0; i < submission->entries.count; i++) {
        const struct batch_entry *entry = &submission->entries.items[i];
        if (entry->repeats) {
            copies_add(submission, first_uncopied, i);
            first_uncopied = i;
        }
        resets_before(submission, i);
        if (entry->is_ours) {
            helpers_add(
                &submission->helpers,
                (struct helper_command){entry->recording->results[RESULT_STAMPS].items[0].slots,
                                        .action = HELPER_STAMP});
        } else {
            helper_end(submission);
            buffer_add(submission, program_index++);
        }
    }
    copies_add(submission, first_uncopied, submission->entries.count);
    if (has_copies)
        helpers_add(&submission->helpers, (struct helper_command){.action = HELPER_SHOW_TO_HOST});
    helper_end(submission);
}

/* Records the planned helpers, and puts them in their places in submission->buffers. */
static bool buffers_record(struct submission *submission)
{
    struct queue *queue = submission->queue;
    struct helpers *helpers = &submission->helpers;
    if (!helpers->planned.count) {
        submission->buffers.count = 0;
        return !helpers->failed;
    }
    os_lock(&queue->helper_lock);
    const bool recorded =
        (queue->command_pool ||
         device_create_command_pool(queue->device, queue->family->index, &queue->command_pool)) &&
        helpers_record(helpers, queue->family, queue->command_pool);
    os_unlock(&queue->helper_lock);
    for (size_t i = 0, helper = 0; recorded && i < submission->buffers.count; i++) {
        if (submission->buffers.items[i].index == HELPER_INDEX)
            submission->buffers.items[i].ours = helpers->buffers.items[helper++];
    }
    return recorded;
}

static bool own_stamp_create(struct submission *submission)
{
    struct queue *queue = submission->queue;
    if ((!queue->recordings && !(queue->recordings = recording_pool_take(queue->family))) ||
        !array_reserve(&submission->own_stamps, 1))
        return false;
    struct recording *recording = recording_create(queue->recordings);
    struct query_range slot;
    if (recording)
        recording->is_ours = true;
    if (recording && recording_take_slots(recording, QUERY_STAMP, 1, 1, &slot))
        return array_push(&submission->own_stamps, recording);
    recording_release(recording);
    return false;
}

/* A submission keeps its stamps' queries, so that its helpers need not be recorded again. */
static bool own_stamps_provide(struct submission *submission)
{
    size_t used = 0;
    for (size_t i = 0; i < submission->entries.count; i++) {
        struct batch_entry *entry = &submission->entries.items[i];
        if (!entry->is_ours)
            continue;
        if (used == submission->own_stamps.count && !own_stamp_create(submission))
            return false;
        entry->recording = recording_retain(submission->own_stamps.items[used++]);
        results_prepare_resubmit(entry->recording);
    }
    return true;
}

static enum loss_cause region_provide(struct submission *submission, size_t count)
{
    struct queue *queue = submission->queue;
    if (submission->region.capacity >= count)
        return LOSS_NONE;
    submission_drop_region(submission);
    os_lock(&queue->helper_lock);
    enum loss_cause cause = ring_take(&queue->ring, queue->device, count, &submission->region);
    if (cause == LOSS_RESULTS_FULL) {
        submissions_drop_idle_regions(queue);
        cause = ring_take(&queue->ring, queue->device, count, &submission->region);
    }
    os_unlock(&queue->helper_lock);
    return cause;
}

/* Gives each entry that the GPU copies its place in mapped memory. */
static enum loss_cause copies_provide(struct submission *submission, size_t *count)
{
    struct batch_entry *const entries = submission->entries.items;
    for (size_t i = 0; i < submission->entries.count; i++)
        *count += entry_copied_count(&entries[i]);
    const enum loss_cause cause = region_provide(submission, *count);
    if (cause || !*count)
        return cause;
    uint64_t *place = submission->region.values;
    /* lavapipe 22 leaves the statistics of a multiview pass's further views unwritten. */
    if (submission->result_count[RESULT_VALUES])
        memset(place, 0, *count * sizeof *place);
    for (size_t i = 0; i < submission->entries.count; i++) {
        const size_t own_count = entry_copied_count(&entries[i]);
        entries[i].copy = own_count ? place : NULL;
        place += own_count;
    }
    return LOSS_NONE;
}

/* Provides what any submission for the collector needs, and starts an empty plan. */
static enum loss_cause resources_provide(struct submission *submission, size_t *copied_count)
{
    if (submission->queue->device->lost)
        return LOSS_DEVICE_LOST;
    if (!completion_provide(submission) || !own_stamps_provide(submission) ||
        !array_reserve(&submission->buffers, 2 * submission->entries.count + 1))
        return LOSS_OUT_OF_MEMORY;
    submission->helpers.planned.count = 0;
    submission->helpers.failed = false;
    return copies_provide(submission, copied_count);
}

static enum loss_cause plan_timed(struct submission *submission)
{
    if (submission->queue->timed_in_flight >= MAX_IN_FLIGHT)
        return LOSS_RESULTS_FULL;
    size_t copied_count = 0;
    const enum loss_cause cause = resources_provide(submission, &copied_count);
    if (cause)
        return cause;
    commands_plan(submission, copied_count > 0);
    return buffers_record(submission) ? LOSS_NONE : LOSS_OUT_OF_MEMORY;
}

/* Plans only resets. Asks nothing of the driver, so it works when that is out of memory. */
static bool plan_untimed(struct submission *submission)
{
    bool needs_resets = false;
    for (size_t i = 0; i < submission->entries.count; i++)
        needs_resets |= entry_is_reset_on_gpu(&submission->entries.items[i]);
    submission->buffers.count = 0;
    uint32_t program_index = 0;
    for (size_t i = 0; needs_resets && i < submission->entries.count; i++) {
        if (!resets_before(submission, i))
            return false;
        if (!submission->entries.items[i].is_ours &&
            !array_push(&submission->buffers, (struct batch_buffer){.index = program_index++}))
            return false;
    }
    return true;
}

bool helper_plan_make(struct submission *submission)
{
    if (submission_is_timed(submission))
        submission->cause = plan_timed(submission);
    if (!submission_is_timed(submission))
        return plan_untimed(submission);
    /* No lock: nothing else can reach these entries, nor, until they have run, the recordings. */
    for (size_t i = 0; i < submission->entries.count; i++) {
        struct batch_entry *entry = &submission->entries.items[i];
        if (entry->has_results && !entry->copy && entry->recording)
            entry_set_unread(entry, true);
    }
    return true;
}

enum loss_cause helper_plan_make_copy(struct submission *submission)
{
    size_t copied_count = 0;
    const enum loss_cause cause = resources_provide(submission, &copied_count);
    if (cause)
        return cause;
    copies_add(submission, 0, submission->entries.count);
    helpers_add(&submission->helpers, (struct helper_command){.action = HELPER_SHOW_TO_HOST});
    helper_end(submission);
    return buffers_record(submission) ? LOSS_NONE : LOSS_OUT_OF_MEMORY;
}
