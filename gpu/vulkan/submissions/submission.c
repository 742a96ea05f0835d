/* A queue's submissions: those in flight, and those that are kept for reuse. */
#include "gpu/vulkan/submissions/submission.h"

/* More idle submissions than this are worth keeping a thread awake to trim them. */
#define MANY_IDLE 64u

struct submission *submission_take(struct queue *queue, uint32_t buffer_count)
{
    os_lock(&queue->lock);
    struct submission *submission = idle_list_pop(&queue->idle);
    os_unlock(&queue->lock);
    if (!submission && !(submission = calloc(1, sizeof *submission)))
        return NULL;
    submission->queue = queue;
    /* A stamp of ours may come before each command buffer, and after the last. */
    if (!array_reserve(&submission->entries, 2 * (size_t)buffer_count + 1)) {
        submission_release(submission);
        return NULL;
    }
    return submission;
}

void entry_set_unread(struct batch_entry *entry, bool is_unread)
{
    struct recording *member;
    for (size_t i = 0; (member = recording_member(entry->recording, i)); i++)
        /* Pairs with the load in results_prepare_resubmit(), which takes no lock if it is NULL. */
        atomic_store_explicit(&member->unread, is_unread ? entry : NULL, memory_order_release);
}

void submission_drop_contents(struct submission *submission)
{
    for (size_t i = 0; i < submission->entries.count; i++) {
        struct batch_entry *entry = &submission->entries.items[i];
        if (!entry->recording)
            recording_release(entry->contents);
        entry->contents = NULL;
    }
}

void submission_release(struct submission *submission)
{
    struct queue *queue = submission->queue;
    submission_drop_contents(submission);
    os_lock(&queue->family->host_read_lock);
    for (size_t i = 0; i < submission->entries.count; i++) {
        if (entry_is_unread(&submission->entries.items[i]))
            entry_set_unread(&submission->entries.items[i], false);
    }
    os_unlock(&queue->family->host_read_lock);
    for (size_t i = 0; i < submission->entries.count; i++)
        recording_release(submission->entries.items[i].recording);
    const bool is_large = submission->result_count[RESULT_STAMPS] > REGION_SMALL_CAPACITY ||
                          submission->region.capacity > REGION_SMALL_CAPACITY;
    if (is_large) {
        submission_drop_region(submission);
        free(submission->results.items);
        memset(&submission->results, 0, sizeof submission->results);
    }
    submission->next = NULL;
    submission->late_copy = NULL;
    submission->entries.count = submission->buffers.count = 0;
    submission->result_count[RESULT_STAMPS] = submission->result_count[RESULT_VALUES] = 0;
    submission->seen_ticks = 0;
    submission->cause = submission->read_failure = LOSS_NONE;
    submission->is_recorded = submission->is_detailed = submission->has_signal = false;

    os_lock(&queue->lock);
    idle_list_push(&queue->idle, &submission->idle_link);
    const bool has_many = queue->idle.count > MANY_IDLE;
    os_unlock(&queue->lock);
    if (has_many || is_large)
        device_ask_for_trim(queue->device);
}

void submission_add_in_flight(struct submission *submission)
{
    struct queue *queue = submission->queue;
    submission->next = NULL;
    os_lock(&queue->lock);
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = submission;
    queue->newest = submission;
    if (!queue->first_unseen)
        queue->first_unseen = submission;
    queue->in_flight++;
    queue->timed_in_flight += submission->is_recorded;
    os_unlock(&queue->lock);
}

void submissions_note_finished(struct queue_point point, uint64_t ticks)
{
    struct queue *queue = point.queue;
    if (!queue)
        return;
    os_lock(&queue->lock);
    for (; queue->first_unseen && queue->first_unseen->number <= point.number;
         queue->first_unseen = queue->first_unseen->next)
        queue->first_unseen->seen_ticks = ticks;
    if (queue->finished < point.number)
        queue->finished = point.number;
    os_unlock(&queue->lock);
}

void submission_drop_region(struct submission *submission)
{
    region_release(&submission->region);
    /* The recorded commands name a VkBuffer that may go, and another may get its handle. */
    submission->helpers.recorded.count = 0;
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
    os_lock(&queue->helper_lock);
    helpers_free(&submission->helpers, device, queue->command_pool);
    os_unlock(&queue->helper_lock);
    region_release(&submission->region);
    for (size_t i = 0; i < submission->own_stamps.count; i++)
        recording_release(submission->own_stamps.items[i]);
    free(submission->own_stamps.items);
    free(submission->entries.items);
    free(submission->buffers.items);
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
    os_lock(&queue->helper_lock);
    ring_trim(&queue->ring, queue->device);
    os_unlock(&queue->helper_lock);
    return stale.count;
}

void submissions_destroy(struct queue *queue)
{
    while (queue->oldest) {
        struct submission *submission = queue->oldest;
        queue->oldest = submission->next;
        submission_release(submission);
    }
    submissions_free(queue->idle);
}
