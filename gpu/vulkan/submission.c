/* The life of submissions. */
#include "gpu/vulkan/submission.h"

#include "gpu/vulkan/idle_memory.h"

/* More idle ones than this are worth keeping a thread awake to trim them. */
#define MANY_IDLE 64u

struct submission *submission_take(struct queue *queue, uint32_t buffer_count)
{
    os_lock(&queue->lock);
    struct submission *submission = idle_list_pop(&queue->idle);
    os_unlock(&queue->lock);
    if (!submission && !(submission = calloc(1, sizeof *submission)))
        return NULL;
    submission->queue = queue;
    /* A stamp of ours may come before each, and after the last. */
    if (!array_reserve(&submission->entries, 2 * (size_t)buffer_count + 1)) {
        submission_release(submission);
        return NULL;
    }
    return submission;
}

void submission_release(struct submission *submission)
{
    struct queue *queue = submission->queue;
    submission_forget_unread(submission);
    for (size_t i = 0; i < submission->entries.count; i++)
        recording_release(submission->entries.items[i].recording);
    const bool is_large = submission->result_count[QUERY_STAMP] > REGION_SMALL_CAPACITY ||
                          submission->region.capacity > REGION_SMALL_CAPACITY;
    if (is_large) {
        submission_drop_region(submission);
        free(submission->results.items);
        memset(&submission->results, 0, sizeof submission->results);
    }
    submission->next = NULL;
    submission->late_copy = NULL;
    submission->entries.count = submission->lineup.count = 0;
    submission->result_count[QUERY_STAMP] = submission->result_count[QUERY_STATISTICS] = 0;
    submission->seen_ticks = 0;
    submission->cause = submission->read_failure = LOSS_NONE;
    submission->is_recorded = submission->is_detailed = submission->has_signal = false;

    os_lock(&queue->lock);
    idle_list_push(&queue->idle, &submission->idle_link);
    const bool has_many = queue->idle.count > MANY_IDLE;
    os_unlock(&queue->lock);
    if (has_many || is_large)
        idle_memory_expect(queue->device);
}

void submission_drop_region(struct submission *submission)
{
    region_release(&submission->region);
    script_forget(&submission->script);
}

void submissions_drop_idle_regions(struct queue *queue)
{
    os_lock(&queue->lock);
    for (struct idle_link *each = queue->idle.top; each; each = each->next)
        submission_drop_region((struct submission *)each);
    os_unlock(&queue->lock);
}

static void submission_free(struct submission *submission)
{
    struct queue *queue = submission->queue;
    const struct device *device = queue->device;
    if (submission->fence && !device->abandoned)
        device->next.DestroyFence(device->handle, submission->fence, NULL);
    os_lock(&queue->spacer_lock);
    script_free(&submission->script, device, queue->command_pool);
    os_unlock(&queue->spacer_lock);
    region_release(&submission->region);
    for (size_t i = 0; i < submission->own_stamps.count; i++)
        recording_release(submission->own_stamps.items[i]);
    free(submission->own_stamps.items);
    free(submission->entries.items);
    free(submission->lineup.items);
    free(submission->results.items);
    free(submission->scratch.items);
    free(submission);
}

static void submissions_free(struct idle_list list)
{
    for (struct submission *submission; (submission = idle_list_pop(&list));)
        submission_free(submission);
}

size_t submissions_trim(struct queue *queue)
{
    os_lock(&queue->lock);
    const struct idle_list stale = idle_list_take_stale(&queue->idle);
    os_unlock(&queue->lock);
    submissions_free(stale);
    os_lock(&queue->spacer_lock);
    ring_trim(&queue->ring, queue->device);
    os_unlock(&queue->spacer_lock);
    return stale.count;
}

void submissions_destroy(struct queue *queue)
{
    submissions_free(queue->idle);
}
