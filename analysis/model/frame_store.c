/* Keeps the finished frames, sorted by series and time. */
#include "analysis/model/frame_store.h"

#include "os/command/text.h"

void frame_store_add(struct frame_store *frames, const struct trace_frame *frame)
{
    if (frame->unfinished)
        return;
    struct series_facts *series = ARRAY_AT(frames->series, frame->series);
    *series = (struct series_facts){frame->process, frame->name, series->count + 1, frame->series};
    const struct row_key at = {frame->series, frame->start_ns, (int64_t)~frame->number};
    row_store_add(&frames->marks, &(struct frame_mark_row){
                                      at, frame->end_ns, frame->number, frame->queue, frame->tid,
                                      frame->ends_on_gpu, frame_is_start_up(frame)});
}

void frame_store_finish(struct frame_store *frames, const struct gpu_time *gpu)
{
    row_store_sort(&frames->marks);
    frames->shows_queue = allocated(calloc(gpu->queues.count + 1, sizeof *frames->shows_queue));
    struct frame_mark_row mark, last = {.at.group = ANY_GROUP};
    for (EACH_ROW(mark, rows_all(&frames->marks)) last = mark) {
        if (mark.at.group == last.at.group && mark.queue == last.queue)
            continue;
        const uint32_t queue =
            queue_named(gpu, frames->series.items[mark.at.group].process, mark.queue);
        if (queue != NO_QUEUE)
            frames->shows_queue[queue] = true;
    }
}

void frame_store_free(struct frame_store *frames)
{
    row_store_free(&frames->marks);
    free(frames->series.items);
    free(frames->shows_queue);
}

static int compare_series(const void *left, const void *right)
{
    const struct series_facts *a = *(const struct series_facts *const *)left;
    const struct series_facts *b = *(const struct series_facts *const *)right;
    const int order = COMPARE(a->process->pid, b->process->pid);
    return order ? order : os_natural_compare(a->name, b->name);
}

const struct series_facts **frame_store_sorted_series(const struct frame_store *frames)
{
    ARRAY(const struct series_facts *) sorted = {0};
    for (size_t i = 0; i < frames->series.count; i++)
        if (frames->series.items[i].process)
            ARRAY_APPEND(sorted, &frames->series.items[i]);
    array_sort(&sorted, compare_series);
    ARRAY_APPEND(sorted, NULL);
    return sorted.items;
}
