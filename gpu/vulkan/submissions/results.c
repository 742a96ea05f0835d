/* Reading queries on the host, and writing the results to the trace. */
#include "gpu/vulkan/submissions/results.h"

/* Where an entry's results of one list go. NULL if there is no memory for them. */
static uint64_t *results_place(const struct batch_entry *entry, enum result_list list)
{
    struct submission *submission = entry->submission;
    const size_t stamp_count = submission->result_count[RESULT_STAMPS];
    if (!array_reserve(&submission->results,
                       stamp_count + submission->result_count[RESULT_VALUES])) {
        submission->read_failure = LOSS_OUT_OF_MEMORY;
        return NULL;
    }
    return submission->results.items + (list == RESULT_VALUES ? stamp_count : 0) +
           entry->first_result[list];
}

/* Reads without the wait flag: the work is complete, and no driver call of ours may block on it. */
static void queries_read(const struct batch_entry *entry, enum result_list list)
{
    struct device *device = entry->submission->queue->device;
    const result_ranges *ranges = &entry->recording->results[list];
    uint64_t *place = results_place(entry, list);
    for (size_t i = 0; place && !device->lost && i < ranges->count; i++) {
        const struct query_range range = ranges->items[i].slots;
        const size_t stride = ranges->items[i].slot_size * sizeof(uint64_t);
        const VkResult result = device->next.GetQueryPoolResults(
            device->handle, range.pool, range.first, range.count, range.count * stride, place,
            stride, VK_QUERY_RESULT_64_BIT);
        if (device_note(device, result) != VK_SUCCESS)
            entry->submission->read_failure =
                result == VK_NOT_READY ? LOSS_IMPOSSIBLE_TIME : LOSS_OUT_OF_MEMORY;
        place += (size_t)range.count * ranges->items[i].slot_size;
    }
}

/* Needs the family's host_read_lock. */
static void entry_read(struct batch_entry *entry)
{
    for (enum result_list list = 0; list < RESULT_LISTS; list++)
        queries_read(entry, list);
    /* A reset now spares the next submit that work. But the queries of a simultaneous-use recording
     * may be about to get a late copy. */
    if (!entry->submission->read_failure && !entry->submission->queue->device->lost &&
        !recording_may_ever_be_reset_on_gpu(entry->recording))
        recording_reset_on_host(entry->recording);
    /* Last, since a submit that finds nothing unread resets the queries without the lock. */
    entry_set_unread(entry, false);
}

void results_read(struct submission *submission)
{
    struct family *family = submission->queue->family;
    os_lock(&family->host_read_lock);
    for (size_t i = 0; i < submission->entries.count; i++) {
        if (entry_is_unread(&submission->entries.items[i]))
            entry_read(&submission->entries.items[i]);
    }
    os_unlock(&family->host_read_lock);
}

void results_prepare_resubmit(struct recording *recording)
{
    struct family *family = recording->pool->family;
    recording->copied_submits -= recording->copied_submits > 0;
    const struct recording *member;
    for (size_t i = 0; (member = recording_member(recording, i)); i++) {
        if (!member->unread)
            continue;
        os_lock(&family->host_read_lock);
        if (member->unread)
            entry_read(member->unread);
        os_unlock(&family->host_read_lock);
    }
    recording_arm_queries(recording);
}

void results_leave_to_gpu(struct recording *recording, const struct batch_entry *copy,
                          enum loss_cause cause)
{
    struct family *family = recording->pool->family;
    os_lock(&family->host_read_lock);
    struct batch_entry *entry = recording->unread;
    if (entry && copy) {
        entry->copy = copy->copy;
        entry->submission->late_copy = copy->submission;
    } else if (entry) {
        entry->submission->read_failure = cause;
    }
    recording->unread = NULL;
    os_unlock(&family->host_read_lock);
}

static void copy_take(const struct batch_entry *entry)
{
    const uint64_t *copy = entry->copy;
    for (enum result_list list = 0; list < RESULT_LISTS; list++) {
        const size_t count = entry->recording->result_count[list];
        uint64_t *place = results_place(entry, list);
        if (place)
            memcpy(place, copy, count * sizeof *copy);
        copy += count;
    }
}

void results_write(struct submission *submission)
{
    struct queue *queue = submission->queue;
    /* Once the device is lost, mapped memory is undefined, whatever the signals say. */
    if (queue->device->lost)
        submission->read_failure = LOSS_DEVICE_LOST;
    for (size_t i = 0; i < submission->entries.count && !submission->read_failure; i++) {
        if (submission->entries.items[i].copy)
            copy_take(&submission->entries.items[i]);
    }
    if (submission->read_failure) {
        track_results_lost(&queue->track, submission->number, submission->read_failure);
        return;
    }
    const uint64_t *stamps = submission->results.items;
    const size_t stamp_count = submission->result_count[RESULT_STAMPS];
    track_results(&queue->track, submission->number, submission->seen_ticks,
                  &(struct submit_results){stamps, stamp_count, stamps + stamp_count,
                                           submission->result_count[RESULT_VALUES]});
}
