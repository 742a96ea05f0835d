/* Submissions that hold none of the program's command buffers. */
#include "gpu/vulkan/own_submits.h"

#include "gpu/vulkan/batches.h"

static bool submit_alone(struct submission *submission)
{
    const VkSubmitInfo empty = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    VkResult result;
    submission->batch = 0;
    submission->number = ++submission->queue->last_number;
    return batches_submit_rewritten(&(struct batches){false, 1, &empty}, submission, submission,
                                    VK_NULL_HANDLE, &result) &&
           result == VK_SUCCESS;
}

bool queue_submit_probe(struct queue *queue)
{
    struct submission *probe = submission_take(queue, 0);
    if (!probe)
        return false;
    probe->is_recorded = true;
    batch_plan_end(&(struct batch_plan){.submission = probe});
    submission_line_up(probe);
    const uint64_t ticks = clock_ticks();
    if (probe->cause || !submit_alone(probe)) {
        submission_release(probe);
        return false;
    }
    marks_clear(&queue->marks);
    marks_stamp(&queue->marks);
    track_submit(&queue->track, probe->number, 0, ticks, &queue->marks);
    queue_add_in_flight(queue, probe);
    return true;
}

void late_copy_add(struct queue *queue, struct submission **copier, struct recording *recording)
{
    if (!*copier)
        *copier = submission_take(queue, 0);
    const struct batch_entry entry = {*copier, recording, .has_results = true};
    if (*copier && array_push(&(*copier)->entries, entry))
        recording_retain(recording);
    else
        recording_hand_to_gpu(recording, NULL, LOSS_OUT_OF_MEMORY);
}

/* A submit of its own, so that it does not wait for what the program's next batch waits for. */
void late_copy_submit(struct submission *copier)
{
    enum loss_cause cause = submission_line_up_copy(copier);
    if (!cause && !submit_alone(copier))
        cause = LOSS_SUBMIT_FAILED;
    /* Before the collector gets the copier, which it frees once that is complete. */
    for (size_t i = 0; i < copier->entries.count; i++) {
        const struct batch_entry *entry = &copier->entries.items[i];
        recording_hand_to_gpu(entry->recording, cause ? NULL : entry, cause);
    }
    if (cause)
        submission_release(copier);
    else
        queue_add_in_flight(copier->queue, copier);
}
