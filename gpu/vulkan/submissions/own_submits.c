/* Submissions that hold none of the program's command buffers. */
#include "gpu/vulkan/submissions/own_submits.h"

#include "cpu/pause.h"
#include "cpu/session.h"
#include "gpu/vulkan/submissions/batch_plan.h"
#include "gpu/vulkan/submissions/batch_rewrite.h"
#include "gpu/vulkan/submissions/collector.h"
#include "gpu/vulkan/submissions/helper_plan.h"
#include "gpu/vulkan/submissions/results.h"

#define PROBES 16
#define PROBE_BUDGET_NS (4 * NS_PER_MS)
#define PROBE_WAIT_NS (100 * NS_PER_MS)

static bool submit_alone(struct submission *submission)
{
    const VkSubmitInfo empty = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    VkResult result;
    submission->batch = 0;
    submission->number = ++submission->queue->last_number;
    return batches_submit_rewritten(&(struct batches){false, 1, {&empty}}, submission, submission,
                                    VK_NULL_HANDLE, &result) &&
           result == VK_SUCCESS;
}

/* Submits one stamp and nothing else. */
static bool queue_submit_probe(struct queue *queue)
{
    struct submission *probe = submission_take(queue, 0);
    if (!probe)
        return false;
    probe->is_recorded = true;
    batch_plan_end(&(struct batch_plan){.submission = probe});
    helper_plan_make(probe);
    const uint64_t ticks = clock_ticks();
    if (probe->cause || !submit_alone(probe)) {
        submission_release(probe);
        return false;
    }
    marks_clear(&queue->marks);
    marks_stamp(&queue->marks);
    track_submit(&queue->track, probe->number, 0, ticks, &queue->marks);
    submission_add_in_flight(probe);
    return true;
}

/* Without calibration, two queues need not share a clock, so each is probed. */
void queues_probe(struct device *device)
{
    if (device->get_calibrated_timestamps || !session_is_recording() || session_is_paused())
        return;
    const int64_t start_ns = os_monotonic_ns();
    for (int round = 0; round < PROBES; round++) {
        for (size_t i = 0; i < device->queues.count; i++) {
            struct queue *queue = device->queues.items[i];
            if (queue->family->refusal)
                continue;
            if (!queue_submit_probe(queue))
                return;
            collector_wait(queue, start_ns + PROBE_WAIT_NS);
            if (queue->in_flight)
                return;
        }
        /* The first round pays for setting up, and bounds little. */
        if (round > 0 && os_monotonic_ns() - start_ns > PROBE_BUDGET_NS)
            return;
    }
}

void late_copy_add(struct queue *queue, struct submission **copier, struct recording *recording)
{
    if (!*copier)
        *copier = submission_take(queue, 0);
    const struct batch_entry entry = {*copier, .recording = recording, .has_results = true};
    if (*copier && array_push(&(*copier)->entries, entry))
        recording_retain(recording);
    else
        results_leave_to_gpu(recording, NULL, LOSS_OUT_OF_MEMORY);
}

/* The copy is a submit of its own, so that it does not wait for what the program's next batch waits
 * for. */
void late_copy_submit(struct submission *copier)
{
    enum loss_cause cause = helper_plan_make_copy(copier);
    if (!cause && !submit_alone(copier))
        cause = LOSS_SUBMIT_FAILED;
    /* This comes before the collector gets the copier, which it frees once that is complete. */
    for (size_t i = 0; i < copier->entries.count; i++) {
        const struct batch_entry *entry = &copier->entries.items[i];
        results_leave_to_gpu(entry->recording, cause ? NULL : entry, cause);
    }
    if (cause)
        submission_release(copier);
    else
        submission_add_in_flight(copier);
}
