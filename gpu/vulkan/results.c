/* Gathering a submission's results, from its queries and from the GPU's copies of them. */
#include "gpu/vulkan/query_route.h"
#include "gpu/vulkan/submission.h"

/* Where an entry's results of one kind go. NULL if there is no memory for them. */
static uint64_t *results_place(const struct batch_entry *entry, enum query_kind kind)
{
    struct submission *submission = entry->submission;
    const size_t stamp_count = submission->result_count[QUERY_STAMP];
    if (!array_reserve(&submission->results,
                       stamp_count + submission->result_count[QUERY_STATISTICS])) {
        submission->read_failure = LOSS_OUT_OF_MEMORY;
        return NULL;
    }
    return submission->results.items + (kind == QUERY_STATISTICS ? stamp_count : 0) +
           entry->first_result[kind];
}

/* Without the wait flag: the work is complete, and no driver call of ours may block on it. */
static void queries_read(const struct batch_entry *entry, enum query_kind kind)
{
    struct device *device = entry->submission->queue->device;
    const query_ranges *ranges = &entry->recording->results[kind];
    const size_t stride = values_per_slot(kind) * sizeof(uint64_t);
    uint64_t *place = results_place(entry, kind);
    for (size_t i = 0; place && !device->lost && i < ranges->count; i++) {
        const struct query_range range = ranges->items[i];
        const VkResult result = device->next.GetQueryPoolResults(
            device->handle, range.pool, range.first, range.count, range.count * stride, place,
            stride, VK_QUERY_RESULT_64_BIT);
        if (device_note(device, result) != VK_SUCCESS)
            entry->submission->read_failure =
                result == VK_NOT_READY ? LOSS_IMPOSSIBLE_TIME : LOSS_OUT_OF_MEMORY;
        place += (size_t)range.count * values_per_slot(kind);
    }
}

static bool entry_is_unread(const struct batch_entry *entry)
{
    return entry->recording && entry->recording->unread == entry;
}

/* Once the submission is in flight, this and entry_read() need the family's host_read_lock. */
static void entry_link(const struct batch_entry *entry, struct batch_entry *unread)
{
    struct recording *member;
    for (size_t i = 0; (member = recording_member(entry->recording, i)); i++)
        member->unread = unread;
}

/* Unlinks it last: a submit that finds no link takes no lock before it resets the queries. */
static void entry_read(const struct batch_entry *entry)
{
    for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++)
        queries_read(entry, kind);
    if (!entry->submission->read_failure && !entry->submission->queue->device->lost)
        recording_reset_once_read(entry->recording);
    entry_link(entry, NULL);
}

void submission_set_unread(struct submission *submission)
{
    /* No lock: nothing else can reach these entries, nor, until they have run, the recordings. */
    for (size_t i = 0; i < submission->entries.count; i++) {
        struct batch_entry *entry = &submission->entries.items[i];
        if (entry->has_results && !entry->copy && recording_has_queries(entry->recording))
            entry_link(entry, entry);
    }
}

static void unread_entries_settle(struct submission *submission, bool read)
{
    struct family *family = submission->queue->family;
    os_lock(&family->host_read_lock);
    for (size_t i = 0; i < submission->entries.count; i++) {
        const struct batch_entry *entry = &submission->entries.items[i];
        if (entry_is_unread(entry) && read)
            entry_read(entry);
        else if (entry_is_unread(entry))
            entry_link(entry, NULL);
    }
    os_unlock(&family->host_read_lock);
}

void submission_forget_unread(struct submission *submission)
{
    unread_entries_settle(submission, false);
}

void submission_read(struct submission *submission)
{
    unread_entries_settle(submission, true);
}

void recording_read_last_execution(struct recording *recording)
{
    struct family *family = recording->pool->family;
    const struct recording *member;
    for (size_t i = 0; (member = recording_member(recording, i)); i++) {
        if (!member->unread)
            continue;
        os_lock(&family->host_read_lock);
        if (member->unread)
            entry_read(member->unread);
        os_unlock(&family->host_read_lock);
    }
}

void recording_hand_to_gpu(struct recording *recording, const struct batch_entry *copy,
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
    for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
        const size_t count = entry->recording->result_slots[kind] * values_per_slot(kind);
        uint64_t *place = results_place(entry, kind);
        if (place)
            memcpy(place, copy, count * sizeof *copy);
        copy += count;
    }
}

void submission_write_results(struct submission *submission, uint64_t ticks)
{
    struct queue *queue = submission->queue;
    /* After a loss, mapped memory is undefined, whatever the signals say. */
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
    const size_t stamp_count = submission->result_count[QUERY_STAMP];
    track_results(&queue->track, submission->number, ticks,
                  &(struct track_results){stamps, stamp_count, stamps + stamp_count,
                                          submission->result_count[QUERY_STATISTICS]});
}
