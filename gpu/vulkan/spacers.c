/* Planning our own command buffers, and lining them up with the program's. */
#include "gpu/vulkan/completion.h"
#include "gpu/vulkan/query_route.h"

#define MAX_IN_FLIGHT 16384u

/* In a lineup, until the spacers have been recorded. */
#define SPACER_INDEX UINT32_MAX

/* A stamp of ours is taken only if the batch is timed. */
static bool entry_is_reset_on_gpu(const struct batch_entry *entry)
{
    return (!entry->is_ours || submission_is_timed(entry->submission)) &&
           recording_has_queries(entry->recording) && recording_is_reset_on_gpu(entry->recording);
}

static bool entry_is_copied(const struct batch_entry *entry)
{
    return entry->has_results && recording_has_queries(entry->recording) &&
           recording_is_copied_on_gpu(entry->recording);
}

/* Calls `visit` for the chunks of the entry's recording and secondaries, until it returns false. */
static bool entry_each_chunk(const struct batch_entry *entry,
                             bool (*visit)(struct submission *, const struct query_chunk *))
{
    const struct recording *member;
    for (size_t i = 0; (member = recording_member(entry->recording, i)); i++) {
        for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
            for (const struct query_chunk *chunk = member->slots.chunks[kind]; chunk;
                 chunk = chunk->next) {
                if (!visit(entry->submission, chunk))
                    return false;
            }
        }
    }
    return true;
}

/* The resets that must come just before that entry. All that can go at the start of the batch do,
 * so that they stall the GPU once, and outside every zone. */
static bool resets_before(const struct submission *submission, size_t index,
                          bool (*add)(struct submission *, const struct query_chunk *))
{
    const struct batch_entry *entries = submission->entries.items;
    if (entries[index].repeats)
        return entry_each_chunk(&entries[index], add);
    for (size_t i = 0; index == 0 && i < submission->entries.count; i++) {
        if (!entries[i].repeats && entry_is_reset_on_gpu(&entries[i]) &&
            !entry_each_chunk(&entries[i], add))
            return false;
    }
    return true;
}

static bool reset_step_add(struct submission *submission, const struct query_chunk *chunk)
{
    script_add(&submission->script, (struct step){chunk->used, .action = STEP_RESET});
    return true;
}

static void copy_steps_add(struct submission *submission, size_t from, size_t to)
{
    const struct region *region = &submission->region;
    for (size_t index = from; index < to; index++) {
        const struct batch_entry *entry = &submission->entries.items[index];
        if (!entry->copy)
            continue;
        VkDeviceSize offset =
            region->offset + (VkDeviceSize)(entry->copy - region->values) * sizeof(uint64_t);
        for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
            const query_ranges *ranges = &entry->recording->results[kind];
            const uint32_t stride = values_per_slot(kind) * (uint32_t)sizeof(uint64_t);
            for (size_t i = 0; i < ranges->count; i++) {
                script_add(&submission->script, (struct step){ranges->items[i], region->buffer,
                                                              offset, stride, STEP_COPY});
                offset += (VkDeviceSize)ranges->items[i].count * stride;
            }
        }
    }
}

static void lineup_add(struct submission *submission, uint32_t index)
{
    submission->lineup.items[submission->lineup.count++] = (struct lineup_slot){.index = index};
}

static void spacer_end(struct submission *submission)
{
    if (script_end_spacer(&submission->script))
        lineup_add(submission, SPACER_INDEX);
}

static void steps_plan(struct submission *submission, bool has_copies)
{
    size_t first_uncopied = 0;
    uint32_t program_index = 0;
    for (size_t i = 0; i < submission->entries.count; i++) {
        const struct batch_entry *entry = &submission->entries.items[i];
        if (entry->repeats) {
            copy_steps_add(submission, first_uncopied, i);
            first_uncopied = i;
        }
        resets_before(submission, i, reset_step_add);
        if (entry->is_ours) {
            script_add(&submission->script,
                       (struct step){entry->recording->results[QUERY_STAMP].items[0],
                                     .action = STEP_STAMP});
        } else {
            spacer_end(submission);
            lineup_add(submission, program_index++);
        }
    }
    copy_steps_add(submission, first_uncopied, submission->entries.count);
    if (has_copies)
        script_add(&submission->script, (struct step){.action = STEP_SHOW_TO_HOST});
    spacer_end(submission);
}

/* Records the script's spacers, and puts them in their places in the lineup. */
static bool spacers_record(struct submission *submission)
{
    struct queue *queue = submission->queue;
    struct script *script = &submission->script;
    if (!script->steps.count) {
        submission->lineup.count = 0;
        return !script->failed;
    }
    os_lock(&queue->spacer_lock);
    const bool recorded =
        (queue->command_pool || command_pool_create(queue->family, &queue->command_pool)) &&
        script_record(script, queue->family, queue->command_pool);
    os_unlock(&queue->spacer_lock);
    for (size_t i = 0, spacer = 0; recorded && i < submission->lineup.count; i++) {
        if (submission->lineup.items[i].index == SPACER_INDEX)
            submission->lineup.items[i].ours = script->spacers.items[spacer++];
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

/* A submission keeps its stamps' queries, so that its spacers need not be recorded again. */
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
        recording_prepare_submit(entry->recording, submission->queue, NULL);
    }
    return true;
}

static enum loss_cause region_provide(struct submission *submission, size_t count)
{
    struct queue *queue = submission->queue;
    if (submission->region.capacity >= count)
        return LOSS_NONE;
    submission_drop_region(submission);
    os_lock(&queue->spacer_lock);
    enum loss_cause cause = ring_take(&queue->ring, queue->device, count, &submission->region);
    if (cause == LOSS_RESULTS_FULL) {
        submissions_drop_idle_regions(queue);
        cause = ring_take(&queue->ring, queue->device, count, &submission->region);
    }
    os_unlock(&queue->spacer_lock);
    return cause;
}

/* Gives each entry that the GPU copies its place in mapped memory. */
static enum loss_cause copies_provide(struct submission *submission, size_t *count)
{
    struct batch_entry *const entries = submission->entries.items;
    for (size_t i = 0; i < submission->entries.count; i++)
        *count += entry_is_copied(&entries[i]) ? recording_result_count(entries[i].recording) : 0;
    const enum loss_cause cause = region_provide(submission, *count);
    if (cause || !*count)
        return cause;
    uint64_t *place = submission->region.values;
    /* lavapipe 22 leaves the statistics of a multiview pass's further views unwritten. */
    if (submission->result_count[QUERY_STATISTICS])
        memset(place, 0, *count * sizeof *place);
    for (size_t i = 0; i < submission->entries.count; i++) {
        if (entry_is_copied(&entries[i])) {
            entries[i].copy = place;
            place += recording_result_count(entries[i].recording);
        }
    }
    return LOSS_NONE;
}

/* What any submission that the collector will get needs, and an empty script. */
static enum loss_cause resources_provide(struct submission *submission, size_t *copied_count)
{
    if (submission->queue->device->lost)
        return LOSS_DEVICE_LOST;
    if (!completion_provide(submission) || !own_stamps_provide(submission) ||
        !array_reserve(&submission->lineup, 2 * submission->entries.count + 1))
        return LOSS_OUT_OF_MEMORY;
    script_begin(&submission->script);
    return copies_provide(submission, copied_count);
}

static enum loss_cause line_up_timed(struct submission *submission)
{
    if (submission->queue->timed_in_flight >= MAX_IN_FLIGHT)
        return LOSS_RESULTS_FULL;
    size_t copied_count = 0;
    const enum loss_cause cause = resources_provide(submission, &copied_count);
    if (cause)
        return cause;
    steps_plan(submission, copied_count > 0);
    return spacers_record(submission) ? LOSS_NONE : LOSS_OUT_OF_MEMORY;
}

static bool resetter_line_up(struct submission *submission, const struct query_chunk *chunk)
{
    return array_push(&submission->lineup, (struct lineup_slot){.ours = chunk->reset});
}

/* Asks nothing of the driver, so it works when that is out of memory. */
static bool line_up_untimed(struct submission *submission)
{
    bool needs_resets = false;
    for (size_t i = 0; i < submission->entries.count; i++)
        needs_resets |= entry_is_reset_on_gpu(&submission->entries.items[i]);
    submission->lineup.count = 0;
    uint32_t program_index = 0;
    for (size_t i = 0; needs_resets && i < submission->entries.count; i++) {
        if (!resets_before(submission, i, resetter_line_up))
            return false;
        if (!submission->entries.items[i].is_ours &&
            !array_push(&submission->lineup, (struct lineup_slot){.index = program_index++}))
            return false;
    }
    return true;
}

bool submission_line_up(struct submission *submission)
{
    if (submission_is_timed(submission))
        submission->cause = line_up_timed(submission);
    if (!submission_is_timed(submission))
        return line_up_untimed(submission);
    submission_set_unread(submission);
    return true;
}

enum loss_cause submission_line_up_copy(struct submission *submission)
{
    size_t copied_count = 0;
    const enum loss_cause cause = resources_provide(submission, &copied_count);
    if (cause)
        return cause;
    copy_steps_add(submission, 0, submission->entries.count);
    script_add(&submission->script, (struct step){.action = STEP_SHOW_TO_HOST});
    spacer_end(submission);
    return spacers_record(submission) ? LOSS_NONE : LOSS_OUT_OF_MEMORY;
}
