/* One batch of a submit, from the hook until its results are in the trace.
 *
 * As a rule the batch goes to the driver with the program's command buffers alone: they hold every
 * stamp, and the host resets and reads those. Helpers, which are command buffers of ours, are added
 * for an edge that no stamp serves, and where the GPU must reset or copy queries. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_SUBMISSION_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_SUBMISSION_H

#include "gpu/vulkan/queries/recording.h"
#include "gpu/vulkan/submissions/helpers.h"
#include "gpu/vulkan/submissions/queue.h"

/* One of the program's command buffers, or a stamp of ours between them. */
struct batch_entry {
    struct submission *submission;
    /* What the program's command buffer holds; NULL if unknown, and after the submit. A reference,
     * since another thread may see the work finish, and reset the buffer, before the call returns.
     */
    struct recording *contents;
    struct recording *recording; /* the same reference, or one to our stamp, if that has queries */
    struct buffer_outline outline; /* with only the stamps whose results are wanted */
    uint32_t name;
    bool is_ours;
    bool repeats;     /* its queries were used earlier in the batch */
    bool has_results; /* they are wanted, and its marks are whole */
    size_t first_result[RESULT_LISTS];
    const uint64_t *copy; /* where the GPU puts its results; NULL if the host reads them */
};

/* A command buffer of the batch that the driver gets: a helper, or else the program's with that
 * index. */
struct batch_buffer {
    VkCommandBuffer ours;
    uint32_t index;
};

struct submission {
    struct idle_link idle_link;
    struct submission *next;
    struct queue *queue;
    uint32_t batch; /* its index in the call */
    uint64_t number;
    uint64_t seen_ticks; /* when it was first known to be complete, or 0 */

    enum detail detail;    /* as asked for */
    bool is_recorded;      /* recording is on, and not paused */
    bool is_detailed;      /* within GPUZONE_FRAMES */
    enum loss_cause cause; /* why it is not timed, although it is recorded */
    bool follows_acquire;  /* it waits for a swapchain's image */
    bool has_signal;       /* else it is complete when a later submission is */

    ARRAY(struct batch_entry) entries;
    size_t result_count[RESULT_LISTS];
    ARRAY(struct batch_buffer) buffers; /* empty if no helper is added to the batch */

    /* These three need the family's host_read_lock, while any entry is unread. */
    ARRAY(uint64_t) results;            /* the stamps, then the values */
    enum loss_cause read_failure;       /* why they are not whole */
    const struct submission *late_copy; /* the last that copies an entry: see own_submits.h */

    /* Kept for the next use. */
    ARRAY(struct recording *) own_stamps;
    struct ring_region region;
    struct helpers helpers;
    ARRAY(uint8_t) scratch; /* `buffers` in the form that the call takes */
    VkFence fence;
};

static inline bool submission_is_timed(const struct submission *submission)
{
    return submission->is_recorded && !submission->cause;
}

/* Has room for the entries of so many command buffers. NULL if out of memory. */
struct submission *submission_take(struct queue *queue, uint32_t buffer_count);

/* Any thread, once the GPU is done with the submission or never got it. */
void submission_release(struct submission *submission);

/* Keeps only the recordings that have queries, so that the others can be reused at once. */
void submission_drop_contents(struct submission *submission);

/* Puts the submission at the end of its queue's list, for the collector. */
void submission_add_in_flight(struct submission *submission);

/* A wait has shown that work to be complete, which narrows the clock's bounds. */
void submissions_note_finished(struct queue_point point, uint64_t ticks);

/* Whether the host has yet to read the entry's results. */
static inline bool entry_is_unread(const struct batch_entry *entry)
{
    return entry->recording && entry->recording->unread == entry;
}

/* Points `unread` of the entry's recording and secondaries at the entry, or at nothing. Needs the
 * family's host_read_lock once the submission is in flight. */
void entry_set_unread(struct batch_entry *entry, bool is_unread);

/* Gives up the mapped memory that is kept for the next use. */
void submission_drop_region(struct submission *submission);
void submissions_drop_idle_regions(struct queue *queue);

/* Frees the submissions and result memory that have been idle since the last call. Returns how many
 * submissions. */
size_t submissions_trim(struct queue *queue);

/* Frees them all, in flight or idle. Call before the recordings go. */
void submissions_destroy(struct queue *queue);

#endif
