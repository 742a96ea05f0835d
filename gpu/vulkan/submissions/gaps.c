/* Counting the zones that open and close in a pause, and writing what the reader needs of that. */
#include "gpu/vulkan/submissions/gaps.h"

/* Only a program that ends labels which it has not begun has more, and it must not grow the file.
 */
#define MAX_END_RECORDS 1024u

void queue_write_marks_between(struct queue *queue, bool is_paused)
{
    if ((!queue->marks.bytes.count && !queue->marks.failed) ||
        (is_paused && queue->gap.end_records == MAX_END_RECORDS))
        return;
    queue->gap.end_records += is_paused;
    track_submit(&queue->track, 0, 0, clock_ticks(), &queue->marks);
}

void gap_skip(const struct submission *submission)
{
    struct queue *queue = submission->queue;
    queue->gap.is_open = true;
    marks_clear(&queue->marks);
    for (size_t i = 0; i < submission->entries.count; i++) {
        const struct recording *recording = submission->entries.items[i].contents;
        if (recording && !recording->marks.failed)
            marks_skip(&queue->marks, &recording->marks, queue->gap.skipped,
                       (struct mark_edge){.stamp = STAMP_PREVIOUS, .approximate = true});
    }
    queue_write_marks_between(queue, true);
}

void gap_close(struct queue *queue)
{
    struct queue_gap *gap = &queue->gap;
    marks_clear(&queue->marks);
    marks_begin_hidden(&queue->marks, SCOPE_LABEL, gap->skipped[SCOPE_LABEL]);
    marks_begin_hidden(&queue->marks, SCOPE_ZONE, gap->skipped[SCOPE_ZONE]);
    queue_write_marks_between(queue, false);
    *gap = (struct queue_gap){.skipped[SCOPE_QUEUE_LABEL] = gap->skipped[SCOPE_QUEUE_LABEL]};
}
