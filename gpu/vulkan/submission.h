/* One batch of a submit, from the hook until its results are in the trace.
 *
 * As a rule the batch goes to the driver with the program's command buffers alone: they hold every
 * stamp, and the host resets and reads those. Spacers, which are command buffers of ours, are added
 * for an edge that no stamp serves, and for the resets and copies of the GPU's route. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSION_H
#define GPUZONE_GPU_VULKAN_SUBMISSION_H

#include "gpu/vulkan/queue.h"
#include "gpu/vulkan/recording.h"
#include "gpu/vulkan/script.h"

/* One of the program's command buffers, or a stamp of ours between them. */
struct batch_entry {
    struct submission *submission;
    struct recording *recording; /* NULL if unknown, or ours and not yet made */
    uint32_t name;
    bool is_ours;
    bool repeats;     /* its queries were used earlier in the batch */
    bool has_results; /* they are wanted, and its marks are whole */
    size_t first_result[QUERY_KINDS];
    const uint64_t *copy; /* where the GPU puts its results; NULL if the host reads them */
};

/* A place in the batch as it is passed on: a spacer, or else the program's with that index. */
struct lineup_slot {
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

    bool is_recorded;      /* recording is on */
    bool is_detailed;      /* within GPUZONE_FRAMES */
    enum loss_cause cause; /* why a recorded one is not timed */
    bool follows_acquire;  /* it waits for a swapchain's image */
    bool has_signal;       /* else it is complete when a later one is */

    ARRAY(struct batch_entry) entries;
    size_t result_count[QUERY_KINDS];
    ARRAY(struct lineup_slot) lineup; /* empty if nothing is added to the batch */

    /* With the family's host_read_lock, while any entry is unread. */
    ARRAY(uint64_t) results;            /* the stamps, then the statistics */
    enum loss_cause read_failure;       /* why they are not whole */
    const struct submission *late_copy; /* the last that copies an entry of this one */

    /* Kept for the next use. */
    ARRAY(struct recording *) own_stamps;
    struct region region;
    struct script script;
    ARRAY(uint8_t) scratch; /* the lineup in the form of the call */
    VkFence fence;
};

static inline bool submission_is_timed(const struct submission *submission)
{
    return submission->is_recorded && !submission->cause;
}

/* submission.c */

/* With room for the entries of so many command buffers. NULL if out of memory. */
struct submission *submission_take(struct queue *queue, uint32_t buffer_count);

/* Any thread, once the GPU is done with it or never got it. */
void submission_release(struct submission *submission);

/* Frees the submissions and result memory that have been idle since the last call. Returns how many
 * submissions. */
size_t submissions_trim(struct queue *queue);
void submissions_destroy(struct queue *queue);

/* Gives up the mapped memory that is kept for the next use. */
void submission_drop_region(struct submission *submission);
void submissions_drop_idle_regions(struct queue *queue);

/* batch_plan.c */

/* What is known of a batch while its entries are added. Starts as zero, but for the submission. */
struct batch_plan {
    struct submission *submission;
    bool has_work;
    bool suspended;
    bool stamped; /* no work follows the last stamp */
};

/* Adds the program's next command buffer, after a stamp of ours if it needs one. */
void batch_plan_add(struct batch_plan *plan, struct recording *recording, uint32_t name);
void batch_plan_end(struct batch_plan *plan);

/* What it contains, whether or not it is timed. */
void submission_marks(const struct submission *submission, struct marks *marks);

/* spacers.c */

/* Lines up the spacers that it needs if it can be timed, else sets the cause and only resets what
 * the program's command buffers will write. False if not even that is possible. */
bool submission_line_up(struct submission *submission);

/* Lines up one spacer, which copies what the entries' recordings wrote when they last ran. */
enum loss_cause submission_line_up_copy(struct submission *submission);

/* results.c */

/* Links the recordings that the host is to read to their entries. */
void submission_set_unread(struct submission *submission);

/* Undoes that, for one whose results are not wanted. */
void submission_forget_unread(struct submission *submission);

/* Reads a recording's last execution, which is complete, before its queries are reset. */
void recording_read_last_execution(struct recording *recording);

/* The recording's last execution is not for the host to read, since the GPU is about to reset its
 * queries: `copy`, an entry of a late copy, saves the results, or else they are lost for that
 * cause. */
void recording_hand_to_gpu(struct recording *recording, const struct batch_entry *copy,
                           enum loss_cause cause);

/* Reads what is left for the host to read of a complete submission. Its late_copy is then final. */
void submission_read(struct submission *submission);

/* Puts the results in the trace, once the late copy too is complete. */
void submission_write_results(struct submission *submission, uint64_t ticks);

#endif
