/* What one zone costs in one run: call by call, and frame by frame. */
#ifndef GPUZONE_ANALYSIS_COMPARE_COSTS_H
#define GPUZONE_ANALYSIS_COMPARE_COSTS_H

#include "analysis/compare/statistics.h"
#include "analysis/model/frame_store.h"

struct series_block {
    int64_t total_ns; /* of all its times */
    int64_t drawn_ns; /* of one of them, at random */
    int64_t extra_ns; /* whatever else the caller keeps of the drawn one */
};

/* Times in the order of a run, in bounded memory: consecutive ones are joined in blocks. */
struct sampled_series {
    ARRAY(struct series_block) blocks;
    uint64_t count;
    uint64_t stride; /* the times in each block but the last: 1 until there are too many */
};

/* The frames that costs are divided by: those of the main series, but for start-up. A gap before a
 * frame counts with that frame, unless it has a pause. That makes it a hole: its calls count for
 * nothing, and the times below run as if it were not there. */
struct counted_frames {
    uint32_t series;               /* set this before the reading; the rest starts as zeros */
    struct sampled_series lengths; /* each with its start as `extra_ns` */
    int64_t start_ns, end_ns;
    int64_t *starts_ns; /* of each block, and then end_ns */
    bool end_on_gpu;
    struct pauses pauses; /* add them before the frames */
    const struct trace_process *process;
    ARRAY(struct frame_hole) holes;
};

/* Takes the frames of any series. Call counted_frames_finish() after the last. */
void counted_frames_add(struct counted_frames *frames, const struct trace_frame *frame);
void counted_frames_finish(struct counted_frames *frames);
bool counted_frames_hold(const struct counted_frames *frames, int64_t ns);
/* Leaves them as zeros. */
void counted_frames_free(struct counted_frames *frames);

/* Starts as zeros. */
struct costs {
    struct sampled_series calls;       /* each cost with its duration as `extra_ns` */
    ARRAY(struct block_cost) by_frame; /* in order, for the blocks of frames that have any */
    double calls_in_frames;            /* a call that reaches over frames may count in part */
    uint64_t calls_outside_frames;
    bool has_idle_time; /* some call cost less than it lasted */
};

struct zone_call {
    int64_t start_ns; /* it counts in the frame that holds this time */
    int64_t duration_ns;
    int64_t cost_ns;
    int64_t spread_ns; /* if this is long, the cost is shared among the frames that it covers */
};

void costs_add(struct costs *costs, const struct counted_frames *frames, struct zone_call call);
/* Leaves it as zeros. */
void costs_free(struct costs *costs);

/* The averages of the cost per frame, and of a series' own times. There must be a call. */
void costs_per_frame(const struct costs *costs, const struct counted_frames *frames,
                     struct average averages[AVERAGE_COUNT]);
void sampled_series_averages(const struct sampled_series *series,
                             struct average averages[AVERAGE_COUNT]);

#endif
