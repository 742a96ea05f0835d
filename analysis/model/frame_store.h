/* Where the frames of each series begin and end, and which queues they show. */
#ifndef GPUZONE_ANALYSIS_MODEL_FRAME_STORE_H
#define GPUZONE_ANALYSIS_MODEL_FRAME_STORE_H

#include "analysis/model/gpu_time.h"

/* By series, start and number: `at.end_ns` is the number, inverted. */
struct frame_mark_row {
    struct row_key at;
    int64_t end_ns;
    uint64_t number;
    const char *queue;
    uint32_t tid;
    bool ends_on_gpu, is_start_up;
};

struct series_facts {
    const struct trace_process *process; /* NULL: no series has this index */
    const char *name;
    uint64_t count;
    uint32_t index;
};

/* Starts as zeros. */
struct frame_store {
    ARRAY(struct series_facts) series;
    struct row_store marks;
    bool *shows_queue; /* by queue index: some frame names it */
};

void frame_store_add(struct frame_store *frames, const struct trace_frame *frame);
void frame_store_finish(struct frame_store *frames, const struct gpu_time *gpu);
void frame_store_free(struct frame_store *frames);

/* The series by pid and name, and then NULL. The caller frees the list. */
const struct series_facts **frame_store_sorted_series(const struct frame_store *frames);

/* Whether the frame begins with the recording, and so holds the program's start-up. */
static inline bool frame_is_start_up(const struct trace_frame *frame)
{
    return frame->number == 1 && frame->start_ns == frame->process->start_ns &&
           (!frame->process->is_snapshot || frame->process->is_live_from_start);
}

#endif
