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

/* A submit of its own, so that it does not wait for what the program's next batch waits for. */
void queue_submit_late_copy(struct queue *queue, struct recording *recording)
{
    struct submission *copier = submission_take(queue, 0);
    enum loss_cause cause = LOSS_OUT_OF_MEMORY;
    if (copier) {
        copier->entries.items[copier->entries.count++] = (struct batch_entry){
            .submission = copier, .recording = recording_retain(recording), .has_results = true};
        cause = submission_line_up_copy(copier);
    }
    if (!cause && !submit_alone(copier))
        cause = LOSS_SUBMIT_FAILED;
    /* Before the collector gets the copier, which it frees once that is complete. */
    recording_hand_to_gpu(recording, cause ? NULL : copier, cause);
    if (!cause)
        queue_add_in_flight(queue, copier);
    else if (copier)
        submission_release(copier);
}
