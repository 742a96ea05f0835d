/* The submit hooks: from the program's batches to submissions in flight. */
#include "cpu/pause.h"
#include "cpu/session.h"
#include "cpu/shared_events.h"
#include "gpu/vulkan/calls/frames.h"
#include "gpu/vulkan/calls/signals.h"
#include "gpu/vulkan/commands/command_buffer.h"
#include "gpu/vulkan/submissions/batch_pieces.h"
#include "gpu/vulkan/submissions/batch_plan.h"
#include "gpu/vulkan/submissions/batch_rewrite.h"
#include "gpu/vulkan/submissions/calibration.h"
#include "gpu/vulkan/submissions/collector.h"
#include "gpu/vulkan/submissions/completion.h"
#include "gpu/vulkan/submissions/gaps.h"
#include "gpu/vulkan/submissions/helper_plan.h"
#include "gpu/vulkan/submissions/own_submits.h"
#include "gpu/vulkan/submissions/results.h"

/* A command buffer that was found pending is likely to be so again, and to be ready for that costs
 * less than to be surprised by it. */
#define COPIED_SUBMITS_AFTER_OVERLAP 16

/* One call of vkQueueSubmit or vkQueueSubmit2. */
struct submit_call {
    struct queue *queue;
    struct batches batches;
    uint64_t ticks;   /* at its entry; 0 while recording is off or paused */
    uint32_t capture; /* the capture_state(), read after that */
    struct submission *submissions;
    struct submission *last_timed;
    bool needs_gpu_resets;
    bool lacks_helpers; /* for want of memory */
};

static enum loss_cause batch_refusal(const struct submit_call *call, uint32_t batch)
{
    if (call->queue->family->refusal)
        return call->queue->family->refusal;
    if (batch_is_protected(&call->batches, batch))
        return LOSS_PROTECTED;
    return batch_can_grow(&call->batches, batch) ? LOSS_NONE : LOSS_DEVICE_GROUP;
}

static const struct command_buffer *buffer_at(const struct submit_call *call, uint32_t batch,
                                              uint32_t index)
{
    return command_buffer_recall(batch_command_buffer(&call->batches, batch, index));
}

/* If the recording may still be pending, the GPU resets and copies its queries for a while, and
 * `copier` saves the results of its last execution. */
static void recording_prepare(struct recording *recording, struct queue *queue,
                              struct submission **copier)
{
    if (!recording->simultaneous || queue->family->policy.copies_results ||
        queue_has_finished(queue, recording->last_number)) {
        results_prepare_resubmit(recording);
        return;
    }
    recording->copied_submits = COPIED_SUBMITS_AFTER_OVERLAP;
    if (recording->unread && recording->last_number != NUMBER_TO_COME)
        late_copy_add(queue, copier, recording);
    recording_arm_queries(recording);
}

static void recordings_prepare(struct submit_call *call)
{
    struct submission *copier = NULL;
    for (uint32_t batch = 0; batch < call->batches.count; batch++) {
        for (uint32_t i = 0; i < batch_command_buffer_count(&call->batches, batch); i++) {
            const struct command_buffer *buffer = buffer_at(call, batch, i);
            if (!buffer || !recording_has_queries(buffer->recording))
                continue;
            recording_prepare(buffer->recording, call->queue, &copier);
            call->needs_gpu_resets |= recording_is_reset_on_gpu(buffer->recording);
        }
    }
    if (copier)
        late_copy_submit(copier);
}

static struct submission *submission_prepare(struct submit_call *call, uint32_t batch,
                                             uint64_t number)
{
    const uint32_t count = batch_command_buffer_count(&call->batches, batch);
    struct submission *submission = submission_take(call->queue, count);
    if (!submission)
        return NULL;
    submission->batch = batch;
    submission->number = number;
    submission->detail = capture_state_detail(call->capture);
    submission->is_recorded = call->ticks != 0;
    submission->is_detailed = submission->is_recorded && frame_is_detailed(0);
    submission->cause = batch_refusal(call, batch);
    struct batch_plan plan = {.submission = submission};
    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *buffer = buffer_at(call, batch, i);
        batch_plan_add(&plan, buffer ? buffer->recording : NULL, buffer ? buffer->object.name : 0);
    }
    batch_plan_end(&plan);
    if (helper_plan_make(submission))
        return submission;
    submission_release(submission);
    return NULL;
}

static void call_prepare(struct submit_call *call)
{
    struct submission **end = &call->submissions;
    struct queue_point point = queue_last_point(call->queue);
    recordings_prepare(call);
    for (uint32_t batch = 0; batch < call->batches.count; batch++) {
        if (batch_command_buffer_count(&call->batches, batch) > 0) {
            *end = submission_prepare(call, batch, ++call->queue->last_number);
            if (*end) {
                point = (struct queue_point){call->queue, (*end)->number};
                if (submission_is_timed(*end))
                    call->last_timed = *end;
                end = &(*end)->next;
            } else {
                call->lacks_helpers = true;
                loss_count(LOSS_OUT_OF_MEMORY, 1);
            }
        }
        /* Before the submit, since a queue that waits for this may finish before the driver has
         * returned. */
        timeline_signals_note(call->queue->device, &call->batches, batch, point);
    }
}

static VkResult call_submit(struct submit_call *call, VkFence fence)
{
    struct queue *queue = call->queue;
    VkResult result;
    for (const struct unlisted_link *each = NULL; (each = unlisted_find(&call->batches, each));) {
        results_prepare_resubmit(each->recording);
        if (recording_is_reset_on_gpu(each->recording) &&
            (result = recording_submit_resets(each->recording, queue)) != VK_SUCCESS)
            return device_note(queue->device, result);
    }
    if (call->submissions && !(call->lacks_helpers && call->needs_gpu_resets) &&
        batches_submit_rewritten(&call->batches, call->submissions, call->last_timed, fence,
                                 &result))
        return result;
    for (struct submission *each = call->submissions; each; each = each->next)
        each->cause = each->cause ? each->cause : LOSS_OUT_OF_MEMORY;
    call->last_timed = NULL;
    result = call->needs_gpu_resets
                 ? batches_submit_in_pieces(&call->batches, queue, fence)
                 : batches_submit(&call->batches, queue->device, queue->handle, fence);
    return device_note(queue->device, result);
}

/* A submission's marks are written at once, so that the trace of a hang shows what never finished.
 */
static void submission_write(struct submission *submission, const struct submit_call *call)
{
    struct queue *queue = submission->queue;
    if (!submission->is_recorded) {
        if (session_is_recording())
            gap_skip(submission);
        return;
    }
    if (queue->gap.is_open)
        gap_close(queue);
    if (queue->sampled_state != call->capture)
        counters_catch_up();
    /* The clock may have been reset in a pause. */
    if (submission_is_timed(submission) &&
        (!queue->is_timed || queue->sampled_state != call->capture)) {
        queue->is_timed = true;
        queue->sampled_state = call->capture;
        calibration_sample(queue->device);
    }
    batch_plan_mark(submission, &queue->marks);
    track_submit(&queue->track, submission->number, thread_id(), call->ticks, &queue->marks);
}

static void submission_hand_over(struct submission *submission)
{
    if (submission_is_timed(submission)) {
        submission_drop_contents(submission);
        submission_add_in_flight(submission);
        return;
    }
    if (submission->is_recorded)
        track_results_lost(&submission->queue->track, submission->number, submission->cause);
    submission_release(submission);
}

static void call_commit(struct submit_call *call, VkFence fence)
{
    struct queue *queue = call->queue;
    for (uint32_t batch = 0; batch < call->batches.count; batch++) {
        struct submission *submission = call->submissions;
        bool is_tracked = submission && submission->batch == batch;
        queue->waits_for_acquire |= batch_waits_for_acquire(queue->device, &call->batches, batch);
        if (is_tracked) {
            call->submissions = submission->next;
            submission->follows_acquire = queue->waits_for_acquire;
            queue->waits_for_acquire = false;
            atomic_store_explicit(&queue->last_submit, submission->number, memory_order_release);
            submission_write(submission, call);
            if (call->ticks)
                zone_submitted((struct submit_id){queue->track.id, submission->number});
        }
        batch_semaphores_note(queue, &call->batches, batch, is_tracked && call->ticks);
        if (is_tracked)
            submission_hand_over(submission);
    }
    fence_note(queue->device, fence, queue_last_point(queue));
}

static void call_roll_back(struct submit_call *call)
{
    /* If those values are reached after all, that proves nothing of this queue. */
    for (uint32_t batch = 0; batch < call->batches.count; batch++)
        timeline_signals_note(call->queue->device, &call->batches, batch,
                              (struct queue_point){NULL, 0});
    while (call->submissions) {
        struct submission *submission = call->submissions;
        call->submissions = submission->next;
        loss_count(LOSS_SUBMIT_FAILED, submission->is_recorded);
        submission_release(submission);
    }
}

static VkResult submit(VkQueue handle, struct batches batches, VkFence fence, gpuzone_site *site)
{
    struct device *device = device_of(handle);
    struct frame_marks marks;
    const size_t size = batches.is_version_2 ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo);
    batches.infos = frame_marks_take(&marks, device, batches.infos, batches.count, size);
    struct submit_call call = {
        .queue = queue_of(device, handle), .batches = batches, .ticks = thread_zone_begin(site)};
    call.capture = capture_state();
    VkResult result;
    if (call.queue) {
        os_lock(&call.queue->submit_lock);
        call_prepare(&call);
        result = call_submit(&call, fence);
        if (result == VK_SUCCESS)
            call_commit(&call, fence);
        else
            call_roll_back(&call);
        os_unlock(&call.queue->submit_lock);
        if (call.last_timed)
            collector_expect_work(call.queue);
    } else {
        if (!capture_state_is_paused(call.capture))
            loss_count(device->instance ? LOSS_OUT_OF_MEMORY : LOSS_UNKNOWN_DEVICE, batches.count);
        result = batches_submit(&batches, device, handle, fence);
    }
    thread_zone_end(call.ticks);
    frame_marks_submitted(&marks, device, handle, result);
    return result;
}

VkResult hook_QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    static gpuzone_site site = API_SITE("vkQueueSubmit");
    return submit(handle, (struct batches){false, count, {infos}}, fence, &site);
}

VkResult hook_QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *infos,
                           VkFence fence)
{
    static gpuzone_site site = API_SITE("vkQueueSubmit2");
    return submit(handle, (struct batches){true, count, {infos}}, fence, &site);
}
